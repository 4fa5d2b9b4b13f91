/* GSUM_RECORD: the file that it leaves, as the tuner reads it.
 * tests/run: emulator */
#include "runtime/api/plan.h"
#include "runtime/select/recorder.h"
#include "tests/support/gpu.h"
#include "tuner/run/workload.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *file;

static void record_in(const char *name)
{
    file = name;
    setenv("GSUM_RECORD", name, 1);
}

static void put(const char *bytes, size_t size)
{
    FILE *out = fopen(file, "w");
    assert_non_null(out);
    assert_int_equal(fwrite(bytes, 1, size, out), size);
    fclose(out);
}

static void assert_holds(const char *expected)
{
    char text[1024] = "";
    FILE *in = fopen(file, "r");
    assert_non_null(in);
    size_t size = fread(text, 1, sizeof text - 1, in);
    fclose(in);
    assert_int_equal(size, strlen(text));
    assert_string_equal(text, expected);
}

static form form_of(gsum_problem problem)
{
    form f;
    assert_ok(form_from_problem(&f, &problem));
    return f;
}

static void note(gsum_problem problem)
{
    form f = form_of(problem);
    recorder_note(&f, GSUM_OK);
}

static gsum_problem sum_of(int64_t count)
{
    return (gsum_problem){.type = GSUM_I32, .ndim = 1, .shape = {count}};
}

static void sum_a_ramp(int64_t count)
{
    int64_t sum = 0;
    assert_ok(gsum_sum_to_host(gpu_ramp(count), GSUM_I32, count, &sum, gpu_stream));
    assert_int_equal(sum, ramp_sum(count));
}

static gsum_status try_to_plan(gsum_problem problem)
{
    gsum_plan *plan = NULL;
    gsum_status status = gsum_plan_create(&plan, &problem, 0);
    gsum_plan_destroy(plan);
    return status;
}

TEST(calls_and_plans_are_noted_once_in_any_spelling)
{
    record_in("a/new/folder/problems");
    sum_a_ramp(1000);
    sum_a_ramp(999);
    assert_ok(try_to_plan(problem_of("sum i32 10x100")));
    assert_ok(try_to_plan(sum_of(998)));
    assert_holds("sum i32 1000\nsum i32 999\nsum i32 998\n");
}

TEST(a_warm_call_does_not_touch_the_file)
{
    sum_a_ramp(997);
    record_in("warm");
    sum_a_ramp(997);
    assert_int_not_equal(access(file, F_OK), 0);
}

TEST(forced_configs_and_faulty_problems_are_left_out)
{
    record_in("left out");
    gsum_plan *plan = NULL;
    form f = form_of(sum_of(1000));
    assert_ok(plan_create(&plan, &f, gpu_device, ""));
    gsum_plan_destroy(plan);
    assert_refused(try_to_plan(problem_of("custom i32 1000")), GSUM_ERROR_INVALID, "code");
    assert_ok(try_to_plan(problem_of("sum i32 0x5 axes=1")));
    assert_int_not_equal(access(file, F_OK), 0);
}

static void assert_read_back(const gsum_problem *problems, int count)
{
    for (int i = 0; i < count; i++)
        note(problems[i]);
    workload read = {0};
    assert_ok(workload_read(&read, file));
    assert_int_equal(read.count, count);
    for (int i = 0; i < count; i++) {
        form expected = form_of(problems[i]);
        assert_memory_equal(&read.forms[i], &expected, sizeof expected);
    }
    free(read.forms);
}

TEST(every_kind_of_problem_is_read_back_as_it_was)
{
    record_in("kinds");
    const gsum_problem problems[] = {
        problem_of("argmax f16 64x1000 axes=0 skipnan"),
        problem_of("sum f64 20x2 strides=1,32 axes=0 exact"),
        problem_of("var f32 30x40 axes=1 ddof=1 partial"),
        problem_of("mean f32 8x5 axes=0 exact merge"),
        problem_of("max i8 7 merge partial"),
        problem_of("sum i8 0 result=f64"),
        problem_of("sum f32 9x7 y=u8 y_order=F parameters=f64 map=\"x * y + p0 * i\""),
        problem_of("custom f32 9 accumulator=16 result=f64 code=\"...\""),
    };
    assert_read_back(problems, COUNT(problems));
}

TEST(users_text_is_read_back_byte_for_byte)
{
    record_in("text");
    char every_byte[256] = "";
    for (int i = 0; i < 255; i++)
        every_byte[i] = (char)(i + 1);
    const char *const texts[] = {every_byte, " x\n",  "\\n \\\" \\\\ \\r \\",
                                 "\"",       "# x\t", "x\" code=\"\xef\xbb\xbf"};
    gsum_problem problems[COUNT(texts)];
    for (int i = 0; i < COUNT(texts); i++) {
        problems[i] = sum_of(5);
        problems[i].map = texts[i];
        problems[i].code = texts[(i + 1) % COUNT(texts)];
    }
    assert_read_back(problems, COUNT(problems));
}

TEST(an_earlier_or_edited_file_is_continued)
{
    static const char edited[] = "# mine\r\nsum i32 1\r\n\r\nsum i32 2";
    record_in("edited");
    put(edited, strlen(edited));
    for (int count = 1; count <= 3; count++)
        note(sum_of(count));
    assert_holds("# mine\r\nsum i32 1\r\n\r\nsum i32 2\nsum i32 3\n");
    put("", 0);
    note(sum_of(2));
    assert_holds("sum i32 2\n");
}

