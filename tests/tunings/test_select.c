/* The ladder that picks a config, rung by rung, and with databases that cannot be read.
 * tests/run: host */
#include "tests/support/families.h"

#include "db/write/history.h"
#include "runtime/select/class.h"
#include "runtime/select/select.h"
#include "runtime/select/tunings.h"
#include "tuner/search/digest.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* No tunings are shipped for these SM versions. */
static const gpu_model ours = {"Ours", 62, 20, 256, 1000000, 1 << 20};
static const gpu_model sibling = {"Ours", 62, 40, 256, 1000000, 1 << 20};
static const gpu_model stranger = {"Ours", 72, 20, 256, 1000000, 1 << 20};

static const char asked[] = "sum f32 2^24", user[] = "user.db", site[] = "site.db";

static int start_afresh(void **state)
{
    (void)state;
    remove(user);
    remove(site);
    return setenv("GSUM_DB", user, 1) || setenv("GSUM_SITE_DB", site, 1);
}

/* Different configs for different numbers, none of them the default. */
static config numbered_config(size_t number)
{
    gsum_problem problem = problem_of("%s", asked);
    config c;
    assert_true(config_for(&problem, &ours, "", &c));
    config_list near = configs_of(&problem, &ours, CONFIGS_NEIGHBOURS, &c);
    assert_true(number < near.count);
    c = near.items[number];
    free(near.items);
    return c;
}

static class_name class_of_text(const char *text)
{
    gsum_problem problem = problem_of("%s", text);
    form f = form_of(&problem);
    return class_of(&f);
}

/* `stored` is the problem's text without its code. */
static void store_as(const char *file, gpu_model gpu, const char *text, const char *stored,
                     const char *winner)
{
    db_run run = {gpu, 13000, 13000, .template_version = digest_of_families()};
    db_measurement measurement = {winner, DB_RIGHT, {.between_us = 30}, 0.01, 7};
    class_name name = class_of_text(text);
    assert_ok(db_begin_run(file, &run));
    assert_ok(
        db_record_tuning(file, &run, &(db_tuning){name.text, stored, 1, &measurement, 1, 0, 0}));
}

static void store(const char *file, gpu_model gpu, const char *text, const char *winner)
{
    store_as(file, gpu, text, text, winner);
}

static selection choose(const char *text, const gpu_model *gpu)
{
    gsum_problem problem = problem_of("%s", text);
    form f = form_of(&problem);
    selection chosen;
    assert_ok(tunings_use_database(NULL));
    assert_ok(select_config(&f, gpu, &chosen));
    return chosen;
}

static void assert_choice(gsum_rung rung, db_source source, size_t number)
{
    selection chosen = choose(asked, &ours);
    assert_int_equal(chosen.rung, rung);
    assert_int_equal(chosen.source, source);
    assert_string_equal(chosen.config.text, numbered_config(number).text);
    assert_non_null(strstr(chosen.reason, db_source_name(source)));
}

static void assert_default(void)
{
    gsum_problem problem = problem_of("%s", asked);
    config usual;
    assert_true(config_for(&problem, &ours, "", &usual));
    selection chosen = choose(asked, &ours);
    assert_int_equal(chosen.rung, GSUM_RUNG_DEFAULT);
    assert_string_equal(chosen.config.text, usual.text);
}

TEST(with_no_database_the_default_is_chosen_and_no_file_is_made)
{
    assert_default();
    assert_int_not_equal(access(user, F_OK), 0);
    assert_int_not_equal(access(site, F_OK), 0);
}

TEST(emulated_timings_are_lent_only_to_another_emulated_gpu)
{
    gpu_model emulated = ours;
    strcpy(emulated.name, "emulated Ours");
    store(user, emulated, asked, numbered_config(0).text);
    assert_default();
    emulated.multiprocessors++;
    assert_int_equal(choose(asked, &emulated).rung, GSUM_RUNG_SAME_SM);
}

