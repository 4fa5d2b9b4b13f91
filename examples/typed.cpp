/* gsum.hpp: sums whose types come from their pointers, and a plan for the means of rows. */
#include "example.h"

#include <gsum.hpp>
#include <numeric>
#include <vector>

int main()
try {
    use_first_gpu();
    std::vector<int> numbers(3000);
    std::iota(numbers.begin(), numbers.end(), 1);
    const auto *x = static_cast<int *>(device_array(numbers.data(), numbers.size() * sizeof(int)));

    printf("sum %ld, greatest %d\n", gsum::sum.to_host(x, 3000), gsum::max.to_host(x, 3000));

    const gsum::plan<int, float> row_means("mean i32 3x1000 axes=1");
    float means[3];
    row_means.run_to_host(x, means);
    printf("means %g %g %g\n", means[0], means[1], means[2]);
} catch (const gsum::error &failure) {
    fprintf(stderr, "error: %s\n", failure.what());
    return EXIT_FAILURE;
}
