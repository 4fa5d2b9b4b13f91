/* What a program may do around the library: fork, unload it, and exit with work queued. */
#include "tests/emulator/control.h"
#include "tests/support/windows.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_STATUS = 42, SECONDS_TO_HANG = 120 };

/* ---- The roles of a new process. */

static void in_a_child(void (*play)(void))
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_TO_HANG);
        play();
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void sum_a_window(void)
{
    gpu_open(NULL);
    windows w = windows_new(1);
    assert_ok(windows_sum(&w, 0, NULL, gpu_stream));
    windows_check(&w);
}

static void fork_before_any_use_of_the_gpu(void)
{
    problem_of("sum f32 9 map=\"x * x\"");
    assert_ok(gsum_reload_tunings());
    in_a_child(sum_a_window);
    sum_a_window();
}

static windows inherited;
static gsum_plan *inherited_plan;
static atomic_bool stop;

static void find_cuda_refused(void)
{
    gsum_problem problem = problem_of("sum i32 9 map=\"x + 1\"");
    gsum_plan *plan = NULL;
    int64_t sum = 0;
    double bandwidth = 0;
    assert_refused(gsum_sum_to_host(inherited.input, GSUM_I32, 9, &sum, NULL),
                   GSUM_ERROR_UNSUPPORTED, "fork exec");
    assert_refused(gsum_plan_create(&plan, &problem, 0), GSUM_ERROR_UNSUPPORTED, "fork");
    assert_refused(gsum_device_bandwidth(0, &bandwidth), GSUM_ERROR_UNSUPPORTED, "fork");
    assert_refused(gsum_reload_tunings(), GSUM_ERROR_UNSUPPORTED, "fork");
    if (inherited_plan)
        assert_refused(windows_sum(&inherited, 0, inherited_plan, gpu_stream),
                       GSUM_ERROR_UNSUPPORTED, "fork");
    gsum_plan_destroy(inherited_plan);
}

/* Making plans holds the library's locks for most of the time. */
static void *make_plans(void *unused)
{
    while (!stop)
        gsum_plan_destroy(windows_plan(&inherited));
    return unused;
}

static void fork_beside_a_busy_thread(void)
{
    pthread_t busy;
    gpu_open(NULL);
    inherited = windows_new(1);
    inherited_plan = windows_plan(&inherited);
    assert_int_equal(pthread_create(&busy, NULL, make_plans, NULL), 0);
    for (int i = 0; i < 10; i++) {
        assert_ok(windows_sum(&inherited, 0, inherited_plan, gpu_stream));
        in_a_child(find_cuda_refused);
        windows_check(&inherited);
    }
    stop = true;
    pthread_join(busy, NULL);
}

static void *load_driver(void *unused)
{
    assert_ok(driver_load());
    return unused;
}

/* The emulator's first call stops at its log, a pipe, until that has a reader. */
static void fork_while_the_driver_loads(void)
{
    pthread_t loader;
    __typeof__(&gsum_emu_calls) calls = EMULATOR(calls);
    assert_int_equal(mkfifo("log", 0600), 0);
    setenv("GSUM_EMU_LOG", "log", 1);
    assert_int_equal(pthread_create(&loader, NULL, load_driver, NULL), 0);
    while (calls("cu*") == 0)
        usleep(1000);
    in_a_child(find_cuda_refused);
    assert_true(open("log", O_RDWR) >= 0);
    pthread_join(loader, NULL);
}

static CUgraphExec capture_sum(__typeof__(&gsum_sum) sum, const windows *w, int index)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    assert_ok(CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_int_equal(sum(w->input + index, GSUM_I32, w->length, w->results + index, gpu_stream), 0);
    assert_ok(CU(StreamEndCapture, gpu_stream, &graph));
    assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    assert_ok(CU(GraphDestroy, graph));
    return runnable;
}

/* Destroying the graph calls back into the library. */
static void unload_with_work_queued_and_a_graph_alive(void)
{
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s/lib/libgsum.so", getenv("BUILD"));
    gpu_open(NULL);
    windows w = windows_new(2);
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(file, RTLD_NOW);
        __typeof__(&gsum_sum) sum = library ? dlsym(library, "gsum_sum") : NULL;
        if (!sum)
            fail_test("%s", dlerror());
        CUgraphExec graph = capture_sum(sum, &w, 1);
        assert_int_equal(sum(w.input, GSUM_I32, w.length, w.results, gpu_stream), GSUM_OK);
        assert_int_equal(dlclose(library), 0);
        assert_ok(CU(GraphLaunch, graph, gpu_stream));
        assert_ok(CU(GraphExecDestroy, graph));
        windows_check(&w);
    }
}