TEST(each_rung_beats_those_below_it)
{
    store(user, stranger, asked, numbered_config(0).text);
    assert_default();
    store(user, sibling, asked, numbered_config(1).text);
    assert_choice(GSUM_RUNG_SAME_SM, DB_USER, 1);
    store(user, ours, "sum f32 2^27", numbered_config(2).text);
    assert_choice(GSUM_RUNG_NEAREST, DB_USER, 2);
    store(user, ours, "sum f32 2^23", numbered_config(3).text);
    assert_choice(GSUM_RUNG_NEAREST, DB_USER, 3);
    store(user, ours, "sum f32 16000000", numbered_config(4).text);
    assert_choice(GSUM_RUNG_TUNED, DB_USER, 4);
    assert_ok(db_pin(
        site, &(db_choice){ours, class_of_text(asked).text, asked, numbered_config(5).text, true}));
    assert_choice(GSUM_RUNG_PINNED, DB_SITE, 5);
}

TEST(the_users_database_beats_the_sites_only_on_the_same_rung)
{
    store(site, ours, asked, numbered_config(0).text);
    store(user, ours, "sum f32 2^25", numbered_config(1).text);
    assert_choice(GSUM_RUNG_TUNED, DB_SITE, 0);
    store(user, ours, asked, numbered_config(2).text);
    assert_choice(GSUM_RUNG_TUNED, DB_USER, 2);
}

TEST(a_tuning_serves_every_spelling_of_its_problem)
{
    store(user, ours, asked, numbered_config(0).text);
    assert_int_equal(choose("sum f32 4096x4096 order=F", &ours).rung, GSUM_RUNG_TUNED);
    assert_int_equal(choose("sum f32 4096x4096 axes=0", &ours).rung, GSUM_RUNG_DEFAULT);
}

TEST(along_axes_a_tuning_is_lent_only_where_the_rule_sees_no_difference)
{
    store(user, ours, "sum f32 64x4096 axes=1", "family=rows,cache=l2");
    assert_int_equal(choose("max f32 64x4096 axes=1", &ours).rung, GSUM_RUNG_NEAREST);
    assert_int_equal(choose("sum f32 40x4096 axes=1", &ours).rung, GSUM_RUNG_NEAREST);
    assert_int_equal(choose("sum f32 64x2048 axes=1", &ours).rung, GSUM_RUNG_DEFAULT);
}

TEST(a_whole_arrays_winner_is_not_lent_to_work_with_other_needs_for_registers)
{
    static const char full[] = "family=whole,block=512,items=16,unroll=2,vector=16";
    static const struct {
        const char *lender, *borrower;
        gsum_rung rung;
    } loans[] = {
        {"var f32 2^26", "var f16 2^27", GSUM_RUNG_DEFAULT},
        {"var f32 2^26", "var i32 2^26", GSUM_RUNG_DEFAULT},
        {"var f32 2^26", "var f32 2^26 skipnan", GSUM_RUNG_DEFAULT},
        {"var f32 2^26", "var f32 2^26 result=f64", GSUM_RUNG_DEFAULT},
        {"argmax i32 2^26", "argmax i8 2^28", GSUM_RUNG_DEFAULT},
        {"logsumexp f32 2^26", "logsumexp bf16 2^27", GSUM_RUNG_DEFAULT},
        {"sum f16 2^28", "norm f16 2^28", GSUM_RUNG_DEFAULT},
        {"norm f64 2^25", "sum f64 2^25", GSUM_RUNG_DEFAULT},
        {"var f32 2^26", "std f32 2^27", GSUM_RUNG_NEAREST},
        {"var f32 2^26", "var f64 2^25", GSUM_RUNG_NEAREST},
        {"var f16 2^27", "var bf16 2^27", GSUM_RUNG_NEAREST},
        {"var f32 2^26 skipnan", "var f32 2^26", GSUM_RUNG_NEAREST},
        {"var f32 2^26 result=f64", "var f32 2^27 result=f64", GSUM_RUNG_NEAREST},
        {"sum f32 2^26", "max f16 2^27", GSUM_RUNG_NEAREST},
    };
    for (int i = 0; i < COUNT(loans); i++) {
        remove(user);
        store(user, ours, loans[i].lender, full);
        selection chosen = choose(loans[i].borrower, &ours);
        if (chosen.rung != loans[i].rung)
            fail_test("'%s' beside '%s': %s", loans[i].borrower, loans[i].lender, chosen.reason);
    }
}

static void assert_reason_has(const char *text, const char *wanted)
{
    selection chosen = choose(text, &ours);
    if (!strstr(chosen.reason, wanted))
        fail_test("no \"%s\" in: %s", wanted, chosen.reason);
}

