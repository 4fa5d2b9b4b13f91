#include "db/db.h"

#include "db/connection.h"

#include <errno.h>
#include <unistd.h>

const char *db_source_name(db_source source)
{
    static const char *const names[DB_SOURCES] = {"user", "site", "shipped"};
    return names[source];
}

gsum_status db_source_file(db_source source, const char *user_file, path *buffer, const char **file)
{
    *file = source == DB_SHIPPED ? NULL : buffer->text;
    if (source == DB_USER && user_file)
        *file = user_file;
    else if (source != DB_SHIPPED)
        return source == DB_USER ? path_of_user_db(buffer) : path_of_site_db(buffer);
    return GSUM_OK;
}

static void visit_gpu(db_connection *c, int64_t id, db_choice choice, db_choice_visitor visit,
                      void *context)
{
    sqlite3_stmt *row =
        db_query(c,
                 "SELECT class, problem, iif(?2 < 2, config_2(config), config), pinned FROM"
                 " (SELECT class, problem, config, TRUE AS pinned FROM pins WHERE gpu = ?1"
                 " UNION ALL SELECT class, problem, winner, FALSE FROM winners WHERE gpu = ?1)"
                 " ORDER BY class, pinned DESC",
                 DB_VALUES(DB_INTEGER(id), DB_INTEGER(db_execute(c, "PRAGMA user_version", NULL))));
    while (db_next(c, row)) {
        choice.class_name = db_column_text(row, 0);
        choice.problem = db_column_text(row, 1);
        choice.config = db_column_text(row, 2);
        choice.pinned = sqlite3_column_int(row, 3);
        c->status = visit(&choice, context);
    }
}

static void visit_nodes(db_connection *c, const char *sql, db_node node, db_node_visitor visit,
                        void *context)
{
    sqlite3_stmt *row = db_query(c, sql, DB_VALUES(DB_INTEGER(node.survey)));
    while (db_next(c, row)) {
        node.number = sqlite3_column_int(row, 0);
        node.feature = db_column_text(row, 1);
        node.below = sqlite3_column_double(row, 2);
        node.config = db_column_text(row, 3);
        node.problems = sqlite3_column_int(row, 4);
        node.slowdown = sqlite3_column_double(row, 5);
        c->status = visit(&node, context);
    }
}

static void visit_selectors(db_connection *c, db_node_visitor visit, void *context)
{
    sqlite3_stmt *row = db_query(c,
                                 "SELECT s.id, region, " DB_GPU_COLUMNS
                                 " FROM selectors AS s JOIN gpus AS g ON g.id = gpu"
                                 " ORDER BY sm, name, multiprocessors, bus_bits",
                                 NULL);
    while (db_next(c, row)) {
        db_node node = {.survey = sqlite3_column_int64(row, 0),
                        .region = db_column_text(row, 1),
                        .gpu = db_column_gpu(row, 2)};
        visit_nodes(c,
                    "SELECT 0, NULL, 0, config, problems, slowdown FROM pool"
                    " WHERE survey = ? ORDER BY rank",
                    node, visit, context);
        visit_nodes(c,
                    "SELECT number, feature, below, config, problems, slowdown FROM nodes"
                    " WHERE survey = ? AND number BETWEEN 1 AND 0xffffff ORDER BY number",
                    node, visit, context);
    }
}

gsum_status db_visit_choices(const char *file, int sm, db_choice_visitor visit,
                             db_node_visitor visit_node, void *context)
{
    if (file && access(file, F_OK) != 0 && errno == ENOENT)
        return GSUM_OK; /* the usual case, and quicker than making empty tables to read */
    db_connection c = db_open_source(file, DB_GLANCE);
    sqlite3_stmt *row = db_query(&c,
                                 "SELECT id, " DB_GPU_COLUMNS " FROM gpus AS g WHERE sm = ?"
                                 " ORDER BY name, multiprocessors, bus_bits",
                                 DB_VALUES(DB_INTEGER(sm)));
    while (db_next(&c, row))
        visit_gpu(&c, sqlite3_column_int64(row, 0), (db_choice){.gpu = db_column_gpu(row, 1)},
                  visit, context);
    if (visit_node && db_execute(&c, "PRAGMA user_version", NULL) >= 3)
        visit_selectors(&c, visit_node, context);
    return db_close(&c);
}
