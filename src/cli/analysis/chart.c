#include "chart.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 320, LEFT = 62, RIGHT = WIDTH - 18, TOP = 40, BOTTOM = HEIGHT - 48 };
enum { LEGEND_HEIGHT = 26, LEGEND_ENTRY = 138 };

const char *chart_colour(int line)
{
    /* Okabe and Ito's, which the colour-blind can tell apart; so can the dashes. */
    static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                          "#d55e00", "#56b4e9", "#555555"};
    return colours[line % (int)G_N_ELEMENTS(colours)];
}

void markup_append(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(out, text);
}

/* From zero to a round number of steps of 1, 2 or 5 times a power of ten. */
struct axis {
    double step;
    int steps;
};

static struct axis axis_for(double most)
{
    most = most > 0 && isfinite(most) ? most : 1;
    double power = pow(10, floor(log10(most / 6))), rough = most / 6 / power;
    double step = power * (rough > 5 ? 10 : 2 + 3 * (rough > 2));
    return (struct axis){step, (int)ceil(most / step - 1e-9)};
}

static double along(struct axis axis, double value, double from, double to)
{
    return from + (to - from) * value / (axis.step * axis.steps);
}

static void begin_line(GString *out, int line)
{
    static const char *const dashes[] = {"none", "none", "7 4", "2 4", "10 3 2 3"};
    markup_append(out,
                  "<polyline fill='none' stroke='%s' stroke-width='%d' stroke-dasharray='%s' "
                  "stroke-linejoin='round' stroke-linecap='round' points='",
                  chart_colour(line), line ? 2 : 3, dashes[line % (int)G_N_ELEMENTS(dashes)]);
}

static void write_frame(GString *out, const struct chart *chart, struct axis x, struct axis y)
{
    markup_append(out,
                  "<text x='%d' y='22' font-size='14' font-weight='600' fill='#1c2430'>%s</text>\n",
                  LEFT, chart->title);
    for (int k = 0; k <= y.steps; k++) {
        double level = along(y, k * y.step, BOTTOM, TOP);
        markup_append(out, "<path d='M%d %.1fH%d' stroke='%s'/>", LEFT, level, RIGHT,
                      k ? "#e6e9ee" : "#8a94a3");
        markup_append(out, "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT - 8,
                      level + 4, k * y.step);
    }
    for (int k = 0; k <= x.steps; k++)
        markup_append(out, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                      along(x, k * x.step, LEFT, RIGHT), BOTTOM + 18, k * x.step);
    markup_append(out, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n", (LEFT + RIGHT) / 2,
                  BOTTOM + 37, chart->x_label);
    markup_append(out,
                  "<text transform='translate(16 %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
                  (TOP + BOTTOM) / 2, chart->y_label);
    if (chart->rule > 0)
        markup_append(out, "<path d='M%d %.1fH%d' stroke='#1c2430' stroke-dasharray='3 3'/>\n",
                      LEFT, along(y, chart->rule, BOTTOM, TOP), RIGHT);
}

static void write_panel(GString *out, const struct chart *chart)
{
    double highest = chart->rule, furthest = 0;
    for (int l = 0; l < chart->line_count; l++) {
        for (int k = 0; k < chart->lines[l].count; k++) {
            highest = fmax(highest, chart->lines[l].y[k]);
            furthest = fmax(furthest, chart->lines[l].x[k]);
        }
    }
    struct axis x = axis_for(furthest), y = axis_for(highest);
    write_frame(out, chart, x, y);
    for (int l = chart->line_count - 1; l >= 0; l--) {
        const struct line *line = &chart->lines[l];
        g_autoptr(GString) dots = g_string_new(NULL);
        begin_line(out, l);
        for (int k = 0; k < line->count; k++) {
            if (!isfinite(line->y[k]))
                continue;
            double across = along(x, line->x[k], LEFT, RIGHT),
                   up = along(y, line->y[k], BOTTOM, TOP);
            markup_append(out, "%.1f,%.1f ", across, up);
            markup_append(dots,
                          "<circle cx='%.1f' cy='%.1f' r='4' fill='%s'><title>%s at %.3g: "
                          "%.4g</title></circle>",
                          across, up, chart_colour(l), line->name, line->x[k], line->y[k]);
        }
        g_string_append_printf(out, "'/>\n%s\n", line->bare ? "" : dots->str);
    }
}

void chart_write(GString *out, int count, const struct chart *charts, int columns)
{
    int width = columns * WIDTH, top = (count + columns - 1) / columns * HEIGHT;
    int abreast = (width - LEFT) / LEGEND_ENTRY;
    int height = top + (charts->line_count + abreast - 1) / abreast * LEGEND_HEIGHT + 10;
    markup_append(
        out,
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' role='img' aria-label='%s' "
        "font-family='system-ui, sans-serif' font-size='12' fill='#4a5565'>\n"
        "<rect width='100%%' height='100%%' fill='#fff'/>\n",
        width, height, charts->title);
    for (int k = 0; k < count; k++) {
        markup_append(out, "<g transform='translate(%d %d)'>\n", k % columns * WIDTH,
                      k / columns * HEIGHT);
        write_panel(out, &charts[k]);
        markup_append(out, "</g>\n");
    }
    for (int l = 0; l < charts->line_count; l++) {
        int x = LEFT + l % abreast * LEGEND_ENTRY, y = top + 14 + l / abreast * LEGEND_HEIGHT;
        begin_line(out, l);
        markup_append(out, "%d,%d %d,%d'/><text x='%d' y='%d'>%s</text>\n", x, y, x + 26, y, x + 34,
                      y + 4, charts->lines[l].name);
    }
    markup_append(out, "</svg>\n");
}
