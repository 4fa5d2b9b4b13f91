/* gsum-db report: one HTML page of charts, which needs no other file and runs no script. */
#include "base/error.h"
#include "db/embed.h"
#include "tools/cli/cli.h"
#include "tools/cli/text.h"
#include "tools/gsum-db/advise.h"
#include "tools/gsum-db/chart.h"
#include "tools/gsum-db/coverage.h"

#include <math.h>
#include <stdlib.h>

EMBED_FILE(stylesheet, "tools/gsum-db/report.css");

/* How every report begins, which is how an old one is told from somebody's file. */
static const char opening[] = "<!DOCTYPE html>\n<!-- gsum-db report -->\n";

enum { GPU_STYLES = 8 };

/* A winner as it is plotted. */
typedef struct mark {
    const entry *entry;
    size_t gpu; /* its model's number in the report */
    label series;
} mark;

typedef struct report {
    FILE *out;
    mark *marks;
    chart_point *points; /* room for as many as there are marks */
    size_t count, gpus;
} report;

/* The name of the chart that an entry belongs in: its class, up to the sizes. */
static label series_of(const entry *e)
{
    label l = {"other problems"};
    const char *class = e->class_name.text, *sizes = strstr(class, " 2^");
    if (e->understood && sizes)
        snprintf(l.text, sizeof l.text, "%.*s", (int)(sizes - class), class);
    return l;
}

/* Whole arrays come first, and sums. */
static int series_order(const mark *a, const mark *b)
{
    const form *x = &a->entry->form, *y = &b->entry->form;
    int order = x->layout != y->layout ? (int)x->layout - (int)y->layout : (int)x->op - (int)y->op;
    return order ? order : strverscmp(a->series.text, b->series.text);
}

static int by_series_then_gpu(const void *left, const void *right)
{
    const mark *a = left;
    const mark *b = right;
    int order = series_order(a, b);
    if (order || a->gpu != b->gpu)
        return order ? order : (int)a->gpu - (int)b->gpu;
    return (a->entry->bytes > b->entry->bytes) - (a->entry->bytes < b->entry->bytes);
}

static int by_gpu_then_series(const void *left, const void *right)
{
    int order = (int)((const mark *)left)->gpu - (int)((const mark *)right)->gpu;
    return order ? order : by_series_then_gpu(left, right);
}

/* How many marks from the first have its series, or its GPU. */
static size_t span_of_series(const mark *marks, size_t count)
{
    size_t n = 1;
    while (n < count && series_order(&marks[0], &marks[n]) == 0)
        n++;
    return n;
}

static size_t span_of_gpu(const mark *marks, size_t count)
{
    size_t n = 1;
    while (n < count && marks[n].gpu == marks[0].gpu)
        n++;
    return n;
}

static double default_gbs(const entry *e)
{
    return (double)e->bytes / db_time_us(e->default_times) / 1e3;
}

static chart begin_chart(const report *r, const mark *marks, size_t count, double most_gbs)
{
    int64_t least = INT64_MAX;
    int64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        const entry *e = marks[i].entry;
        least = e->bytes < least ? e->bytes : least;
        most = e->bytes > most ? e->bytes : most;
        most_gbs = fmax(most_gbs, fmax(entry_gbs(e), default_gbs(e)));
        most_gbs = fmax(most_gbs, gpu_bandwidth(&e->gpu) / 1e9);
    }
    return chart_begin(r->out, marks->series.text, least, most, most_gbs);
}

/* Only whole arrays lie on one curve: with axes, many shapes have the same size. */
static void plot(const report *r, const chart *c, const mark *marks, size_t count, bool tuned,
                 const char *style)
{
    for (size_t i = 0; i < count; i++) {
        const entry *e = marks[i].entry;
        r->points[i] = (chart_point){e->bytes, tuned ? entry_gbs(e) : default_gbs(e), e->title,
                                     tuned ? e->config : "what would have run"};
    }
    chart_series(c, r->points, count,
                 marks->entry->understood && marks->entry->form.layout == LAYOUT_WHOLE, style);
}

