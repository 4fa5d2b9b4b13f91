/* Regression by extremely randomised trees: each split is the best of a few drawn by chance. */
#pragma once

#include "gsum.h"

#include <stddef.h>

enum { FOREST_INPUTS = 40, FOREST_TREES = 16 };

typedef struct forest_example {
    float inputs[FOREST_INPUTS], output;
} forest_example;

typedef struct forest {
    struct forest_node *nodes; /* the caller frees them */
    size_t count, roots[FOREST_TREES];
} forest;

/* There must be an example. Equal examples give an equal forest. */
gsum_status forest_grow(forest *out, const forest_example *examples, size_t count);

double forest_predict(const forest *f, const float inputs[FOREST_INPUTS]);
