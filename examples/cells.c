/* The mass in each cell, of particles that are sorted by cell. The host waits only to print it. */
#include "example.h"

enum { PARTICLES = 8 };

int main(void)
{
    static const int32_t cell_of[PARTICLES] = {2, 2, 2, 3, 7, 7, 9, 9};
    static const float mass_of[PARTICLES] = {1, 2, 3, 0.5F, 4, 4, 10, 20};
    use_first_gpu();
    const int32_t *keys = device_array(cell_of, sizeof cell_of);
    const float *masses = device_array(mass_of, sizeof mass_of);

    /* At most, each particle has a cell of its own. */
    gsum_segments most = {.count = PARTICLES, .offset_type = GSUM_I32};
    int32_t *cells = device_array(NULL, PARTICLES * sizeof *cells);
    int32_t *offsets = device_array(NULL, (PARTICLES + 1) * sizeof *offsets);
    int64_t *count = device_array(NULL, sizeof *count);
    float *sums = device_array(NULL, PARTICLES * sizeof *sums);

    gsum_problem runs = {
        .op = GSUM_RUNS, .type = GSUM_I32, .ndim = 1, .shape = {PARTICLES}, .segments = &most};
    gsum_extras found = {.second_result = offsets, .segment_count = count};
    check_gsum(gsum_reduce(&runs, keys, cells, &found, NULL));

    gsum_problem sum = {
        .op = GSUM_SUM, .type = GSUM_F32, .ndim = 1, .shape = {PARTICLES}, .segments = &most};
    gsum_extras by_cell = {.offsets = offsets, .segment_count = count};
    check_gsum(gsum_reduce(&sum, masses, sums, &by_cell, NULL));

    int64_t occupied = 0;
    int32_t host_cells[PARTICLES];
    float host_sums[PARTICLES];
    check_gsum(gsum_synchronize(NULL)); /* which also tells of any bad offset */
    check_cuda(cuMemcpyDtoH(&occupied, (CUdeviceptr)count, sizeof occupied));
    check_cuda(cuMemcpyDtoH(host_cells, (CUdeviceptr)cells, occupied * sizeof *cells));
    check_cuda(cuMemcpyDtoH(host_sums, (CUdeviceptr)sums, occupied * sizeof *sums));
    for (int64_t i = 0; i < occupied; i++)
        printf("cell %d: %g\n", host_cells[i], host_sums[i]);
    return 0;
}
