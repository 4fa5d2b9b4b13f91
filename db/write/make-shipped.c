/* Run by the build: `make-shipped DATABASE EXPORT...` makes the database that libgsum embeds. */
#include "db/connection.h"
#include "db/write/exchange.h"

static gsum_status compact(const char *file)
{
    db_connection c = db_open(file, DB_WRITE);
    db_execute(&c, "COMMIT", NULL);
    db_execute(&c, "VACUUM", NULL);
    return db_close(&c);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: make-shipped DATABASE EXPORT...\n", stderr);
        return 2;
    }
    db_import_counts counts;
    if (db_import(argv[1], (const char *const *)argv + 2, (size_t)argc - 2, &counts) == GSUM_OK &&
        compact(argv[1]) == GSUM_OK)
        return 0;
    fprintf(stderr, "%s\n", gsum_last_error());
    return 1;
}