/* The driver may have shut down by now. */
static void sum_at_exit(void)
{
    int64_t sum = -1;
    gsum_status status = gsum_sum_to_host(inherited.input, GSUM_I32, 100, &sum, NULL);
    assert_int_equal(sum, status == GSUM_OK ? 5050 : -1);
    gsum_plan_destroy(inherited_plan);
}

static void exit_with_work_queued(void)
{
    int64_t sum = 0;
    atexit(sum_at_exit);
    gpu_open(NULL);
    inherited = windows_new(1);
    inherited_plan = windows_plan(&inherited);
    assert_ok(gsum_sum_to_host(inherited.input, GSUM_I32, 100, &sum, NULL));
    assert_ok(CU(GraphLaunch, capture_sum(gsum_sum, &inherited, 0), gpu_stream));
    for (int i = 0; i < by_scale(3, 3, 2000); i++)
        assert_ok(windows_sum(&inherited, 0, inherited_plan, gpu_stream));
    exit(EXIT_STATUS);
}

static void *plan_while_cancelled(void *problem)
{
    gsum_plan *plan = NULL;
    pthread_cancel(pthread_self());
    gsum_plan_create(&plan, problem, 0);
    gsum_plan_destroy(plan);
    pthread_testcancel();
    return NULL;
}

static void cancel_a_first_call(void)
{
    gsum_problem problem = problem_of("sum i32 100");
    pthread_t thread;
    void *ending = NULL;
    gsum_plan *plan = NULL;
    gpu_open(NULL);
    assert_int_equal(pthread_create(&thread, NULL, plan_while_cancelled, &problem), 0);
    pthread_join(thread, &ending);
    assert_ptr_equal(ending, PTHREAD_CANCELED);
    alarm(60);
    assert_ok(gsum_plan_create(&plan, &problem, 0));
    gsum_plan_destroy(plan);
}

static const role_entry roles[] = {
    {"fork early", fork_before_any_use_of_the_gpu},
    {"fork late", fork_beside_a_busy_thread},
    {"fork while loading", fork_while_the_driver_loads},
    {"unload", unload_with_work_queued_and_a_graph_alive},
    {"cancel", cancel_a_first_call},
    {"exit", exit_with_work_queued},
};

/* ---- The tests. */

TEST(a_child_that_is_forked_before_the_gpu_is_used_can_use_it)
{
    assert_int_equal(run_self("fork early", NULL), 0);
}

TEST(a_child_that_is_forked_later_is_refused_and_its_parent_goes_on)
{
    assert_int_equal(run_self("fork late", NULL), 0);
}

TEST(a_child_that_is_forked_during_the_first_call_is_refused)
{
    if (!getenv("GSUM_EMULATED"))
        skip_test("it needs the emulator");
    assert_int_equal(run_self("fork while loading", NULL), 0);
}

TEST(queued_work_and_graphs_outlive_dlclose)
{
    assert_int_equal(run_self("unload", NULL), 0);
}

TEST(a_program_can_exit_with_work_queued_and_call_from_its_exit_handler)
{
    assert_int_equal(run_self("exit", NULL), EXIT_STATUS);
}

TEST(a_thread_that_is_cancelled_in_a_first_call_leaves_no_lock_held)
{
    assert_int_equal(run_self("cancel", NULL), 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return play_role(argv[1], roles, COUNT(roles));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_that_is_forked_before_the_gpu_is_used_can_use_it),
        cmocka_unit_test(a_child_that_is_forked_later_is_refused_and_its_parent_goes_on),
        cmocka_unit_test(a_child_that_is_forked_during_the_first_call_is_refused),
        cmocka_unit_test(queued_work_and_graphs_outlive_dlclose),
        cmocka_unit_test(a_program_can_exit_with_work_queued_and_call_from_its_exit_handler),
        cmocka_unit_test(a_thread_that_is_cancelled_in_a_first_call_leaves_no_lock_held),
    };
    return RUN_SUITE(tests, NULL);
}
