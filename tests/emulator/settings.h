/* The GSUM_EMU_* variables. They are read at each use, so a test may change them as it runs. */
#pragma once

#include <stdbool.h>

/* The variable's text, or `fallback` if it is unset or empty. */
const char *setting_text(const char *name, const char *fallback);

/* Entry `index` of a list of numbers with commas between them. The last entry repeats. */
double setting_at(const char *name, int index, double fallback);

static inline double setting(const char *name, double fallback)
{
    return setting_at(name, 0, fallback);
}

/* What GSUM_EMU_RULES asks of one kernel. */
typedef struct verdict {
    double time_factor;
    bool wrong, skip, fault, hang, reject;
} verdict;

/* `launch` is the text that terms with an @ are looked for in. */
verdict rules_judge(const char *source, const char *launch);

/* Ends the process: the emulator was misconfigured, or cannot go on. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives back `pointer`, unless it is the NULL of a failed allocation. */
void *must(void *pointer) __attribute__((returns_nonnull));
