// Random inputs.
#pragma once

#include "tools/bench/problem.cuh"

enum class Data { UNIFORM, NORMAL, WORST, TELLING, TELESCOPING, SIGNS, ALL_EXPONENTS };

// An element's value depends only on its type and its index. Only f32 and f64 can be NORMAL,
// and only f32 can have ALL_EXPONENTS.
void fill_random(void *array, gsum_type type, size_t bytes, cudaStream_t stream,
                 Data data = Data::UNIFORM);

// The worst input for an exact sum of an even number of f32 or f64. Exponents come from the whole
// range, and in each result everything cancels but the first element, which is tiny.
void fill_worst(void *array, const Problem &problem, cudaStream_t stream);

// Uniform data makes every `any` true and every product 0, which would hide mistakes, and is no
// bool. Here about one element for each result decides a logical operator, and factors are odd
// or of size 1.
void fill_telling(void *array, const Problem &problem, size_t bytes, cudaStream_t stream);

// Integers whose sum down any stretch of a column is within +-127. Some peers add segments up in
// bf16, or subtract prefix sums. On these they are exact, so they can be checked and counted.
void fill_telescoping(void *array, const Problem &problem, size_t bytes, cudaStream_t stream);

// For bf16 with keys, which some peers add up in bf16 and in any order. Values are 1 or -1, with
// enough zeros among them that a group's sums stay within +-256, where those peers are exact.
void fill_signs(void *array, const Problem &problem, size_t bytes, cudaStream_t stream);

// Puts a mask after the array in each slice. A random half of it is true.
void fill_masks(char *input, const Problem &problem, size_t stride, int slices,
                cudaStream_t stream);

// Keys get NORMAL, or SIGNS for bf16, unless they ask for ALL_EXPONENTS. Other segments get
// TELESCOPING, or NORMAL if they are exact. The rest get TELLING where it is needed, or else
// UNIFORM.
Data usual_data(const Problem &problem);
