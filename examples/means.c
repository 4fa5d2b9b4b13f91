/* The row and column means of a column-major matrix, into outputs allocated beforehand. */
#include "example.h"

enum { ROWS = 3, COLUMNS = 4 };

static void take_means(const float *matrix, int axis, float *means)
{
    gsum_problem mean = {
        .op = GSUM_MEAN,
        .type = GSUM_F32,
        .ndim = 2,
        .layout = GSUM_COLUMN_MAJOR,
        .shape = {ROWS, COLUMNS},
        GSUM_AXES(axis),
    };
    check_gsum(gsum_reduce(&mean, matrix, means, NULL, NULL));
}

static void print_means(const char *title, const float *means, int count)
{
    float host[ROWS + COLUMNS];
    check_cuda(cuMemcpyDtoH(host, (CUdeviceptr)means, count * sizeof *means));
    printf("%s:", title);
    for (int i = 0; i < count; i++)
        printf(" %g", host[i]);
    printf("\n");
}

int main(void)
{
    static const float by_column[COLUMNS][ROWS] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}};
    use_first_gpu();
    const float *matrix = device_array(by_column, sizeof by_column);
    float *row_means = device_array(NULL, ROWS * sizeof(float));
    float *column_means = device_array(NULL, COLUMNS * sizeof(float));

    take_means(matrix, 1, row_means); /* as in NumPy, the axis that is named goes away */
    take_means(matrix, 0, column_means);

    print_means("row means", row_means, ROWS);
    print_means("column means", column_means, COLUMNS);
    return 0;
}