TEST(a_tuning_is_not_lent_where_it_would_leave_the_gpu_idle)
{
    static const char lender[] = "sum f32 32x2^20 axes=0", borrower[] = "sum f32 32x2^18 axes=0";
    store(user, ours, lender, "family=strided,block=1024,team=1,rows=8,items=4,finish=one");
    assert_int_equal(choose(borrower, &ours).rung, GSUM_RUNG_DEFAULT); /* 32 blocks, not 128 */
    remove(user);
    store(user, ours, "sum f32 32x2^19 axes=0",
          "family=strided,block=1024,team=1,rows=8,items=4,finish=one");
    assert_reason_has(borrower, "only 32 blocks here, against 64 there");
    remove(user);
    store(user, ours, lender, "family=strided,block=256,team=1,rows=8,items=4,finish=one");
    assert_int_equal(choose(borrower, &ours).rung, GSUM_RUNG_NEAREST);
}

TEST(the_reason_says_why_the_first_lender_was_passed_over)
{
    static const char lender[] = "sum f32 32x2^20 axes=0", borrower[] = "sum f32 32x2^18 axes=0";
    static const char idle[] = "family=strided,block=1024,team=1,rows=8,items=4,finish=one";
    assert_reason_has(borrower, "no tuning for sm_62 is near");
    store(user, ours, lender, idle);
    assert_reason_has(borrower, "no tuning for sm_62 suits");
    assert_reason_has(borrower, class_of_text(lender).text);
    assert_reason_has(borrower, "only 32 blocks here, against 128 there");

    store(user, ours, "sum f32 32x2^21 axes=0", idle);
    assert_null(strstr(choose(borrower, &ours).reason, "results=2^21"));

    store(user, ours, borrower, "family=nonsense");
    store(user, sibling, borrower, "family=columns");
    assert_int_equal(choose(borrower, &ours).rung, GSUM_RUNG_SAME_SM);
    assert_reason_has(borrower, "nonsense");
    assert_reason_has(borrower, "only 32 blocks");

    store(user, ours, "sum f32 64x4096 axes=1", "family=rows,cache=l2");
    assert_reason_has("sum f32 64x2048 axes=1", "another default config");
}

TEST(a_tuning_of_a_users_code_is_lent_where_it_keeps_most_of_its_few_blocks)
{
    static const char lender[] = "sum f32 24x8192 axes=1 parameters=f32 map=\"x * p0\"";
    static const char borrower[] = "sum f32 22x8192 axes=1 parameters=f32 map=\"x * p0\"";
    store_as(user, ours, lender, "sum f32 24x8192 axes=1 parameters=f32",
             "family=rows,block=256,lanes=256,rows=1,finish=one");
    assert_int_equal(choose(borrower, &ours).rung, GSUM_RUNG_NEAREST);
}

TEST(a_row_with_an_absurd_config_is_passed_over)
{
    static const char *const absurd[] = {"family=nonsense", "family=whole,block=1000000",
                                         "family=whole,block=os.exit()", "%s%n", "=,=,"};
    store(site, ours, "sum f32 2^25", numbered_config(0).text);
    for (int i = 0; i < COUNT(absurd); i++) {
        remove(user);
        store(user, ours, asked, absurd[i]);
        assert_choice(GSUM_RUNG_NEAREST, DB_SITE, 0);
    }
}

static void assert_users_database_is_passed_over(void)
{
    store(site, sibling, asked, numbered_config(1).text);
    assert_choice(GSUM_RUNG_SAME_SM, DB_SITE, 1);
    assert_non_null(strstr(choose(asked, &ours).reason, "user"));
}

