#include "runtime/compile/compile.h"

#include "base/error.h"
#include "runtime/compile/nvrtc.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPILER_STACK_BYTES = 8 << 20, NVRTC_OUT_OF_MEMORY = 1 };

typedef struct job {
    const nvrtc *library;
    const char *source;
    int arch;
    bool never_fuses, gives_ptx, verbose;

    int result; /* NVRTC's */
    cubin code;
    char *log;
} job;

static int build(const job *work, void *program)
{
    char architecture[40];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d",
             work->gives_ptx ? "compute" : "sm", work->arch);
    const char *options[8] = {architecture, "--std=c++17"};
    int count = 2;
    if (work->library->version >= 12040)
        options[count++] = "--minimal";
    if (work->library->version >= 12090)
        options[count++] = "--no-cache"; /* its own cache would start the driver */
    if (work->never_fuses)
        options[count++] = "--fmad=false";
    if (work->verbose)
        options[count++] = "--ptxas-options=-v";
    return work->library->call.CompileProgram(program, count, options);
}

/* Fetches the log, the cubin or the PTX, which NVRTC hands over in the same way. */
static int fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                 char **bytes, size_t *size)
{
    int result = get_size(program, size);
    if (result != 0)
        return result;
    *bytes = calloc(*size + 1, 1);
    return *bytes ? get(program, *bytes) : NVRTC_OUT_OF_MEMORY;
}

static void *run(void *argument)
{
    job *work = argument;
    const nvrtc_calls *call = &work->library->call;
    void *program = NULL;
    work->result = call->CreateProgram(&program, work->source, "gsum.cu", 0, NULL, NULL);
    if (work->result != 0)
        return NULL;
    size_t log_size = 0;
    char *code = NULL;
    int built = build(work, program);
    int logged =
        fetch(program, call->GetProgramLogSize, call->GetProgramLog, &work->log, &log_size);
    work->result = built ? built : logged;
    if (work->result == 0 && work->gives_ptx)
        work->result = fetch(program, call->GetPTXSize, call->GetPTX, &code, &work->code.size);
    else if (work->result == 0)
        work->result = fetch(program, call->GetCUBINSize, call->GetCUBIN, &code, &work->code.size);
    work->code.bytes = code;
    call->DestroyProgram(&program);
    return NULL;
}

/* NVRTC needs more stack than the caller may have, so it gets a thread, which takes no signals. */
static gsum_status run_on_own_stack(job *work)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, COMPILER_STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&thread, &attributes, run, work);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (failure)
        return FAIL(GSUM_ERROR_NO_MEMORY, "cannot start a thread for NVRTC");
    pthread_join(thread, NULL);
    return GSUM_OK;
}

gsum_status compile_source(const char *source, compile_target target, cubin *out, char **report)
{
    job work = {.source = source, .never_fuses = target.never_fuses, .verbose = report != NULL};
    TRY(nvrtc_find(target, &work.library));
    work.gives_ptx = nvrtc_output_for(work.library, target.sm, &work.arch) == NVRTC_PTX;
    work.code.compiler = work.library->identity;
    TRY(run_on_own_stack(&work));
    gsum_status status = GSUM_OK;
    if (work.result != 0) {
        status =
            FAIL(work.result == NVRTC_OUT_OF_MEMORY ? GSUM_ERROR_NO_MEMORY : GSUM_ERROR_COMPILE,
                 "NVRTC failed with %s\n%s", work.library->call.GetErrorString(work.result),
                 work.log ? work.log : "");
        free(work.code.bytes);
    } else {
        *out = work.code;
    }
    if (report && status == GSUM_OK)
        *report = work.log;
    else
        free(work.log);
    return status;
}

gsum_status compile_version(compile_target target, int *version)
{
    const nvrtc *library = NULL;
    TRY(nvrtc_find(target, &library));
    *version = library->version;
    return GSUM_OK;
}

uint64_t compile_identity(compile_target target)
{
    const nvrtc *library = NULL;
    return nvrtc_find(target, &library) == GSUM_OK ? library->identity : 0;
}
