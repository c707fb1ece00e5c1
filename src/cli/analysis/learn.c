#include "commands.h"
#include "work.h"

#include "sonde/cli/inputs.h"
#include "sonde/formats/graph_json.h"
#include "sonde/formats/json_text.h"
#include "sonde/formats/writers.h"
#include "sonde/session/fields.h"

static const struct usage usage = {
    "FILE",
    "Learns which nodes are neighbours from a table of readings, and prints the edges as CSV.\n"
    "The default method needs no parameters.",
    "Examples:\n"
    "  sonde learn history.csv > edges.csv\n"
    "  sonde learn --json history.csv > session.json\n"
    "  sonde learn --method palm --alpha 0.01 --beta 0.1 --truth true.csv signals.csv\n",
    1, 1};

struct lesson {
    const struct table *table;
    struct learn_options options;
    struct learned *learned;
};

static bool learn(void *data, int index G_GNUC_UNUSED, const struct monitor *monitor,
                  GError **error)
{
    struct lesson *lesson = data;
    const struct table *table = lesson->table;
    struct signals signals = {table->node_count, (int)table->row_count, table->values};
    lesson->learned =
        learn_graph(&signals, (const char *const *)table->nodes, &lesson->options, monitor, error);
    return lesson->learned;
}

static struct graph_builder *nodes_of(const struct table *table, GError **error)
{
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < table->node_count; i++)
        if (graph_builder_add_node(builder, &(struct node){table->nodes[i]}, error) < 0)
            return NULL;
    return g_steal_pointer(&builder);
}

static struct graph *graph_of(const struct table *table, const struct learned *learned,
                              GError **error)
{
    g_autoptr(GraphBuilder) builder = nodes_of(table, error);
    for (const struct edge *e = learned->edges; builder && e < learned->edges + learned->edge_count;
         e++)
        graph_builder_add_edge(builder, e->source, e->target, e->weight, NULL);
    return builder ? graph_builder_finish(builder, false, error) : NULL;
}

/* The graph in the file, with its nodes numbered as the table's. */
static struct graph *read_truth(char *path, const struct table *table, GError **error)
{
    g_auto(GraphFile) file = {0};
    g_autoptr(GraphBuilder) builder = nodes_of(table, error);
    if (!builder || !input_graph(&path, 1, NULL, &file, error))
        return NULL;
    const struct graph *graph = file.graph;
    for (const struct edge *e = graph->edges; e < graph->edges + graph->edge_count; e++) {
        const char *ids[] = {graph->nodes[e->source].id, graph->nodes[e->target].id};
        int ends[] = {graph_builder_find(builder, ids[0]), graph_builder_find(builder, ids[1])};
        if (ends[0] < 0 || ends[1] < 0) {
            g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                        "%s: the node '%s' is not in the table", path, ids[ends[0] >= 0]);
            return NULL;
        }
        graph_builder_add_edge(builder, ends[0], ends[1], e->weight, NULL);
    }
    return graph_builder_finish(builder, false, error);
}

static void summarise(const struct lesson *lesson, const struct graph *graph,
                      const struct graph *truth)
{
    const struct learned *learned = lesson->learned;
    g_printerr("%s: %d edges among %d nodes, in %d component%s, from %d rows\n",
               learn_method_names[lesson->options.method], graph->edge_count, graph->node_count,
               graph->component_count, graph->component_count == 1 ? "" : "s",
               learned->signals_used);
    for (int k = 0; k < learned->scale_count; k++)
        g_printerr("  tau %.4g\n", learned->tau[k]);
    if (!isnan(learned->sources))
        g_printerr("  %.2g sources a row, which leave %.2g%% of the variation unexplained\n",
                   learned->sources, 100 * pow(learned->noise_share, 2));
    if (!isnan(learned->objective))
        g_printerr("  objective %.6g after %d iterations\n", learned->objective,
                   learned->iterations);
    for (unsigned k = 0; k < learned->notes->len; k++)
        g_printerr("  %s\n", (const char *)learned->notes->pdata[k]);
    if (!truth)
        return;
    struct recovery score = score_recovery(graph, truth);
    g_printerr("precision %.4f, recall %.4f, F-measure %.4f, NMI %.4f, weight error %.4f\n",
               score.precision, score.recall, score.f_measure, score.nmi, score.weight_error);
}