TEST(a_file_of_another_kind_is_left_alone)
{
    static const char *const others[] = {"{\"format\":\"gsum tunings\",\n", "{\"a\":1}",
                                         "#include <stdio.h>\n\nint main(void);\n"};
    for (int i = 0; i < COUNT(others); i++) {
        record_in("other");
        put(others[i], strlen(others[i]));
        note(sum_of(1));
        assert_holds(others[i]);
    }
    static const char marked[] = "\xef\xbb\xbf  ArgMax f16 9\n";
    record_in("marked");
    put(marked, strlen(marked));
    note(sum_of(1));
    assert_holds("\xef\xbb\xbf  ArgMax f16 9\nsum i32 1\n");
}

enum { PROCESSES = 8, THREADS = 4, SIZES = 200 };

static void *note_every_size(void *unused)
{
    for (int count = 1; count <= SIZES; count++)
        note(sum_of(count));
    return unused;
}

static _Noreturn void note_on_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, note_every_size, NULL) != 0)
            _exit(1);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    _exit(0);
}

TEST(many_processes_and_threads_note_each_problem_once)
{
    record_in("shared");
    for (int i = 0; i < PROCESSES; i++)
        if (fork() == 0)
            note_on_threads();
    for (int i = 0, status = 0; i < PROCESSES; i++)
        assert_true(wait(&status) > 0 && status == 0);
    workload read = {0};
    assert_ok(workload_read(&read, file));
    assert_int_equal(read.count, SIZES);
    for (int i = 0; i < SIZES; i++)
        assert_int_equal(read.forms[i].count, i + 1);
    free(read.forms);
}

TEST(a_lock_that_is_never_released_loses_nothing)
{
    record_in("locked");
    int holder = open(file, O_RDWR | O_CREAT, 0600);
    assert_int_equal(flock(holder, LOCK_EX), 0);
    note(sum_of(1));
    close(holder);
    assert_holds("sum i32 1\n");
}

static off_t size_of_file(void)
{
    struct stat facts;
    assert_int_equal(stat(file, &facts), 0);
    return facts.st_size;
}

static void assert_stops_growing(void)
{
    static const char notice[] = "# This file is full, so some problems were not recorded.\n";
    off_t before = size_of_file();
    note(sum_of(1000001));
    note(sum_of(1000002));
    assert_int_equal(size_of_file(), before + strlen(notice));
}

TEST(the_file_stops_at_its_limits_and_says_so)
{
    record_in("many lines");
    FILE *out = fopen(file, "w");
    for (int i = 1; i < RECORDER_MOST_LINES; i++)
        fprintf(out, "max i32 %d\n", i);
    fclose(out);
    off_t before = size_of_file();
    note(sum_of(1));
    assert_int_equal(size_of_file(), before + strlen("sum i32 1\n"));
    assert_stops_growing();

    record_in("many bytes");
    char *comment = memset(allocate(RECORDER_MOST_BYTES), '#', RECORDER_MOST_BYTES);
    comment[RECORDER_MOST_BYTES - 1] = '\n';
    put(comment, RECORDER_MOST_BYTES);
    free(comment);
    assert_stops_growing();
}

TEST(a_full_disk_leaves_no_half_line)
{
    record_in("full");
    note(sum_of(1));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){strlen("sum i32 1\nsum i32 12"), usual.rlim_max});
    note(sum_of(123));
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_holds("sum i32 1\n");
    note(sum_of(123));
    assert_holds("sum i32 1\nsum i32 123\n");
}

TEST(a_file_that_will_not_do_fails_no_call_and_is_left_alone)
{
    static const char database[] = "SQLite format 3";
    record_in("binary");
    put(database, sizeof database);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const char *const names[] = {"binary/below", ".", "pipe", "binary"};
    assert_refused(try_to_plan(sum_of(-1)), GSUM_ERROR_INVALID, "negative");
    for (int i = 0; i < COUNT(names); i++) {
        record_in(names[i]);
        note(sum_of(1));
        assert_non_null(strstr(gsum_last_error(), "negative"));
    }
    for (int i = 0; i < COUNT(names); i++) {
        record_in(names[i]);
        sum_a_ramp(900 + i);
    }
    assert_int_equal(size_of_file(), sizeof database);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_and_plans_are_noted_once_in_any_spelling),
        cmocka_unit_test(a_warm_call_does_not_touch_the_file),
        cmocka_unit_test(forced_configs_and_faulty_problems_are_left_out),
        cmocka_unit_test(every_kind_of_problem_is_read_back_as_it_was),
        cmocka_unit_test(users_text_is_read_back_byte_for_byte),
        cmocka_unit_test(an_earlier_or_edited_file_is_continued),
        cmocka_unit_test(a_file_of_another_kind_is_left_alone),
        cmocka_unit_test(many_processes_and_threads_note_each_problem_once),
        cmocka_unit_test(a_lock_that_is_never_released_loses_nothing),
        cmocka_unit_test(the_file_stops_at_its_limits_and_says_so),
        cmocka_unit_test(a_full_disk_leaves_no_half_line),
        cmocka_unit_test(a_file_that_will_not_do_fails_no_call_and_is_left_alone),
    };
    return RUN_SUITE(tests, gpu_open);
}
