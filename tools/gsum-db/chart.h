/* Draws bandwidth against size, as inline SVG that report.css styles. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct chart {
    FILE *out;
    double low, high; /* of the size axis, as powers of two */
    double step, top; /* of the bandwidth axis, in GB/s */
} chart;

typedef struct chart_point {
    int64_t bytes;
    double gbs; /* a point that is not finite is left out */
    const char *problem, *config;
} chart_point;

/* Draws axes that hold the given ranges. */
chart chart_begin(FILE *out, const char *title, int64_t least_bytes, int64_t most_bytes,
                  double most_gbs);

/* A horizontal line. `style` is a CSS class, here and below. */
void chart_level(const chart *c, double gbs, const char *style);

void chart_series(const chart *c, const chart_point *points, size_t count, bool joined,
                  const char *style);

void chart_end(const chart *c);
