/* Sums an array on the GPU, checks the result, and reports the kernel and its speed.
 * Usage: sum [COUNT] */
#include "example.h"

#include <string.h>
#include <time.h>

enum { RUNS = 20 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void report_speed(const gsum_problem *problem, const float *input, CUdevice device)
{
    gsum_plan *plan;
    gsum_plan_info info = {0};
    double peak;
    char name[256];
    float *result = device_array(NULL, sizeof *result);
    check_gsum(gsum_plan_create(&plan, problem, GSUM_CURRENT_DEVICE));
    check_gsum(gsum_plan_describe(plan, &info));
    check_gsum(gsum_device_bandwidth(GSUM_CURRENT_DEVICE, &peak));
    check_cuda(cuDeviceGetName(name, sizeof name, device));

    check_gsum(gsum_plan_run(plan, input, result, NULL, NULL)); /* to warm up */
    check_cuda(cuStreamSynchronize(NULL));
    double start = now();
    for (int run = 0; run < RUNS; run++)
        check_gsum(gsum_plan_run(plan, input, result, NULL, NULL));
    check_cuda(cuStreamSynchronize(NULL));
    double speed = (double)info.bytes * RUNS / (now() - start);

    printf("device  %s\nconfig  %s\n", name, info.config);
    printf("rung    %s\nreason  %s\n", info.rung_name, info.reason);
    printf("speed   %.4g GB/s, %.1f%% of the theoretical %.0f GB/s%s\n", speed / 1e9,
           100 * speed / peak, peak / 1e9,
           strstr(name, "mulated") ? " (EMULATED: this is a CPU's speed, not a GPU's)" : "");
    gsum_plan_destroy(plan);
}

/* 256 MiB of floats, or half of the free memory if that is less. */
static long long default_count(void)
{
    size_t available, total;
    check_cuda(cuMemGetInfo(&available, &total));
    long long fits = (long long)(available / 2 / sizeof(float));
    return fits < 1 << 26 ? fits : 1 << 26;
}

int main(int argc, char **argv)
{
    char *rest = "";
    long long count = argc > 1 ? strtoll(argv[1], &rest, 10) : 1;
    require(argc <= 2 && !*rest && count > 0, "usage: sum [COUNT], with a positive count");
    CUdevice device = use_first_gpu();
    if (argc == 1)
        count = default_count();

    float *host = calloc(count, sizeof *host);
    require(host != NULL, "out of memory");
    double expected = 0;
    for (long long i = 0; i < count; i++) {
        host[i] = (float)(i % 7);
        expected += host[i];
    }
    const float *input = device_array(host, count * sizeof *host);
    free(host);

    float sum; /* this call is all that a sum takes */
    check_gsum(gsum_sum_to_host(input, GSUM_F32, count, &sum, NULL));

    printf("sum     %.9g of %lld floats; the CPU gets %.9g\n", sum, count, expected);
    require(sum >= expected * (1 - 1e-5) && sum <= expected * (1 + 1e-5), "the sum is wrong");
    report_speed(&(gsum_problem){.type = GSUM_F32, .ndim = 1, .shape = {count}}, input, device);
    return 0;
}
