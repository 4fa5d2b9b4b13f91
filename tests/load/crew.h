/* Threads that make mixed calls, replace their streams and capture graphs, all at once. */
#ifndef TESTS_LOAD_CREW_H
#define TESTS_LOAD_CREW_H

#include <stdbool.h>
#include <stdint.h>

enum { CREW_THREADS = 16, CREW_STREAMS_EACH = 4 };

typedef struct crew_tally {
    int64_t calls;    /* made and checked */
    int64_t captured; /* of those */
    int64_t streams;  /* replaced */
} crew_tally;

/* These need gpu_open and mix_open. */
void crew_open(void);
void crew_close(void);

/* New threads make at least this many calls, and the tunings are read again meanwhile if `reload`.
 * A failure or a hang aborts the process. */
crew_tally crew_work(int64_t calls, bool reload);

#endif
