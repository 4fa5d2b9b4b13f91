/* What goes into the database comes out, and no file is lost or made by accident.
 * tests/run: host */
#include "base/error.h"
#include "db/connection.h"
#include "db/write/exchange.h"
#include "db/write/history.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) assert_string_equal((call) == GSUM_OK ? "" : gsum_last_error(), "")
#define REFUSED(call, cause)                                                                       \
    (assert_int_not_equal(call, GSUM_OK),                                                          \
     assert_string_equal(strstr(gsum_last_error(), cause) ? (cause) : gsum_last_error(), cause))

static const gpu_model big = {"Test Big", 90, 132, 5120, 2619000, 50 << 20};
static const gpu_model slice = {"Test Big", 90, 16, 640, 2619000, 6 << 20};
static const gpu_model old = {"Test Old", 80, 108, 5120, 1215000, 40 << 20};

static db_run begin(const char *file, const gpu_model *gpu)
{
    db_run run = {.gpu = *gpu,
                  .driver_version = 13000,
                  .nvrtc_version = 12080,
                  .template_version = "t1",
                  .ceiling_gbs = 300000000.5, /* which makes the huge tunings below credible */
                  .effort = "quick"};
    OK(db_begin_run(file, &run));
    return run;
}

static gsum_status record(const char *file, const db_run *run, const char *class_name,
                          const char *winner)
{
    const db_measurement all[] = {{"plain", DB_RIGHT, {.between_us = 9}, 0.02, 7},
                                  {"bad", DB_WRONG, {.between_us = NAN}, 0, 0},
                                  {"third", DB_RIGHT, {.between_us = 7}, 0.01, 7},
                                  {winner, DB_RIGHT, {.between_us = 5.25}, 0.125, 11},
                                  {"second", DB_RIGHT, {.between_us = 6}, 0.01, 7}};
    return db_record_tuning(file, run, &(db_tuning){class_name, "p", 1LL << 40, all, 5, 3, 0});
}

static void tune(const char *file, const gpu_model *gpu, const char *class_name, const char *winner)
{
    db_run run = begin(file, gpu);
    OK(record(file, &run, class_name, winner));
}

typedef struct transcript {
    char text[8192];
} transcript;

#define NOTE(t, ...)                                                                               \
    snprintf((t)->text + strlen((t)->text), sizeof(t)->text - strlen((t)->text), __VA_ARGS__)

static gsum_status note_choice(const db_choice *choice, void *context)
{
    NOTE((transcript *)context, "%d %s%s%s;", choice->gpu.multiprocessors, choice->class_name,
         choice->pinned ? "!" : "=", choice->config);
    return GSUM_OK;
}

static void assert_choices(const char *file, int sm, const char *expected)
{
    transcript t = {""};
    OK(db_visit_choices(file, sm, note_choice, NULL, &t));
    assert_string_equal(t.text, expected);
}

static gsum_status note_search(const db_search *s, void *context)
{
    NOTE((transcript *)context, "%s%s:", s->tuning.class_name, s->current ? "*" : "");
    for (size_t i = 0; i < s->tuning.count; i++)
        NOTE((transcript *)context, " %s", s->tuning.measurements[i].config);
    NOTE((transcript *)context, ";");
    return GSUM_OK;
}

static void assert_searches(const char *file, db_scope scope, const char *expected)
{
    transcript t = {""};
    OK(db_visit_searches(file, scope, note_search, &t));
    assert_string_equal(t.text, expected);
}

static sqlite3 *open_and_run(const char *file, const char *sql)
{
    sqlite3 *sqlite = NULL;
    assert_int_equal(sqlite3_open(file, &sqlite), SQLITE_OK);
    assert_int_equal(sqlite3_exec(sqlite, sql, NULL, NULL, NULL), SQLITE_OK);
    return sqlite;
}

typedef struct contents {
    char bytes[1 << 17];
} contents;

static contents contents_of(const char *file)
{
    contents c = {{0}};
    FILE *in = fopen(file, "rb");
    assert_non_null(in);
    assert_in_range(fread(c.bytes, 1, sizeof c.bytes, in), 1, sizeof c.bytes - 1);
    fclose(in);
    return c;
}

