#include "tuner/run/supervise.h"

#include "base/clock.h"
#include "base/error.h"
#include "tools/cli/cli.h"
#include "tuner/run/check.h"
#include "tuner/run/jobs.h"
#include "tuner/run/worker.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 10 };

typedef enum ending { WORKER_EXITED, WORKER_HUNG, WORKER_INTERRUPTED } ending;

static size_t journal_bytes(size_t jobs)
{
    return sizeof(journal) + jobs * sizeof(job);
}

journal *supervise_open(const options *o, int ordinal)
{
    size_t capacity = o->problems.count ? o->problems.count : REGIONS;
    capacity += o->check ? CHECK_MAX_WINNERS : 0;
    journal *j = mmap(NULL, journal_bytes(capacity), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (j == MAP_FAILED)
        return NULL;
    j->ordinal = ordinal;
    j->checking = o->check;
    j->capacity = capacity;
    j->start = clock_seconds();
    return j;
}

void supervise_close(journal *j)
{
    munmap(j, journal_bytes(j->capacity));
}

/* The worker keeps the supervisor's blocked signals, and so ends only when that says so, or dies.
 */
static _Noreturn void be_worker(journal *j, const options *o, pid_t supervisor)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != supervisor)
        _exit(CLI_FAILURE);
    j->status = worker_run(j, o);
    snprintf(j->message, sizeof j->message, "%s", gsum_last_error());
    j->ended = true;
    _exit(CLI_SUCCESS);
}

/* Counts ticks, not the clock's time, so that a suspended run is not taken for a hang. */
static ending watch_worker(const watch *w, pid_t worker, const sigset_t *signals, double timeout)
{
    const struct timespec tick = {.tv_nsec = 1000000000 / TICKS_PER_SECOND};
    unsigned last_beat = w->heartbeat;
    for (int64_t silent = 0; (double)silent <= timeout * TICKS_PER_SECOND;) {
        int received = sigtimedwait(signals, NULL, &tick);
        if (received == SIGINT || received == SIGTERM)
            return WORKER_INTERRUPTED;
        siginfo_t child = {0};
        if (waitid(P_PID, (id_t)worker, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid)
            return WORKER_EXITED;
        unsigned beat = w->heartbeat;
        silent = w->busy && beat == last_beat ? silent + 1 : 0;
        last_beat = beat;
    }
    return WORKER_HUNG;
}

/* Arranges for the next worker to get further than the last. */
static gsum_status recover(journal *j, const char *cause)
{
    watch *w = &j->watch;
    if (*j->errand && !j->begun)
        return FAIL(GSUM_ERROR_CUDA, "the measuring process %s in %s", cause, j->errand);
    if (!j->begun || j->next == j->count || j->jobs[j->next].state != JOB_WAITING)
        return FAIL(GSUM_ERROR_CUDA, "the measuring process %s outside any search", cause);
    cli_warn("the measuring process %s%s%s; starting another", cause, *j->errand ? " in " : "",
             j->errand);
    if (*j->errand)
        *j->errand = '\0'; /* only the first worker runs errands */
    else if (w->suspect && w->ncrashed < WATCH_MAX_CRASHES)
        w->crashed[w->ncrashed++] = w->suspect;
    else if (!w->suspect && !w->careful)
        w->careful = true;
    else
        job_end(&j->jobs[j->next], JOB_FAILED, "the measuring process crashed again and again");
    w->suspect = 0;
    w->busy = false;
    return GSUM_OK;
}

static const char *describe(ending how, int status)
{
    static char text[128];
    if (how == WORKER_HUNG)
        return "hung";
    if (!WIFSIGNALED(status))
        return "met a GPU fault";
    snprintf(text, sizeof text, "died (%s)", strsignal(WTERMSIG(status)));
    return text;
}

static gsum_status run_workers(journal *j, const options *o, const sigset_t *signals)
{
    for (pid_t supervisor = getpid();;) {
        fflush(NULL);
        pid_t worker = fork();
        if (worker < 0)
            return FAIL(GSUM_ERROR_NO_MEMORY, "cannot start the measuring process: %m");
        if (worker == 0)
            be_worker(j, o, supervisor);
        int status = 0;
        ending how = watch_worker(&j->watch, worker, signals, o->timeout);
        if (how != WORKER_EXITED)
            kill(worker, SIGKILL);
        waitpid(worker, &status, 0);
        if (how == WORKER_INTERRUPTED)
            return FAIL(GSUM_ERROR_UNSUPPORTED, "interrupted; what was finished is stored");
        if (!j->ended)
            TRY(recover(j, describe(how, status)));
        else if (j->status != GSUM_OK || j->next == j->count)
            return j->status == GSUM_OK ? GSUM_OK : FAIL(j->status, "%s", j->message);
        j->ended = false;
    }
}

gsum_status supervise_run(journal *j, const options *o)
{
    sigset_t signals, before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, a dead worker would leave no status */
    sigprocmask(SIG_BLOCK, &signals, &before);
    gsum_status status = run_workers(j, o, &signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}
