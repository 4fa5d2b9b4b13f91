/* Classes of problems: the problems of one class share a tuning, and near classes lend theirs. */
#ifndef RUNTIME_SELECT_CLASS_H
#define RUNTIME_SELECT_CLASS_H

#include "runtime/problem/form.h"

typedef struct class_name {
    char text[128]; /* "sum f32 whole 2^24" */
} class_name;

/* In the name of a class with a user's code, this comes before the code's digest. */
#define CLASS_CODE " code="

class_name class_of(const form *f);

/* How poor a guide b's best config is to a's: 0 for equal forms, about 1 for each doubling of an
 * extent, and INFINITY where it is none. */
double class_distance(const form *a, const form *b);

#endif
