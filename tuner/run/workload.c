#include "tuner/run/workload.h"

#include "base/array.h"
#include "base/error.h"
#include "db/write/textfile.h"
#include "runtime/problem/intern.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_MIB = 64, MOST_PROBLEMS = 100000 };

gsum_status workload_add(workload *w, const char *text)
{
    gsum_problem problem = {0};
    form typed;
    if (w->count == MOST_PROBLEMS)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "this is past the limit of %d problems", MOST_PROBLEMS);
    TRY(gsum_problem_parse(&problem, text));
    if (!problem.code && (problem.map || problem.op == GSUM_CUSTOM))
        problem.code = w->code;
    TRY(form_for_call(&typed, &problem));
    if (!typed.operation.merges)
        TRY(operation_check_code(&typed.operation, typed.op, typed.type));
    form *forms = array_with_room(w->forms, w->count, &w->capacity, sizeof *forms);
    if (!forms)
        return FAIL_NO_MEMORY();
    w->forms = forms;
    w->forms[w->count++] = typed;
    return GSUM_OK;
}

gsum_status workload_add_arguments(workload *w, char *const *words)
{
    for (char *const *at = words; *at; at++) {
        gsum_status status = workload_add(w, *at);
        if (status == GSUM_OK)
            continue;
        bool one_word = !strchr(*at, ' ');
        if (access(*at, F_OK) == 0 || (one_word && strpbrk(*at, "./")))
            return FAIL(status, "'%s' is no problem: for a file of them, use --workload", *at);
        if (one_word && words[1])
            return FAIL(status, "'%s' is no problem: put each in quotes, as in 'sum f32 2^24'",
                        *at);
        return FAIL(status, "'%s': %s", *at, gsum_last_error());
    }
    return GSUM_OK;
}

static gsum_status add_line(workload *w, const char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    /* Files that were joined have a mark at the start of each part. */
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    bool is_comment_or_blank = strchr("#", line[strspn(line, " \t\f\v")]);
    return is_comment_or_blank ? GSUM_OK : workload_add(w, line);
}

static gsum_status add_lines(workload *w, char *text, const char *name)
{
    size_t before = w->count;
    for (int number = 1; *text; number++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (*end != '\0') + (strncmp(end, "\r\n", 2) == 0);
        *end = '\0';
        gsum_status status = add_line(w, text);
        if (status != GSUM_OK)
            return FAIL(status, "%s:%d: %s", name, number, gsum_last_error());
        text = next;
    }
    return w->count > before ? GSUM_OK : FAIL(GSUM_ERROR_INVALID, "%s names no problem", name);
}

gsum_status workload_read(workload *w, const char *file)
{
    /* Users' code may be in any encoding, and must stay as it is. */
    const textfile_rules rules = {.most_mib = MOST_MIB, .any_bytes = true};
    char *text = NULL;
    gsum_status status = textfile_read(file, rules, &text);
    if (status == GSUM_OK)
        status = add_lines(w, text, textfile_name(file));
    free(text);
    return status;
}

gsum_status workload_read_code(workload *w, const char *file)
{
    static char text[INTERN_LONGEST + 2];
    FILE *in = fopen(file, "r");
    if (!in)
        return FAIL(GSUM_ERROR_FILE, "cannot read %s: %m", file);
    size_t length = fread(text, 1, sizeof text - 1, in);
    gsum_status status = ferror(in) ? FAIL(GSUM_ERROR_FILE, "cannot read %s: %m", file) : GSUM_OK;
    fclose(in);
    TRY(status);
    text[length] = '\0';
    if (length == 0 || strlen(text) != length)
        return FAIL(GSUM_ERROR_INVALID, "%s is empty, or is not UTF-8 text", file);
    return intern(text, file, &w->code);
}
