#include "work.h"
#include "sonde/base/memory.h"
#include "sonde/session/footprint.h"

#include "sonde/formats/timestamp.h"
#include "sonde/graph/moves.h"
#include "sonde/store/records.h"
#include "sonde/study/study.h"

enum { MOST_READINGS = 2000000, LEAST_ROWS = 15, MOST_HELD_OUT = 100 };

/* The learned graph wins when its error is at most this share of the current one's. */
static const double WINNING_RATIO = 0.99;

static bool read_time(json_t *request, const char *name, GTimeZone *zone, double *time,
                      GError **error)
{
    if (!field_get(request, name))
        return true;
    if (timestamp_from_json(field_get(request, name), zone, time, error))
        return json_object_set_new(request, name, timestamp_to_json(*time)) == 0;
    g_prefix_error(error, "%s: ", name);
    return false;
}

static bool read_scales(json_t *request, struct learn_options *options, GError **error)
{
    json_t *tau = field_get(request, "tau");
    size_t count = json_is_array(tau) ? json_array_size(tau) : tau != NULL;
    if (tau && (count < 1 || count > LEARN_MAX_SCALES))
        return fail(error, SONDE_ERROR_INVALID, "tau must be 1 to %d numbers", LEARN_MAX_SCALES);
    options->scale_count = (int)count;
    for (size_t k = 0; k < count; k++) /* anything but a number is 0, which is refused */
        options->tau[k] = json_number_value(json_is_array(tau) ? json_array_get(tau, k) : tau);
    return true;
}

bool learning_spec_read(json_t *request, GTimeZone *zone, struct learning_spec *spec,
                        GError **error)
{
    *spec = (struct learning_spec){LEARN_DEFAULTS, ADOPT_NEVER, -INFINITY, INFINITY, NAN};
    struct learn_options *o = &spec->options;
    int method = 0, adoption = 0, centre = 0, standardise = 0;
    double seed = 0, iterations = 0;
    bool ok =
        field_only(request, "",
                   NAMES("method", "adopt", "from", "to", "interval", "seed", "iterations", "cut",
                         "centre", "standardise", "alpha", "beta", "tau", "learn_tau", "theta",
                         "eta", "quantity"),
                   error) &&
        field_choice(request, "", "method", learn_method_names, LEARN_METHOD_COUNT, &method,
                     error) &&
        field_choice(request, "", "adopt", NAMES("never", "if_better", "always"), 3, &adoption,
                     error) &&
        field_choice(request, "", "centre", learn_choice_names, 3, &centre, error) &&
        field_choice(request, "", "standardise", learn_choice_names, 3, &standardise, error) &&
        read_time(request, "from", zone, &spec->from, error) &&
        read_time(request, "to", zone, &spec->to, error) &&
        field_number(request, "", "interval", 1e-3, 1e10, &spec->interval, error) &&
        field_whole(request, "", "seed", 0, UINT32_MAX, &seed, error) &&
        field_whole(request, "", "iterations", 1, LEARN_MAX_ITERATIONS, &iterations, error) &&
        field_number(request, "", "cut", 0, 1e3, &o->cut, error) &&
        field_number(request, "", "alpha", 0, 1e100, &o->alpha, error) &&
        field_number(request, "", "beta", 0, 1e100, &o->beta, error) &&
        field_number(request, "", "theta", 0, 1e6, &o->theta, error) &&
        field_number(request, "", "eta", 0, 1e6, &o->eta, error) &&
        field_flag(request, "", "learn_tau", &o->learn_tau, error) &&
        read_scales(request, o, error);
    spec->adoption = adoption;
    o->method = method;
    o->centre = centre;
    o->standardise = standardise;
    o->seed = (uint32_t)seed;
    o->iterations = (int)iterations;
    return ok && learn_check_options(o, error);
}

