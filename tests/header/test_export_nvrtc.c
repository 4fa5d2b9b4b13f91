/* The real NVRTC compiles exported headers, without a warning, for GPUs other than their own.
 * tests/run: host */
#include "tests/support/families.h"

#include "runtime/compile/nvrtc.h"
#include "tools/gsum-gen/export.h"

#include <stdio.h>
#include <stdlib.h>

static const nvrtc *compiler;

static const char user[] =
    "struct Red { __device__ float operator()(float4 pixel) const { return pixel.x; } };\n"
    "extern \"C\" __global__ void mine(const float4 *pixels, double *out) {\n"
    "    a::grid_reduce<100>(pixels, 5000, out, 0.0, Red());\n"
    "    out[9] = b::warp_reduce(pixels, 70, 0.0f, Red()) + b::thread_reduce(out, 3, 0.0);\n"
    "}\n"
    "[[maybe_unused]] void (*const wanted)(a::detail::Call, a::detail::Sizes) = "
    "a::detail::gsum_reduce<>;\n";

static void write_header(FILE *out, const char *name, const char *text, const char *settings)
{
    gsum_problem problem = problem_of("%s", text);
    form f = form_of(&problem);
    exported made;
    assert_ok(
        export_header(&f, &sample_gpu, &(header_request){name, text, "", "", settings}, &made));
    fputs(made.source, out);
    free(made.source);
}

TEST(two_headers_share_a_file_on_the_oldest_and_the_newest_sm)
{
    char *source = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&source, &size);
    write_header(out, "a", "sum f16 2^24", "cache=ahead");
    write_header(out, "b", "max f32 300x4000 axes=0", "cache=no_l1");
    fputs(user, out);
    fclose(out);

    const int ends[] = {compiler->archs[0], compiler->archs[compiler->narchs - 1]};
    for (int i = 0; i < COUNT(ends); i++) {
        cubin code;
        char *log = NULL;
        assert_ok(compile_source(source, (compile_target){.sm = ends[i]}, &code, &log));
        if (strstr(log, "gsum.cu(") || !strstr(log, "mine") || !strstr(log, "gsum_reduce"))
            fail_test("for sm_%d, NVRTC said: %s", ends[i], log);
        free(log);
        free(code.bytes);
    }
    free(source);
}

int main(void)
{
    if (nvrtc_find((compile_target){.sm = 80}, &compiler) != GSUM_OK) {
        printf("it needs the real NVRTC: %s\n", gsum_last_error());
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_headers_share_a_file_on_the_oldest_and_the_newest_sm),
    };
    return RUN_SUITE(tests, NULL);
}
