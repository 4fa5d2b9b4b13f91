#include "db/write/document.h"

#include "base/error.h"
#include "db/write/textfile.h"

enum { MOST_MIB = 512 };

/* ---- Finding places. */

/* Steps over a character or a string. A string with no closing quote ends with its line. */
static char *step(char *at)
{
    if (*at++ != '"')
        return at;
    while (*at && *at != '"' && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == '"');
}

static void blank_comments(char *text)
{
    for (char *at = text; *at; at = step(at)) {
        const char *close = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        size_t length = close ? (size_t)(close + 2 - at) : 0;
        if (*at == '#' || strncmp(at, "//", 2) == 0)
            length = strcspn(at, "\r\n");
        else if (!close && strncmp(at, "/*", 2) == 0)
            return;
        for (size_t i = 0; i < length; i++)
            if (at[i] != '\n' && at[i] != '\r')
                at[i] = ' ';
    }
}

/* Deleting a list's last line leaves one of these. */
static void blank_trailing_commas(char *text)
{
    for (char *at = text; *at; at = step(at)) {
        const char *next = *at == ',' ? at + 1 + strspn(at + 1, " \t\r\n") : at;
        if (*at == ',' && (*next == ']' || *next == '}'))
            *at = ' ';
    }
}

/* Whether a text, and perhaps a `rest`, is JSON. json_valid would also say no if memory ran out. */
static bool is_json(db_connection *c, const char *text, const char *rest)
{
    sqlite3_stmt *row = db_query(c, rest ? "SELECT json_type(? || ?)" : "SELECT json_type(?)",
                                 DB_VALUES(DB_TEXT(text), DB_TEXT(rest)));
    if (c->status != GSUM_OK)
        return false;
    int code = sqlite3_step(row);
    bool sound = code != SQLITE_ERROR && db_check(c, code);
    sqlite3_reset(row);
    return sound;
}

/* Cuts the text at the first comma or closing bracket from `from` on, closes whatever is open
 * there, and says whether that is JSON. Sets `*cut`. */
static bool is_sound_up_to(db_connection *c, char *text, const char *from, char **cut)
{
    char closers[64] = {0};
    char *const outermost = closers + sizeof closers - 1;
    char *open = outermost;
    char *at = text;
    for (; *at && (at < from || !strchr(",]}", *at)); at = step(at)) {
        if ((*at == '{' || *at == '[') && open > closers)
            *--open = *at == '{' ? '}' : ']';
        else if ((*at == '}' || *at == ']') && open < outermost)
            open++;
    }
    *cut = at;
    char kept = *at;
    *at = '\0';
    bool sound = is_json(c, text, open);
    *at = kept;
    return sound;
}

/* SQLite does not say where JSON goes wrong, so this looks for the shortest part that it refuses.
 */
static gsum_status explain_syntax(db_connection *c, const document *d)
{
    char *end = d->text + strlen(d->text);
    char *start = d->text + strspn(d->text, " \t\r\n");
    if (start == end)
        return FAIL(GSUM_ERROR_FILE, "%s is empty", d->name);
    if (*start != '{')
        return FAIL(GSUM_ERROR_FILE, "%s:%d: this is not JSON, as an export is", d->name,
                    textfile_line_at(d->text, start));
    char *low = d->text;
    char *high = end;
    char *cut = NULL;
    while (low < high) {
        char *middle = low + (high - low) / 2;
        if (is_sound_up_to(c, d->text, middle, &cut))
            low = middle + 1;
        else
            high = middle;
    }
    is_sound_up_to(c, d->text, low, &cut);
    TRY(c->status);
    if (cut == end)
        return FAIL(GSUM_ERROR_FILE, "%s:%d: the JSON ends wrongly; is the file cut short?",
                    d->name, textfile_line_at(d->text, end - 1));
    return FAIL(GSUM_ERROR_FILE,
                "%s:%d: the JSON is malformed on this line or just above;"
                " check its commas, quotes, brackets and numbers",
                d->name, textfile_line_at(d->text, cut));
}

/* SQLite would drop the rest of such a string. */
static gsum_status refuse_escaped_zero(const document *d)
{
    for (const char *at = d->text; (at = strchr(at, '\\')); at += 2)
        if (strncmp(at, "\\u0000", 6) == 0)
            return FAIL(GSUM_ERROR_FILE, "%s:%d: text cannot hold \\u0000", d->name,
                        textfile_line_at(d->text, at));
    return GSUM_OK;
}

document document_read(db_connection *c, const char *file)
{
    document d = {.name = textfile_name(file)};
    if (c->status == GSUM_OK)
        c->status = textfile_read(file, (textfile_rules){.most_mib = MOST_MIB}, &d.text);
    if (c->status != GSUM_OK)
        return d;
    blank_comments(d.text);
    blank_trailing_commas(d.text);
    bool valid = is_json(c, d.text, NULL);
    if (c->status == GSUM_OK)
        c->status = valid ? refuse_escaped_zero(&d) : explain_syntax(c, &d);
    return d;
}

int document_line_of(db_connection *c, const document *d, const char *json_path)
{
    int64_t earlier = db_execute(c,
                                 "SELECT count(*) FROM json_tree(?1) WHERE type = 'object' AND id <"
                                 " (SELECT id FROM json_tree(?1) WHERE lower(fullkey) = ?2)",
                                 DB_VALUES(DB_TEXT(d->text), DB_TEXT(json_path)));
    char *at = d->text;
    while (*at && (*at != '{' || earlier-- > 0))
        at = step(at);
    return *at ? textfile_line_at(d->text, at) : 1;
}
