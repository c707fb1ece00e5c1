/* Line charts as SVG that needs no script, font or style sheet. */
#pragma once

#include <glib.h>

struct line {
    const char *name;
    const double *y; /* for each x */
};

struct chart {
    const char *title, *x_label, *y_label;
    int point_count;
    const int *x; /* rising */
    int line_count;
    const struct line *lines; /* the first stands out */
    double rule;              /* a dashed level across the chart, unless 0 */
};

/* The colour of a chart's line. */
const char *chart_colour(int line);

/* One <svg> with the charts in a grid, and under them the first chart's legend. */
void chart_write(GString *out, int count, const struct chart *charts, int columns);
