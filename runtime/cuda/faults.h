/* Mistakes that only the GPU can see. A kernel notes the first in host memory, and a call tells it.
 */
#pragma once

#include "runtime/cuda/driver.h"

#include <pthread.h>
#include <stdatomic.h>

/* The twins of the next three types are in templates/kernels/fragments/report.cu.in. */
typedef enum fault_kind {
    NO_FAULT,
    FOREIGN_STATE,
    WRAPPED_STATE,
    SPOILT_STATE,
    SECOND_FROM_ZERO,
    NO_ELEMENTS,
    RESULT_TOO_NARROW,
    OFFSET_OUTSIDE,
    END_OUTSIDE,
    OFFSET_DECREASES,
    END_BEFORE_BEGIN,
    INDEX_OUTSIDE,
    COUNT_OUTSIDE,
    TOO_MANY_RUNS,
    KEY_OUTSIDE,
    FAULT_KINDS
} fault_kind;

/* A note is used in turns. No word has two writers, since a GPU's atomics are not so to the host.
 */
typedef struct fault_note {
    _Atomic uint64_t claim; /* the owner, above 32 bits of the turn; 0 until it is first used */
    uint64_t call;
    int64_t position;
    int32_t op, kind;
    _Atomic uint32_t written; /* the last turn that the GPU finished */
    _Atomic uint32_t told;    /* the last turn that the host finished, and all that it writes */
} fault_note;

/* The notes among which one call's kernels look for a free one. */
typedef struct fault_report {
    fault_note *first, *last;
    uint64_t owner, call;
} fault_report;

/* One for each context. Streams come and go, so they share a fixed number of notes. */
typedef struct fault_table {
    pthread_mutex_t lock;
    _Atomic(fault_note *) notes; /* NULL until a call needs them */
    _Atomic uint64_t calls;
} fault_table;

/* For a call on a stream. A graph may run on any, so a captured call passes NULL for the id.
 * The table's context must be current. */
gsum_status faults_prepare(fault_table *table, const unsigned long long *stream_id,
                           fault_report *out);

/* For a call that waits, and then reads a zeroed note of its own. */
fault_report faults_report_to(fault_note *note);
gsum_status faults_read(const fault_note *note);

/* Fails, once, with a fault of earlier work on this stream or in a graph. */
gsum_status faults_take(fault_table *table, unsigned long long stream_id);
