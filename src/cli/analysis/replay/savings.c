/* The findings as text, as JSON and as a page. */
#include "savings.h"
#include "../chart.h"

#include "sonde/formats/json_text.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/fields.h"

/* ---- The tables, as lines of cells between tabs, with the heading first ---- */

static const char *error_name(const struct savings *savings)
{
    return savings->quantity_count == 1 ? "root mean square error"
           : savings->has_targets       ? "error over target, jointly"
                                        : "error over hold_last's, jointly";
}

static char *ways_caption(const struct savings *savings)
{
    return savings->has_targets ? g_strdup("Left alone with the target")
                                : g_strdup_printf("At about %d messages a round",
                                                  savings->budgets[savings->reference]);
}

static GString *ways_table(const struct savings *savings)
{
    GString *out = g_string_new("way\tmessages");
    for (int q = 0; q < savings->quantity_count; q++)
        g_string_append_printf(out, "\t%s%serror",
                               savings->quantities ? savings->quantities[q] : "",
                               savings->quantities ? " " : "");
    g_string_append(out, "\tsaving\t95% coverage\tbusiest node");
    for (int c = 0; c < savings->contender_count; c++) {
        const struct contender *contender = &savings->contenders[c];
        const struct replay_score *score = &contender->score;
        g_string_append_printf(out, "\n%s\t%.1f", contender->name, score->messages);
        for (int q = 0; q < savings->quantity_count; q++)
            g_string_append_printf(out, "\t%#.4g", score->errors[q]);
        g_string_append_printf(out, "\t%s%.2fx\t", need_bound(contender->in_turn),
                               saving_of(contender));
        if (isnan(score->coverage))
            g_string_append_c(out, '-');
        else
            g_string_append_printf(out, "%.1f%%", 100 * score->coverage);
        g_string_append_printf(out, "\t%.0f%%", 100 * score->busiest);
    }
    return out;
}

static GString *budgets_table(const struct savings *savings)
{
    GString *out = g_string_new("messages a round");
    for (int b = 0; b < savings->budget_count; b++)
        g_string_append_printf(out, "\t%d", savings->budgets[b]);
    g_string_append_printf(out, "\tto match auto at %d", savings->budgets[savings->reference]);
    for (int c = 0; c < savings->contender_count; c++) {
        const struct contender *contender = &savings->contenders[c];
        g_string_append_printf(out, "\n%s", contender->name);
        for (int b = 0; b < savings->budget_count; b++)
            g_string_append_printf(out, "\t%#.4g", contender->errors[b]);
        g_string_append_printf(out, "\t%s%.1f", need_bound(contender->to_match),
                               contender->to_match.messages);
    }
    return out;
}

static const char key[] =
    "The last rows, whose names have \"hold\", do without sonde: each node keeps its last value. "
    "\"Saving\" is how many times the messages hold_last needs for the same error.";

struct layout {
    const char *line_start, *line_end;
    void (*cell)(GString *out, const char *text, int row, int column, int width);
};

/* Frees the table. */
static void lay_out(GString *out, GString *table, const struct layout *layout)
{
    g_auto(GStrv) lines = g_strsplit(table->str, "\n", -1);
    int widths[RECORDING_MAX_QUANTITIES + MAX_BUDGETS] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int row = 0; lines[row]; row++) {
            g_auto(GStrv) cells = g_strsplit(lines[row], "\t", -1);
            g_string_append(out, pass ? layout->line_start : "");
            for (int column = 0; cells[column]; column++) {
                widths[column] = MAX(widths[column], (int)strlen(cells[column]));
                if (pass)
                    layout->cell(out, cells[column], row, column, widths[column]);
            }
            g_string_append(out, pass ? layout->line_end : "");
        }
    }
    g_string_free(table, true);
}

/* ---- Text ---- */

static void text_cell(GString *out, const char *text, int row G_GNUC_UNUSED, int column, int width)
{
    g_string_append_printf(out, "%*s", column ? width + 3 : -width, text);
}

static void paragraph(GString *out, const char *text)
{
    enum { COLUMNS = 96 };
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t used = COLUMNS;
    for (char **word = words; *word; word++) {
        bool fits = used + 1 + strlen(*word) <= COLUMNS;
        g_string_append_printf(out, "%c%s", fits ? ' ' : '\n', *word);
        used = strlen(*word) + (fits ? used + 1 : 0);
    }
    g_string_append_c(out, '\n');
}

