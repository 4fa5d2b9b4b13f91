// The peers that are written in C++. Each is an empty Call if it cannot do the trial's problem.
#pragma once

#include "tools/bench/timing.cuh"

// As CUB writes it: 300200 for 3.2.0.
int cub_version();

Call cub_whole(const Trial &trial);        // DeviceReduce
Call cub_reproducible(const Trial &trial); // the same, with gpu_to_gpu determinism
Call cub_segmented(const Trial &trial);    // DeviceSegmentedReduce, with offsets
Call cub_fixed_size(const Trial &trial);   // DeviceSegmentedReduce, with one size for all
Call naive(const Trial &trial);            // one thread for each result

// For rows with segments.
Call cub_ragged(const Trial &trial); // DeviceSegmentedReduce
Call cub_hinted(const Trial &trial); // the same, told the longest length
Call cub_by_key(const Trial &trial); // ReduceByKey

// For rows with keys.
Call cub_sorted(const Trial &trial);     // DeviceRadixSort, and then ReduceByKey
Call global_atomics(const Trial &trial); // float atomics on the results
Call shared_atomics(const Trial &trial); // the same, on each block's sums in shared memory
