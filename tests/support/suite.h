/* What every cmocka suite needs: checks of statuses, the size of this run, and seeded choices. */
#pragma once

#include "gsum.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Runs an array of cmocka tests, or those that match GSUM_TEST_ONLY. Gives main's exit status. */
#define RUN_SUITE(tests, setup)                                                                    \
    (suite_begin(), cmocka_run_group_tests_name(__FILE__, tests, setup, NULL) != 0)
void suite_begin(void);

_Noreturn void fail_test(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void skip_test(const char *why);

#define assert_ok(call) check_status((call), GSUM_OK, "", #call, __FILE__, __LINE__)

/* The message must hold each of `words`, which are separated by spaces, in any letter case.
 * "null|missing" accepts either. */
#define assert_refused(call, status, words)                                                        \
    check_status((call), status, words, #call, __FILE__, __LINE__)

void check_status(gsum_status got, gsum_status expected, const char *words, const char *call,
                  const char *file, int line);

/* Picks the amount of work that suits where tests/run is running this suite. */
int64_t by_scale(int64_t sanitizer, int64_t emulator, int64_t gpu);

/* tests/run may run a suite in several processes, which share out its kernels. Whether those that
 * this text names are for this process. */
bool shard_takes(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Every test starts from a seed of its own, which GSUM_TEST_SEED shifts. */
typedef struct rng {
    uint64_t state;
} rng;

rng rng_seeded(uint64_t seed);
uint64_t rng_next(rng *r);
int64_t rng_between(rng *r, int64_t low, int64_t high); /* inclusive */
bool rng_one_in(rng *r, int64_t n);

/* Zeroed memory; a failure fails the test. */
void *allocate(size_t bytes) __attribute__((returns_nonnull, malloc));

/* Parses a problem's text, which must be valid. */
gsum_problem problem_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Runs this program again as `PROGRAM role`, with `settings` ("NAME=value", ended by NULL) added to
 * its environment, and gives its exit status. For what a process does only once. */
int run_self(const char *role, const char *const *settings);

typedef struct role_entry {
    const char *name;
    void (*play)(void);
} role_entry;

/* The other end of run_self: plays the role of that name, and gives the exit status. */
int play_role(const char *name, const role_entry *roles, int count);