static void write_key(FILE *out, const char *style, const char *text)
{
    fprintf(out, "<span class=\"key\"><i class=\"%s\"></i>", style);
    text_print_html(out, text);
    fputs("</span>\n", out);
}

static void write_table(FILE *out, const mark *marks, size_t count)
{
    fputs("<details><summary>The figures and the winning configs</summary><table>\n"
          "<tr><th>problem<th>source<th>size<th>timing<th>µs<th>GB/s<th>% of theoretical"
          "<th>gain<th>config\n",
          out);
    for (size_t i = 0; i < count; i++) {
        const entry *e = marks[i].entry;
        const double figures[] = {db_time_us(e->times), entry_gbs(e), entry_percent(e),
                                  entry_gain(e)};
        fputs("<tr><td>", out);
        text_print_html(out, e->title);
        fprintf(out, "<td>%s<td>%s<td>%s", db_source_name(e->source), label_of_bytes(e->bytes).text,
                db_time_kind(e->times));
        for (size_t k = 0; k < COUNT_OF(figures); k++)
            fprintf(out, isfinite(figures[k]) ? "<td>%.2f" : "<td>-", figures[k]);
        fputs("<td>", out);
        text_print_html(out, e->config);
        fputc('\n', out);
    }
    fputs("</table></details>\n", out);
}

/* Gives the measured ceiling, or NAN. */
static double write_gpu_heading(FILE *out, const mark *marks, size_t count)
{
    const gpu_model *gpu = &marks->entry->gpu;
    double ceiling = NAN;
    size_t from[DB_SOURCES] = {0};
    for (size_t i = 0; i < count; i++) {
        const entry *e = marks[i].entry;
        ceiling = fmax(ceiling, e->ceiling_gbs);
        from[e->source]++;
    }
    fputs("<h2>", out);
    text_print_html(out, gpu->name);
    fprintf(out, "</h2>\n<p>sm_%d, %s", gpu->sm, label_of_hardware(gpu).text);
    if (isfinite(ceiling))
        fprintf(out, ", %.0f GB/s measured", ceiling);
    fprintf(out, ". Winners: %zu user, %zu site, %zu shipped.</p>\n<p>", from[DB_USER],
            from[DB_SITE], from[DB_SHIPPED]);
    write_key(out, "tuned", "tuned");
    write_key(out, "default", "before tuning");
    write_key(out, "theoretical", "theoretical bandwidth");
    if (isfinite(ceiling))
        write_key(out, "measured", "measured read ceiling");
    fputs("</p>\n", out);
    return ceiling;
}

static void write_gpu(const report *r, const mark *marks, size_t count)
{
    double ceiling = write_gpu_heading(r->out, marks, count);
    fputs("<div class=\"charts\">\n", r->out);
    for (size_t i = 0, n = 0; i < count; i += n) {
        n = span_of_series(marks + i, count - i);
        chart c = begin_chart(r, marks + i, n, ceiling);
        chart_level(&c, gpu_bandwidth(&marks->entry->gpu) / 1e9, "theoretical");
        chart_level(&c, ceiling, "measured");
        plot(r, &c, marks + i, n, false, "default");
        plot(r, &c, marks + i, n, true, "tuned");
        chart_end(&c);
    }
    fputs("</div>\n", r->out);
    write_table(r->out, marks, count);
}

static label style_of(const mark *m, const char *also)
{
    label l;
    snprintf(l.text, sizeof l.text, "gpu%zu%s", m->gpu % GPU_STYLES, also);
    return l;
}

static void compare_series(const report *r, const mark *marks, size_t count)
{
    chart c = begin_chart(r, marks, count, 0);
    for (size_t i = 0, n = 0; i < count; i += n) {
        n = span_of_gpu(marks + i, count - i);
        chart_level(&c, gpu_bandwidth(&marks[i].entry->gpu) / 1e9,
                    style_of(&marks[i], " theoretical").text);
        plot(r, &c, marks + i, n, true, style_of(&marks[i], "").text);
    }
    chart_end(&c);
}

