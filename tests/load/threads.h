/* Threads that make mixed calls, replace their streams and capture graphs, all at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { THREAD_COUNT = 16, STREAMS_PER_THREAD = 4 };

typedef struct threads_tally {
    int64_t calls;    /* made and checked */
    int64_t captured; /* of those */
    int64_t streams;  /* replaced */
} threads_tally;

/* These need gpu_open and mix_open. */
void threads_open(void);
void threads_close(void);

/* New threads make at least this many calls, and the tunings are read again meanwhile if `reload`.
 * A failure or a hang aborts the process. */
threads_tally threads_work(int64_t calls, bool reload);
