/* Each limit in docs/safety.md can be reached, and one step past it is refused with its value.
 * tests/run: host */
#include "base/error.h"
#include "db/write/exchange.h"
#include "runtime/codegen/script.h"
#include "tests/support/families.h"

#include <fcntl.h>
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static gsum_status parse(const char *text)
{
    gsum_problem problem;
    return gsum_problem_parse(&problem, text);
}

static gsum_status generate(const gsum_problem *problem)
{
    form f;
    config chosen;
    variant v = {0};
    gsum_status status = form_from_problem(&f, problem);
    if (status == GSUM_OK)
        status = generate_config(&f, &sample_gpu, "", &chosen);
    if (status == GSUM_OK)
        status = generate_variant(&f, &sample_gpu, &chosen, &v);
    free(v.source);
    return status;
}

TEST(a_problem_may_reach_each_limit_and_no_more)
{
    static const struct {
        const char *at, *past, *words;
    } limits[] = {
        {"sum f32 2x2x2x2x2x2x2x2 axes=0,2,4,6", "sum f32 2x2x2x2x2x2x2x2x2", "8 dimensions"},
        {"sum f64 2^52", "sum f64 4503599627370497", "2^52 elements"},
        {"sum f64 2^51x2 axes=1 exact", "sum f64 2^51x3 axes=1 exact", "2^52 elements"},
        {"sum u8 2 strides=4503599627370495", "sum u8 2 strides=2^52", "span 2^52"},
        {"sum u8 9 parameters=u8,u8,u8,u8,u8,u8,u8,u8 map=\"p7\"",
         "sum u8 9 parameters=u8,u8,u8,u8,u8,u8,u8,u8,u8 map=\"p7\"", "8 parameters"},
        {"custom struct128 9 code=\";\"", "custom struct129 9 code=\";\"", "struct128"},
        {"custom u8 9 accumulator=256 code=\";\"", "custom u8 9 accumulator=257 code=\";\"",
         "limit 256"},
    };
    for (int i = 0; i < COUNT(limits); i++) {
        gsum_problem problem = problem_of("%s", limits[i].at);
        assert_ok(generate(&problem));
        assert_refused(parse(limits[i].past), GSUM_ERROR_INVALID, limits[i].words);
    }
}

/* `start`, and then repeats of `filling` up to this length. */
static char *padded(const char *start, const char *filling, size_t length)
{
    char *text = allocate(length + 1);
    size_t used = (size_t)sprintf(text, "%s", start), period = strlen(filling);
    for (size_t i = 0; used + i < length; i++)
        text[used + i] = filling[i % period];
    return text;
}

TEST(a_problems_text_has_up_to_1534_characters)
{
    char *text = padded("sum f32 ", "0", 1535);
    assert_refused(parse(text), GSUM_ERROR_INVALID, "long 1534");
    text[1534] = '\0';
    assert_ok(parse(text));
    free(text);
}

/* Were these taken, each would send the parser back to the start of the text. */
TEST(a_second_empty_map_is_refused)
{
    char *text = padded("sum f32 9", " map=\"\"", 7 * 1000 + 9);
    assert_refused(parse(text), GSUM_ERROR_INVALID, "map twice");
    free(text);
}

TEST(a_map_and_its_code_have_up_to_a_mebibyte_each)
{
    static const char *const fillings[] = {" ", "\n", "# ", "${", "\\"};
    for (int i = 0; i < COUNT(fillings); i++) {
        char *text = padded("x", fillings[i], MIB + 1);
        gsum_problem problem = {.type = GSUM_F32, .ndim = 1, .shape = {9}, .map = text};
        assert_refused(generate(&problem), GSUM_ERROR_INVALID, "map 1048576");
        problem.map = "x";
        problem.code = text;
        assert_refused(generate(&problem), GSUM_ERROR_INVALID, "code 1048576");
        text[MIB] = '\0';
        problem.map = text;
        assert_ok(generate(&problem));
        free(text);
    }
}

static gsum_status meet_map(char *map, int number)
{
    form f;
    map[sprintf(map, "x + %05d", number)] = ' ';
    return form_from_problem(&f, &(gsum_problem){.type = GSUM_F32, .map = map});
}

/* The role of a new process, since nothing brings the room back. */
static void fill_with_maps(int count, size_t length)
{
    char *map = padded("", " ", length);
    for (int i = 0; i < count; i++)
        assert_ok(meet_map(map, i));
    assert_refused(meet_map(map, count), GSUM_ERROR_UNSUPPORTED, "16384 64 MiB parameters");
    assert_ok(meet_map(map, 0));
    assert_ok(parse("sum f32 9"));
    free(map);
}

TEST(a_process_has_up_to_16384_maps_of_64_mebibytes_in_all_and_keeps_those)
{
    assert_int_equal(run_self("many maps", NULL), 0);
    assert_int_equal(run_self("long maps", NULL), 0);
}

/* The limit's 2048 ticks of 2^20 instructions take many seconds, so this shortens the tick. */
static gsum_status run_lua(lua_State *lua, void *script)
{
    int tick = lua_gethookcount(lua);
    lua_sethook(lua, lua_gethook(lua), lua_gethookmask(lua), tick >> 13);
    if (luaL_loadstring(lua, script) != LUA_OK)
        lua_error(lua);
    lua_call(lua, 0, 0);
    return GSUM_OK;
}

TEST(a_template_has_limited_time_and_memory_and_the_next_one_runs)
{
    gsum_problem problem = problem_of("sum f32 9");
    assert_ok(script_run(run_lua, "for _ = 1, 2^18 - 2^10 do end"));
    assert_refused(script_run(run_lua, "for _ = 1, 2^18 + 2^10 do end"), GSUM_ERROR_COMPILE,
                   "too long");
    assert_ok(generate(&problem));
    assert_ok(script_run(run_lua, "local _ = ('x'):rep(1024):rep(16 << 10)"));
    assert_refused(script_run(run_lua, "local _ = ('x'):rep(1024):rep(256 << 10)"),
                   GSUM_ERROR_NO_MEMORY, "memory");
    assert_ok(generate(&problem));
}

TEST(a_file_of_over_512_mebibytes_is_not_imported)
{
    const char *name = "large.json";
    db_import_counts counts;
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(file, 512 * MIB + 1), 0);
    close(file);
    assert_refused(db_import("large.db", &name, 1, &counts), GSUM_ERROR_FILE, "large.json 512 MiB");
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        bool many = strcmp(argv[1], "many maps") == 0;
        fill_with_maps(many ? 16384 : 64, many ? 16 : MIB);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_problem_may_reach_each_limit_and_no_more),
        cmocka_unit_test(a_problems_text_has_up_to_1534_characters),
        cmocka_unit_test(a_second_empty_map_is_refused),
        cmocka_unit_test(a_map_and_its_code_have_up_to_a_mebibyte_each),
        cmocka_unit_test(a_process_has_up_to_16384_maps_of_64_mebibytes_in_all_and_keeps_those),
        cmocka_unit_test(a_template_has_limited_time_and_memory_and_the_next_one_runs),
        cmocka_unit_test(a_file_of_over_512_mebibytes_is_not_imported),
    };
    return RUN_SUITE(tests, NULL);
}
