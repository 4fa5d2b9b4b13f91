/* The databases' winners and pins, kept in memory so that each SM version's are read once. */
#pragma once

#include "db/db.h"
#include "runtime/codegen/generate.h"
#include "runtime/select/class.h"

#include <stdatomic.h>

typedef struct tuning_row {
    db_source source;
    bool pinned;
    gpu_model gpu;
    class_name class;
    form form; /* without any code, which the database never holds */
    config config;
} tuning_row;

/* What the databases hold for one SM version. */
typedef struct tunings {
    struct tunings *next;
    int sm;
    tuning_row *rows; /* in the order of their sources */
    size_t count, capacity;
    db_source reading;
    char trouble[512]; /* why a database was passed over */
    double retry_at;   /* by clock_seconds; 0 if every database was read */
    atomic_int references;
} tunings;

enum { TUNINGS_RETRY_SECONDS = 3 };

/* A database that cannot be read is passed over until it is time to retry. What this gives does not
 * change, and lasts until its release. */
gsum_status tunings_get(int sm, const tunings **out);
void tunings_release(const tunings *t);

/* Forgets what was read. */
void tunings_forget(void);

/* Also forgets. From now on the user's database is `file`, or the usual one for NULL. */
gsum_status tunings_use_database(const char *file);

/* Also forgets. From now on the sources before this one are left out. */
void tunings_begin_at(db_source source);