GString *savings_as_text(const struct savings *savings)
{
    static const struct layout plain = {"  ", "\n", text_cell};
    g_autofree char *recording = savings_describe(savings), *caption = ways_caption(savings);
    g_auto(GStrv) advice = savings_advise(savings);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s\n\n%s\n", recording, caption);
    lay_out(out, ways_table(savings), &plain);
    if (savings->budget_count > 1) {
        g_string_append_printf(out, "\nAt each budget: %s\n", error_name(savings));
        lay_out(out, budgets_table(savings), &plain);
    }
    paragraph(out, key);
    for (char **line = advice; *line; line++)
        paragraph(out, *line);
    return out;
}

/* ---- JSON ---- */

/* A number, or one for each of several quantities by name. */
static json_t *each_json(const struct savings *savings, const double *values)
{
    if (savings->quantity_count == 1)
        return json_number_or_null(*values);
    json_t *object = json_object();
    for (int q = 0; q < savings->quantity_count; q++)
        json_object_set_new(object, savings->quantities[q], json_number_or_null(values[q]));
    return object;
}

static json_t *run_json(const struct savings *savings, const struct contender *contender, int b)
{
    const struct replay_score *score = &contender->scores[b];
    json_t *run = JSON_OBJECT_OF(
        {"budget", savings->has_targets ? json_null() : json_integer(savings->budgets[b])},
        NUMBER_MEMBER(score, messages), {"error", json_number_or_null(contender->errors[b])},
        NUMBER_MEMBER(score, coverage), NUMBER_MEMBER(score, busiest));
    if (savings->quantity_count > 1)
        json_object_set_new(run, "errors", each_json(savings, score->errors));
    if (contender->way == WAY_ON_CHANGE) {
        json_object_set_new(run, "delta", each_json(savings, score->deadbands.delta));
        json_object_set_new(run, "heartbeat", json_number_or_null(score->deadbands.heartbeat));
    }
    return run;
}

static json_t *bound_json(struct need need)
{
    return json_string((const char *[]){"under", "about", "over"}[need.side + 1]);
}

static json_t *contender_json(const struct savings *savings, const struct contender *contender)
{
    json_t *runs = json_array();
    for (int b = 0; b < savings->budget_count; b++)
        json_array_append_new(runs, run_json(savings, contender, b));
    double needed = contender->to_match.messages;
    json_t *json = JSON_OBJECT_OF(
        {"name", json_string(contender->name)},
        {"saving", json_number_or_null(saving_of(contender))},
        {"saving_bound", bound_json(contender->in_turn)}, {"needed", json_number_or_null(needed)},
        {"factor", json_number_or_null(needed / savings->contenders->score.messages)},
        {"bound", bound_json(contender->to_match)}, {"runs", runs});
    if (contender->way == WAY_ON_CHANGE && !contender->holds)
        json_object_set_new(
            json, "saving_on_change",
            json_number_or_null(contender->same_way.messages / contender->score.messages));
    return json;
}

GString *savings_as_json(const struct savings *savings)
{
    g_auto(GStrv) lines = savings_advise(savings);
    json_t *strategies = json_array(), *advice = json_array();
    for (int c = 0; c < savings->contender_count; c++)
        json_array_append_new(strategies, contender_json(savings, &savings->contenders[c]));
    for (char **line = lines; *line; line++)
        json_array_append_new(advice, json_string(*line));
    bool closed = savings->has_targets;
    g_autoptr(json_t) json = JSON_OBJECT_OF(
        {"summary", json_string(*lines)}, {"best", json_string(savings_best(savings)->name)},
        {"advice", advice}, NUMBER_MEMBER(savings, nodes), NUMBER_MEMBER(savings, rounds),
        NUMBER_MEMBER(savings, history_rounds), NUMBER_MEMBER(savings, step),
        {"from", timestamp_to_json(savings->from)}, {"to", timestamp_to_json(savings->to)},
        {"budget", closed ? json_null() : json_integer(savings->budgets[savings->reference])},
        {"target_sd", closed ? each_json(savings, savings->targets) : json_null()},
        {"strategies", strategies});
    GString *out = g_string_new(NULL);
    text_tree(out, NULL, json, 2);
    return g_string_append_c(out, '\n');
}

/* ---- HTML ---- */

