#include "runtime/problem/footprint.h"

enum { STEP_LIMIT = 1 << 20, MAX_TERMS = 2 * GSUM_MAX_DIMS };

__extension__ typedef __int128 wide;

/* The sums of step * x over all terms, with each x from 0 to `most`. */
typedef struct lattice {
    int count, steps_left;
    struct term {
        wide step, most;
    } terms[MAX_TERMS]; /* largest step first */
} lattice;

/* Adds a term whose x runs from `least` to `most`, and gives its lowest value. */
static wide add_term(lattice *sums, wide step, wide least, wide most)
{
    int at = 0;
    while (at < sums->count && sums->terms[at].step > step)
        at++;
    if (at < sums->count && sums->terms[at].step == step) {
        sums->terms[at].most += most - least;
    } else if (step != 0) {
        for (int i = sums->count++; i > at; i--)
            sums->terms[i] = sums->terms[i - 1];
        sums->terms[at] = (struct term){step, most - least};
    }
    return step * least;
}

/* Whether the terms from `first` on can sum to something in [low, high]. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_TERMS deep
static bool reaches(lattice *sums, int first, wide low, wide high)
{
    if (high < 0)
        return false;
    if (first == sums->count)
        return low <= 0;
    wide rest = 0;
    for (int i = first + 1; i < sums->count; i++)
        rest += sums->terms[i].step * sums->terms[i].most;
    struct term term = sums->terms[first];
    wide x = low > rest ? (low - rest + term.step - 1) / term.step : 0;
    for (; x <= term.most && x * term.step <= high; x++) {
        if (--sums->steps_left < 0 ||
            reaches(sums, first + 1, low - x * term.step, high - x * term.step))
            return true;
    }
    return false;
}

bool footprints_meet(const footprint *a, const footprint *b)
{
    lattice sums = {.steps_left = STEP_LIMIT};
    wide gap = (wide)a->low - (wide)b->low; /* a's address minus b's, at its lowest */
    for (int i = 0; i < a->naxes; i++)
        gap +=
            add_term(&sums, (wide)a->axes[i].stride * a->element_bytes, 0, a->axes[i].extent - 1);
    for (int i = 0; i < b->naxes; i++)
        gap +=
            add_term(&sums, (wide)b->axes[i].stride * b->element_bytes, 1 - b->axes[i].extent, 0);
    return reaches(&sums, 0, 1 - a->element_bytes - gap, b->element_bytes - 1 - gap);
}

bool footprint_repeats(const footprint *a)
{
    /* Try each axis as the first one along which the two elements differ. */
    for (int first = 0; first < a->naxes; first++) {
        lattice sums = {.steps_left = STEP_LIMIT};
        wide gap = 0;
        for (int i = first; i < a->naxes; i++) {
            int64_t most = a->axes[i].extent - 1;
            gap += add_term(&sums, a->axes[i].stride, i == first ? 1 : -most, most);
        }
        if (a->axes[first].extent > 1 && reaches(&sums, 0, -gap, -gap))
            return true;
    }
    return false;
}
