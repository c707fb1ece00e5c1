/* Line charts as SVG that needs no script, font or style sheet. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct line {
    const char *name;
    int count;
    const double *x, *y; /* x rises */
    bool bare;           /* without a dot at each point */
};

struct chart {
    const char *title, *x_label, *y_label;
    int line_count;
    const struct line *lines; /* the first stands out */
    double rule;              /* a dashed level across the chart, unless 0 */
};

/* Appends by a format, with its arguments escaped. */
G_GNUC_PRINTF(2, 3) void markup_append(GString *out, const char *format, ...);

/* The colour of a chart's line. */
const char *chart_colour(int line);

/* One <svg> with the charts in a grid, and under them the first chart's legend. */
void chart_write(GString *out, int count, const struct chart *charts, int columns);
