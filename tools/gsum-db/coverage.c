#include "tools/gsum-db/coverage.h"

#include "runtime/select/features.h"
#include "tools/cli/text.h"
#include "tools/gsum-db/stale.h"

#include <math.h>

static const table_column columns[] = {
    {.key = "sm"},
    {.key = "gpu"},
    {.key = "multiprocessors"},
    {.key = "bus_bits"},
    {.key = "region", .heading = "selector for"},
    {.key = "source", .heading = "source"},
    {.key = "kernels", .heading = "kernels"},
    {.key = "problems", .heading = "problems"},
    {.key = "held_out", .heading = "held out"},
    {.key = "slowdown", .heading = "slowdown", .decimals = 3, .unit = "x"},
    {.key = "worst_slowdown", .heading = "at worst", .decimals = 2, .unit = "x"},
    {.key = "gain", .heading = "gain", .decimals = 2, .unit = "x"},
    {.key = "time"},
    {.key = "overridden"},
    {.key = "cut_short"},
    {.key = "stale"},
    {.heading = "state"},
};

static const char *stale_cause_of(const request *r, const entries *e, const selector_entry *s)
{
    return stale_since(s->same_templates, (versions){s->driver_version, s->nvrtc_version},
                       stale_versions_in_use(r, e, &s->gpu));
}

static bool is_taken(const request *r, const entries *e, const selector_entry *s)
{
    return !filter_names_problems(&r->filter) &&
           (r->source == DB_SOURCES || r->source == s->source) &&
           (!r->stale || stale_cause_of(r, e, s));
}

static bool is_overridden(const entries *e, const selector_entry *s)
{
    return s > e->selectors && gpu_same_model(&s[-1].gpu, &s->gpu) &&
           strcmp(s[-1].region, s->region) == 0;
}

size_t coverage_count(const request *r, const entries *e)
{
    size_t count = 0;
    for (size_t i = 0; i < e->nselectors; i++)
        count += is_taken(r, e, &e->selectors[i]);
    return count;
}

static size_t end_of_model(const entries *e, size_t first)
{
    size_t end = first;
    while (end < e->nselectors && gpu_same_model(&e->selectors[first].gpu, &e->selectors[end].gpu))
        end++;
    return end;
}

static int regions_of_model(const entries *e, size_t first, size_t end)
{
    int count = 0;
    for (const selector_entry *s = &e->selectors[first]; s < &e->selectors[end]; s++)
        count += !is_overridden(e, s) && features_find_name(region_names, REGIONS, s->region) >= 0;
    return count;
}

static int regions_of_sm(const entries *e, int sm)
{
    unsigned covered = 0;
    for (size_t i = 0; i < e->ncovered; i++)
        if (e->covered[i].sm == sm && e->covered[i].region >= 0)
            covered |= 1U << e->covered[i].region;
    return __builtin_popcount(covered);
}

static label summary_of(const entries *e, size_t first, size_t end)
{
    const gpu_model *gpu = &e->selectors[first].gpu;
    double slowdowns = 0, held_out = 0;
    for (const selector_entry *s = &e->selectors[first]; s < &e->selectors[end]; s++) {
        if (!is_overridden(e, s) && s->figures.slowdown > 0) {
            slowdowns += s->figures.held_out * log(s->figures.slowdown);
            held_out += s->figures.held_out;
        }
    }
    label l;
    int used = snprintf(
        l.text, sizeof l.text, "Selectors cover %d of %d regions on this model, and %d on sm_%d.",
        regions_of_model(e, first, end), REGIONS, regions_of_sm(e, gpu->sm), gpu->sm);
    if (held_out > 0)
        snprintf(l.text + used, sizeof l.text - (size_t)used,
                 " On %.0f held-out problems, they took %.3f times the fastest time measured.",
                 held_out, exp(slowdowns / held_out));
    return l;
}

enum { FIGURES = 6 };

static double figure_of(const selector_entry *s, int which)
{
    const db_survey *f = &s->figures;
    const double figures[FIGURES] = {s->kernels,  f->problems,       f->held_out,
                                     f->slowdown, f->worst_slowdown, f->gain};
    return figures[which] > 0 ? figures[which] : NAN;
}

static void add_row(table *t, const request *r, const entries *e, const selector_entry *s)
{
    const char *stale = stale_cause_of(r, e, s);
    table_number(t, s->gpu.sm);
    table_text(t, s->gpu.name);
    table_number(t, s->gpu.multiprocessors);
    table_number(t, s->gpu.bus_bits);
    table_text(t, s->region);
    table_text(t, db_source_name(s->source));
    for (int i = 0; i < FIGURES; i++)
        table_number(t, figure_of(s, i));
    table_text(t, s->time);
    table_flag(t, is_overridden(e, s));
    table_flag(t, s->cut_short);
    table_text(t, stale);
    table_text(t, is_overridden(e, s) ? "overridden"
                  : stale             ? "stale"
                  : s->cut_short      ? "cut short"
                                      : "current");
}

gsum_status coverage_print(const request *r, const entries *e)
{
    table t = {.columns = columns, .ncolumns = COUNT_OF(columns)};
    gsum_status status = GSUM_OK;
    for (size_t first = 0, end = 0; first < e->nselectors && status == GSUM_OK; first = end) {
        end = end_of_model(e, first);
        for (size_t i = first; i < end; i++)
            if (is_taken(r, e, &e->selectors[i]))
                add_row(&t, r, e, &e->selectors[i]);
        if (r->format != TABLE_ALIGNED || !t.count)
            continue;
        print_gpu_heading(&e->selectors[first].gpu);
        status = table_print(&t, r->format, stdout);
        printf("%s\n\n", summary_of(e, first, end).text);
        table_clear(&t);
    }
    if (r->format != TABLE_ALIGNED)
        status = table_print(&t, r->format, stdout);
    table_clear(&t);
    return status;
}

static void write_html_row(const selector_entry *s, FILE *out)
{
    fputs("<tr><td>", out);
    text_print_html(out, s->region);
    fprintf(out, "<td>%s", db_source_name(s->source));
    for (int i = 0; i < FIGURES; i++)
        fprintf(out, isfinite(figure_of(s, i)) ? "<td>%.4g" : "<td>-", figure_of(s, i));
    fputc('\n', out);
}

void coverage_write_html(const request *r, const entries *e, FILE *out)
{
    for (size_t first = 0, end = 0; first < e->nselectors; first = end) {
        bool begun = false;
        end = end_of_model(e, first);
        for (const selector_entry *s = &e->selectors[first]; s < &e->selectors[end]; s++) {
            if (!is_taken(r, e, s) || (r->source == DB_SOURCES && is_overridden(e, s)))
                continue;
            if (!begun) {
                fputs("<h2>Selectors of ", out);
                text_print_html(out, s->gpu.name);
                fprintf(out,
                        "</h2>\n<p>%s</p>\n<table>\n<tr><th>region<th>source<th>kernels<th>problems"
                        "<th>held out<th>slowdown<th>at worst<th>gain\n",
                        summary_of(e, first, end).text);
            }
            begun = true;
            write_html_row(s, out);
        }
        fputs(begun ? "</table>\n" : "", out);
    }
}
