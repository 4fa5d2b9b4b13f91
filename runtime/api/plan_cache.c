#include "runtime/api/plan_cache.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/setting.h"
#include "runtime/problem/intern.h"
#include "runtime/problem/text.h"
#include "runtime/select/recorder.h"

#include <pthread.h>
#include <stdlib.h>

enum { LISTS = 256, MOST_PLANS = 4, MOST_RECIPES = 32 }; /* the last two, in each list */

_Static_assert(sizeof(gsum_problem) == 664 && sizeof(gsum_segments) == 96,
               "a released struct never changes size");

typedef struct entry {
    struct entry *next;
    uint64_t hash;
    gsum_plan *plan;
    gsum_problem problem;   /* which has no padding, so it compares as bytes */
    gsum_segments segments; /* what that pointed at */
    bool all_exact;         /* whether GSUM_EXACT was on when it was made */
    recipe *recipe;         /* in place of those three, with the key of its offer */
    offer_key key;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *plans[LISTS], *recipes[LISTS]; /* the latest first */
static atomic_uint reloads;                  /* a plan that was begun before one is not kept */

/* This is on the path of every call, so the products are independent of each other. */
static uint64_t hash_of(const gsum_problem *p, const device *dev)
{
    uint64_t words[offsetof(gsum_problem, segments) / sizeof(uint64_t)];
    uint64_t sum = (uint64_t)dev->ordinal;
    memcpy(words, p, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        sum += words[i] * (0x9e3779b97f4a7c15U * (2 * i + 1) ^ i << 33);
    if (p->segments)
        sum = hash_bytes(sum, p->segments, sizeof *p->segments);
    return hash_word(hash_word(0, sum), sum >> 32);
}

static bool is_for_problem(const entry *e, const gsum_problem *p)
{
    const gsum_problem *own = &e->problem;
    return memcmp((const char *)own, (const char *)p, offsetof(gsum_problem, segments)) == 0 &&
           own->ddof_fraction == p->ddof_fraction && !own->segments == !p->segments &&
           (!p->segments || memcmp(&e->segments, p->segments, sizeof e->segments) == 0);
}

static void move_to_front(entry **list, entry **link)
{
    entry *e = *link;
    *link = e->next;
    e->next = *list;
    *list = e;
}

/* Frees all but the first `kept` of a list. */
static void trim(entry **link, int kept)
{
    for (; *link && kept > 0; kept--)
        link = &(*link)->next;
    for (entry *e; (e = *link); free(e)) {
        *link = e->next;
        gsum_plan_destroy(e->plan);
        free(e->recipe);
    }
}

/* Takes over the entry's recipe. */
static void remember(entry **list, int most, const entry *wanted, unsigned begun)
{
    entry *e = malloc(sizeof *e);
    if (!e) {
        free(wanted->recipe);
        return;
    }
    *e = *wanted;
    e->plan->references++;
    pthread_mutex_lock(&lock);
    entry *unkept = NULL;
    list = begun == reloads ? list : &unkept;
    e->next = *list;
    *list = e;
    trim(list, list == &unkept ? 0 : most);
    pthread_mutex_unlock(&lock);
}

/* Whether a database that it had to do without is due to be read again. */
static bool is_due(const gsum_plan *plan)
{
    return plan->selection.retry_at && clock_seconds() > plan->selection.retry_at;
}

static bool has_same_offer(const entry *e, const form *f, const device *dev, const offer_key *key)
{
    return e->plan->device == dev && memcmp(&e->key, key, sizeof *key) == 0 &&
           memcmp((const char *)&e->plan->form, (const char *)f, offsetof(form, count)) == 0 &&
           !is_due(e->plan);
}

/* A recipe gives just what selecting anew would, so no answer depends on what was asked before. */
static gsum_status resize_or_select(const form *f, const device *dev, unsigned begun,
                                    gsum_plan **out)
{
    entry made = {0};
    TRY(select_key(f, &dev->model, &made.key));
    made.hash = hash_bytes(hash_bytes(0, f, offsetof(form, count)), &made.key, sizeof made.key);
    entry **list = &recipes[made.hash % LISTS];
    *out = NULL;
    pthread_mutex_lock(&lock);
    for (entry **link = list, *e; !*out && (e = *link); link = &e->next)
        if (e->hash == made.hash && has_same_offer(e, f, dev, &made.key) &&
            (*out = plan_resize(e->plan, e->recipe, f)))
            move_to_front(list, link);
    pthread_mutex_unlock(&lock);
    if (*out)
        return GSUM_OK;
    gsum_status status = plan_select(out, f, dev, &made.recipe);
    made.plan = *out;
    if (status == GSUM_OK)
        remember(list, MOST_RECIPES, &made, begun);
    else
        free(made.recipe);
    return status;
}

static gsum_status create(const gsum_problem *problem, const device *dev, uint64_t hash,
                          gsum_plan **out)
{
    unsigned begun = reloads;
    form f;
    TRY(form_for_call(&f, problem));
    TRY(form_check_answer(&f));
    int cancelling = 0; /* a thread that was cancelled in here would keep its locks */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    gsum_status status = resize_or_select(&f, dev, begun, out);
    recorder_note(&f, status);
    if (status == GSUM_OK && setting_is_on("GSUM_LOG")) {
        gsum_problem canonical = form_to_problem(&f);
        error_log("%s runs %s (%s)", problem_print(&canonical).text, (*out)->selection.config.text,
                  (*out)->selection.reason);
    }
    pthread_setcancelstate(cancelling, &cancelling);
    if (status == GSUM_OK)
        remember(&plans[hash % LISTS], MOST_PLANS,
                 &(entry){.hash = hash,
                          *out,
                          *problem,
                          problem->segments ? *problem->segments : (gsum_segments){0},
                          setting_is_on("GSUM_EXACT")},
                 begun);
    return status;
}

/* With `as_new`, it takes no plan that differs from one made now. The one-call forms keep theirs.
 */
static gsum_status find_or_create(const gsum_problem *problem, const device *dev, bool as_new,
                                  gsum_plan **out)
{
    gsum_problem by_text; /* the caller's strings may move or change */
    if (problem->map || problem->code) {
        by_text = *problem;
        TRY(intern(problem->map, "map", &by_text.map));
        TRY(intern(problem->code, "code", &by_text.code));
        problem = &by_text;
    }
    bool all_exact = as_new && setting_is_on("GSUM_EXACT");
    uint64_t hash = hash_of(problem, dev);
    entry **list = &plans[hash % LISTS];
    *out = NULL;
    pthread_mutex_lock(&lock);
    for (entry **link = list, *e; !*out && (e = *link); link = &e->next) {
        if (e->hash == hash && e->plan->device == dev && is_for_problem(e, problem) &&
            (!as_new || (e->all_exact == all_exact && !is_due(e->plan)))) {
            *out = e->plan;
            e->plan->references++;
            move_to_front(list, link);
        }
    }
    pthread_mutex_unlock(&lock);
    return *out ? GSUM_OK : create(problem, dev, hash, out);
}

gsum_status plan_cache_get(const gsum_problem *problem, const device *dev, gsum_plan **out)
{
    return find_or_create(problem, dev, false, out);
}

gsum_status gsum_plan_create(gsum_plan **plan, const gsum_problem *problem, int ordinal)
{
    if (!plan)
        return INVALID("plan is null");
    *plan = NULL;
    const device *dev = NULL;
    gsum_status status = problem ? device_get(ordinal, &dev) : GSUM_ERROR_INVALID;
    if (status == GSUM_OK)
        return find_or_create(problem, dev, true, plan);
    form f; /* a mistake in the problem is told first, with or without a GPU */
    TRY(form_for_call(&f, problem));
    TRY(form_check_answer(&f));
    return status;
}

gsum_status gsum_reload_tunings(void)
{
    TRY(driver_refuse_after_fork());
    tunings_forget();
    pthread_mutex_lock(&lock);
    reloads++;
    for (int i = 0; i < LISTS; i++) {
        trim(&plans[i], 0);
        trim(&recipes[i], 0);
    }
    pthread_mutex_unlock(&lock);
    return GSUM_OK;
}
