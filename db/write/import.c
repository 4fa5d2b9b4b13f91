/* Merges exports into a database. The schema's types and constraints do most of the checking. */
#include "base/error.h"
#include "db/schema.h"
#include "db/write/document.h"
#include "db/write/exchange.h"
#include "db/write/rows.h"

#include <stdlib.h>
#include <unistd.h>

/* A kind of record. Its fields are the named parameters of `insert`, where ?1 is the id of the
 * record that holds it. `insert` gives the record's own id, new or not. */
typedef struct kind {
    const char *key, *insert;
    const struct kind *inner[DB_MOST_INNER_LISTS];
    const char *fault; /* gives what is wrong with record ?1, if anything, once its lists are in */
} kind;

/* Other ISO 8601 spellings of a time are made regular; SQLite wants a colon in "+0200". Anything
 * else fails its constraint. */
#define TIME                                                                                       \
    "CASE WHEN :time NOT GLOB '[0-9][0-9][0-9][0-9]-*' THEN '' ELSE coalesce("                     \
    "strftime(" DB_TIME_FORMAT ", :time),"                                                         \
    "strftime(" DB_TIME_FORMAT                                                                     \
    ", substr(:time, 1, length(:time) - 2) || ':' || substr(:time, -2)),"                          \
    ":time) END"

static const kind measurement = {
    .key = "measurements",
    .insert = "INSERT INTO measurements"
              " (search, config, outcome, between_us, stream_us, alone_us, spread, samples)"
              " VALUES (?1, :config, lower(trim(:outcome)), :between_us, :stream_us, :alone_us,"
              " :spread, :samples) ON CONFLICT DO NOTHING"};

static const kind search = {
    .key = "searches",
    .insert = "INSERT INTO searches (run, gpu, class, problem, bytes, time, winner, family_default)"
              " VALUES (?1, (SELECT gpu FROM runs WHERE id = ?1), :class, :problem, :bytes, " TIME
              ", :winner, :family_default) ON CONFLICT DO UPDATE"
              " SET winner = excluded.winner, family_default = excluded.family_default"
              " WHERE (problem, bytes, config_2(winner), config_2(family_default)) IS"
              " (excluded.problem, excluded.bytes, config_2(excluded.winner),"
              " config_2(excluded.family_default))"
              " RETURNING id",
    .inner = {&measurement},
    /* The margin is wide, and the measured ceiling counts, since the driver's figures can mislead.
     * A user's code need not read all that it is given. */
    .fault =
        "SELECT CASE WHEN best.outcome IS NOT 'timed' OR plain.config IS NULL THEN"
        "     'winner and family_default must be among the measurements, and the winner timed'"
        " WHEN class NOT GLOB '* code=*' AND"
        "     bytes / coalesce(best.between_us, min(best.stream_us, best.alone_us)) / 1e3"
        "     > 20 * max(nullif(memory_khz * bus_bits, 0) / 4e6, coalesce(ceiling_gbs, 0)) THEN"
        "     'the winner''s time is impossible: it needs over 20 times the GPU''s bandwidth'"
        " END AS fault"
        " FROM searches AS s JOIN runs AS r ON r.id = s.run JOIN gpus AS g ON g.id = s.gpu"
        " LEFT JOIN measurements AS best ON best.search = ?1 AND best.config = winner"
        " LEFT JOIN measurements AS plain ON plain.search = ?1 AND plain.config = family_default"
        " WHERE s.id = ?1 AND winner IS NOT NULL AND fault IS NOT NULL"};

static const kind timing = {
    .key = "timings",
    .insert = "INSERT INTO timings VALUES (?1, :candidate, :between_us, :registers, :occupancy)"
              " ON CONFLICT DO NOTHING"};

static const kind sample = {
    .key = "samples",
    .insert = "INSERT INTO samples (survey, number, problem, before_us)"
              " VALUES (?1, :number, :problem, :before_us)"
              " ON CONFLICT DO UPDATE SET problem = problem WHERE problem = excluded.problem"
              " RETURNING id",
    .inner = {&timing}};

