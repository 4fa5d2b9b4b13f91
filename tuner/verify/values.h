/* Converts between the bytes of any element type and a wide complex number, which holds them all
 * exactly. */
#pragma once

#include "runtime/problem/catalog.h"

#include <complex.h>

enum { LARGEST_NUMBER_BYTES = 16, LARGEST_ELEMENT_BYTES = 128 };

typedef long double complex number;

/* What an element is made of: two floats if it is complex, and f32 words or else bytes if it is a
 * struct. Any other type is its own one part. */
gsum_type value_part_type(gsum_type type);

static inline size_t value_size(gsum_type type)
{
    return (size_t)catalog_type(type)->bytes;
}

static inline bool value_is(gsum_type type, type_category category)
{
    return catalog_type(type)->category == category;
}

/* Whether it is a float or complex type. */
static inline bool value_is_inexact(gsum_type type)
{
    return value_is(type, CATEGORY_FLOAT) || value_is(type, CATEGORY_COMPLEX);
}

static inline bool value_has_sign(gsum_type type)
{
    return value_is_inexact(type) || value_is(type, CATEGORY_SIGNED);
}

/* Of a struct, it gives the first part. */
number value_load(gsum_type type, const void *bytes);

/* Rounds to the nearest float, or truncates and saturates to an integer. A real type takes the real
 * part, as does every part of a struct. */
void value_store(gsum_type type, number value, void *bytes);

/* A whole `value` modulo the size of an integer type. Other types leave it as it is. */
number value_wrap(gsum_type type, number value);

/* What value_store keeps of a value. */
number value_round(gsum_type type, number value);