static sqlite3 *users_database_after(const char *sql)
{
    sqlite3 *db = NULL;
    store(user, ours, asked, numbered_config(0).text);
    assert_int_equal(sqlite3_open(user, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    return db;
}

TEST(a_locked_database_is_passed_over)
{
    sqlite3 *db = users_database_after("BEGIN EXCLUSIVE");
    assert_users_database_is_passed_over();
    sqlite3_close(db);
    assert_choice(GSUM_RUNG_TUNED, DB_USER, 0);
}

TEST(a_database_that_was_locked_is_read_when_the_lock_has_passed)
{
    gsum_problem problem = problem_of("%s", asked);
    form f = form_of(&problem);
    selection chosen;
    sqlite3 *db = users_database_after("BEGIN EXCLUSIVE");
    assert_int_equal(choose(asked, &ours).rung, GSUM_RUNG_DEFAULT);
    sqlite3_close(db);
    sleep(TUNINGS_RETRY_SECONDS + 1);
    assert_ok(select_config(&f, &ours, &chosen));
    assert_int_equal(chosen.rung, GSUM_RUNG_TUNED);
}

TEST(a_newer_database_is_passed_over)
{
    sqlite3_close(users_database_after("PRAGMA user_version = 1000"));
    assert_users_database_is_passed_over();
}

TEST(a_damaged_database_is_passed_over_and_left_alone)
{
    struct stat after;
    store(user, ours, asked, numbered_config(0).text);
    assert_int_equal(truncate(user, 5000), 0);
    assert_users_database_is_passed_over();
    assert_int_equal(stat(user, &after), 0);
    assert_int_equal(after.st_size, 5000);
}

TEST(a_folder_in_place_of_the_database_is_passed_over)
{
    assert_int_equal(mkdir(user, 0700), 0);
    assert_users_database_is_passed_over();
}

static gsum_status check_shipped(const db_search *search, void *count)
{
    const db_tuning *tuning = &search->tuning;
    gsum_problem problem = problem_of("%s", tuning->problem);
    form f = form_of(&problem);
    selection chosen;
    assert_ok(select_config(&f, &search->run.gpu, &chosen));
    if (chosen.rung != GSUM_RUNG_TUNED || chosen.source != DB_SHIPPED)
        fail_test("the shipped winner of '%s' is not used: %s", tuning->problem, chosen.reason);
    assert_string_equal(chosen.config.text, tuning->measurements[tuning->winner].config);
    ++*(int *)count;
    return GSUM_OK;
}

TEST(every_shipped_winner_is_chosen_on_its_own_gpu)
{
    int count = 0;
    assert_ok(tunings_use_database(NULL));
    assert_ok(db_visit_searches(NULL, DB_WINNERS, check_shipped, &count));
    if (count == 0)
        skip_test("this build has no shipped tunings");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(with_no_database_the_default_is_chosen_and_no_file_is_made,
                               start_afresh),
        cmocka_unit_test_setup(emulated_timings_are_lent_only_to_another_emulated_gpu,
                               start_afresh),
        cmocka_unit_test_setup(each_rung_beats_those_below_it, start_afresh),
        cmocka_unit_test_setup(the_users_database_beats_the_sites_only_on_the_same_rung,
                               start_afresh),
        cmocka_unit_test_setup(a_tuning_serves_every_spelling_of_its_problem, start_afresh),
        cmocka_unit_test_setup(along_axes_a_tuning_is_lent_only_where_the_rule_sees_no_difference,
                               start_afresh),
        cmocka_unit_test_setup(
            a_whole_arrays_winner_is_not_lent_to_work_with_other_needs_for_registers, start_afresh),
        cmocka_unit_test_setup(a_tuning_is_not_lent_where_it_would_leave_the_gpu_idle,
                               start_afresh),
        cmocka_unit_test_setup(the_reason_says_why_the_first_lender_was_passed_over, start_afresh),
        cmocka_unit_test_setup(
            a_tuning_of_a_users_code_is_lent_where_it_keeps_most_of_its_few_blocks, start_afresh),
        cmocka_unit_test_setup(a_row_with_an_absurd_config_is_passed_over, start_afresh),
        cmocka_unit_test_setup(a_locked_database_is_passed_over, start_afresh),
        cmocka_unit_test_setup(a_database_that_was_locked_is_read_when_the_lock_has_passed,
                               start_afresh),
        cmocka_unit_test_setup(a_newer_database_is_passed_over, start_afresh),
        cmocka_unit_test_setup(a_damaged_database_is_passed_over_and_left_alone, start_afresh),
        cmocka_unit_test_setup(a_folder_in_place_of_the_database_is_passed_over, start_afresh),
        cmocka_unit_test_setup(every_shipped_winner_is_chosen_on_its_own_gpu, start_afresh),
    };
    return RUN_SUITE(tests, NULL);
}
