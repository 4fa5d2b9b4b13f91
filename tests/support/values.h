/* Single values of every type, held in a long double, which represents each of them exactly.
 * The facts about types are restated here, so that the tests do not take them from the library. */
#pragma once

#include "gsum.h"

#include <complex.h>
#include <stdbool.h>

typedef long double value;
typedef long double complex any_value; /* real or complex */

#define EACH_TYPE(type) for (gsum_type type = GSUM_BOOL; (type) <= GSUM_F64; (type)++)
#define EACH_FLOAT(type) for (gsum_type type = GSUM_F16; (type) <= GSUM_F64; (type)++)
#define EACH_TYPE_WITH_COMPLEX(type) for (gsum_type type = GSUM_BOOL; (type) <= GSUM_C128; (type)++)

int type_bytes(gsum_type type);
bool type_is_float(gsum_type type);   /* and real */
bool type_is_integer(gsum_type type); /* or bool */
bool type_is_complex(gsum_type type);

/* A complex element is two parts, and any other is its own one part. The functions that take or
 * give a `value` are for parts. */
gsum_type type_part(gsum_type type);
int type_parts(gsum_type type);

/* The finite range. */
value type_lowest(gsum_type type);
value type_highest(gsum_type type);

/* Of a real float type: its significant bits, and its least positive value. */
int type_precision(gsum_type type);
value type_least(gsum_type type);

/* Floats round to nearest even. Integers truncate and saturate, and take NaN to 0. */
value value_convert(gsum_type type, value x);

/* An integer taken modulo the range of an integer type. */
value value_wrap(gsum_type type, uint64_t bits);

/* The low 64 bits of an integer, in two's complement. */
uint64_t value_bits(value integer);

value value_load(gsum_type type, const void *array, int64_t index);

/* Converts, and stores. */
void value_store(gsum_type type, void *array, int64_t index, value x);

any_value any_value_load(gsum_type type, const void *array, int64_t index);
void any_value_store(gsum_type type, void *array, int64_t index, any_value x);
value any_value_part(any_value x, int part);
bool any_value_is_nan(any_value x);

/* Equality under which NaN is NaN, and -0 is not +0. */
bool value_same(value a, value b);
