/* The kernel caches stay bounded, and a disk that takes no writes fails no reduction.
 * tests/run: emulator */
#include "base/paths.h"
#include "runtime/compile/cache.h"
#include "tests/emulator/control.h"
#include "tests/support/families.h"
#include "tests/support/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* ---- The disk. Permissions do not bind root, so these stand in for the C library's calls. */

static int refusals;

static bool disk_is(const char *state)
{
    const char *setting = getenv("DISK");
    bool is = setting && strcmp(setting, state) == 0;
    refusals += is;
    return is;
}

ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
    return syscall(SYS_writev, descriptor, parts, disk_is("full") ? 1 : count);
}

int mkostemp(char *pattern, int flags)
{
    errno = EROFS;
    return disk_is("read-only") ? -1 : mkostemps(pattern, 0, flags);
}

static size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void sum_on_a_bad_disk(void)
{
    int64_t sum = 0;
    gpu_open(NULL);
    assert_ok(gsum_sum_to_host(gpu_ramp(1000), GSUM_I32, 1000, &sum, gpu_stream));
    assert_int_equal(sum, ramp_sum(1000));
    assert_int_equal(refusals, 1);
}

TEST(a_full_or_read_only_disk_fails_no_reduction_and_keeps_no_draft)
{
    assert_int_equal(run_self("sum", (const char *[]){"GSUM_CACHE=bad", "DISK=full", NULL}), 0);
    assert_int_equal(run_self("sum", (const char *[]){"GSUM_CACHE=bad", "DISK=read-only", NULL}),
                     0);
    assert_int_equal(count_files("bad/*"), 0);
}

/* ---- Bounds. */

TEST(new_sizes_load_and_store_no_new_kernel)
{
    setenv("GSUM_CACHE", "sizes", 1);
    for (int64_t count = 1; count <= 1000; count++) {
        gsum_problem problem = {.type = GSUM_I32, .ndim = 1, .shape = {count}};
        gsum_plan_destroy(plan_with(&problem, "family=whole"));
    }
    assert_int_equal(EMULATOR(live)("libraries"), 1);
    assert_int_equal(count_files("sizes/*"), 1);
}

/* NULL if the config does not serve this size. */
static char *source_at(const char *shape, int64_t extent, const config *c)
{
    gsum_problem problem = shape_problem(shape, GSUM_SUM, GSUM_F32, extent);
    form f;
    variant v;
    assert_ok(form_from_problem(&f, &problem));
    return generate_variant(&f, &sample_gpu, c, &v) == GSUM_OK ? v.source : NULL;
}

/* Configs are finite in number, so kernels are too, unless a template prints a size. */
TEST(no_family_puts_a_large_size_in_its_source)
{
    rng random = rng_seeded(1);
    EACH_SPECIMEN (s, &sample_gpu) {
        gsum_problem problem = shape_problem(s->shape, GSUM_SUM, GSUM_F32, USUAL_EXTENT);
        char settings[80];
        form f;
        config c;
        snprintf(settings, sizeof settings, "family=%s", s->family.text);
        assert_ok(form_from_problem(&f, &problem));
        assert_ok(generate_config(&f, &sample_gpu, settings, &c));
        int compared = 0;
        for (int draw = 0; draw < 8; draw++) {
            /* Rows that are not whole vectors may have a kernel of their own. */
            int64_t extent = USUAL_EXTENT + draw % 4;
            char *usual = source_at(s->shape, extent, &c);
            char *other = source_at(s->shape, extent + 4 * rng_between(&random, 1, 1 << draw), &c);
            if (usual && other && strcmp(other, usual) != 0)
                fail_test("the source of %s for '%s' changes with N", c.text, s->shape);
            compared += usual && other;
            free(usual);
            free(other);
        }
        assert_true(compared > 0);
    }
}

/* With holes, so that it takes no room. */
static void add_old_file(const char *name, int mib, time_t written, time_t read)
{
    path file;
    assert_true(path_format(&file, "crowded/%s", name));
    assert_ok(path_make_parents(file.text));
    int descriptor = open(file.text, O_WRONLY | O_CREAT, 0644);
    assert_int_equal(ftruncate(descriptor, (off_t)mib << 20), 0);
    assert_int_equal(futimens(descriptor, (struct timespec[]){{read, 0}, {written, 0}}), 0);
    close(descriptor);
}

enum { WRITES = 400 };

static void write_many_kernels(void)
{
    for (int i = 0; i < WRITES; i++) {
        char source[32];
        snprintf(source, sizeof source, "kernel %d", i);
        cache_write(source, (compile_target){75, 13000, false},
                    (cubin){.bytes = source, .size = 4});
    }
}

TEST(a_cache_past_512_mib_loses_its_least_used_kernels_and_nothing_else)
{
    setenv("GSUM_CACHE", "crowded", 1);
    add_old_file("0000000000000001.sm_90.cuda13", 100, 1, 9);
    add_old_file("0000000000000002.sm_90.cuda13.drafted", 100, 2, 2);
    add_old_file("0000000000000003.sm_90.cuda12", 100, 3, 3);
    add_old_file("0000000000000004.sm_90.cuda13", 200, 4, 4);
    add_old_file("thesis.sm_90.cuda13", 1000, 0, 0);
    write_many_kernels();
    assert_int_equal(count_files("crowded/*.sm_90.*"), 5);

    add_old_file("0000000000000005.sm_90.cuda13", 20, 5, 5);
    write_many_kernels();
    assert_int_equal(count_files("crowded/*[23].sm_90.*"), 0);
    assert_int_equal(count_files("crowded/*[145s].sm_90.*"), 4);
    assert_int_equal(count_files("crowded/*.sm_75.*"), WRITES);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "sum") == 0) {
        sum_on_a_bad_disk();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_or_read_only_disk_fails_no_reduction_and_keeps_no_draft),
        cmocka_unit_test(new_sizes_load_and_store_no_new_kernel),
        cmocka_unit_test(no_family_puts_a_large_size_in_its_source),
        cmocka_unit_test(a_cache_past_512_mib_loses_its_least_used_kernels_and_nothing_else),
    };
    return RUN_SUITE(tests, gpu_open);
}