static const char style[] =
    "body{font:16px/1.5 system-ui,sans-serif;color:#1c2430;background:#f4f6f9;margin:0}"
    "main{max-width:62rem;margin:2rem auto;padding:0 1rem}"
    "h1{font-size:1.7rem;margin:0;overflow-wrap:anywhere}h2{font-size:1.05rem;margin:0 0 .6rem}"
    "section{background:#fff;border:1px solid #dde2ea;border-radius:10px;padding:1.1rem 1.4rem;"
    "margin:1rem 0;overflow-x:auto}"
    "svg{display:block;min-width:26rem;max-width:42rem;margin:auto}p{margin:.5rem 0}"
    ".advice{border-left:5px solid #0072b2}.advice "
    "p:first-child{font-size:1.2rem}.note{color:#4a5565;font-size:.9rem}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
    "th,td{padding:.35rem .7rem;text-align:right;border-bottom:1px solid "
    "#e6e9ee;white-space:nowrap}"
    "th:first-child{text-align:left}th[scope=row]{font-weight:400}"
    "th[scope=col]{color:#4a5565;font-size:.85rem}"
    "i{display:inline-block;width:.7em;height:.7em;border-radius:50%;margin-right:.5em}";

static void html_cell(GString *out, const char *text, int row, int column, int width G_GNUC_UNUSED)
{
    if (row == 0)
        markup_append(out, "<th scope=col>%s</th>", text);
    else if (column == 0)
        markup_append(out, "<th scope=row><i style='background:%s'></i>%s</th>",
                      chart_colour(row - 1), text);
    else
        markup_append(out, "<td>%s</td>", text);
}

/* Holding's curves go on to every node, so they are cut where they have matched all the others. */
static void write_chart(GString *out, const struct savings *savings)
{
    double most = 0, least = INFINITY;
    for (int c = 0; c < savings->contender_count; c++) {
        const struct contender *contender = &savings->contenders[c];
        most = fmax(most, fmax(contender->in_turn.messages,
                               contender->scores[savings->budget_count - 1].messages));
        least = fmin(least, contender->scores->messages);
    }
    struct line lines[MAX_CONTENDERS];
    for (int c = 0; c < savings->contender_count; c++) {
        const struct contender *contender = &savings->contenders[c];
        const struct curve *curve = &contender->curve;
        int from = 0, to = curve->count;
        while (from < to && curve->messages[from] < least / 2)
            from++;
        while (to > from + 1 && curve->messages[to - 2] > most)
            to--;
        lines[c] = (struct line){contender->name, to - from, curve->messages + from,
                                 curve->errors + from, .bare = contender->holds};
    }
    struct chart chart = {"Error of the map",
                          "messages a round",
                          error_name(savings),
                          savings->contender_count,
                          lines,
                          savings_best(savings)->error};
    chart_write(out, 1, &chart, 1);
}

GString *savings_as_html(const struct savings *savings)
{
    static const struct layout rows = {"<tr>", "</tr>\n", html_cell};
    g_autofree char *recording = savings_describe(savings), *caption = ways_caption(savings);
    g_auto(GStrv) advice = savings_advise(savings);
    GString *out = g_string_new(NULL);
    g_string_printf(out,
                    "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
                    "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
                    "<style>%s</style>\n",
                    style);
    markup_append(out,
                  "<title>sonde replay: %s</title>\n<main>\n<h1>What sonde would save on %s</h1>\n"
                  "<p class=note>%s</p>\n<section class=advice>",
                  savings->source, savings->source, recording);
    for (char **line = advice; *line; line++)
        markup_append(out, "<p>%s</p>\n", *line);
    markup_append(out, "</section>\n<section><h2>%s</h2><table>\n", caption);
    lay_out(out, ways_table(savings), &rows);
    markup_append(out,
                  "</table><p class=note>%s Errors are root mean squares over every recorded "
                  "value, with those sent as exact. The first fifth of the rounds is not scored."
                  "</p></section>\n<section>\n",
                  key);
    write_chart(out, savings);
    g_string_append(out, "<p class=note>The dashed level is the error of the best way. Where a "
                         "line meets it is what that way needs.</p></section>\n");
    if (savings->budget_count > 1) {
        markup_append(out, "<section><h2>At each budget: %s</h2><table>\n", error_name(savings));
        lay_out(out, budgets_table(savings), &rows);
        g_string_append(out, "</table></section>\n");
    }
    return g_string_append(out, "</main>\n</html>\n");
}