/* Begins with the marks in order of GPU, and leaves them in order of series. */
static void write_comparison(const report *r)
{
    fputs("<h2>GPUs compared</h2>\n<p>Problems that were tuned on more than one model. Dashed lines"
          " are theoretical bandwidths.</p>\n<p>",
          r->out);
    for (size_t i = 0; i < r->count; i += span_of_gpu(r->marks + i, r->count - i))
        write_key(r->out, style_of(&r->marks[i], "").text, r->marks[i].entry->gpu.name);
    fputs("</p>\n<div class=\"charts\">\n", r->out);
    qsort(r->marks, r->count, sizeof *r->marks, by_series_then_gpu);
    for (size_t i = 0, n = 0; i < r->count; i += n) {
        n = span_of_series(r->marks + i, r->count - i);
        if (span_of_gpu(r->marks + i, n) < n)
            compare_series(r, r->marks + i, n);
    }
    fputs("</div>\n", r->out);
}

static void write_page(const report *r, const request *asked, const entries *all)
{
    fprintf(r->out,
            "%s<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>gsum tunings</title>\n<style>\n%s</style>\n<h1>gsum tunings</h1>\n"
            "<p>Bytes read and written each second, against the"
            " bytes of one call. Point at a mark for its config.</p>\n",
            opening, stylesheet);
    coverage_write_html(asked, all, r->out);
    qsort(r->marks, r->count, sizeof *r->marks, by_gpu_then_series);
    for (size_t i = 0, n = 0; i < r->count; i += n) {
        n = span_of_gpu(r->marks + i, r->count - i);
        write_gpu(r, r->marks + i, n);
    }
    if (r->gpus > 1)
        write_comparison(r);
    fputs("</html>\n", r->out);
}

/* One for each class: the winner from the first source that has one. */
static void choose_marks(report *r, const request *asked, const entries *all)
{
    const entry *last = NULL;
    for (size_t i = 0; i < all->count; i++) {
        const entry *e = &all->items[i];
        if (e->pinned || (last && entry_order(last, e) == 0) ||
            (asked->source != DB_SOURCES && asked->source != e->source) ||
            !filter_takes_problem(&asked->filter, e->class_name.text, e->problem))
            continue;
        r->gpus += !last || !gpu_same_model(&last->gpu, &e->gpu);
        r->marks[r->count++] = (mark){e, r->gpus - 1, series_of(e)};
        last = e;
    }
}

static gsum_status write_report(report *r, const request *asked, const entries *all)
{
    const char *file = asked->output;
    choose_marks(r, asked, all);
    if (!r->count && !coverage_count(asked, all)) {
        advise_on_filter(&asked->filter, all);
        return FAIL(GSUM_ERROR_INVALID, "no tunings match, so there is nothing to plot");
    }
    TRY(cli_check_replaceable(file, (const char *[]){opening, NULL}, "a gsum report"));
    r->out = fopen(file, "we");
    if (!r->out)
        return FAIL(GSUM_ERROR_FILE, "cannot write %s: %m", file);
    write_page(r, asked, all);
    bool failed = ferror(r->out);
    if (fclose(r->out) != 0 || failed)
        return FAIL(GSUM_ERROR_FILE, "cannot write %s: %m", file);
    if (asked->format == TABLE_JSON)
        printf("{\"gpus\": %zu, \"winners\": %zu}\n", r->gpus, r->count);
    return GSUM_OK;
}

gsum_status command_report(const request *asked)
{
    entries all = {0};
    gsum_status status = entries_load(&all, asked);
    report r = {.marks = calloc(all.count + 1, sizeof *r.marks),
                .points = calloc(all.count + 1, sizeof *r.points)};
    if (status == GSUM_OK)
        status = r.marks && r.points ? write_report(&r, asked, &all) : FAIL_NO_MEMORY();
    free(r.marks);
    free(r.points);
    return entries_finish(&all, status);
}
