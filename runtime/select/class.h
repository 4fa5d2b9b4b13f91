/* Classes of problems: the problems of one class share a winner, or a pin. */
#pragma once

#include "runtime/problem/form.h"

typedef struct class_name {
    char text[128]; /* "sum f32 whole 2^24" */
} class_name;

/* In the name of a class with a user's code, this comes before the code's digest. */
#define CLASS_CODE " code="

class_name class_of(const form *f);
