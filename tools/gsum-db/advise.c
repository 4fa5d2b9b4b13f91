#include "tools/gsum-db/advise.h"

#include "runtime/problem/catalog.h"
#include "runtime/problem/spelling.h"
#include "tools/cli/cli.h"

#include <ctype.h>

static bool is_known_name(spelling_search *search)
{
    bool known = false;
    for (gsum_op op = GSUM_SUM; catalog_op(op); op++)
        known |= spelling_matches(search, catalog_op(op)->name, catalog_op(op)->aliases);
    for (gsum_type type = GSUM_BOOL; catalog_type(type); type++)
        known |= spelling_matches(search, catalog_type(type)->name, catalog_type(type)->aliases);
    for (form_layout layout = LAYOUT_WHOLE; layout <= LAYOUT_STRIDED; layout++)
        known |= spelling_matches(search, form_layout_name(layout), "");
    return known;
}

/* The option that the word is an argument for, or NULL. */
static const char *option_for(const char *word, const entries *all)
{
    if (strncmp(word, "sm", 2) == 0 && cli_parse_sm(word, &(int){0}) == GSUM_OK)
        return "--sm";
    for (db_source source = 0; source < DB_SOURCES; source++)
        if (strcmp(word, db_source_name(source)) == 0)
            return "--source";
    for (size_t i = 0; i < all->count; i++)
        if (strcasestr(all->items[i].gpu.name, word))
            return "--gpu";
    return NULL;
}

static bool takes_any(const filter *f, const entries *all)
{
    for (size_t i = 0; i < all->count; i++)
        if (filter_takes_problem(f, all->items[i].class_name.text, all->items[i].problem))
            return true;
    return false;
}

static void advise_on_word(const char *typed, const entries *all)
{
    filter one = {0};
    spelling_search search = {.word = one.words};
    if (spelling_tidy(typed, one.words, sizeof one.words) != GSUM_OK || !*one.words ||
        is_known_name(&search) || takes_any(&one, all))
        return;
    const char *option = option_for(one.words, all);
    bool is_number = isdigit((unsigned char)*one.words);
    if (option)
        cli_warn("'%s' is no part of a problem: did you mean %s %s?", typed, option, typed);
    else if (is_number && one.words[strlen(one.words) - 1] == 'b')
        cli_warn("'%s' is in bytes, but a filter counts elements, as in 2^24", typed);
    else if (!is_number && search.nearest)
        cli_warn("unknown word '%s': did you mean %s?", typed, search.nearest);
}

void advise_on_filter(const filter *f, const entries *all)
{
    if (takes_any(f, all))
        return;
    filter copy = *f;
    int count = 0;
    for (char *rest = cli_tidy_spaces(copy.words); rest; count++)
        advise_on_word(strsep(&rest, " "), all);
    if (count >= 3 && form_from_named(&(form){0}, f->words) != GSUM_OK)
        cli_warn("if the filter was meant as a problem: %s", gsum_last_error());
}
