/* Writes a database as JSON, a record to a line. */
#include "base/error.h"
#include "db/write/exchange.h"
#include "db/write/rows.h"

#include <stdlib.h>

/* A list inside a record. Its query gives each member's id and JSON, from the id of the record that
 * holds it (?1), whether only winners are wanted (?2), and how many runners-up (?3). */
typedef struct list {
    const char *key, *sql;
    const struct list *inner[DB_MOST_INNER_LISTS];
} list;

/* In these, patching an empty object leaves out the nulls. */

static const list measurements = {
    .key = "measurements",
    .sql = "SELECT 0, json_patch('{}', json_object('config', config, 'outcome', outcome,"
           "     'between_us', between_us, 'stream_us', stream_us, 'alone_us', alone_us,"
           "     'spread', spread, 'samples', samples))"
           " FROM measurements AS m JOIN searches AS s ON s.id = search"
           " WHERE search = ?1 AND (NOT ?2 OR config IN (winner, family_default) OR config IN ("
           "     SELECT config FROM measurements AS m JOIN searches AS s ON s.id = search"
           "     WHERE search = ?1 AND outcome = 'timed' AND config NOT IN (winner, family_default)"
           "     ORDER BY " DB_BEST_FIRST " LIMIT ?3))"
           " ORDER BY " DB_BEST_FIRST,
};

static const list searches = {
    .key = "searches",
    .sql = "SELECT id, json_patch('{}', json_object('class', class, 'problem', problem,"
           "     'bytes', bytes, 'time', time, 'winner', winner, 'family_default', family_default))"
           " FROM searches AS s"
           " WHERE run = ?1 AND (NOT ?2 OR EXISTS (SELECT 1 FROM winners WHERE id = s.id))"
           " ORDER BY class, time",
    .inner = {&measurements},
};

static const list timings = {
    .key = "timings",
    .sql = "SELECT 0, json_object('candidate', candidate, 'between_us', between_us,"
           "     'registers', registers, 'occupancy', occupancy)"
           " FROM timings WHERE sample = ?1 ORDER BY candidate",
};

static const list samples = {
    .key = "samples",
    .sql = "SELECT id, json_patch('{}', json_object('number', number, 'problem', problem,"
           "     'before_us', before_us))"
           " FROM samples WHERE survey = ?1 AND NOT ?2 ORDER BY number",
    .inner = {&timings},
};

static const list candidates = {
    .key = "candidates",
    .sql = "SELECT 0, json_object('number', number, 'config', config, 'outcome', outcome)"
           " FROM candidates WHERE survey = ?1 AND NOT ?2 ORDER BY number",
};

static const list nodes = {
    .key = "nodes",
    .sql = "SELECT 0, json_patch('{}', json_object('number', number, 'feature', feature,"
           "     'below', below, 'config', config, 'problems', problems, 'slowdown', slowdown))"
           " FROM nodes WHERE survey = ?1 ORDER BY number",
};

static const list pool = {
    .key = "pool",
    .sql = "SELECT 0, json_patch('{}', json_object('rank', rank, 'config', config,"
           "     'problems', problems, 'slowdown', slowdown))"
           " FROM pool WHERE survey = ?1 ORDER BY rank",
};

static const list surveys = {
    .key = "surveys",
    .sql = "SELECT id, json_patch('{}', json_object('region', region, 'time', time,"
           "     'problems', problems, 'held_out', held_out, 'slowdown', slowdown,"
           "     'worst_slowdown', worst_slowdown, 'gain', gain))"
           " FROM surveys WHERE run = ?1 AND (NOT ?2 OR id IN (SELECT id FROM selectors))"
           " ORDER BY region, time",
    .inner = {&pool, &nodes, &candidates, &samples},
};

static const list runs = {
    .key = "runs",
    .sql = "SELECT id, json_patch('{}', json_object('id', id, 'time', time, 'driver', driver,"
           "     'nvrtc', nvrtc, 'templates', templates, 'effort', effort,"
           "     'ceiling_gbs', ceiling_gbs))"
           " FROM runs AS r"
           " WHERE gpu = ?1 AND (NOT ?2 OR EXISTS (SELECT 1 FROM winners WHERE run = r.id)"
           "     OR EXISTS (SELECT 1 FROM selectors WHERE run = r.id))"
           " ORDER BY time, id",
    .inner = {&searches, &surveys},
};

static const list pins = {
    .key = "pins",
    .sql = "SELECT 0, json_object('class', class, 'problem', problem, 'config', config)"
           " FROM pins WHERE gpu = ?1 ORDER BY class",
};

static const list gpus = {
    .key = "gpus",
    .sql = "SELECT id, json_object('name', name, 'sm', sm, 'multiprocessors', multiprocessors,"
           " 'bus_bits', bus_bits, 'memory_khz', memory_khz, 'l2_bytes', l2_bytes), " DB_GPU_COLUMNS
           " FROM gpus AS g ORDER BY sm, name, multiprocessors, bus_bits",
    .inner = {&pins, &runs},
};

typedef struct exporter {
    db_connection c;
    const db_export_options *options;
    FILE *out;
} exporter;

static bool is_wanted(const exporter *e, const list *l, sqlite3_stmt *row)
{
    if (l != &gpus || !e->options->wants_gpu)
        return true;
    gpu_model gpu = db_column_gpu(row, 2);
    return e->options->wants_gpu(&gpu, e->options->context);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the lists above */
static void write_list(exporter *e, const list *l, int64_t owner, int depth)
{
    sqlite3_stmt *row = db_query(&e->c, l->sql,
                                 DB_VALUES(DB_INTEGER(owner), DB_INTEGER(e->options->winners_only),
                                           DB_INTEGER(e->options->runners_up)));
    bool empty = true;
    fprintf(e->out, ",\"%s\":[", l->key);
    while (db_next(&e->c, row)) {
        if (!is_wanted(e, l, row))
            continue;
        const char *object = db_column_text(row, 1);
        int without_brace = (int)strlen(object) - 1;
        fprintf(e->out, "%s\n%*s%.*s", empty ? "" : ",", depth + 1, "", without_brace, object);
        for (size_t i = 0; i < DB_MOST_INNER_LISTS && l->inner[i]; i++)
            write_list(e, l->inner[i], sqlite3_column_int64(row, 0), depth + 1);
        fputc('}', e->out);
        empty = false;
    }
    fprintf(e->out, "%s%*s]", empty ? "" : "\n", empty ? 0 : depth, "");
}

/* The text waits in memory until the lock is given up, since `out` may be a pipe that nobody reads.
 */
gsum_status db_export(const char *file, const db_export_options *options, FILE *out)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        return FAIL_NO_MEMORY();
    exporter e = {db_open_source(file, DB_READ), options, memory};
    fprintf(memory, "{\"format\":\"" DB_EXPORT_FORMAT "\",\"version\":%d", DB_EXPORT_VERSION);
    write_list(&e, &gpus, 0, 0);
    fputs("}\n", memory);
    gsum_status status = db_close(&e.c);
    bool whole = !ferror(memory);
    if ((fclose(memory) != 0 || !whole || !text) && status == GSUM_OK)
        status = FAIL_NO_MEMORY();
    if (status == GSUM_OK)
        fwrite(text, 1, size, out);
    free(text);
    return status;
}
