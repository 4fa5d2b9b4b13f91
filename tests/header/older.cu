// A second translation unit with the same headers, which is compiled for an older architecture.
#include "all.cuh"

cudaError_t sum_in_older_code(const int32_t *input, int count, int64_t *result, void *workspace)
{
    return overlapping::launch(input, count, result, workspace);
}
