#include "db/write/textfile.h"

#include "base/error.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *textfile_name(const char *file)
{
    return strcmp(file, "-") == 0 ? "standard input" : file;
}

int textfile_line_at(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

/* A file that is too large is refused unread; a pipe, as soon as it passes the limit. */
static gsum_status read_stream(FILE *in, const char *name, int most_mib, char **bytes, size_t *size)
{
    size_t most = (size_t)most_mib << 20;
    struct stat facts;
    bool fits = fstat(fileno(in), &facts) != 0 || (size_t)facts.st_size <= most;
    for (size_t room = 1 << 16; fits && !feof(in); room *= 2) {
        char *larger = realloc(*bytes, room + 1);
        if (!larger)
            return FAIL_NO_MEMORY();
        *bytes = larger;
        *size += fread(*bytes + *size, 1, room + 1 - *size, in);
        if (ferror(in))
            return FAIL(GSUM_ERROR_FILE, "cannot read %s: %m", name);
        fits = *size <= most;
    }
    return fits ? GSUM_OK
                : FAIL(GSUM_ERROR_FILE, "%s is larger than the limit of %d MiB", name, most_mib);
}

static gsum_status decode(const char *name, bool any_bytes, char *bytes, size_t size, char **text)
{
    static const char database[] = "SQLite format 3";
    if (size >= sizeof database && memcmp(bytes, database, sizeof database) == 0)
        return FAIL(GSUM_ERROR_FILE,
                    "%s is a database, not text: export it first, with 'gsum-db export --db FILE'",
                    name);
    bool wide = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    size_t room = wide ? 2 * size : size;
    char *end = *text = calloc(room + 1, 1);
    if (!*text)
        return FAIL_NO_MEMORY();
    if (any_bytes && !wide && size > 0) {
        end = mempcpy(end, bytes, size);
        size = 0;
    }
    iconv_t converter = iconv_open("UTF-8", wide ? "UTF-16" : "UTF-8");
    if ((intptr_t)converter == -1)
        return FAIL(GSUM_ERROR_FILE, "%s: cannot convert its encoding: %m", name);
    iconv(converter, &bytes, &size, &end, &room);
    iconv_close(converter);
    const char *first_zero = *text + strlen(*text);
    if (size > 0 || first_zero < end)
        return FAIL(GSUM_ERROR_FILE, "%s:%d: this is not UTF-8 text", name,
                    textfile_line_at(*text, first_zero));
    if (strncmp(*text, "\xef\xbb\xbf", 3) == 0)
        memset(*text, ' ', 3);
    return GSUM_OK;
}

gsum_status textfile_read(const char *file, textfile_rules rules, char **text)
{
    *text = NULL;
    FILE *in = strcmp(file, "-") == 0 ? stdin : fopen(file, "rbe");
    if (!in)
        return FAIL(GSUM_ERROR_FILE, "cannot read %s: %m", file);
    char *bytes = NULL;
    size_t size = 0;
    gsum_status status = read_stream(in, textfile_name(file), rules.most_mib, &bytes, &size);
    if (status == GSUM_OK)
        status = decode(textfile_name(file), rules.any_bytes, bytes, size, text);
    free(bytes);
    if (in != stdin)
        fclose(in);
    return status;
}