struct graph *learning_apply_edges(const struct graph *current, json_t *edges, GError **error)
{
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < current->node_count; i++)
        graph_builder_add_node(builder, &current->nodes[i], NULL);
    double scale = current->edge_count ? 0 : 1; /* learned weights sum to about half the nodes */
    for (int e = 0; e < current->edge_count; e++)
        scale += current->edges[e].weight * 2 / current->node_count;

    g_autofree bool *joined = g_new0(bool, current->node_count);
    for (size_t e = 0; e < json_array_size(edges); e++) {
        const char *source = "", *target = "";
        double weight = 0;
        json_unpack(json_array_get(edges, e), "{ss ss sF}", "source", &source, "target", &target,
                    "weight", &weight);
        int i = graph_find(current, source), j = graph_find(current, target);
        if (i < 0 || j < 0)
            continue;
        if (!graph_builder_add_edge(builder, i, j, scale * weight, error))
            return NULL;
        joined[i] = joined[j] = true;
    }
    for (const struct edge *e = current->edges; e < current->edges + current->edge_count; e++)
        if (!joined[e->source] || !joined[e->target])
            graph_builder_add_edge(builder, e->source, e->target, e->weight, NULL);
    return graph_builder_finish(builder, false, error);
}

/* One stretch of the job's progress. */
struct stage {
    const struct monitor *whole;
    double from, to;
};

static bool report_stage(void *data, double share)
{
    const struct stage *stage = data;
    return monitor_report(stage->whole, stage->from + share * (stage->to - stage->from), NULL);
}
#define STAGE(whole, from, to) (&(struct monitor){report_stage, &(struct stage){whole, from, to}})

static bool read_rows(const struct learning_spec *spec, struct store *store, int64_t session,
                      struct recording *recording, double *interval, GError **error)
{
    g_autoptr(GArray) history = g_array_new(false, false, sizeof(struct reading));
    struct db *db = store_begin_read(store);
    db_read_history(db, session, spec->quantity, recording->graph, INT64_MAX, spec->to,
                    MOST_READINGS, history);
    if (!store_end_read(db, error))
        return false;
    const struct reading *readings = (const struct reading *)history->data;
    size_t count = history->len;
    for (; count > 0 && readings->time < spec->from; count--)
        readings++;

    /* Under a whole sweep, so that jitter and short months do not merge two rows of a table. */
    *interval = isnan(spec->interval)
                    ? 0.75 * sweep_seconds(recording->graph->node_count, readings, count)
                    : spec->interval;
    *recording =
        recording_gather(recording->graph, 1, readings, count,
                         (struct gathering){*interval, LEARN_MAX_SIGNALS, .average = true});
    recording->options = &spec->model;
    return recording->rows >= LEAST_ROWS ||
           fail(error, SONDE_ERROR_INVALID,
                "learning needs at least %d sweeps of the network, and the %zu readings make %d",
                LEAST_ROWS, count, recording->rows);
}

/* The sampler's error on the held-out rows. Reading in turn gives both graphs the same readings. */
static bool score(struct recording recording, struct graph *graph, int first, int budget,
                  const struct monitor *monitor, double *found, GError **error)
{
    recording.graph = graph;
    struct regime regime = {WAY_POLLED, STRATEGY_ROUND_ROBIN, budget};
    struct replay_score outcome;
    g_autoptr(Replay) replay =
        monitor_report(monitor, 0, error) ? replay_new(&recording, first, true, error) : NULL;
    if (!replay || !replay_run(replay, &regime, monitor, &outcome, error))
        return false;
    *found = outcome.errors[0];
    return true;
}

static json_t *compare(const struct recording *recording, int first, json_t *edges,
                       const struct monitor *monitor, GError **error)
{
    g_autoptr(Graph) candidate = learning_apply_edges(recording->graph, edges, error);
    if (candidate && !graph_inherit_past(candidate, recording->graph, NULL, error))
        return NULL;
    int budget = CLAMP(recording_usual_readings(recording, first) / 5, 1, 100);
    double current = 0, learned = 0;
    if (!candidate ||
        !score(*recording, recording->graph, first, budget, STAGE(monitor, 0.5, 0.75), &current,
               error) ||
        !score(*recording, candidate, first, budget, STAGE(monitor, 0.75, 1), &learned, error))
        return NULL;
    struct recovery overlap = score_recovery(candidate, recording->graph);
    return JSON_OBJECT_OF(
        {"rows", json_integer(recording->rows - first)}, {"budget", json_integer(budget)},
        {"current_error", json_number_or_null(current)},
        {"learned_error", json_number_or_null(learned)},
        {"better", json_boolean(learned < WINNING_RATIO * current)},
        {"current_edge_count", json_integer(recording->graph->edge_count)},
        {"shared_edge_count", json_integer(lround(overlap.precision * candidate->edge_count))});
}

