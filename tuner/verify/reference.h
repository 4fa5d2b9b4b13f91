/* The right answers for a predictable pattern, worked out on the host with nothing from the
 * templates. A result depends only on its phase: the place in the period where its elements start.
 * One small table therefore holds every result, at any size and alignment. */
#pragma once

#include "tuner/verify/lengths.h"
#include "tuner/verify/pattern.h"

/* What some elements come to. */
typedef struct tally {
    number value;
    long double squares;
    int64_t count, index;
} tally;

typedef struct answer {
    unsigned char bytes[LARGEST_NUMBER_BYTES]; /* the last result that was found right */
    number low, high;                          /* the range of each part */
} answer;

/* For one of a problem's results: the first, or the second. */
typedef struct reference {
    const form *form;
    const pattern *inputs;
    gsum_op op; /* the operator that gives this result alone */
    gsum_type type;
    tally totals[PERIOD];
    answer answers[PERIOD]; /* each is worked out when it is first asked for */
    bool is_known[PERIOD];
} reference;

/* `f` is the patterns' own form, or differs from it only in its axes. Both must outlast `out`. */
gsum_status reference_compute(reference *out, const form *f, const pattern *inputs, bool second);

/* For segments, whose results are worked out one at a time, and from no table. */
void reference_begin(reference *out, const form *f, const pattern *inputs, bool second);

/* The answer for one segment or group of the line that starts at this element. False if it is
 * empty, or would take more than `budget` steps, which is reduced by those that it takes. */
bool reference_segment(const reference *r, lengths kind, int64_t line, int64_t segment,
                       int64_t *budget, answer *out);

answer *reference_answer(reference *r, int phase);

/* The answer once `marker` has replaced a result's element, counted along the form's reduced axes.
 * False if that cannot be told. */
bool reference_marked(const reference *r, int phase, int64_t element, number marker, answer *out);

bool reference_accepts(answer *right, gsum_type type, const void *bytes);
