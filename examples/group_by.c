/* A group-by: the count, mean and variance of the readings from each sensor, in any order. */
#include "example.h"

enum { READINGS = 7, SENSORS = 3 };

int main(void)
{
    static const int32_t sensor_of[READINGS] = {2, 0, 2, -1, 0, 2, 1}; /* -1 is left out */
    static const double value_of[READINGS] = {1, 10, 2, 99, 14, 6, 5};
    use_first_gpu();
    const int32_t *keys = device_array(sensor_of, sizeof sensor_of);
    const double *values = device_array(value_of, sizeof value_of);

    gsum_segments sensors = {.count = SENSORS, .key_type = GSUM_I32};
    gsum_problem problem = {
        .op = GSUM_MEANVAR, .type = GSUM_F64, .ndim = 1, .shape = {READINGS}, .segments = &sensors};
    double means[SENSORS], variances[SENSORS];
    gsum_extras extras = {.second_result = variances, .keys = keys};
    check_gsum(gsum_reduce_to_host(&problem, values, means, &extras, NULL));

    int64_t counts[SENSORS];
    problem.op = GSUM_COUNT;
    problem.type = GSUM_NO_INPUT;
    check_gsum(gsum_reduce_to_host(&problem, NULL, counts, &(gsum_extras){.keys = keys}, NULL));

    for (int s = 0; s < SENSORS; s++)
        printf("sensor %d: %d readings, mean %g, variance %.3g\n", s, (int)counts[s], means[s],
               variances[s]);
    return 0;
}
