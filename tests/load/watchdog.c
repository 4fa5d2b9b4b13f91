#include "tests/load/watchdog.h"

#include "tests/support/suite.h"

#include <execinfo.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 64, MOST_FRAMES = 48, MILLISECONDS_TO_PRINT = 50 };

static _Atomic pid_t threads[MOST_THREADS];
static atomic_int enrolled;

/* The process is about to abort, so calls that a handler should avoid can do no harm. */
static void show_stack(int number)
{
    static const char heading[] = "# a thread that made no progress is at:\n";
    void *frames[MOST_FRAMES];
    (void)number;
    if (write(STDERR_FILENO, heading, sizeof heading - 1) > 0)
        backtrace_symbols_fd(frames, backtrace(frames, MOST_FRAMES), STDERR_FILENO);
}

static void bark(int number)
{
    (void)number;
    for (int i = 0; i < enrolled; i++)
        if (tgkill(getpid(), threads[i], SIGUSR2) == 0)
            poll(NULL, 0, MILLISECONDS_TO_PRINT);
    abort();
}

void watchdog_enrol(void)
{
    threads[enrolled++] = gettid();
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = show_stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = bark}, NULL);
    watchdog_feed();
}

void watchdog_feed(void)
{
    alarm((unsigned)by_scale(300, 300, 30));
}

void watchdog_keep_only_main(void)
{
    enrolled = 0;
    watchdog_enrol();
    alarm((unsigned)by_scale(600, 600, 120)); /* it also compiles, and waits for the tuner */
}
