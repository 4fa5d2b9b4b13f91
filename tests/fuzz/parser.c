/* Any text is refused with a reason, or is a problem that prints, reads back and gets a kernel. */
#include "base/error.h"
#include "runtime/codegen/generate.h"
#include "runtime/problem/text.h"
#include "runtime/select/class.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void check_reads_back(const gsum_problem *problem)
{
    gsum_problem again;
    problem_text printed = problem_print(problem);
    REQUIRE(gsum_problem_parse(&again, printed.text) == GSUM_OK);
    REQUIRE(strcmp(problem_print(&again).text, printed.text) == 0);
}

static void check_gets_a_kernel(const form *f)
{
    config chosen;
    variant v;
    if (operation_check_code(&f->operation, f->op, f->type) != GSUM_OK)
        return;
    REQUIRE(generate_config(f, FUZZ_GPU, "", &chosen) == GSUM_OK);
    REQUIRE(generate_variant(f, FUZZ_GPU, &chosen, &v) == GSUM_OK);
    free(v.source);
}

static void check_problem(const gsum_problem *problem)
{
    form f, again;
    check_reads_back(problem);
    REQUIRE(form_from_problem(&f, problem) == GSUM_OK);
    gsum_problem plainest = form_to_problem(&f);
    check_reads_back(&plainest);
    REQUIRE(form_from_problem(&again, &plainest) == GSUM_OK);
    REQUIRE(again.results == f.results && (again.count == f.count || f.results == 0));
    REQUIRE(f.results == 0 || strcmp(class_of(&again).text, class_of(&f).text) == 0);
    check_gets_a_kernel(&f);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    gsum_problem problem;
    error_set("%s", "");
    if (gsum_problem_parse(&problem, text) == GSUM_OK)
        check_problem(&problem);
    else
        REQUIRE(*gsum_last_error());
    free(text);
    return 0;
}
