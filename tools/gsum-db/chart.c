#include "tools/gsum-db/chart.h"

#include "tools/cli/text.h"
#include "tools/gsum-db/entries.h"

#include <math.h>

enum { WIDTH = 420, HEIGHT = 250, LEFT = 48, RIGHT = 396, TOP = 24, BOTTOM = 226 };

static double doublings(int64_t bytes)
{
    return log2(fmax((double)bytes, 1));
}

static double x_of(const chart *c, double power)
{
    return LEFT + (RIGHT - LEFT) * (power - c->low) / (c->high - c->low);
}

static double y_of(const chart *c, double gbs)
{
    return BOTTOM - (BOTTOM - TOP) * gbs / c->top;
}

/* The least of 1, 2 or 5 times a power of ten that reaches `most` in at most seven steps. */
static double round_step(double most)
{
    double unit = pow(10, floor(log10(most / 7)));
    double needed = most / 7 / unit;
    return unit * (needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

static void draw_axes(const chart *c)
{
    fprintf(c->out, "<text x=\"%d\" y=\"11\" text-anchor=\"end\">GB/s</text>\n", LEFT - 6);
    for (int i = 0; i <= lround(c->top / c->step); i++) {
        chart_level(c, i * c->step, "grid");
        fprintf(c->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n", LEFT - 6,
                y_of(c, i * c->step) + 4, i * c->step);
    }
    int stride = (int)ceil((c->high - c->low) / 6);
    for (int power = (int)ceil(c->low / stride) * stride; power <= fmin(c->high, 62);
         power += stride)
        fprintf(c->out,
                "<path class=\"grid\" d=\"M%.1f %dV%d\"/>"
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                x_of(c, power), TOP, BOTTOM + 4, x_of(c, power), BOTTOM + 18,
                label_of_bytes((int64_t)1 << power).text);
}

chart chart_begin(FILE *out, const char *title, int64_t least_bytes, int64_t most_bytes,
                  double most_gbs)
{
    chart c = {.out = out, .low = floor(doublings(least_bytes))};
    /* A result's few bytes take most sizes just past a power of two. */
    c.high = fmax(ceil(doublings(most_bytes) - 0.01), c.low + 1);
    most_gbs = fmin(fmax(most_gbs, 1e-3), 1e12);
    c.step = round_step(most_gbs);
    c.top = c.step * ceil(most_gbs / c.step);
    fputs("<figure><figcaption>", out);
    text_print_html(out, title);
    fprintf(out, "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH,
            HEIGHT);
    text_print_html(out, title);
    fputs(": bandwidth against size\">\n", out);
    draw_axes(&c);
    return c;
}

void chart_level(const chart *c, double gbs, const char *style)
{
    if (isfinite(gbs))
        fprintf(c->out, "<path class=\"%s\" d=\"M%d %.1fH%d\"/>\n", style, LEFT, y_of(c, gbs),
                RIGHT);
}

static void draw_point(const chart *c, const chart_point *p)
{
    fprintf(c->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>", x_of(c, doublings(p->bytes)),
            y_of(c, p->gbs));
    text_print_html(c->out, p->problem);
    fprintf(c->out, ": %.4g GB/s\n", p->gbs);
    text_print_html(c->out, p->config);
    fputs("</title></circle>\n", c->out);
}

void chart_series(const chart *c, const chart_point *points, size_t count, bool joined,
                  const char *style)
{
    fprintf(c->out, "<g class=\"%s\"><polyline points=\"", style);
    for (size_t i = 0; joined && i < count; i++)
        if (isfinite(points[i].gbs))
            fprintf(c->out, "%.1f,%.1f ", x_of(c, doublings(points[i].bytes)),
                    y_of(c, points[i].gbs));
    fputs("\"/>\n", c->out);
    for (size_t i = 0; i < count; i++)
        if (isfinite(points[i].gbs))
            draw_point(c, &points[i]);
    fputs("</g>\n", c->out);
}

void chart_end(const chart *c)
{
    fputs("</svg></figure>\n", c->out);
}
