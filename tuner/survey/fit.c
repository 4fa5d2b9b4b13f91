#include "tuner/survey/fit.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

/* A problem costs its time over the fastest, but at most this, so that no one problem decides. */
static const double MOST_COST = 4;

/* A node must have so many problems, and save so much cost, or it would be fitted to chance. */
enum { LEAST_PROBLEMS = 3, MOST_DEPTH = 12 };
static const double LEAST_SAVING = 0.4;

static bool suits(const fit_data *d, const sample *s, size_t candidate)
{
    return d->usable[candidate] && s->timings[candidate].between_us > 0;
}

static double cost_of(const sample *s, size_t candidate)
{
    return fmin(s->timings[candidate].between_us / s->fastest_us, MOST_COST);
}

/* The same slowdown loses a program more time on a long problem. */
static double weight_of(const sample *s)
{
    const double typical_us = 8;
    return cbrt(s->fastest_us / typical_us);
}

/* ---- The pool. */

size_t fit_end_of_kernel(const config_list *candidates, size_t first)
{
    const char *text = candidates->items[first].text;
    size_t end = first, length = (size_t)(strrchr(text, '=') - text);
    while (end < candidates->count && strncmp(candidates->items[end].text, text, length) == 0)
        end++;
    return end;
}

static double cost_of_pool(const fit_data *d, const bool *in_pool)
{
    double total = 0;
    for (const sample *s = d->samples; s < d->samples + d->count; s++) {
        double least = MOST_COST;
        for (size_t c = 0; c < d->candidates.count; c++)
            if (in_pool[c] && suits(d, s, c))
                least = fmin(least, cost_of(s, c));
        total += weight_of(s) * least;
    }
    return total;
}

static void mark_kernel(const fit_data *d, bool *in_pool, size_t first, bool value)
{
    for (size_t c = first, end = fit_end_of_kernel(&d->candidates, first); c < end; c++)
        in_pool[c] = value;
}

/* Adds the kernel that saves most, and gives its first candidate; or SIZE_MAX if none saves any. */
static size_t add_best_kernel(const fit_data *d, bool *in_pool)
{
    size_t best = SIZE_MAX;
    double least = cost_of_pool(d, in_pool) - 0.002 * (double)d->count;
    for (size_t c = 0; c < d->candidates.count; c = fit_end_of_kernel(&d->candidates, c)) {
        if (in_pool[c])
            continue;
        mark_kernel(d, in_pool, c, true);
        double cost = cost_of_pool(d, in_pool);
        mark_kernel(d, in_pool, c, false);
        best = cost < least ? c : best;
        least = fmin(least, cost);
    }
    if (best != SIZE_MAX)
        mark_kernel(d, in_pool, best, true);
    return best;
}

/* An early pick is a compromise, which later ones may make needless. So each is picked again. */
void fit_pool(fit_data *d, int kernels)
{
    enum { ROUNDS = 3 };
    bool in_pool[FIT_MOST_CANDIDATES] = {0};
    size_t picks[SELECTOR_MOST_POOL] = {0};
    for (int turn = 0; turn < ROUNDS * kernels; turn++) {
        size_t *pick = &picks[turn % kernels];
        if (turn >= kernels && *pick != SIZE_MAX)
            mark_kernel(d, in_pool, *pick, false);
        *pick = add_best_kernel(d, in_pool);
    }
    for (size_t c = 0; c < d->candidates.count; c++)
        d->usable[c] &= in_pool[c];
}

int fit_count_kernels(const fit_data *d)
{
    int count = 0;
    for (size_t c = 0, end = 0; c < d->candidates.count; c = end) {
        end = fit_end_of_kernel(&d->candidates, c);
        count += memchr(&d->usable[c], true, end - c) != NULL;
    }
    return count;
}

/* ---- The tree. */

/* A sample, and what it costs with the nodes above the one in hand. */
typedef struct member {
    const sample *sample;
    double weight, cost;
} member;

typedef struct promotion {
    size_t candidate;
    double saving;
} promotion;

typedef struct split {
    int feature;
    double below;
    promotion sides[2];
} split;

static bool was_timed(const fit_data *d, const member *m)
{
    return m->sample < d->samples + d->count;
}

