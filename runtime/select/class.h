/* Classes of problems: the problems of one class share a tuning, and near classes lend theirs. */
#pragma once

#include "runtime/problem/form.h"

typedef struct class_name {
    char text[128]; /* "sum f32 whole 2^24" */
} class_name;

/* In the name of a class with a user's code, this comes before the code's digest. */
#define CLASS_CODE " code="

class_name class_of(const form *f);

/* The digest of the user's code, or 0. Databases hold no code, so they have it only in the name. */
uint32_t class_code_digest(const class_name *name);

/* All that a class knows of a form's sizes. The first three are the nearest powers of two. */
typedef struct class_sizes {
    int count, results;
    int run;       /* the extent of the axis with the smallest stride */
    int small_run; /* that extent itself, or -1 if it is not small */
    int alignment; /* bytes that divide the start of every run */
    int nested;    /* whether there are other kept or reduced axes, whichever the run is */
} class_sizes;

class_sizes class_sizes_of(const form *f);

/* How poor a guide b's best config is to a's: 0 for equal forms, about 1 for each doubling of an
 * extent, and INFINITY where it is none. It is the same for all forms of a class. */
double class_distance(const form *a, const form *b);