static const kind candidate = {
    .key = "candidates",
    .insert = "INSERT INTO candidates VALUES (?1, :number, :config, lower(trim(:outcome)))"
              " ON CONFLICT DO NOTHING"};

static const kind node = {
    .key = "nodes",
    .insert = "INSERT INTO nodes VALUES (?1, :number, :feature, :below, :config, :problems,"
              " :slowdown) ON CONFLICT DO NOTHING"};

static const kind pool_member = {
    .key = "pool",
    .insert = "INSERT INTO pool VALUES (?1, :rank, :config, :problems, :slowdown)"
              " ON CONFLICT DO NOTHING"};

static const kind survey = {
    .key = "surveys",
    .insert = "INSERT INTO surveys"
              " (run, gpu, region, time, problems, held_out, slowdown, worst_slowdown, gain)"
              " VALUES (?1, (SELECT gpu FROM runs WHERE id = ?1), :region, " TIME
              ", :problems, :held_out, :slowdown, :worst_slowdown, :gain)"
              " ON CONFLICT DO UPDATE SET problems = problems WHERE problems = excluded.problems"
              " RETURNING id",
    .inner = {&pool_member, &node, &candidate, &sample},
    .fault = "SELECT printf('sample %d has a timing of candidate %d, which is not among the"
             " candidates', s.number, candidate)"
             " FROM samples AS s JOIN timings ON sample = s.id WHERE survey = ?1"
             " AND candidate NOT IN (SELECT number FROM candidates WHERE survey = ?1)"
             " UNION ALL SELECT 'a survey with nodes must have a pool' FROM nodes WHERE survey = ?1"
             " AND NOT EXISTS (SELECT 1 FROM pool WHERE survey = ?1)"};

static const kind run = {
    .key = "runs",
    .insert = "INSERT INTO runs (gpu, id, time, driver, nvrtc, templates, effort, ceiling_gbs)"
              " VALUES (?1, :id, " TIME ", :driver, :nvrtc, :templates, :effort, :ceiling_gbs)"
              " ON CONFLICT DO UPDATE SET ceiling_gbs = coalesce(ceiling_gbs, excluded.ceiling_gbs)"
              " WHERE gpu = excluded.gpu RETURNING id",
    .inner = {&search, &survey}};

static const kind pin = {
    .key = "pins",
    .insert =
        "INSERT INTO pins (gpu, class, problem, config) VALUES (?1, :class, :problem, :config)"
        " ON CONFLICT DO UPDATE SET config = config WHERE config_2(config) = "
        "config_2(excluded.config)"
        " RETURNING TRUE"};

/* The database numbers a model itself. A no-break space would keep a name from ever matching. */
static const kind gpu = {
    .key = "gpus",
    .insert = "INSERT INTO gpus (id, name, sm, multiprocessors, bus_bits, memory_khz, l2_bytes)"
              " VALUES (nullif(?1, ?1), replace(:name, char(0xa0), ' '), :sm, :multiprocessors,"
              " :bus_bits, :memory_khz, :l2_bytes) ON CONFLICT DO UPDATE SET sm = sm RETURNING id",
    .inner = {&pin, &run}};

static const kind whole_export = {.insert = "SELECT ?1, :format, :version", .inner = {&gpu}};

typedef struct importer {
    db_connection c;
    document document;
    char path[256]; /* of the record in hand */
    int64_t pins_refused;
} importer;

/* Puts the record's place before the message. */
static void blame_record(importer *im, const char *cause)
{
    char kept[512];
    snprintf(kept, sizeof kept, "%s", cause);
    im->c.status = GSUM_OK;
    int line = document_line_of(&im->c, &im->document, im->path);
    im->c.status = FAIL(GSUM_ERROR_FILE, "%s:%d: %s%s%s", im->document.name, line,
                        im->path[1] ? im->path + 2 : "", im->path[1] ? ": " : "", kept);
}

#define BLAME(im, ...) (error_set(__VA_ARGS__), blame_record(im, gsum_last_error()))

