#include "savings.h"
#include "chart.h"

#include "sonde/formats/json_text.h"
#include "sonde/formats/timestamp.h"
#include "sonde/session/fields.h"

static double factor(const struct savings *savings, const struct contender *contender)
{
    return contender->needed / savings->budgets[savings->reference];
}

static const char *bound(const struct contender *contender)
{
    return (const char *[]){"under ", "", "over "}[contender->side + 1];
}

static char *describe_recording(const struct savings *savings)
{
    char from[TIMESTAMP_SIZE], to[TIMESTAMP_SIZE];
    timestamp_format(savings->from, from);
    timestamp_format(savings->to, to);
    return g_strdup_printf("%d nodes; %d rounds from %s to %s, after %d of history", savings->nodes,
                           savings->rounds, from, to, savings->history_rounds);
}

static char *state_saving(const struct savings *savings)
{
    const struct contender *hold = &savings->contenders[savings->contender_count - 1];
    GString *out = g_string_new(NULL);
    g_string_printf(
        out,
        "With %d of %d nodes read each round, sonde's error is %.3g; reading in turn and "
        "holding the last value takes %s%.1f times as many readings to match it",
        savings->budgets[savings->reference], savings->nodes,
        savings->contenders[0].scores[savings->reference].error, bound(hold),
        factor(savings, hold));
    for (const struct contender *c = savings->contenders; c < hold; c++)
        if (c->strategy == STRATEGY_ROUND_ROBIN)
            g_string_append_printf(
                out, ". Given sonde's model, reading in turn takes %s%.2f times as many", bound(c),
                factor(savings, c));
    return g_string_free(g_string_append_c(out, '.'), false);
}

/* ---- The two tables, as lines of cells between tabs, with the heading first ---- */

static GString *error_table(const struct savings *savings)
{
    GString *out = g_string_new("readings a round");
    for (int b = 0; b < savings->budget_count; b++)
        g_string_append_printf(out, "\t%d", savings->budgets[b]);
    for (int c = 0; c < savings->contender_count; c++) {
        g_string_append_printf(out, "\n%s", savings->contenders[c].name);
        for (int b = 0; b < savings->budget_count; b++)
            g_string_append_printf(out, "\t%#.4g", savings->contenders[c].scores[b].error);
    }
    return out;
}

static GString *saving_table(const struct savings *savings)
{
    GString *out =
        g_string_new("strategy\tto match auto\ttimes auto's\t95% coverage\tbusiest node");
    for (int c = 0; c < savings->contender_count; c++) {
        const struct contender *contender = &savings->contenders[c];
        const struct replay_score *score = &contender->scores[savings->reference];
        g_string_append_printf(out, "\n%s\t%s%.1f\t%s%.2fx\t", contender->name, bound(contender),
                               contender->needed, bound(contender), factor(savings, contender));
        if (isnan(score->coverage))
            g_string_append_c(out, '-');
        else
            g_string_append_printf(out, "%.1f%%", 100 * score->coverage);
        g_string_append_printf(out, "\t%.0f%%", 100 * score->busiest);
    }
    return out;
}

static const char error_caption[] = "Root mean square error, in the readings' unit";
static const char saving_note[] =
    "\"To match auto\" is in readings a round. All but hold_last use the same model, and differ "
    "only in their picks. \"Busiest node\" is the share of rounds in which one node was read.";

/* Appends each cell by the format for its place, and frees the table. */
struct layout {
    const char *line_start, *line_end;
    void (*cell)(GString *out, const char *text, int row, int column);
};

static void lay_out(GString *out, GString *table, const struct layout *layout)
{
    g_auto(GStrv) lines = g_strsplit(table->str, "\n", -1);
    for (int row = 0; lines[row]; row++) {
        g_auto(GStrv) cells = g_strsplit(lines[row], "\t", -1);
        g_string_append(out, layout->line_start);
        for (int column = 0; cells[column]; column++)
            layout->cell(out, cells[column], row, column);
        g_string_append(out, layout->line_end);
    }
    g_string_free(table, true);
}

static void text_cell(GString *out, const char *text, int row G_GNUC_UNUSED, int column)
{
    g_string_append_printf(out, "%*s", column ? 14 : -18, text);
}

GString *savings_as_text(const struct savings *savings)
{
    static const struct layout plain = {"  ", "\n", text_cell};
    g_autofree char *recording = describe_recording(savings), *saving = state_saving(savings);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s\n\n%s\n", recording, error_caption);
    lay_out(out, error_table(savings), &plain);
    g_string_append_printf(out, "\nAgainst auto at %d readings a round\n",
                           savings->budgets[savings->reference]);
    lay_out(out, saving_table(savings), &plain);
    g_string_append_printf(out, "\n%s\n", saving);
    return out;
}

