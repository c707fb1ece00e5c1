#include "chart.h"
#include "commands.h"
#include "work.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/json_text.h"
#include "sonde/session/fields.h"
#include "sonde/study/study.h"

static const struct usage usage = {
    NULL,
    "Reruns the experiment of Lin, Xie, Feng and Hu: active sampling against random sampling,\n"
    "Perraudin's and Anis's, on a small-world graph (G1) and a geometric one (G2). Prints the "
    "mean\n"
    "relative error against the number of readings.",
    "Examples:\n"
    "  sonde simulate --svg experiment.svg\n"
    "  sonde simulate --signals 20 --snr 5,20 --json -\n",
    0, 0};

enum { STEPS = 10, MAX_SNRS = 4, MAX_CASES = EXPERIMENT_GRAPHS * MAX_SNRS };
static const char *const sampler_names[EXPERIMENT_SAMPLERS] = {"active", "random", "Perraudin",
                                                               "Anis"};

struct simulation {
    int case_count, readings[STEPS];
    struct {
        struct experiment experiment;
        char title[32];
        double errors[EXPERIMENT_SAMPLERS][STEPS];
    } cases[MAX_CASES];
};

static bool run_case(void *data, int index, const struct monitor *monitor, GError **error)
{
    struct simulation *simulation = data;
    return experiment_run(&simulation->cases[index].experiment, monitor,
                          (double *)simulation->cases[index].errors, error);
}

static GString *as_table(const struct simulation *simulation)
{
    GString *out = g_string_new(NULL);
    for (int c = 0; c < simulation->case_count; c++) {
        g_string_append_printf(out, "%s%s: relative error, mean of %d signals\n  %-10s",
                               c ? "\n" : "", simulation->cases[c].title,
                               simulation->cases[c].experiment.signals, "readings");
        for (int k = 0; k < STEPS; k++)
            g_string_append_printf(out, "%7d", simulation->readings[k]);
        for (int s = 0; s < EXPERIMENT_SAMPLERS; s++) {
            g_string_append_printf(out, "\n  %-10s", sampler_names[s]);
            for (int k = 0; k < STEPS; k++)
                g_string_append_printf(out, "%7.3f", simulation->cases[c].errors[s][k]);
        }
        g_string_append_c(out, '\n');
    }
    return out;
}

static GString *as_json(const struct simulation *simulation)
{
    g_autoptr(json_t) rows = json_array();
    for (int c = 0; c < simulation->case_count; c++) {
        const struct experiment *experiment = &simulation->cases[c].experiment;
        for (int s = 0; s < EXPERIMENT_SAMPLERS; s++)
            for (int k = 0; k < STEPS; k++)
                json_array_append_new(rows, json_pack("{ss sf ss si sf}", "graph",
                                                      experiment->graph ? "G2" : "G1", "snr",
                                                      experiment->snr, "sampler", sampler_names[s],
                                                      "readings", simulation->readings[k], "error",
                                                      simulation->cases[c].errors[s][k]));
    }
    GString *out = g_string_new(NULL);
    text_tree(out, NULL, rows, 1);
    return g_string_append_c(out, '\n');
}

static GString *as_svg(const struct simulation *simulation)
{
    struct chart charts[MAX_CASES];
    struct line lines[MAX_CASES][EXPERIMENT_SAMPLERS];
    double readings[STEPS];
    for (int k = 0; k < STEPS; k++)
        readings[k] = simulation->readings[k];
    for (int c = 0; c < simulation->case_count; c++) {
        for (int s = 0; s < EXPERIMENT_SAMPLERS; s++)
            lines[c][s] =
                (struct line){sampler_names[s], STEPS, readings, simulation->cases[c].errors[s]};
        charts[c] = (struct chart){simulation->cases[c].title, "readings", "relative error",
                                   EXPERIMENT_SAMPLERS, lines[c]};
    }
    GString *out = g_string_new(NULL);
    chart_write(out, simulation->case_count, charts, 2);
    return out;
}

int simulate_command(int argc, char **argv)
{
    g_autofree char *snr_text = NULL, *json = NULL, *svg = NULL;
    struct experiment plan = {.nodes = 300, .signals = 100, .steps = STEPS};
    int readings = 100, seed = 0, snr_count = 2;
    double snr[MAX_SNRS] = {15, 10};
    const GOptionEntry options[] = {
        NUMBER_OPTION("nodes", plan.nodes, "In each graph (300)"),
        NUMBER_OPTION("signals", plan.signals, "To average over (100)"),
        NUMBER_OPTION("readings", readings, "The most to take of one signal, in tens (100)"),
        TEXT_OPTION("snr", &snr_text, "Signal-to-noise ratios in dB (15,10)", "X,..."),
        NUMBER_OPTION("seed", seed, "For the graphs, signals and noise (0)"),
        TEXT_OPTION("json", &json, "Also write the figures; - prints them instead of the table",
                    "FILE"),
        TEXT_OPTION("svg", &svg, "Also write a plot", "FILE"),
        {NULL},
    };
    if (!cli_parse(&usage, options, &argc, &argv))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (!check_range("--nodes", plan.nodes, 20, 1000, &error) ||
        !check_range("--signals", plan.signals, 1, 100000, &error) ||
        !check_range("--readings", readings, STEPS, plan.nodes, &error) ||
        !parse_numbers("--snr", snr_text, MAX_SNRS, snr, &snr_count, &error))
        return refuse_usage(error);

    struct simulation simulation = {EXPERIMENT_GRAPHS * snr_count};
    plan.step = readings / STEPS;
    plan.seed = seed;
    for (int k = 0; k < STEPS; k++)
        simulation.readings[k] = (k + 1) * plan.step;
    for (int c = 0; c < simulation.case_count; c++) {
        plan.graph = c / snr_count;
        plan.snr = snr[c % snr_count];
        if (!check_range("--snr", plan.snr, -20, 100, &error))
            return refuse_usage(error);
        simulation.cases[c].experiment = plan;
        g_snprintf(simulation.cases[c].title, sizeof simulation.cases[c].title, "G%d at %g dB",
                   plan.graph + 1, plan.snr);
    }
    bool ok = work_run("simulating", simulation.case_count, run_case, &simulation, &error) &&
              save_text(table_path(json, svg), as_table(&simulation), &error) &&
              save_text(json, as_json(&simulation), &error) &&
              save_text(svg, as_svg(&simulation), &error);
    return ok ? EXIT_OK : cli_report(error);
}
