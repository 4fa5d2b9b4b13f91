#include "runtime/problem/spelling.h"

#include "base/error.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 32, MOST_EDITS = 2 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Takes one character, as its plain lower-case equivalent. Gives '?' if it has none. */
static char take_character(const char **text)
{
    static const struct {
        const char *typed;
        char plain;
    } equivalents[] = {{"**", '^'},     {"\u00d7", 'x'}, {"\u2212", '-'}, {"\u00a0", ' '},
                       {"\ufeff", ' '}, {"\t", ' '},     {"\r", ' '},     {"\n", ' '}};
    for (size_t i = 0; i < sizeof equivalents / sizeof *equivalents; i++) {
        size_t length = strlen(equivalents[i].typed);
        if (strncmp(*text, equivalents[i].typed, length) == 0) {
            *text += length;
            return equivalents[i].plain;
        }
    }
    char c = *(*text)++;
    if (c >= 'A' && c <= 'Z')
        return (char)(c - 'A' + 'a');
    return (char)(c >= ' ' && c <= '~' ? c : '?');
}

/* Whether a space between the text so far and `next` divides two words. */
static bool divides(const char *out, size_t used, char next)
{
    if (used == 0)
        return false;
    char last = out[used - 1];
    bool inside_shape =
        (is_digit(last) && next == 'x') || (last == 'x' && used > 1 && is_digit(out[used - 2]));
    return !inside_shape && !strchr("=,^*([", last) && !strchr("=,^*)]", next);
}

gsum_status spelling_tidy(const char *text, char *out, size_t capacity)
{
    size_t used = 0;
    bool spaced = false;
    while (*text && *text != '#') {
        char c = take_character(&text);
        if (c != ' ') {
            if (used + 3 > capacity)
                return FAIL(GSUM_ERROR_INVALID, "the text is too long: the limit is %zu characters",
                            capacity - 2);
            if (spaced && divides(out, used, c))
                out[used++] = ' ';
            out[used++] = c;
        }
        spaced = c == ' ';
    }
    out[used] = '\0';
    return GSUM_OK;
}

/* Reads the NAME= that ends at out->start, and moves out->start back to its beginning. */
static void take_name(const char *line, spelling_quote *out)
{
    while (out->start > line && strchr(" \t\r\n=", out->start[-1]))
        out->start--;
    const char *end = out->start;
    while (out->start > line && !strchr(" \t\r\n", out->start[-1]))
        out->start--;
    const char *next = out->start;
    for (size_t i = 0; next < end && i + 1 < sizeof out->name; i++)
        out->name[i] = take_character(&next);
}

gsum_status spelling_next_quote(char *line, spelling_quote *out)
{
    static const char letters[] = "nr\"\\", meanings[] = "\n\r\"\\";
    char *from = line + strcspn(line, "\"#");
    *out = (spelling_quote){.start = from};
    if (*from != '"')
        return GSUM_OK;
    take_name(line, out);
    char *to = from++;
    out->value = to;
    for (; *from != '"'; from++) {
        if (!*from)
            return FAIL(GSUM_ERROR_INVALID, "the quotes after %s= are not closed", out->name);
        const char *escape = *from == '\\' && from[1] ? strchr(letters, from[1]) : NULL;
        from += escape != NULL;
        *to++ = *(escape ? &meanings[escape - letters] : from);
    }
    *to = '\0';
    out->length = (size_t)(from + 1 - out->start);
    return GSUM_OK;
}

typedef struct number {
    const char *next;
    int64_t value;
    bool overflowed;
} number;

/* Appends digits to the value, and counts them. */
static int take_digits(number *n)
{
    int count = 0;
    for (; is_digit(*n->next); count++) {
        n->overflowed |= __builtin_mul_overflow(n->value, 10, &n->value);
        n->overflowed |= __builtin_add_overflow(n->value, *n->next++ - '0', &n->value);
        n->next += *n->next == '_' && is_digit(n->next[1]);
    }
    return count;
}

static void scale(number *n, int64_t base, int64_t power)
{
    /* 64 rounds overflow any value, unless more would not change it. */
    for (int i = 0; i < power && i < 64; i++)
        n->overflowed |= __builtin_mul_overflow(n->value, base, &n->value);
}

gsum_status spelling_integer(const char *word, int64_t *value)
{
    number n = {.next = word + (*word == '-' || *word == '+')};
    bool sound = take_digits(&n) > 0;
    int decimals = 0;
    if (*n.next == '.') {
        n.next++;
        decimals = take_digits(&n);
        sound &= *n.next == 'e'; /* 1.000 may be one or a thousand */
    }
    char sign = *n.next;
    if (sign == 'e' || sign == '^') {
        number power = {.next = n.next + 1 + (n.next[1] == '+')};
        sound &= take_digits(&power) > 0 && power.value >= decimals;
        int64_t base = sign == 'e' ? 10 : n.value;
        n = (number){power.next, sign == 'e' ? n.value : 1, n.overflowed || power.overflowed};
        scale(&n, base, power.value - (sound ? decimals : 0));
    }
    if (n.overflowed)
        return FAIL(GSUM_ERROR_INVALID, "'%.40s' overflows 64 bits", word);
    if (!sound || *n.next)
        return FAIL(GSUM_ERROR_INVALID,
                    "'%.40s' is not a whole number such as 4096, 2^12, 4e3 or 4_096", word);
    *value = *word == '-' ? -n.value : n.value;
    return GSUM_OK;
}

/* glibc gives its own static object for this one, so it cannot fail and needs no freeing. */
static locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

gsum_status spelling_real(const char *word, double *value)
{
    char *end = NULL;
    *value = strtod_l(word, &end, plain_locale());
    if (end == word || *end)
        return FAIL(GSUM_ERROR_INVALID, "'%.40s' is not a number such as 1 or 1.5", word);
    return GSUM_OK;
}

void spelling_print_real(double value, char *out, size_t capacity)
{
    locale_t before = uselocale(plain_locale());
    snprintf(out, capacity, "%.17g", value);
    uselocale(before);
}

/* The insertions, deletions and replacements that turn `word` into the first `length` of `name`. */
static int count_edits(const char *word, const char *name, int length)
{
    int row[LONGEST_NAME + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *word; word++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (*word != name[j - 1]);
            int shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[length];
}

bool spelling_matches(spelling_search *search, const char *name, const char *aliases)
{
    int edits = count_edits(search->word, name, (int)strnlen(name, LONGEST_NAME));
    while (*aliases && edits > 0) {
        size_t length = strcspn(aliases, " ");
        int to_alias =
            count_edits(search->word, aliases, length < LONGEST_NAME ? (int)length : LONGEST_NAME);
        edits = to_alias < edits ? to_alias : edits;
        aliases += length + (aliases[length] == ' ');
    }
    if (edits <= MOST_EDITS && (!search->nearest || edits < search->nearest_edits)) {
        search->nearest = name;
        search->nearest_edits = edits;
    }
    size_t used = strlen(search->names);
    snprintf(search->names + used, sizeof search->names - used, "%s%s", used ? ", " : "", name);
    return edits == 0;
}

gsum_status spelling_unknown(const spelling_search *search, const char *what)
{
    if (search->nearest)
        return FAIL(GSUM_ERROR_INVALID, "unknown %s '%.40s': did you mean %s? There are %s", what,
                    search->word, search->nearest, search->names);
    return FAIL(GSUM_ERROR_INVALID, "unknown %s '%.40s': there are %s", what, search->word,
                search->names);
}
