#include "tools/gsum-db/filter.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"
#include "tools/cli/cli.h"

#include <stdio.h>

gsum_status form_from_stored(form *out, const char *text)
{
    gsum_problem problem = {0};
    TRY(gsum_problem_parse(&problem, text));
    return form_from_problem(out, &problem);
}

gsum_status form_from_named(form *out, const char *text)
{
    gsum_problem problem = {0};
    TRY(gsum_problem_parse(&problem, text));
    return form_for_call(out, &problem);
}

class_name class_today(const char *stored_class, const char *problem)
{
    form f;
    if (!strstr(stored_class, CLASS_CODE) && form_from_stored(&f, problem) == GSUM_OK)
        return class_of(&f);
    class_name stored;
    snprintf(stored.text, sizeof stored.text, "%s", stored_class);
    return stored;
}

gsum_status filter_set_problem(filter *f, const char *text)
{
    form whole;
    if (form_from_named(&whole, text) == GSUM_OK)
        f->only_class = class_of(&whole);
    else if ((size_t)snprintf(f->words, sizeof f->words, "%s", text) >= sizeof f->words)
        return FAIL(GSUM_ERROR_INVALID, "the filter is longer than %zu bytes", sizeof f->words - 1);
    return GSUM_OK;
}

bool filter_names_a_gpu(const filter *f)
{
    return f->sm || f->gpu_name || f->device;
}

bool filter_takes_gpu(const filter *f, const gpu_model *gpu)
{
    return (!f->sm || f->sm == gpu->sm) && (!f->gpu_name || strcasestr(gpu->name, f->gpu_name)) &&
           (!f->device || gpu_same_model(f->device, gpu));
}

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text; at && (at = strcasestr(at, word)); at++)
        if ((at == text || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

/* Whether the word is another spelling of the problem's operator, type or number of elements. */
static bool is_alias(const char *problem, const char *word)
{
    form f;
    int64_t count = 0;
    if (form_from_stored(&f, problem) != GSUM_OK)
        return false;
    return has_word(catalog_op(f.op)->aliases, word) ||
           has_word(catalog_type(f.type)->aliases, word) ||
           (cli_parse_count(word, &count) == GSUM_OK && count == form_elements(&f));
}

bool filter_takes_problem(const filter *f, const char *class_text, const char *problem)
{
    if (*f->only_class.text)
        return strcmp(f->only_class.text, class_text) == 0;
    filter copy = *f;
    for (char *rest = copy.words; rest;) {
        const char *word = strsep(&rest, " \t\r\n");
        if (*word && !has_word(class_text, word) && !has_word(problem, word) &&
            !is_alias(problem, word))
            return false;
    }
    return true;
}