static json_t *describe(const struct learned *learned, double interval, json_t *comparison)
{
    json_t *tau = json_array(), *notes = json_array();
    for (int k = 0; k < learned->scale_count; k++)
        json_array_append_new(tau, json_number_or_null(learned->tau[k]));
    for (unsigned k = 0; k < learned->notes->len; k++)
        json_array_append_new(notes, json_string(learned->notes->pdata[k]));
    return JSON_OBJECT_OF(NUMBER_MEMBER(learned, edge_count),
                          {"rows", json_integer(learned->signals_used)},
                          {"interval", json_number_or_null(interval)}, {"tau", tau},
                          NUMBER_MEMBER(learned, noise_share), NUMBER_MEMBER(learned, sources),
                          {"notes", notes}, {"comparison", comparison});
}

enum { BYTES_A_PAIR = 300, BYTES_A_CELL = 64, BYTES_AN_EDGE = 700 };

/* The learner's matrices, and its copies of the table. */
static size_t learning_footprint(const struct graph *graph, size_t rows)
{
    size_t n = graph->node_count;
    return n * n * BYTES_A_PAIR + rows * n * BYTES_A_CELL;
}

/* The learned edges as JSON, and the model that replays the table with them. */
static size_t comparing_footprint(const struct graph *graph, size_t rows, int edges)
{
    return (size_t)edges * BYTES_AN_EDGE + rows * graph->node_count * BYTES_A_CELL +
           model_footprint(&MODEL_DEFAULTS, STRATEGY_AUTO, graph->node_count,
                           MAX(edges, graph->edge_count));
}

json_t *learning_run(const struct learning_spec *spec, struct store *store, int64_t session,
                     struct graph *graph, const struct monitor *monitor, json_t **edges,
                     GError **error)
{
    g_auto(Recording) recording = {graph};
    double interval = NAN;
    size_t most = MIN(MOST_READINGS, (size_t)graph->node_count * LEARN_MAX_SIGNALS);
    if (!monitor_report(monitor, 0, error) ||
        !memory_claim(3 * most * sizeof(struct reading), error) ||
        !read_rows(spec, store, session, &recording, &interval, error))
        return NULL;
    memory_release();
    if (!memory_claim(learning_footprint(graph, recording.rows), error))
        return NULL;
    int first = recording.rows - CLAMP(recording.rows / 5, 5, MOST_HELD_OUT);
    g_autofree const char **names = g_new0(const char *, graph->node_count);
    for (int i = 0; i < graph->node_count; i++)
        names[i] = graph->nodes[i].id;
    struct signals signals = {graph->node_count, first, recording.values};
    g_autoptr(Learned) learned =
        learn_graph(&signals, names, &spec->options, STAGE(monitor, 0.02, 0.5), error);
    memory_release();
    if (!learned ||
        !memory_claim(comparing_footprint(graph, recording.rows, learned->edge_count), error))
        return NULL;

    g_autoptr(json_t) list = json_array();
    for (const struct edge *e = learned->edges; e < learned->edges + learned->edge_count; e++)
        json_array_append_new(list, json_pack("{ss ss sf}", "source", names[e->source], "target",
                                              names[e->target], "weight", e->weight));
    json_t *comparison = compare(&recording, first, list, monitor, error);
    if (!comparison)
        return NULL;
    *edges = g_steal_pointer(&list);
    return describe(learned, interval, comparison);
}