static void export_to(const char *file, const char *json, db_export_options options)
{
    FILE *out = fopen(json, "w");
    assert_non_null(out);
    OK(db_export(file, &options, out));
    fclose(out);
}

static db_import_counts merge(const char *into, const char *from)
{
    db_import_counts counts;
    export_to(from, "merged.json", (db_export_options){0});
    OK(db_import(into, (const char *[]){"merged.json"}, 1, &counts));
    return counts;
}

static char *export_of(const char *file)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    OK(db_export(file, &(db_export_options){0}, out));
    fclose(out);
    return text;
}

static void assert_same_export(const char *a, const char *b)
{
    char *texts[] = {export_of(a), export_of(b)};
    assert_string_equal(texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
}

static gsum_status check_every_field(const db_search *s, void *visits)
{
    const db_measurement *winner = &s->tuning.measurements[s->tuning.winner];
    assert_memory_equal(&s->run.gpu, &big, sizeof big);
    assert_int_equal(s->run.driver_version, 13000);
    assert_int_equal(s->run.nvrtc_version, 12080);
    assert_string_equal(s->run.template_version, "t1");
    assert_string_equal(s->run.effort, "quick");
    assert_true(s->run.ceiling_gbs == 300000000.5);
    assert_string_equal(s->tuning.class_name, "'; DROP TABLE gpus; \"é\n");
    assert_string_equal(s->tuning.problem, "p");
    assert_int_equal(s->tuning.bytes, 1LL << 40);
    assert_string_equal(winner->config, "w");
    assert_true(winner->times.between_us == 5.25 && winner->spread == 0.125);
    assert_int_equal(winner->samples, 11);
    assert_string_equal(s->tuning.measurements[s->tuning.family_default].config, "plain");
    assert_int_equal(s->tuning.measurements[4].outcome, DB_WRONG);
    ++*(int *)visits;
    return GSUM_OK;
}

static void every_field_survives_storing_exporting_and_importing(void **state)
{
    (void)state;
    int visits = 0;
    tune("new/folder/fields.db", &big, "'; DROP TABLE gpus; \"é\n", "w");
    merge("fields.db", "new/folder/fields.db");
    OK(db_visit_searches("new/folder/fields.db", DB_WINNERS, check_every_field, &visits));
    OK(db_visit_searches("fields.db", DB_WINNERS, check_every_field, &visits));
    assert_int_equal(visits, 2);
    assert_same_export("fields.db", "new/folder/fields.db");
}

static void each_model_and_class_has_its_newest_winner(void **state)
{
    (void)state;
    tune("models.db", &big, "b", "first");
    tune("models.db", &slice, "b", "small");
    tune("models.db", &old, "b", "older");
    tune("models.db", &big, "a", "other");
    tune("models.db", &big, "b", "again");
    assert_choices("models.db", 90, "16 b=small;132 a=other;132 b=again;");
    assert_choices("models.db", 80, "108 b=older;");
    assert_choices("models.db", 75, "");
}

static void a_new_tuning_beats_one_from_a_fast_clock(void **state)
{
    (void)state;
    tune("clock.db", &big, "a", "future");
    sqlite3_close(open_and_run("clock.db", "UPDATE searches SET time='2999-01-01T00:00:00.000Z'"));
    tune("clock.db", &big, "a", "now");
    assert_choices("clock.db", 90, "132 a=now;");
}

static void a_crash_is_kept_and_leaves_the_winner(void **state)
{
    (void)state;
    db_run run = begin("crash.db", &big);
    OK(record("crash.db", &run, "a", "w"));
    OK(db_record_crash("crash.db", &run, "a", "p", "boom"));
    merge("crash-copy.db", "crash.db");
    assert_choices("crash-copy.db", 90, "132 a=w;");
    assert_searches("crash-copy.db", DB_CRASHES, "a: boom;");
}

static void an_impossible_tuning_is_refused_whole(void **state)
{
    (void)state;
    const db_measurement all[] = {{"a", DB_RIGHT, {.between_us = 1}, 0, 1},
                                  {"b", DB_WRONG, {.between_us = 1}, 0, 1},
                                  {"c", DB_RIGHT, {.between_us = NAN}, 0, 1}};
    db_run run = begin("bad.db", &big);
    REFUSED(db_record_tuning("bad.db", &run, &(db_tuning){"c", "p", 8, all, 2, 1, 0}), "timed");
    REFUSED(db_record_tuning("bad.db", &run, &(db_tuning){"c", "p", 8, all, 2, 2, 0}), "timed");
    REFUSED(db_record_tuning("bad.db", &run, &(db_tuning){"c", "p", 8, all, 3, 0, 0}),
            "between_us");
    assert_searches("bad.db", DB_EVERYTHING, "");
}

static void merging_is_the_same_in_either_order_and_twice(void **state)
{
    (void)state;
    tune("left.db", &big, "a", "left");
    tune("left.db", &old, "a", "left");
    tune("right.db", &big, "a", "right");
    sqlite3_close(open_and_run("right.db", "UPDATE searches SET time='2999-01-01T00:00:00.000Z'"));
    assert_int_equal(merge("left.db", "right.db").searches, 1);
    assert_int_equal(merge("right.db", "left.db").measurements, 10);
    assert_int_equal(merge("right.db", "left.db").measurements, 0);
    assert_choices("left.db", 90, "132 a=right;");
    assert_same_export("left.db", "right.db");
}

static void a_trimmed_export_keeps_winner_default_and_runners_up(void **state)
{
    (void)state;
    db_import_counts counts;
    tune("trim.db", &big, "a", "superseded");
    tune("trim.db", &big, "a", "w");
    export_to("trim.db", "trim.json", (db_export_options){.winners_only = true, .runners_up = 1});
    OK(db_import("trimmed.db", (const char *[]){"trim.json"}, 1, &counts));
    assert_searches("trimmed.db", DB_EVERYTHING, "a*: w second plain;");
    merge("trimmed.db", "trim.db");
    assert_same_export("trimmed.db", "trim.db");
}

static void an_import_never_replaces_a_pin(void **state)
{
    (void)state;
    OK(db_pin("mine.db", &(db_choice){big, "a", "p", "early", true}));
    OK(db_pin("mine.db", &(db_choice){big, "a", "p", "mine", true}));
    OK(db_pin("theirs.db", &(db_choice){big, "a", "p", "theirs", true}));
    OK(db_pin("theirs.db", &(db_choice){big, "b", "p", "theirs", true}));
    assert_int_equal(merge("mine.db", "theirs.db").pins_refused, 1);
    assert_choices("mine.db", 90, "132 a!mine;132 b!theirs;");
    OK(db_unpin("mine.db", &big, "a"));
    REFUSED(db_unpin("mine.db", &big, "a"), "no pin");
    assert_choices("mine.db", 90, "132 b!theirs;");
}

static gsum_status survey(const char *file, const db_run *run, const char *first, double slowdown)
{
    const db_measurement candidates[] = {
        {first, .outcome = DB_RIGHT}, {"b", .outcome = DB_RIGHT}, {"c", .outcome = DB_WRONG}};
    const db_timing timings[] = {{0, 7.5, 32, 2048}, {1, 2.25, 96, 512}};
    const db_sample samples[] = {{"p", 0, timings, 2}, {"q", 9, timings, 1}};
    const db_node nodes[] = {
        {.feature = "", .config = first, .problems = 2, .slowdown = slowdown},
        {.feature = "", .config = "b", .problems = 1, .slowdown = 1},
        {.number = 1, .feature = "inputs", .below = 1.5, .config = "", .problems = 2},
        {.number = 3, .feature = "", .config = "b", .problems = 1, .slowdown = slowdown}};
    return db_record_survey(
        file, run, &(db_survey){"r", 2, 1, 1.25, 1.5, .gain = 1.75},
        &(db_survey_rows){candidates, samples, nodes, 3, *first != '-' ? 4 : 0});
}

/* With "-" for its first config, it gives no selector. */
static void fit(const char *file, const gpu_model *gpu, const char *first)
{
    db_run run = begin(file, gpu);
    OK(survey(file, &run, first, 1.125));
}

static gsum_status note_node(const db_node *n, void *context)
{
    NOTE((transcript *)context, "%s %d %s<%g %s %d %g;", n->region, n->number, n->feature, n->below,
         n->config, n->problems, n->slowdown);
    return GSUM_OK;
}

static gsum_status note_timing(const char *problem, const char *config, const db_timing *t,
                               void *context)
{
    NOTE((transcript *)context, "%s %s %g %d %d;", problem, config, t->between_us, t->registers,
         t->occupancy);
    return GSUM_OK;
}

static gsum_status note_survey(const db_survey *s, void *context)
{
    NOTE((transcript *)context, "%d %.1s%s %d %d %g %g %g;", s->run.gpu.multiprocessors, s->pool,
         s->current ? "*" : "", s->problems, s->held_out, s->slowdown, s->worst_slowdown, s->gain);
    return GSUM_OK;
}

#define FIGURES " 2 1 1.25 1.5 1.75;"

static void assert_surveys(const char *file, const char *expected)
{
    transcript t = {""};
    OK(db_visit_surveys(file, note_survey, &t));
    assert_string_equal(t.text, expected);
}

/* The file has one survey, which fit made with "a". */
static void assert_selector(const char *file, const char *timings)
{
    transcript nodes = {""}, timed = {""};
    assert_surveys(file, "132 a*" FIGURES);
    OK(db_visit_choices(file, 52, note_choice, note_node, &nodes));
    assert_string_equal(nodes.text,
                        "r 0 <0 a 2 1.125;r 0 <0 b 1 1;r 1 inputs<1.5  2 0;r 3 <0 b 1 1.125;");
    OK(db_visit_timings(file, 1, note_timing, &timed));
    assert_string_equal(timed.text, timings);
}

static void a_survey_survives_storing_exporting_and_importing_twice(void **state)
{
    (void)state;
    static const char timings[] = "p b 2.25 96 512;p a 7.5 32 2048;q a 7.5 32 2048;";
    fit("survey.db", &big, "a");
    assert_selector("survey.db", timings);
    assert_int_equal(merge("survey-copy.db", "survey.db").surveys, 1);
    assert_int_equal(merge("survey-copy.db", "survey.db").surveys, 0);
    assert_selector("survey-copy.db", timings);
    assert_same_export("survey-copy.db", "survey.db");
}

static void a_trimmed_export_keeps_the_selector_without_its_timings(void **state)
{
    (void)state;
    db_import_counts counts;
    fit("fits.db", &big, "superseded");
    fit("fits.db", &big, "a");
    fit("fits.db", &big, "-");
    export_to("fits.db", "fits.json", (db_export_options){.winners_only = true});
    OK(db_import("selector.db", (const char *[]){"fits.json"}, 1, &counts));
    assert_selector("selector.db", "");
    assert_int_equal(merge("selector.db", "fits.db").surveys, 2);
    assert_same_export("selector.db", "fits.db");
}

static void each_model_has_the_newest_survey_that_gave_a_selector(void **state)
{
    (void)state;
    fit("newest.db", &big, "future");
    sqlite3_close(open_and_run("newest.db", "UPDATE surveys SET time='2999-01-01T00:00:00.000Z'"));
    fit("newest.db", &big, "now");
    fit("newest.db", &big, "-");
    fit("newest.db", &slice, "small");
    assert_surveys("newest.db", "16 s*" FIGURES "132 f" FIGURES "132 n*" FIGURES "132 " FIGURES);
}

static void an_impossible_survey_is_refused_whole(void **state)
{
    (void)state;
    const db_node node = {.number = 1 << 24, .feature = "", .config = "a"};
    db_run run = begin("bad-survey.db", &big);
    REFUSED(db_record_survey("bad-survey.db", &run, &(db_survey){.region = "r"},
                             &(db_survey_rows){.nodes = &node, .nnodes = 1}),
            "number must be");
    assert_surveys("bad-survey.db", "");
}

static void a_selector_with_an_infinite_slowdown_still_travels(void **state)
{
    (void)state;
    db_run run = begin("infinite.db", &big);
    OK(survey("infinite.db", &run, "a", INFINITY));
    assert_int_equal(merge("infinite-copy.db", "infinite.db").surveys, 1);
}

static bool is_superseded(const db_search *search, void *context)
{
    (void)context;
    return !search->current;
}

static void pruning_spares_winners_and_a_tuner_at_work(void **state)
{
    (void)state;
    tune("prune.db", &big, "a", "first");
    tune("prune.db", &big, "a", "w");
    db_run at_work = begin("prune.db", &slice);
    OK(db_prune("prune.db", is_superseded, NULL, NULL));
    assert_searches("prune.db", DB_EVERYTHING, "a*: w second third plain bad;");
    OK(record("prune.db", &at_work, "a", "late"));
    assert_choices("prune.db", 90, "16 a=late;132 a=w;");
}

static void only_adding_creates_a_file(void **state)
{
    (void)state;
    assert_choices("absent/x.db", 90, "");
    assert_searches("absent/x.db", DB_EVERYTHING, "");
    export_to("absent/x.db", "absent.json", (db_export_options){0});
    OK(db_prune("absent/x.db", is_superseded, NULL, NULL));
    REFUSED(db_unpin("absent/x.db", &big, "a"), "no pin");
    assert_int_not_equal(access("absent", F_OK), 0);
}

static void names_that_are_special_to_sqlite_are_plain_files(void **state)
{
    (void)state;
    tune(":memory:", &big, "a", "w");
    tune("file:x?mode=memory", &big, "a", "w");
    assert_int_equal(access(":memory:", F_OK) | access("file:x?mode=memory", F_OK), 0);
}

static void assert_refused_and_untouched(const char *file, const char *cause)
{
    contents before = contents_of(file);
    REFUSED(db_begin_run(file, &(db_run){.gpu = big, .template_version = "t"}), cause);
    REFUSED(db_visit_choices(file, 90, note_choice, NULL, &(transcript){""}), cause);
    assert_memory_equal(before.bytes, contents_of(file).bytes, sizeof before.bytes);
}

static void foreign_newer_and_damaged_files_are_left_alone(void **state)
{
    (void)state;
    FILE *out = fopen("byte.txt", "w");
    assert_non_null(out);
    fputc('x', out); /* SQLite itself takes a file of one byte for an empty database */
    fclose(out);
    assert_refused_and_untouched("byte.txt", "not a gsum database");
    sqlite3_close(open_and_run("foreign.db", "CREATE TABLE recipes (name)"));
    assert_refused_and_untouched("foreign.db", "not a gsum database");
    tune("newer.db", &big, "a", "w");
    sqlite3_close(open_and_run("newer.db", "PRAGMA user_version = 1000"));
    assert_refused_and_untouched("newer.db", "newer gsum");
    tune("cut.db", &big, "a", "w");
    assert_int_equal(truncate("cut.db", 6000), 0);
    assert_refused_and_untouched("cut.db", "malformed");
    assert_int_equal(mkfifo("fifo", 0600), 0);
    REFUSED(db_visit_choices("fifo", 90, note_choice, NULL, NULL), "not a regular file");
}

static void a_locked_database_is_reported_and_then_works(void **state)
{
    (void)state;
    tune("locked.db", &big, "a", "w");
    sqlite3 *holder = open_and_run("locked.db", "BEGIN EXCLUSIVE");
    REFUSED(db_visit_choices("locked.db", 90, note_choice, NULL, NULL), "locked");
    sqlite3_close(holder);
    assert_choices("locked.db", 90, "132 a=w;");
}

static void a_reader_undoes_a_killed_writer(void **state)
{
    (void)state;
    tune("killed.db", &big, "a", "w");
    if (fork() == 0) {
        sqlite3_db_cacheflush(open_and_run("killed.db", "BEGIN; DELETE FROM searches"));
        raise(SIGKILL);
    }
    wait(NULL);
    assert_int_equal(access("killed.db-journal", F_OK), 0);
    assert_choices("killed.db", 90, "132 a=w;");
}

static void sixteen_writers_share_a_new_file(void **state)
{
    (void)state;
    transcript expected = {""};
    for (int i = 0; i < 16; i++) {
        char name[] = {(char)('a' + i), '\0'};
        NOTE(&expected, "132 %s=w;", name);
        db_run run = {.gpu = big, .template_version = "t"};
        if (fork() == 0)
            _exit(db_begin_run("shared.db", &run) || record("shared.db", &run, name, "w"));
    }
    for (int status = 0; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_choices("shared.db", 90, expected.text);
}

static void create_a_table(db_connection *c)
{
    db_run_script(c, "CREATE TABLE t (a); INSERT INTO t VALUES (20)");
}

static void add_a_column(db_connection *c)
{
    db_run_script(c, "ALTER TABLE t ADD b; UPDATE t SET b = a + 1");
}

static void make_a_mistake(db_connection *c)
{
    db_run_script(c, "not SQL");
}

static void a_writer_upgrades_the_file_and_a_reader_only_its_copy(void **state)
{
    (void)state;
    const db_step steps[] = {create_a_table, add_a_column, make_a_mistake};
    db_connection c = db_open_with("old.db", DB_WRITE, steps, 1);
    OK(db_close(&c));
    contents before = contents_of("old.db");
    c = db_open_with("old.db", DB_READ, steps, 2);
    assert_int_equal(db_execute(&c, "SELECT b FROM t", NULL), 21);
    OK(db_close(&c));
    c = db_open_with("old.db", DB_WRITE, steps, 3);
    REFUSED(db_close(&c), "syntax");
    assert_memory_equal(before.bytes, contents_of("old.db").bytes, sizeof before.bytes);
    c = db_open_with("old.db", DB_WRITE, steps, 2);
    assert_int_equal(db_execute(&c, "SELECT b FROM t", NULL), 21);
    OK(db_close(&c));
    c = db_open_with("old.db", DB_READ, steps, 1);
    REFUSED(db_close(&c), "newer gsum");
}

static void the_shipped_tunings_read_as_a_file_of_them_does(void **state)
{
    (void)state;
    merge("shipped.db", NULL);
    assert_same_export("shipped.db", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_survives_storing_exporting_and_importing),
        cmocka_unit_test(each_model_and_class_has_its_newest_winner),
        cmocka_unit_test(a_new_tuning_beats_one_from_a_fast_clock),
        cmocka_unit_test(a_crash_is_kept_and_leaves_the_winner),
        cmocka_unit_test(an_impossible_tuning_is_refused_whole),
        cmocka_unit_test(merging_is_the_same_in_either_order_and_twice),
        cmocka_unit_test(a_trimmed_export_keeps_winner_default_and_runners_up),
        cmocka_unit_test(an_import_never_replaces_a_pin),
        cmocka_unit_test(a_survey_survives_storing_exporting_and_importing_twice),
        cmocka_unit_test(a_trimmed_export_keeps_the_selector_without_its_timings),
        cmocka_unit_test(each_model_has_the_newest_survey_that_gave_a_selector),
        cmocka_unit_test(an_impossible_survey_is_refused_whole),
        cmocka_unit_test(a_selector_with_an_infinite_slowdown_still_travels),
        cmocka_unit_test(pruning_spares_winners_and_a_tuner_at_work),
        cmocka_unit_test(only_adding_creates_a_file),
        cmocka_unit_test(names_that_are_special_to_sqlite_are_plain_files),
        cmocka_unit_test(foreign_newer_and_damaged_files_are_left_alone),
        cmocka_unit_test(a_locked_database_is_reported_and_then_works),
        cmocka_unit_test(a_reader_undoes_a_killed_writer),
        cmocka_unit_test(sixteen_writers_share_a_new_file),
        cmocka_unit_test(a_writer_upgrades_the_file_and_a_reader_only_its_copy),
        cmocka_unit_test(the_shipped_tunings_read_as_a_file_of_them_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