static double saving_of(const fit_data *d, const member *m, size_t candidate)
{
    return suits(d, m->sample, candidate) ? m->weight * (m->cost - cost_of(m->sample, candidate))
                                          : 0;
}

static promotion best_promotion(const fit_data *d, const double *savings)
{
    promotion best = {SIZE_MAX, 0};
    for (size_t c = 0; c < d->candidates.count; c++)
        if (savings[c] - LEAST_SAVING > best.saving)
            best = (promotion){c, savings[c] - LEAST_SAVING};
    return best;
}

static int compare_feature(const void *left, const void *right, void *feature)
{
    const sample *a = ((const member *)left)->sample, *b = ((const member *)right)->sample;
    double x = a->features.values[*(int *)feature], y = b->features.values[*(int *)feature];
    return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

/* Halfway in doublings, in three digits where those can tell the two apart. */
static double between(double low, double high)
{
    double middle = low > 0 ? sqrt(low * high) : high / 2,
           scale = pow(10, 2 - floor(log10(middle)));
    double rounded =
        scale < 1 ? round(middle * scale) * round(1 / scale) : round(middle * scale) / scale;
    return low < rounded && rounded <= high ? rounded : high;
}

static void try_feature(const fit_data *d, member *members, size_t count, int feature, split *best)
{
    double savings[2][FIT_MOST_CANDIDATES] = {0};
    qsort_r(members, count, sizeof *members, compare_feature, &feature);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < d->candidates.count; c++)
            savings[1][c] += saving_of(d, &members[i], c);
    for (size_t i = 1; i + LEAST_PROBLEMS <= count; i++) {
        for (size_t c = 0; c < d->candidates.count; c++) {
            double saving = saving_of(d, &members[i - 1], c);
            savings[0][c] += saving;
            savings[1][c] -= saving;
        }
        double low = members[i - 1].sample->features.values[feature];
        double high = members[i].sample->features.values[feature];
        if (i < LEAST_PROBLEMS || low == high)
            continue;
        promotion yes = best_promotion(d, savings[0]), no = best_promotion(d, savings[1]);
        if (yes.saving + no.saving > best->sides[0].saving + best->sides[1].saving)
            *best = (split){feature, between(low, high), {yes, no}};
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_DEPTH deep */
static bool grow(const fit_data *d, member *members, size_t count, int number, size_t first,
                 selector *out)
{
    selector_node node = {.number = number};
    if (first != SIZE_MAX)
        node.config = d->candidates.items[first];
    for (size_t i = 0; i < count; i++) {
        if (first != SIZE_MAX && suits(d, members[i].sample, first))
            members[i].cost = cost_of(members[i].sample, first);
        if (was_timed(d, &members[i])) {
            node.problems++;
            node.slowdown += log(members[i].cost);
        }
    }
    split best = {.feature = -1};
    for (int feature = 0; feature < FEATURES && number < 1 << MOST_DEPTH; feature++)
        try_feature(d, members, count, feature, &best);
    node.slowdown = node.problems ? exp(node.slowdown / node.problems) : NAN;
    node.feature = best.feature;
    node.below = best.below;
    bool added = selector_add(out, &node);
    if (!added || best.feature < 0)
        return added;
    size_t yes = 0;
    qsort_r(members, count, sizeof *members, compare_feature, &best.feature);
    while (members[yes].sample->features.values[best.feature] < best.below)
        yes++;
    return grow(d, members, yes, 2 * number, best.sides[0].candidate, out) &&
           grow(d, members + yes, count - yes, 2 * number + 1, best.sides[1].candidate, out);
}

/* A candidate's record on the members that it suits. */
static selector_node record_of(const fit_data *d, const member *members, size_t count, size_t c)
{
    selector_node node = {.feature = -1, .config = d->candidates.items[c]};
    for (const member *m = members; m < members + count; m++) {
        if (suits(d, m->sample, c) && was_timed(d, m)) {
            node.problems++;
            node.slowdown += log(cost_of(m->sample, c));
        }
    }
    node.slowdown = node.problems ? exp(node.slowdown / node.problems) : INFINITY;
    return node;
}

/* Those that do best where they suit come first. Gives each member the cost of its first. */
static bool order_pool(const fit_data *d, member *members, size_t count, selector *out)
{
    double slowdowns[FIT_MOST_CANDIDATES]; /* infinite once placed, or if it suits no member */
    for (size_t c = 0; c < d->candidates.count; c++)
        slowdowns[c] = record_of(d, members, count, c).slowdown;
    while (out->count < SELECTOR_MOST_POOL) {
        size_t pick = SIZE_MAX;
        for (size_t c = 0; c < d->candidates.count; c++)
            if (slowdowns[c] < (pick == SIZE_MAX ? INFINITY : slowdowns[pick]))
                pick = c;
        if (pick == SIZE_MAX)
            break;
        slowdowns[pick] = INFINITY;
        selector_node best = record_of(d, members, count, pick);
        for (member *m = members; m < members + count; m++)
            if (m->cost == 0 && suits(d, m->sample, pick))
                m->cost = cost_of(m->sample, pick);
        if (!selector_add(out, &best))
            return false;
    }
    for (member *m = members; m < members + count; m++)
        m->cost = m->cost > 0 ? m->cost : MOST_COST;
    return true;
}

static int compare_numbers(const void *left, const void *right)
{
    return ((const selector_node *)left)->number - ((const selector_node *)right)->number;
}

gsum_status fit_selector(const fit_data *d, bool with_held_out, selector *out)
{
    member *members = calloc(d->count + d->predicted + 1, sizeof *members);
    size_t count = 0;
    for (size_t i = 0; members && i < d->count + d->predicted; i++)
        if (d->samples[i].fastest_us > 0 && (with_held_out || d->samples[i].before_us == 0))
            members[count++] = (member){&d->samples[i], weight_of(&d->samples[i]), 0};
    bool whole = members && order_pool(d, members, count, out);
    size_t pool = out->count;
    whole = whole && (pool == 0 || grow(d, members, count, 1, SIZE_MAX, out));
    if (whole && pool > 0)
        qsort(out->nodes + pool, out->count - pool, sizeof *out->nodes, compare_numbers);
    free(members);
    return whole ? GSUM_OK : FAIL_NO_MEMORY();
}

/* ---- Its error. */

/* Where nothing suits, it is taken to do as the library did before. */
static double time_with(const fit_data *d, const selector *s, const sample *problem)
{
    const selector_node *choices[SELECTOR_MOST_CHOICES];
    selector_path way = selector_walk(s, &problem->features);
    size_t count = selector_choices(s, &way, choices);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < d->candidates.count; c++)
            if (suits(d, problem, c) &&
                strcmp(d->candidates.items[c].text, choices[i]->config.text) == 0)
                return problem->timings[c].between_us;
    return problem->before_us;
}

double fit_judge(const fit_data *d, const selector *s, db_survey *out)
{
    enum { FEWEST = 5 };
    double slowdowns = 0, gains = 0, squares = 0;
    for (const sample *each = d->samples; each < d->samples + d->count; each++) {
        if (each->before_us == 0)
            continue;
        double us = time_with(d, s, each);
        out->held_out++;
        out->worst_slowdown = fmax(out->worst_slowdown, us / each->fastest_us);
        slowdowns += log(us / each->fastest_us);
        gains += log(each->before_us / us);
        squares += pow(log(each->before_us / us), 2);
    }
    out->slowdown = out->held_out ? exp(slowdowns / out->held_out) : 0;
    out->gain = out->held_out ? exp(gains / out->held_out) : 0;
    double n = out->held_out;
    return n < FEWEST
               ? 0
               : out->gain / exp(2 * sqrt(fmax(squares - gains * gains / n, 0) / (n - 1) / n));
}

/* A few problems often miss a selector's weak spots, so on those only a clear gain counts. A near
 * tie with another model's selector goes to this one. */
bool fit_is_worth_using(const db_survey *figures, double likely_gain, bool model_has_own)
{
    enum { ENOUGH_FOR_A_TIE = 20 };
    const double clear_gain = 1.01, least_gain = model_has_own ? 0.999 : 0.98, least_likely = 0.9;
    if (figures->held_out < ENOUGH_FOR_A_TIE)
        return likely_gain >= clear_gain;
    return figures->gain >= least_gain && likely_gain >= least_likely;
}
