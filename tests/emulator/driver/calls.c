/* Counts and logs every call to either stand-in, and picks the ones that must fail. */
#include "tests/emulator/control.h"
#include "tests/emulator/settings.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_FUNCTIONS = 256, MAX_NAME = 64 };

typedef struct counter {
    const char *function; /* its __func__, which may have a version after an underscore */
    char name[MAX_NAME];
    long calls;
} counter;

typedef struct failure_rule {
    char pattern[MAX_NAME];
    long countdown;
    bool lasting;
    int code;
} failure_rule;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static counter counters[MAX_FUNCTIONS];
static long injected;
static const char *last_failed = "";
static failure_rule failure;

static counter *counter_of(const char *function)
{
    counter *found = counters;
    while (found->function && found->function != function)
        found++;
    if (!found->function) {
        found->function = function;
        snprintf(found->name, MAX_NAME, "%.*s", (int)strcspn(function, "_"), function);
    }
    return found;
}

static failure_rule parse_failure(const char *text)
{
    failure_rule rule = {0};
    if (!*text)
        return rule;
    size_t length = strcspn(text, ":");
    char *end = NULL;
    if (text[length] && length < MAX_NAME) {
        memcpy(rule.pattern, text, length);
        rule.countdown = strtol(text + length + 1, &end, 10);
        rule.lasting = *end == '+';
        end += rule.lasting;
        if (*end == ':')
            rule.code = (int)strtol(end + 1, &end, 10);
    }
    if (!end || *end || rule.countdown < 1)
        die("a failure is PATTERN:N[+][:CODE], with N from 1, not '%s'", text);
    return rule;
}

void gsum_emu_fail(const char *rule)
{
    pthread_mutex_lock(&lock);
    failure = parse_failure(rule);
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void read_failure(void)
{
    gsum_emu_fail(setting_text("GSUM_EMU_FAIL", ""));
}

static bool must_fail(const char *name)
{
    if (failure.countdown == 0 || fnmatch(failure.pattern, name, 0) != 0)
        return false;
    return (failure.lasting && failure.countdown == 1) || --failure.countdown == 0;
}

/* Opened for each line, so that several processes can share the file and none holds it. */
static void log_call(const char *name, bool failed)
{
    const char *path = setting_text("GSUM_EMU_LOG", NULL);
    if (!path)
        return;
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0 || dprintf(file, "%s%s\n", name, failed ? " injected" : "") < 0)
        die("cannot write GSUM_EMU_LOG, %s", path);
    close(file);
}

int gsum_emu_note_call(const char *function, int usual_failure)
{
    pthread_mutex_lock(&lock);
    counter *count = counter_of(function);
    count->calls++;
    bool fails = must_fail(count->name);
    int code = failure.code ? failure.code : usual_failure;
    injected += fails;
    if (fails)
        last_failed = count->name;
    pthread_mutex_unlock(&lock);
    log_call(count->name, fails);
    return fails ? code : 0;
}

const char *gsum_emu_last_failed(void)
{
    pthread_mutex_lock(&lock);
    const char *name = last_failed;
    pthread_mutex_unlock(&lock);
    return name;
}

long gsum_emu_calls(const char *pattern)
{
    pthread_mutex_lock(&lock);
    long calls = strcmp(pattern, "injected") == 0 ? injected : 0;
    for (const counter *count = counters; count->function; count++)
        if (fnmatch(pattern, count->name, 0) == 0)
            calls += count->calls;
    pthread_mutex_unlock(&lock);
    return calls;
}
