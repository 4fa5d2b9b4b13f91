/* The databases' pins, winners and selectors, kept in memory so that each SM version's are read
 * once. */
#pragma once

#include "runtime/select/class.h"
#include "runtime/select/selector.h"

#include <stdatomic.h>

typedef struct tuning_row {
    db_source source;
    bool pinned;
    gpu_model gpu;
    class_name class;
    config config;
} tuning_row;

/* The pins and winners of one SM version, and the selectors of all. */
typedef struct tunings {
    struct tunings *next;
    int sm;
    unsigned serial;  /* no other reading has the same */
    tuning_row *rows; /* by class, and then in order of precedence */
    size_t count, capacity;
    selector *selectors; /* in the order of their sources */
    size_t nselectors, selector_capacity;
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
