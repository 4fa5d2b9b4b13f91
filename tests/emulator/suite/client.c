/* The emulator's suite calls the driver through these, by the names that -lcuda gives. */
#include "tests/emulator/suite/client.h"

#include "db/embed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

EMBED_FILE(kernels_text, "tests/emulator/suite/kernels.cu.in");

static CUlibrary library;

nvrtcResult client_compile(const char *source, char **out)
{
    const char *options[] = {"--gpu-architecture=sm_90", "--std=c++17", "--minimal"};
    nvrtcProgram program = NULL;
    size_t size = 0;
    OK(nvrtcCreateProgram(&program, source, "suite.cu", 0, NULL, NULL));
    nvrtcResult result = nvrtcCompileProgram(program, 3, options);
    OK((result ? nvrtcGetProgramLogSize : nvrtcGetCUBINSize)(program, &size));
    *out = malloc(size);
    OK((result ? nvrtcGetProgramLog : nvrtcGetCUBIN)(program, *out));
    OK(nvrtcDestroyProgram(&program));
    return result;
}

const char *client_image(void)
{
    static char *image;
    if (!image && client_compile(kernels_text, &image) != NVRTC_SUCCESS)
        fail_msg("%s", image);
    return image;
}

CUcontext client_start(void)
{
    CUcontext context = NULL;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuLibraryLoadData(&library, client_image(), NULL, NULL, 0, NULL, NULL, 0));
    return context;
}

CUdeviceptr client_allocate(size_t bytes)
{
    CUdeviceptr address = 0;
    OK(cuMemAlloc(&address, bytes));
    OK(cuMemsetD8(address, 0, bytes));
    return address;
}

CUdeviceptr client_counting(unsigned count)
{
    CUdeviceptr address = client_allocate(count * sizeof count);
    for (unsigned i = 0; i < count; i++)
        OK(cuMemcpyHtoD(address + i * sizeof i, &i, sizeof i));
    return address;
}

unsigned client_read(CUdeviceptr address)
{
    unsigned value = 0;
    OK(cuMemcpyDtoH(&value, address, sizeof value));
    return value;
}

CUstream client_stream(void)
{
    CUstream stream = NULL;
    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    return stream;
}

CUevent client_event(void)
{
    CUevent event = NULL;
    OK(cuEventCreate(&event, CU_EVENT_DEFAULT));
    return event;
}

CUresult client_launch(launch what)
{
    CUkernel kernel = NULL;
    OK(cuLibraryGetKernel(&kernel, library, what.kernel));
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = what.early};
    CUlaunchConfig config = {what.grid, 1, 1, what.block, 1, 1, 0, what.stream, &early, 1};
    void *parameters[] = {&what.in, &what.out, &what.n};
    return cuLaunchKernelEx(&config, (CUfunction)kernel, parameters, NULL);
}

void client_expect_fault(launch what, CUresult error, const char *words)
{
    int ends[2];
    char message[1024] = "";
    int standard_error = dup(STDERR_FILENO);
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    CUresult launched = client_launch(what);
    dup2(standard_error, STDERR_FILENO);
    close(ends[1]);
    assert_true(read(ends[0], message, sizeof message - 1) > 0);
    if (!strstr(message, words) || !strstr(message, what.kernel))
        fail_msg("the message is: %s", message);
    OK(launched);
    assert_int_equal(cuStreamSynchronize(what.stream), error);
    assert_int_equal(cuMemAlloc(&what.out, 1), error);
}

void client_isolate(void **state)
{
    client_image();
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        ((void (*)(void)) * state)();
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