static void blame_constraint(importer *im)
{
    const char *message = sqlite3_errmsg(im->c.sqlite);
    const char *column = strrchr(message, '.');
    const char *name = strstr(message, ": ");
    int code = sqlite3_extended_errcode(im->c.sqlite);
    if (code == SQLITE_CONSTRAINT_NOTNULL && column)
        BLAME(im, "\"%s\" is missing", column + 1);
    else if (code == SQLITE_CONSTRAINT_DATATYPE && column)
        BLAME(im, "\"%s\" must be a %snumber", column + 1,
              strstr(message, "in INT") ? "whole " : "");
    else if (code == SQLITE_CONSTRAINT_CHECK && name)
        blame_record(im, name + 2);
}

static void blame_unknown_field(importer *im, const kind *k, sqlite3_stmt *insert, const char *key)
{
    error_set("unknown field \"%.60s\"; the fields here are", key);
    for (int i = 2; i <= sqlite3_bind_parameter_count(insert); i++)
        error_set("%s%s %s", gsum_last_error(), i > 2 ? "," : "",
                  sqlite3_bind_parameter_name(insert, i) + 1);
    for (size_t i = 0; i < DB_MOST_INNER_LISTS && k->inner[i]; i++)
        error_set("%s, %s", gsum_last_error(), k->inner[i]->key);
    blame_record(im, gsum_last_error());
}

static const kind *inner_kind(const kind *k, const char *key)
{
    for (size_t i = 0; i < DB_MOST_INNER_LISTS && k->inner[i]; i++)
        if (strcmp(key, k->inner[i]->key) == 0)
            return k->inner[i];
    return NULL;
}

#define MEMBERS "SELECT lower(key), type, value FROM json_each(?)"
enum { KEY, TYPE, VALUE };

static void bind_fields(importer *im, const kind *k, sqlite3_stmt *insert, const char *object)
{
    unsigned seen = 0;
    sqlite3_stmt *member = db_query(&im->c, MEMBERS, DB_VALUES(DB_TEXT(object)));
    while (db_next(&im->c, member)) {
        const char *key = db_column_text(member, KEY);
        const char *type = db_column_text(member, TYPE);
        char parameter[64];
        snprintf(parameter, sizeof parameter, ":%s", key);
        int index = sqlite3_bind_parameter_index(insert, parameter);
        if (inner_kind(k, key))
            continue;
        if (!index)
            blame_unknown_field(im, k, insert, key);
        else if (seen & 1U << index)
            BLAME(im, "\"%s\" is given twice", key);
        else if (!strstr("integer real text null", type))
            BLAME(im, "\"%s\" must be a number or a string", key);
        else
            db_check(&im->c,
                     sqlite3_bind_value(insert, index, sqlite3_column_value(member, VALUE)));
        seen |= 1U << index;
    }
}

/* Gives the record's id, or 0 if the database has something else in its place. */
static int64_t insert_record(importer *im, const kind *k, const char *object, int64_t owner)
{
    int64_t id = 0;
    sqlite3_stmt *insert = db_query(&im->c, k->insert, DB_VALUES(DB_INTEGER(owner)));
    bind_fields(im, k, insert, object);
    if (im->c.status != GSUM_OK)
        return 0;
    while (db_next(&im->c, insert))
        id = sqlite3_column_int64(insert, 0);
    if (im->c.status != GSUM_OK)
        blame_constraint(im);
    return id;
}

static void import_record(importer *im, const kind *k, const char *object, int64_t owner);

/* NOLINTBEGIN(misc-no-recursion): as deep as the kinds above */
static void import_list(importer *im, const kind *k, const char *array, int64_t owner)
{
    size_t length = strlen(im->path);
    sqlite3_stmt *member = db_query(&im->c, MEMBERS, DB_VALUES(DB_TEXT(array)));
    for (size_t i = 0; db_next(&im->c, member); i++) {
        if (strcmp(db_column_text(member, TYPE), "object") != 0) {
            BLAME(im, "\"%s\" must hold only objects", k->key);
            return;
        }
        snprintf(im->path + length, sizeof im->path - length, ".%s[%zu]", k->key, i);
        import_record(im, k, db_column_text(member, VALUE), owner);
        im->path[length] = '\0';
    }
}

