/* The winners, pins and selectors of the three databases, in memory and in the order that people
 * read. */
#pragma once

#include "db/write/history.h"
#include "tools/gsum-db/command.h"

typedef struct entry {
    db_source source;
    gpu_model gpu;
    char *stored_class, *problem, *config;
    char *title;           /* the problem, with the digest of any code */
    class_name class_name; /* as this gsum draws classes */
    bool pinned;
    bool understood; /* this gsum can parse the problem, so `form` is set */
    form form;
    int64_t bytes;

    /* For a pin the times and versions are 0, the rest NAN and the strings empty. The ceiling is
     * the fastest whole-array read that the entry's source has for its model. */
    db_times times, default_times;
    double spread, ceiling_gbs;
    int driver_version, nvrtc_version;
    bool same_templates; /* as are in use, for its family */
    bool cut_short;      /* by a budget */
    char time[32];
} entry;

typedef struct selector_entry {
    db_source source;
    gpu_model gpu;
    char region[64], time[32];
    db_survey figures; /* only its numbers */
    int kernels;       /* in its pool */
    int driver_version, nvrtc_version;
    bool same_templates, cut_short;
} selector_entry;

typedef struct covered_region {
    int sm, region;
} covered_region;

typedef struct entries {
    entry *items;
    size_t count, capacity;
    selector_entry *selectors; /* by model and region, and then by precedence */
    size_t nselectors, selector_capacity;
    covered_region *covered; /* by any selector, whether or not the filter takes its model */
    size_t ncovered, covered_capacity;
    int unreadable; /* databases that were passed over, with a warning */
} entries;

/* Adds the entries of the models that `f` takes, and sorts by entry_order and then precedence. */
gsum_status entries_add(entries *e, const char *file, db_source source, const filter *f);

/* Adds all three databases. One that cannot be read is counted in `unreadable`. */
gsum_status entries_load(entries *e, const request *r);

/* Frees them, and returns `status` or, if that is good but a database was unreadable, a failure. */
gsum_status entries_finish(entries *e, gsum_status status);

/* By SM version, and then name. */
int model_order(const gpu_model *a, const gpu_model *b);

/* By SM version, model and class, with the numbers in a class's name in numeric order. */
int entry_order(const entry *a, const entry *b);

/* The index after the last entry of the same GPU model as entry `first`. */
size_t entries_end_of_gpu(const entries *e, size_t first);

double entry_gbs(const entry *e);
double entry_percent(const entry *e);
double entry_gain(const entry *e);

/* Adds the three times to a row, with none in place of 0. */
void add_times(table *t, db_times times);

typedef struct label {
    char text[256];
} label;

label label_of_bytes(int64_t bytes);           /* "64 MiB" */
label label_of_hardware(const gpu_model *gpu); /* "132 multiprocessors, 5120-bit bus, ..." */

/* Prints a line that introduces the model. */
void print_gpu_heading(const gpu_model *gpu);
