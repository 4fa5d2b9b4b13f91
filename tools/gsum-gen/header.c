#include "tools/gsum-gen/header.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/text.h"
#include "runtime/select/select.h"
#include "tools/cli/cli.h"
#include "tools/cli/text.h"
#include "tools/gsum-gen/export.h"

#include <errno.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static bool is_identifier(const char *text)
{
    return strspn(text, LETTERS) > 0 && strspn(text, LETTERS DIGITS) == strlen(text);
}

static void print(const exported *made, const char *origin, bool json, FILE *out)
{
    if (!json) {
        fputs(made->source, out);
        return;
    }
    fprintf(out, "{\"config\": \"%s\", \"origin\": ", made->config.text);
    text_print_json(out, origin);
    fputs(", \"source\": ", out);
    text_print_json(out, made->source);
    fputs("}\n", out);
}

static gsum_status deliver(const exported *made, const char *origin, const header_options *o)
{
    static const char *const openings[] = {"// Reductions exported by gsum-gen.",
                                           "{\"config\": \"family=", NULL};
    if (o->file)
        TRY(cli_check_replaceable(o->file, openings, "a header from gsum-gen"));
    FILE *out = o->file ? fopen(o->file, "we") : stdout;
    bool failed = !out;
    if (out)
        print(made, origin, o->json, out);
    if (out && o->file) {
        failed = ferror(out);
        failed |= fclose(out) != 0;
    }
    return failed ? FAIL(GSUM_ERROR_FILE, "cannot write %s: %s", o->file, strerror(errno))
                  : GSUM_OK;
}

/* Changes a nameless model to the first of its SM version with a pin or a winner for the problem.
 */
static gsum_status find_tuned_model(const form *f, gpu_model *gpu)
{
    const tunings *t = NULL;
    class_name name = class_of(f);
    TRY(tunings_get(gpu->sm, &t));
    for (size_t i = 0; i < t->count && !*gpu->name; i++)
        if (strcmp(t->rows[i].class.text, name.text) == 0 && !gpu_is_emulated(&t->rows[i].gpu))
            *gpu = t->rows[i].gpu;
    tunings_release(t);
    return GSUM_OK;
}

gsum_status header_export(const gsum_problem *problem, const header_options *o)
{
    form f;
    selection chosen;
    TRY(form_from_problem(&f, problem));
    TRY(form_check_answer(&f));
    if (f.results == 0)
        return FAIL(GSUM_ERROR_INVALID, "the problem has no results, so it has no kernel");
    if (problem->flags & (GSUM_EXACT | GSUM_PARTIAL | GSUM_MERGE))
        return FAIL(GSUM_ERROR_INVALID, "a header cannot be exact, partial or a merge");
    if (f.kind != KIND_DENSE)
        return FAIL(GSUM_ERROR_INVALID,
                    "a header cannot have segments or keys, or be of a list: call libgsum");
    if (f.op == GSUM_STATS)
        return FAIL(GSUM_ERROR_INVALID, "a header has one operator, so it cannot be of stats");
    if (f.operation.has_mask || catalog_read_as(f.type) != f.type)
        return FAIL(GSUM_ERROR_INVALID,
                    "a header cannot have a mask or 8-bit floats: call libgsum");
    if (o->name && !is_identifier(o->name))
        return FAIL(GSUM_ERROR_INVALID, "--name must be a C++ identifier, not '%s'", o->name);
    gpu_model gpu = o->gpu;
    if (!*gpu.name)
        TRY(find_tuned_model(&f, &gpu));
    TRY(select_config(&f, &gpu, &chosen));

    char name[64];
    char origin[sizeof chosen.reason + 32];
    snprintf(name, sizeof name, "gsum_%s_%s", catalog_op(f.op)->name, catalog_type(f.type)->name);
    snprintf(origin, sizeof origin, "%s%s", chosen.reason, *o->settings ? "; then --set" : "");
    bool tuned = chosen.rung != GSUM_RUNG_DEFAULT;
    problem_text text = problem_print(problem);
    header_request request = {.name = o->name ? o->name : name,
                              .problem = text.text,
                              .origin = origin,
                              .tuned = tuned ? chosen.config.text : "",
                              .settings = o->settings};
    exported made;
    TRY(export_header(&f, &gpu, &request, &made));
    gsum_status status = deliver(&made, origin, o);
    free(made.source);
    return status;
}