static void import_lists(importer *im, const kind *k, const char *object, int64_t id)
{
    sqlite3_stmt *member = db_query(&im->c, MEMBERS, DB_VALUES(DB_TEXT(object)));
    while (db_next(&im->c, member)) {
        const kind *inner = inner_kind(k, db_column_text(member, KEY));
        const char *type = db_column_text(member, TYPE);
        if (inner && strcmp(type, "array") == 0)
            import_list(im, inner, db_column_text(member, VALUE), id);
        else if (inner && strcmp(type, "null") != 0)
            BLAME(im, "\"%s\" must be an array", inner->key);
    }
}

static void import_record(importer *im, const kind *k, const char *object, int64_t owner)
{
    int64_t id = insert_record(im, k, object, owner);
    im->pins_refused += k == &pin && !id;
    if (!k->inner[0] || im->c.status != GSUM_OK)
        return;
    if (!id)
        blame_record(im, "this contradicts an earlier copy of the same record");
    import_lists(im, k, object, id);
    sqlite3_stmt *fault = k->fault ? db_query(&im->c, k->fault, DB_VALUES(DB_INTEGER(id))) : NULL;
    if (fault && db_next(&im->c, fault))
        blame_record(im, db_column_text(fault, 0));
}
/* NOLINTEND(misc-no-recursion) */

static void check_format(importer *im)
{
    int64_t version = db_execute(
        &im->c,
        "SELECT max(iif(lower(key) = 'version' AND value = CAST(value AS INT), value, 0))"
        " * max(lower(key) = 'format' AND lower(trim(value)) = '" DB_EXPORT_FORMAT "')"
        " FROM json_each(?)",
        DB_VALUES(DB_TEXT(im->document.text)));
    if (im->c.status != GSUM_OK)
        return;
    if (version < 1)
        blame_record(im, "this is not from 'gsum-db export', whose output has"
                         " \"format\": \"" DB_EXPORT_FORMAT "\" and a \"version\"");
    else if (version > DB_EXPORT_VERSION)
        BLAME(im, "this is from a newer gsum: its version is %lld, and this one reads up to %d",
              (long long)version, DB_EXPORT_VERSION);
}

static db_import_counts count_rows(db_connection *c)
{
    return (db_import_counts){.searches = db_execute(c, "SELECT count(*) FROM searches", NULL),
                              .measurements =
                                  db_execute(c, "SELECT count(*) FROM measurements", NULL),
                              .pins = db_execute(c, "SELECT count(*) FROM pins", NULL),
                              .surveys = db_execute(c, "SELECT count(*) FROM surveys", NULL)};
}

static gsum_status merge(const char *file, const document *documents, size_t count,
                         db_import_counts *counts)
{
    importer im = {.c = db_open(file, DB_WRITE), .path = "$"};
    db_import_counts before = count_rows(&im.c);
    for (size_t i = 0; i < count; i++) {
        im.document = documents[i];
        check_format(&im);
        import_record(&im, &whole_export, im.document.text, 1);
        schema_upgrade_configs(&im.c);
    }
    db_import_counts after = count_rows(&im.c);
    *counts = (db_import_counts){.searches = after.searches - before.searches,
                                 .measurements = after.measurements - before.measurements,
                                 .pins = after.pins - before.pins,
                                 .surveys = after.surveys - before.surveys,
                                 .pins_refused = im.pins_refused};
    return db_close(&im.c);
}

gsum_status db_import(const char *file, const char *const *exports, size_t count,
                      db_import_counts *counts)
{
    document *documents = calloc(count + 1, sizeof *documents);
    if (!documents)
        return FAIL_NO_MEMORY();
    db_connection parser = db_open(NULL, DB_WRITE);
    for (size_t i = 0; i < count; i++)
        documents[i] = document_read(&parser, exports[i]);
    gsum_status status = db_close(&parser);
    /* A new file cannot be removed after a failure, since another writer may have opened it. So the
     * import is tried in memory first. */
    if (status == GSUM_OK && access(file, F_OK) != 0)
        status = merge(NULL, documents, count, counts);
    if (status == GSUM_OK)
        status = merge(file, documents, count, counts);
    for (size_t i = 0; i < count; i++)
        free(documents[i].text);
    free(documents);
    return status;
}
