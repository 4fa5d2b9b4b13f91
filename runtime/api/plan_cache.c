#include "runtime/api/plan_cache.h"

#include "base/error.h"
#include "base/hash.h"
#include "runtime/problem/intern.h"
#include "runtime/select/tunings.h"

#include <pthread.h>
#include <stdlib.h>

enum { SETS = 256, WAYS = 4 };

_Static_assert(sizeof(gsum_problem) == 664, "a released struct never changes size");

typedef struct entry {
    gsum_problem problem; /* which has no padding, so it compares as bytes */
    gsum_plan *plan;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *sets[SETS][WAYS]; /* the latest first */
static atomic_uint reloads;     /* a plan that was begun before one is not kept */

/* This is on the path of every call, so the products are independent of each other. */
static entry **set_of(const gsum_problem *p, const device *dev)
{
    uint64_t words[offsetof(gsum_problem, reserved) / sizeof(uint64_t) + 1];
    uint64_t sum = (uint64_t)dev->ordinal;
    memcpy(words, p, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        sum += words[i] * (0x9e3779b97f4a7c15U * (2 * i + 1) ^ i << 33);
    return sets[hash_word(hash_word(0, sum), sum >> 32) % SETS];
}

/* Puts `e` first, in place of the entry at `way`. */
static void promote(entry **set, int way, entry *e)
{
    for (; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = e;
}

static gsum_plan *find(entry **set, const gsum_problem *problem, const device *dev)
{
    gsum_plan *plan = NULL;
    pthread_mutex_lock(&lock);
    for (int way = 0; way < WAYS && set[way] && !plan; way++) {
        entry *e = set[way];
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): -0.0 only misses */
        if (e->plan->device == dev && memcmp(&e->problem, problem, sizeof *problem) == 0) {
            plan = e->plan;
            plan->references++;
            promote(set, way, e);
        }
    }
    pthread_mutex_unlock(&lock);
    return plan;
}

static void drop(entry *e)
{
    if (e)
        gsum_plan_destroy(e->plan);
    free(e);
}

static void remember(entry **set, const gsum_problem *problem, gsum_plan *plan, unsigned begun)
{
    entry *e = malloc(sizeof *e);
    if (!e)
        return;
    *e = (entry){*problem, plan};
    plan->references++;
    pthread_mutex_lock(&lock);
    entry *unwanted = begun == reloads ? set[WAYS - 1] : e;
    if (unwanted != e)
        promote(set, WAYS - 1, e);
    pthread_mutex_unlock(&lock);
    drop(unwanted);
}

static gsum_status find_or_create(const gsum_problem *problem, const device *dev, gsum_plan **out)
{
    entry **set = set_of(problem, dev);
    *out = find(set, problem, dev);
    if (*out)
        return GSUM_OK;
    unsigned begun = reloads;
    form f;
    TRY(form_for_call(&f, problem));
    TRY(form_check_answer(&f));
    TRY(plan_create(out, &f, dev, NULL));
    remember(set, problem, *out, begun);
    return GSUM_OK;
}

gsum_status plan_cache_get(const gsum_problem *problem, const device *dev, gsum_plan **out)
{
    if (!problem->map && !problem->code)
        return find_or_create(problem, dev, out);
    gsum_problem by_text = *problem; /* the caller's strings may move or change */
    TRY(intern(problem->map, "map", &by_text.map));
    TRY(intern(problem->code, "code", &by_text.code));
    return find_or_create(&by_text, dev, out);
}

gsum_status gsum_reload_tunings(void)
{
    TRY(driver_refuse_after_fork());
    tunings_forget();
    pthread_mutex_lock(&lock);
    reloads++;
    for (int set = 0; set < SETS; set++) {
        for (int way = 0; way < WAYS; way++) {
            drop(sets[set][way]);
            sets[set][way] = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    return GSUM_OK;
}
