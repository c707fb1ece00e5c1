#include "commands.h"
#include "work.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/timestamp.h"
#include "sonde/formats/writers.h"
#include "sonde/learn/locate.h"
#include "sonde/linalg/linalg.h"

static const struct usage usage = {
    "GRAPH... READINGS",
    "For each row of READINGS, ranks the nodes from which its signal may have spread, and prints\n"
    "them as CSV with their probabilities. Cells may be empty. What is not given is inferred.\n"
    "In a table with times, the earlier rows show where the event in a row began.",
    "Examples:\n"
    "  sonde locate --last edges.csv plume.csv\n"
    "  sonde locate --sources 1 --background 0 --top 3 nodes.csv edges.csv plume.csv\n",
    2, INT_MAX};

struct search {
    const struct graph *graph;
    const struct table *table;
    struct locate_options options;
    int top;
    size_t first_row;
    struct outcome {
        struct location *location;
        GError *error;
    } * outcomes; /* for each row from the first */
};

/* The row with those before it, if there are times to order them by. The caller frees the readings.
 */
static struct field_record record_to(const struct table *table, size_t row)
{
    size_t n = table->node_count;
    size_t back = MIN(row, CLAMP(LOCATE_RECORD_READINGS / n, 1, LOCATE_RECORD_SWEEPS) - 1);
    back = table->times ? back : 0;
    struct measurement *readings = g_new(struct measurement, (back + 1) * n);
    struct field_record record = {readings, 0, table->times ? table->times[row] : 0, INFINITY};
    for (size_t t = row - back; t <= row; t++)
        for (size_t i = 0; i < n; i++)
            if (!isnan(table->values[t * n + i]))
                readings[record.count++] = (struct measurement){
                    (int)i, table->times ? table->times[t] : 0, table->values[t * n + i]};
    if (back > 0) {
        g_autofree double *steps = g_new(double, back);
        for (size_t k = 0; k < back; k++)
            steps[k] = table->times[row - k] - table->times[row - k - 1];
        record.window = steps[0]; /* at most, so that the latest sweep is this row */
        record.window = fmin(record.window, linalg_quantile(back, steps, 0.5));
    }
    return record;
}

static bool locate_row(void *data, int task, const struct monitor *monitor G_GNUC_UNUSED,
                       GError **error G_GNUC_UNUSED)
{
    struct search *search = data;
    struct outcome *outcome = &search->outcomes[task];
    struct field_record record = record_to(search->table, search->first_row + task);

    struct location *found =
        locate_sources(search->graph, &record, &search->options, &outcome->error);
    g_free((void *)record.readings);
    if (found) {
        found->suspect_count = MIN(found->suspect_count, search->top);
        found->suspects = g_renew(struct suspect, found->suspects, found->suspect_count);
    }
    outcome->location = found;
    return true;
}

static void describe(const char *row, const struct location *found)
{
    char onset[TIMESTAMP_SIZE] = "";
    if (!isnan(found->onset))
        timestamp_format(found->onset, onset);
    g_autofree char *how =
        found->arrivals
            ? g_strdup_printf("one source, by its arrival at %d nodes", found->arrivals)
            : g_strdup_printf("%.2g sources explain %.0f%% of %d readings; tau %.3g, noise %.3g",
                              found->sources, 100 * found->explained, found->observed, found->tau,
                              found->noise_sd);
    g_printerr("row %s: %s; credibility %.0f%%%s%s\n", row, how, 100 * found->credibility,
               *onset ? "; began " : "", onset);
}

static void write_row(GString *out, const struct search *search, size_t task)
{
    size_t row = search->first_row + task;
    char name[TIMESTAMP_SIZE];
    if (search->table->times)
        timestamp_format(search->table->times[row], name);
    else
        g_snprintf(name, sizeof name, "%zu", row + 1);
    g_autoptr(GError) error = search->outcomes[task].error;
    g_autoptr(Location) found = search->outcomes[task].location;
    if (!found) {
        g_printerr("row %s: %s\n", name, error->message);
        return;
    }
    describe(name, found);
    for (int k = 0; k < found->suspect_count; k++) {
        const struct suspect *suspect = &found->suspects[k];
        g_string_append_printf(out, "%s,%d,", name, k + 1);
        write_csv_text(out, search->graph->nodes[suspect->node].id);
        g_string_append_printf(out, ",%.4f,%.6g\n", suspect->probability, suspect->amplitude);
    }
}

static int run(struct search *search)
{
    g_autoptr(GError) error = NULL;
    size_t rows = search->table->row_count - search->first_row, located = 0;
    g_autofree struct outcome *outcomes = g_new0(struct outcome, rows);
    search->outcomes = outcomes;
    work_run("locating", (int)rows, locate_row, search, NULL);
    GString *out = g_string_new(search->table->times ? "time" : "row");
    g_string_append(out, ",rank,node,probability,amplitude\n");
    for (size_t row = 0; row < rows; row++) {
        located += outcomes[row].location != NULL;
        write_row(out, search, row);
    }
    if (!save_text(located ? "-" : NULL, out, &error))
        return cli_report(error);
    if (located == 0)
        return EXIT_FAILED;
    return located == rows ? exit_status_for(search->table) : EXIT_PARTIAL;
}

int locate_command(int argc, char **argv)
{
    g_auto(TableWords) words = {0};
    g_auto(GraphFileOptions) reading = {0};
    struct search search = {.options = LOCATE_DEFAULTS, .top = 10};
    int seed = 0;
    gboolean last = false, each = false;
    const GOptionEntry options[] = {
        NUMBER_OPTION("sources", search.options.sources, "How many sources there are"),
        NUMBER_OPTION("tau", search.options.tau,
                      "How far they have spread, as 'sonde learn' reports it"),
        NUMBER_OPTION("background", search.options.background, "The level without any source"),
        {"last", 0, 0, G_OPTION_ARG_NONE, &last, "Answer for the last row only"},
        {"no-onset", 0, 0, G_OPTION_ARG_NONE, &each, "Take each row by itself"},
        NUMBER_OPTION("top", search.top, "Nodes to list for each row (10)"),
        NUMBER_OPTION("seed", seed, "For the random draws (0)"),
        TABLE_OPTIONS(words),
        GRAPH_OPTIONS(reading),
        {NULL},
    };
    if (!cli_parse(&usage, options, &argc, &argv))
        return EXIT_USAGE;
    search.options.seed = seed;
    search.options.onset = !each;
    g_autoptr(GError) error = NULL;
    if (!check_range("--top", search.top, 1, GRAPH_MAX_NODES, &error) ||
        !locate_check_options(&search.options, &error))
        return refuse_usage(error);

    reading.decimal = g_strdup(words.decimal);
    reading.encoding = g_strdup(words.encoding);
    g_auto(GraphFile) file = {0};
    if (!input_graph(argv + 1, argc - 2, &reading, &file, &error))
        return cli_report(error);
    g_autoptr(Table) table = input_table(argv[argc - 1], &words, file.graph, true, &error);
    search.graph = file.graph;
    search.table = table;
    search.first_row = table && last ? table->row_count - 1 : 0;
    return table ? run(&search) : cli_report(error);
}
