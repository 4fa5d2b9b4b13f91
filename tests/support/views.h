/* Random problems, over the views of arrays that slicing, transposing and broadcasting can make. */
#pragma once

#include "tests/support/suite.h"

/* Any shape of at most about `elements` elements, with any axes and strides: an f32 sum. */
gsum_problem random_view(rng *random, int64_t elements);

/* Copies the shape, layout and axes. */
void problem_take_view(gsum_problem *problem, const gsum_problem *from);

/* Gives the result any layout that does not overlap itself. */
void randomise_result_layout(gsum_problem *problem, rng *random);

/* The same work in other words: it splits, reverses and permutes axes and adds unit ones, and lays
 * out the result so that each value stays where it was, relative to the others. */
gsum_problem respell(const gsum_problem *problem, rng *random);

/* Cuts one random axis of a problem into segments, which `storage` then describes. */
void randomise_segments(gsum_problem *problem, gsum_segments *storage, rng *random);
