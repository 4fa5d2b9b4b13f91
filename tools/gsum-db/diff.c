/* gsum-db diff: how the selectors, winners and pins of two databases or exports differ. */
#include "base/error.h"
#include "db/write/exchange.h"
#include "tools/gsum-db/entries.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const table_column columns[] = {
    {.key = "sm", .heading = "sm"},
    {.key = "gpu", .heading = "gpu"},
    {.key = "multiprocessors"},
    {.key = "bus_bits"},
    {.key = "class", .heading = "class"},
    {.key = "pinned", .heading = "pin"},
    {.key = "change", .heading = "change"},
    {.key = "old_us", .heading = "old µs", .decimals = 2},
    {.key = "new_us", .heading = "new µs", .decimals = 2},
    {.key = "speedup", .heading = "speed-up", .decimals = 2, .unit = "x"},
    {.key = "old_config"},
    {.key = "new_config"},
    {.heading = "config"},
};

/* A pipe is taken for an export without a look, which would use up its first bytes. */
static bool is_database(const char *file)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    struct stat facts;
    FILE *in = stat(file, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(file, "rbe") : NULL;
    if (!in)
        return false;
    bool found = fread(start, sizeof start, 1, in) == 1 && memcmp(start, magic, sizeof magic) == 0;
    fclose(in);
    return found;
}

static gsum_status load_export(entries *e, const char *file, const filter *f)
{
    const char *folder = getenv("TMPDIR");
    path scratch;
    bool named = path_format(&scratch, "%s/gsum-diff-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = named ? mkstemp(scratch.text) : -1;
    if (descriptor < 0)
        return FAIL(GSUM_ERROR_FILE, "cannot create %s: %m", scratch.text);
    close(descriptor);
    db_import_counts counts;
    gsum_status status = db_import(scratch.text, &file, 1, &counts);
    if (status == GSUM_OK)
        status = entries_add(e, scratch.text, DB_USER, f);
    unlink(scratch.text);
    return status;
}

static gsum_status load_side(entries *e, const request *r, const char *name)
{
    for (db_source source = 0; source < DB_SOURCES; source++) {
        if (strcasecmp(name, db_source_name(source)) != 0)
            continue;
        path buffer;
        const char *file = NULL;
        TRY(db_source_file(source, r->db, &buffer, &file));
        return entries_add(e, file, source, &r->filter);
    }
    return is_database(name) ? entries_add(e, name, DB_USER, &r->filter)
                             : load_export(e, name, &r->filter);
}

/* The settings of `config` that `other` does not have. */
static label settings_only_in(const char *config, const char *other)
{
    label l = {""};
    char haystack[1024];
    snprintf(haystack, sizeof haystack, ",%s,", other);
    for (const char *at = config; *at; at += *at == ',') {
        int length = (int)strcspn(at, ",");
        size_t used = strlen(l.text);
        char needle[256];
        snprintf(needle, sizeof needle, ",%.*s,", length, at);
        if (!strstr(haystack, needle))
            snprintf(l.text + used, sizeof l.text - used, "%s%.*s", used ? "," : "", length, at);
        at += length;
    }
    return l;
}

/* NULL if nothing changed. */
static const char *change_between(const entry *old, const entry *new)
{
    if (!old || !new)
        return old ? "removed" : "added";
    if (strcmp(old->config, new->config) != 0)
        return "changed";
    bool same = old->times.between_us == new->times.between_us &&
                old->times.stream_us == new->times.stream_us &&
                old->times.alone_us == new->times.alone_us;
    return same ? NULL : "retimed";
}

/* `either` is whichever of the two is not NULL. */
static void add_row(table *t, const entry *either, const entry *old, const entry *new)
{
    const char *change = change_between(old, new);
    if (!change)
        return;
    char summary[2 * sizeof(label) + 4] = "";
    if (old && new &&strcmp(old->config, new->config) != 0)
        snprintf(summary, sizeof summary, "%s -> %s",
                 settings_only_in(old->config, new->config).text,
                 settings_only_in(new->config, old->config).text);
    table_number(t, either->gpu.sm);
    table_text(t, either->gpu.name);
    table_number(t, either->gpu.multiprocessors);
    table_number(t, either->gpu.bus_bits);
    table_text(t, either->class_name.text);
    table_flag(t, either->pinned);
    table_text(t, change);
    table_number(t, old ? db_time_us(old->times) : NAN);
    table_number(t, new ? db_time_us(new->times) : NAN);
    bool alike = old && new && (old->times.between_us > 0) == (new->times.between_us > 0);
    table_number(t, alike ? entry_gbs(new) / entry_gbs(old) : NAN);
    table_text(t, old ? old->config : NULL);
    table_text(t, new ? new->config : NULL);
    table_text(t, *summary ? summary : either->config);
}

/* Negative if the next entry of `old` comes first, and 0 if the two are of the same thing. */
static int next_order(const entries *old, size_t i, const entries *new, size_t j)
{
    if (i == old->count || j == new->count)
        return i == old->count ? 1 : -1;
    int order = entry_order(&old->items[i], &new->items[j]);
    return order ? order : new->items[j].pinned - old->items[i].pinned;
}

static const selector_entry *find_counterpart(const entries *in, const selector_entry *s)
{
    for (const selector_entry *other = in->selectors; other < in->selectors + in->nselectors;
         other++)
        if (gpu_same_model(&other->gpu, &s->gpu) && strcmp(other->region, s->region) == 0)
            return other;
    return NULL;
}

/* A selector is compared as a winner whose config is the time at which it was fitted. */
static void add_selector_row(table *t, const selector_entry *old, const selector_entry *new)
{
    const selector_entry *sides[] = {old, new};
    entry as[2] = {0};
    for (int i = 0; i < 2; i++) {
        if (!sides[i])
            continue;
        as[i] = (entry){.gpu = sides[i]->gpu, .config = (char *)sides[i]->time};
        snprintf(as[i].class_name.text, sizeof as->class_name.text, "selector for %s",
                 sides[i]->region);
    }
    add_row(t, &as[!old], old ? &as[0] : NULL, new ? &as[1] : NULL);
}

static gsum_status print_differences(const request *r, const entries *old, const entries *new)
{
    table t = {.columns = columns, .ncolumns = COUNT_OF(columns)};
    for (size_t i = 0; i < old->nselectors; i++)
        add_selector_row(&t, &old->selectors[i], find_counterpart(new, &old->selectors[i]));
    for (size_t i = 0; i < new->nselectors; i++)
        if (!find_counterpart(old, &new->selectors[i]))
            add_selector_row(&t, NULL, &new->selectors[i]);
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        int order = next_order(old, i, new, j);
        const entry *a = order <= 0 ? &old->items[i++] : NULL;
        const entry *b = order >= 0 ? &new->items[j++] : NULL;
        add_row(&t, order <= 0 ? a : b, a, b);
    }
    gsum_status status = GSUM_OK;
    if (t.count || t.out_of_memory || r->format != TABLE_ALIGNED)
        status = table_print(&t, r->format, stdout);
    else
        puts("The selectors, winners and pins are the same.");
    table_clear(&t);
    return status;
}

gsum_status command_diff(const request *r)
{
    entries old = {0};
    entries new = {0};
    gsum_status status = load_side(&old, r, r->operands[0]);
    if (status == GSUM_OK)
        status = load_side(&new, r, r->noperands > 1 ? r->operands[1] : "user");
    if (status == GSUM_OK)
        status = print_differences(r, &old, &new);
    return entries_finish(&old, entries_finish(&new, status));
}
