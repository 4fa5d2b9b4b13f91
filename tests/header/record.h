/* What an exported launcher asked of the runtime in runtime.cuh. */
#pragma once

typedef struct recorded_launch {
    void *kernel;
    unsigned blocks, threads, dependent;
    void (*run)(const struct recorded_launch *);
    long long call[64], sizes[96];
} recorded_launch;

typedef struct launcher_record {
    int compiled_sm, status, nlaunches;
    recorded_launch launches[2];
} launcher_record;
