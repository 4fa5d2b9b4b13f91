/* The tuning database, as the library reads it. */
#pragma once

#include "base/gpu.h"
#include "base/paths.h"
#include "gsum.h"

/* In order of precedence. */
typedef enum db_source { DB_USER, DB_SITE, DB_SHIPPED, DB_SOURCES } db_source;

/* "user", "site" or "shipped". */
const char *db_source_name(db_source source);

/* Sets `*file` to a source's file, which may be kept in `buffer`, or to NULL for the shipped
 * tunings. `user_file`, unless it is NULL, replaces the user's usual one. */
gsum_status db_source_file(db_source source, const char *user_file, path *buffer,
                           const char **file);

/* A config that was chosen for a class of problems. The strings last only for the visit, are never
 * NULL, and are not to be trusted. */
typedef struct db_choice {
    gpu_model gpu;
    const char *class_name;
    const char *problem; /* the member of the class that was measured or pinned */
    const char *config;
    bool pinned;
} db_choice;

typedef gsum_status (*db_choice_visitor)(const db_choice *choice, void *context);

/* A node of a selector's tree, or with the number 0 a member of its pool. Its strings are as above.
 */
typedef struct db_node {
    int64_t survey;
    gpu_model gpu;
    const char *region;
    int number;
    const char *feature, *config; /* either may be empty */
    double below;
    int problems;
    double slowdown;
} db_node;

typedef gsum_status (*db_node_visitor)(const db_node *node, void *context);

/* Visits every winner and pin of one SM version, and then the nodes of every version's selectors,
 * each selector's by number. `file` NULL means the shipped tunings. A missing file has no rows.
 * Creates nothing, and waits at most 90 ms for a lock. A visitor's failure ends the visit, and is
 * returned. */
gsum_status db_visit_choices(const char *file, int sm, db_choice_visitor visit,
                             db_node_visitor visit_node, void *context);