static bool run(struct lesson *lesson, char *truth_path, bool json, GError **error)
{
    g_autoptr(Graph) truth = truth_path ? read_truth(truth_path, lesson->table, error) : NULL;
    if ((truth_path && !truth) || !work_run("learning", 1, learn, lesson, error))
        return false;
    g_autoptr(Learned) learned = lesson->learned;
    g_autoptr(Graph) graph = graph_of(lesson->table, learned, error);
    if (!graph)
        return false;
    summarise(lesson, graph, truth);
    GString *out = g_string_new(NULL);
    if (json) {
        g_autoptr(json_t) body = graph_to_json(graph, false);
        text_tree(out, NULL, body, 2);
        g_string_append_c(out, '\n');
    } else {
        write_edges_csv(out, graph);
    }
    return save_text("-", out, error);
}

int learn_command(int argc, char **argv)
{
    g_auto(TableWords) words = {0};
    g_autofree char *method = NULL, *truth = NULL, *tau = NULL, *centre = NULL, *standardise = NULL;
    struct lesson lesson = {.options = LEARN_DEFAULTS};
    struct learn_options *o = &lesson.options;
    int json = false, learn_tau = false, seed = 0, choices[3] = {0};
    const GOptionEntry options[] = {
        TEXT_OPTION("method", &method,
                    "heat (default), palm, accelerated, log, smooth or templates", "NAME"),
        TEXT_OPTION("truth", &truth, "Score the result against this graph", "FILE"),
        FLAG_OPTION("json", json, "Print the body that creates a session, instead of CSV"),
        NUMBER_OPTION("cut", o->cut, "Drop weights up to X typical edges; 0 keeps all"),
        TEXT_OPTION("centre", &centre, "Remove each node's offset (auto)", "auto|yes|no"),
        TEXT_OPTION("standardise", &standardise, "Give each node the same spread (auto)",
                    "auto|yes|no"),
        NUMBER_OPTION("seed", seed, "For the random draws (0)"),
        NUMBER_OPTION("iterations", o->iterations, "Instead of the method's own limit"),
        NUMBER_OPTION("alpha", o->alpha, "palm, accelerated: the penalty on sources"),
        NUMBER_OPTION("beta", o->beta, "palm, accelerated: the penalty on the Laplacian"),
        TEXT_OPTION("tau", &tau, "palm (2.5,4), accelerated: the scales of diffusion", "X,..."),
        FLAG_OPTION("learn-tau", learn_tau, "palm: also move the scales, which drift towards 0"),
        NUMBER_OPTION("theta", o->theta, "smooth: more gives fewer edges (5)"),
        NUMBER_OPTION("eta", o->eta, "templates: more gives fewer edges (0.01)"),
        TABLE_OPTIONS(words),
        {NULL},
    };
    if (!cli_parse(&usage, options, &argc, &argv))
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    if (!parse_choice("--method", method, learn_method_names, &choices[0], &error) ||
        !parse_choice("--centre", centre, learn_choice_names, &choices[1], &error) ||
        !parse_choice("--standardise", standardise, learn_choice_names, &choices[2], &error) ||
        !parse_numbers("--tau", tau, LEARN_MAX_SCALES, o->tau, &o->scale_count, &error))
        return refuse_usage(error);
    o->method = choices[0];
    o->centre = choices[1];
    o->standardise = choices[2];
    o->seed = seed;
    o->learn_tau = learn_tau;
    if (!learn_check_options(o, &error))
        return refuse_usage(error);

    g_autoptr(Table) table = input_table(argv[1], &words, NULL, true, &error);
    lesson.table = table;
    return table && run(&lesson, truth, json, &error) ? exit_status_for(table) : cli_report(error);
}
