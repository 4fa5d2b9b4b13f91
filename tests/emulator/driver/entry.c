/* The driver's front door: initialisation, the lock, the look-up of calls, and errors' names. */
#include "tests/emulator/driver/entry.h"

#include "tests/emulator/driver/context.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct deferred {
    CUhostFn callback;
    void *argument;
    struct deferred *next;
} deferred;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool initialised, forked;
static CUresult poison;
static deferred *callbacks;
static _Thread_local bool in_callback;

CUresult entry_enter(const char *function, needs level)
{
    if (in_callback)
        die("%s was called from a user object's destructor", function);
    CUresult usual = strstr(function, "Alloc") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
    CUresult injected = (CUresult)gsum_emu_note_call(function, (int)usual);
    pthread_mutex_lock(&lock);
    CHECK(injected);
    REQUIRE(level < NEEDS_INIT || (initialised && !forked), NOT_INITIALIZED);
    if (level >= NEEDS_HEALTH)
        CHECK(poison);
    return level >= NEEDS_CONTEXT ? context_check(context_current()) : CUDA_SUCCESS;
}

void entry_leave(const CUresult *unused)
{
    (void)unused;
    deferred *next = callbacks;
    callbacks = NULL;
    pthread_mutex_unlock(&lock);
    while (next) {
        deferred due = *next;
        free(next);
        in_callback = true;
        due.callback(due.argument);
        in_callback = false;
        next = due.next;
    }
}

void entry_defer(CUhostFn callback, void *argument)
{
    deferred *item = must(malloc(sizeof *item));
    *item = (deferred){callback, argument, callbacks};
    callbacks = item;
}

void entry_wait_forever(void)
{
    pthread_mutex_unlock(&lock);
    for (;;)
        pause();
}

void entry_poison(CUresult error, const char *message)
{
    fprintf(stderr, "emulator: %s\n", message);
    poison = error;
}

static void note_fork(void)
{
    forked = true;
    pthread_mutex_init(&lock, NULL);
}

API(Init, 2000, , unsigned flags)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(flags == 0, INVALID_VALUE);
    REQUIRE(!forked, NOT_INITIALIZED);
    if (!initialised) {
        CHECK(devices_start());
        pthread_atfork(NULL, NULL, note_fork);
    }
    initialised = true;
    return CUDA_SUCCESS;
}

static int driver_version(void)
{
    return (int)setting("GSUM_EMU_DRIVER_VERSION", 13000);
}

API(DriverGetVersion, 2020, , int *version)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(version, INVALID_VALUE);
    *version = driver_version();
    return CUDA_SUCCESS;
}

/* The linker gathers what API defines between these. */
extern const entry_point first_entry[] __asm__("__start_entry_points");
extern const entry_point end_of_entries[] __asm__("__stop_entry_points");

API(GetProcAddress, 12000, _v2, const char *name, void **function, int version, cuuint64_t flags,
    CUdriverProcAddressQueryResult *status)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(name && function && version <= driver_version(), INVALID_VALUE);
    REQUIRE(!(flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM), NOT_SUPPORTED);
    const entry_point *best = NULL;
    for (const entry_point *entry = first_entry; entry < end_of_entries; entry++)
        if (strcmp(entry->name, name) == 0 && entry->version <= version &&
            (!best || entry->version > best->version))
            best = entry;
    *function = best ? best->function : NULL;
    if (status)
        *status = best ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

#define ERROR(name, text)                                                                          \
    {                                                                                              \
        CUDA_ERROR_##name,                                                                         \
        {                                                                                          \
            "CUDA_ERROR_" #name, text                                                              \
        }                                                                                          \
    }
static const struct {
    CUresult code;
    const char *texts[2];
} errors[] = {
    {CUDA_SUCCESS, {"CUDA_SUCCESS", "no error"}},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "the driver is not initialised"),
    ERROR(NO_DEVICE, "there is no CUDA device"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_IMAGE, "invalid kernel image"),
    ERROR(INVALID_CONTEXT, "invalid context"),
    ERROR(NO_BINARY_FOR_GPU, "the image is for another GPU"),
    ERROR(INVALID_HANDLE, "invalid handle"),
    ERROR(ILLEGAL_STATE, "not allowed in this state"),
    ERROR(NOT_FOUND, "no such name"),
    ERROR(NOT_READY, "not ready"),
    ERROR(ILLEGAL_ADDRESS, "illegal memory access"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "the launch needs too many resources"),
    ERROR(CONTEXT_IS_DESTROYED, "the context is destroyed"),
    ERROR(HOST_MEMORY_ALREADY_REGISTERED, "the memory is already registered"),
    ERROR(MISALIGNED_ADDRESS, "misaligned address"),
    ERROR(LAUNCH_FAILED, "the kernel failed"),
    ERROR(NOT_SUPPORTED, "not supported"),
    ERROR(STREAM_CAPTURE_UNSUPPORTED, "not allowed during a capture"),
    ERROR(STREAM_CAPTURE_INVALIDATED, "an earlier error ruined the capture"),
    ERROR(STREAM_CAPTURE_MERGE, "two captures would merge"),
    ERROR(STREAM_CAPTURE_UNMATCHED, "the capture began in another stream"),
    ERROR(STREAM_CAPTURE_UNJOINED, "the capture has a fork that never joined"),
    ERROR(STREAM_CAPTURE_ISOLATION, "the capture would depend on work outside it"),
    ERROR(STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capture"),
    ERROR(STREAM_CAPTURE_WRONG_THREAD, "the capture began in another thread"),
    ERROR(CAPTURED_EVENT, "the event was recorded in a capture"),
    ERROR(UNKNOWN, "unknown error"),
};

static CUresult describe_error(CUresult code, int which, const char **text)
{
    REQUIRE(text, INVALID_VALUE);
    *text = NULL;
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].code == code)
            *text = errors[i].texts[which];
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

API(GetErrorName, 6000, , CUresult code, const char **name)
{
    return describe_error(code, 0, name);
}

API(GetErrorString, 6000, , CUresult code, const char **text)
{
    return describe_error(code, 1, text);
}

static const struct {
    const char *name;
    const pool *objects;
} kinds[] = {
    {"allocations", &allocations}, {"streams", &streams},           {"events", &events},
    {"graphs", &graphs},           {"user_objects", &user_objects}, {"libraries", &libraries},
    {"contexts", &contexts}};

long gsum_emu_live(const char *kind)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].name, kind) == 0) {
            pthread_mutex_lock(&lock);
            long live = kinds[i].objects->live;
            pthread_mutex_unlock(&lock);
            return live;
        }
    }
    die("there is no kind of object called '%s'", kind);
}

__attribute__((destructor)) static void log_survivors(void)
{
    const char *path = setting_text("GSUM_EMU_LOG", NULL);
    FILE *log = path && initialised && !forked ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        fprintf(log, "live %s %ld\n", kinds[i].name, kinds[i].objects->live);
    fclose(log);
}
