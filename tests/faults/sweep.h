/* Runs a call once for each point at which it can fail, each time in a new process. After the
 * fault, the call must work, and the process must hold no more than one that met no fault. */
#pragma once

#include "tests/support/gpu.h"

typedef enum fault_source {
    FAULTS_OF_THE_DRIVER, /* and of NVRTC */
    FAULTS_OF_GSUMS_HEAP,
    FAULTS_OF_LUAS_HEAP,
    FAULTS_OF_SQLITES_HEAP,
} fault_source;

typedef struct victim {
    const char *name;
    void (*prepare)(void); /* may be NULL */
    void (*attempt)(void); /* makes the call with UNDER_FAULT, and checks what it wrote */
} victim;

/* This process must not have started the driver. Fails if the call has no such point.
 * Lua and SQLite allocate thousands of times, so theirs are sampled. */
void sweep(const victim *call, fault_source source);

/* Gives the call's status, and fails the test unless an error is due to the fault and says so. */
#define UNDER_FAULT(call) (sweep_arm(), sweep_disarm(call))
void sweep_arm(void);
gsum_status sweep_disarm(gsum_status status);
