/* Any file is refused whole, or is imported so that it can be exported and imported unchanged. */
#include "base/error.h"
#include "db/write/exchange.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <unistd.h>

static gsum_status import(const char *database, const void *bytes, size_t size,
                          db_import_counts *counts)
{
    const char *name = "import.json";
    FILE *file = fopen(name, "w");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return db_import(database, &name, 1, counts);
}

static char *export(const char *database)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out && db_export(database, &(db_export_options){0}, out) == GSUM_OK);
    fclose(out);
    return text;
}

static void check_travels(const char *text)
{
    db_import_counts counts;
    REQUIRE(import("first.db", text, strlen(text), &counts) == GSUM_OK);
    REQUIRE(counts.searches + counts.measurements + counts.pins + counts.pins_refused == 0);
    REQUIRE(counts.surveys == 0);
    REQUIRE(import("second.db", text, strlen(text), &counts) == GSUM_OK);
    char *again = export("second.db");
    REQUIRE(strcmp(again, text) == 0);
    free(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    db_import_counts counts;
    unlink("first.db");
    unlink("second.db");
    error_set("%s", "");
    gsum_status status = import("first.db", data, size, &counts);
    REQUIRE(status == GSUM_OK ||
            (status == GSUM_ERROR_FILE && strstr(gsum_last_error(), "import.json")));
    char *text = export("first.db");
    if (status == GSUM_OK)
        check_travels(text);
    else
        REQUIRE(!strstr(text, "\"name\""));
    free(text);
    return 0;
}