static json_t *contender_json(const struct savings *savings, const struct contender *contender)
{
    json_t *runs = json_array();
    for (int b = 0; b < savings->budget_count; b++) {
        const struct replay_score *score = &contender->scores[b];
        json_array_append_new(runs, JSON_OBJECT_OF({"budget", json_integer(savings->budgets[b])},
                                                   NUMBER_MEMBER(score, error),
                                                   NUMBER_MEMBER(score, coverage),
                                                   NUMBER_MEMBER(score, busiest)));
    }
    const char *relation = (const char *[]){"under", "about", "over"}[contender->side + 1];
    return JSON_OBJECT_OF({"name", json_string(contender->name)}, NUMBER_MEMBER(contender, needed),
                          {"factor", json_real(factor(savings, contender))},
                          {"bound", json_string(relation)}, {"runs", runs});
}

GString *savings_as_json(const struct savings *savings)
{
    g_autofree char *saving = state_saving(savings);
    json_t *strategies = json_array();
    for (int c = 0; c < savings->contender_count; c++)
        json_array_append_new(strategies, contender_json(savings, &savings->contenders[c]));
    g_autoptr(json_t) json = JSON_OBJECT_OF(
        {"summary", json_string(saving)}, NUMBER_MEMBER(savings, nodes),
        NUMBER_MEMBER(savings, rounds), NUMBER_MEMBER(savings, history_rounds),
        {"from", timestamp_to_json(savings->from)}, {"to", timestamp_to_json(savings->to)},
        {"budget", json_integer(savings->budgets[savings->reference])}, {"strategies", strategies});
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
    "svg{display:block;min-width:44rem}p{margin:.4rem 0}"
    ".saving{font-size:1.2rem;border-left:5px solid #0072b2}.note{color:#4a5565;font-size:.9rem}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
    "th,td{padding:.35rem .7rem;text-align:right;border-bottom:1px solid "
    "#e6e9ee;white-space:nowrap}"
    "th:first-child{text-align:left}th[scope=row]{font-weight:400}"
    "th[scope=col]{color:#4a5565;font-size:.85rem}tr:nth-child(2)>*{font-weight:600}"
    "i{display:inline-block;width:.7em;height:.7em;border-radius:50%;margin-right:.5em}";

static void html_cell(GString *out, const char *text, int row, int column)
{
    if (row == 0)
        g_string_append_printf(out, "<th scope=col>%s</th>", text);
    else if (column == 0)
        g_string_append_printf(out, "<th scope=row><i style='background:%s'></i>%s</th>",
                               chart_colour(row - 1), text);
    else
        g_string_append_printf(out, "<td>%s</td>", text);
}

static void write_charts(GString *out, const struct savings *savings)
{
    double errors[MAX_CONTENDERS][MAX_BUDGETS], loads[MAX_CONTENDERS][MAX_BUDGETS];
    struct line error_lines[MAX_CONTENDERS], load_lines[MAX_CONTENDERS];
    for (int c = 0; c < savings->contender_count; c++) {
        const struct contender *contender = &savings->contenders[c];
        for (int b = 0; b < savings->budget_count; b++) {
            errors[c][b] = contender->scores[b].error;
            loads[c][b] = 100 * contender->scores[b].busiest;
        }
        error_lines[c] = (struct line){contender->name, errors[c]};
        load_lines[c] = (struct line){contender->name, loads[c]};
    }
    const struct chart charts[] = {
        {"Error of the map", "readings a round", "root mean square error", savings->budget_count,
         savings->budgets, savings->contender_count, error_lines,
         savings->contenders[0].scores[savings->reference].error},
        {"Load on the busiest node", "readings a round", "% of rounds read", savings->budget_count,
         savings->budgets, savings->contender_count, load_lines},
    };
    chart_write(out, G_N_ELEMENTS(charts), charts, 2);
}

GString *savings_as_html(const struct savings *savings)
{
    static const struct layout rows = {"<tr>", "</tr>\n", html_cell};
    g_autofree char *recording = describe_recording(savings), *saving = state_saving(savings);
    g_autofree char *source = g_markup_escape_text(savings->source, -1);
    int budget = savings->budgets[savings->reference];
    GString *out = g_string_new(NULL);
    g_string_printf(out,
                    "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
                    "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
                    "<title>sonde replay: %s</title>\n<style>%s</style>\n<main>\n"
                    "<h1>What sonde would save on %s</h1>\n<p class=note>%s</p>\n"
                    "<section class=saving>%s</section>\n<section>\n",
                    source, style, source, recording, saving);
    write_charts(out, savings);
    g_string_append_printf(
        out,
        "<p class=note>The dashed level is auto's error at %d readings a round. "
        "Where another line meets it is what that strategy needs.</p></section>\n"
        "<section><h2>Against auto at %d readings a round</h2><table>\n",
        budget, budget);
    lay_out(out, saving_table(savings), &rows);
    g_string_append_printf(out,
                           "</table><p class=note>%s</p></section>\n<section><h2>%s</h2><table>\n",
                           saving_note, error_caption);
    lay_out(out, error_table(savings), &rows);
    return g_string_append(out,
                           "</table><p class=note>Over every recorded value; those that were read "
                           "count as exact. The first fifth of the rounds is not scored.</p>"
                           "</section>\n</main>\n</html>\n");
}
