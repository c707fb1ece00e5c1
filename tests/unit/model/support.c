#include "support.h"

static void add_numbered(struct graph_builder *builder, int i, struct node node)
{
    g_autofree char *id = g_strdup_printf("n%d", i);
    node.id = id;
    g_assert_cmpint(graph_builder_add_node(builder, &node, NULL), ==, i);
}

struct graph *scattered(int n, uint32_t seed)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < n; i++) {
        double x = g_rand_double(generator), y = g_rand_double(generator);
        add_numbered(builder, i, (struct node){NULL, COORDINATES_PLANE, x, y});
    }
    return graph_builder_finish(builder, true, NULL);
}

struct graph *edges_only(const struct graph *placed)
{
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < placed->node_count; i++)
        add_numbered(builder, i, (struct node){0});
    for (int e = 0; e < placed->edge_count; e++)
        graph_builder_add_edge(builder, placed->edges[e].source, placed->edges[e].target,
                               placed->edges[e].weight, NULL);
    return graph_builder_finish(builder, true, NULL);
}

double smooth(const struct graph *graph, int node)
{
    const struct node *at = &graph->nodes[node];
    return 1.4 * sin(4 * at->x + 1) * cos(3 * at->y) + 2 * at->y;
}

/* Random Fourier features, each with an Ornstein-Uhlenbeck amplitude. */
enum { WAVES = 60 };
struct moving_field {
    const struct graph *graph;
    GRand *generator;
    double timescale;
    struct {
        double x, y, phase, amplitude;
    } waves[WAVES];
    double values[];
};

struct moving_field *moving_field_new(const struct graph *graph, double range, double timescale,
                                      GRand *generator)
{
    struct moving_field *field = g_malloc0(sizeof *field + graph->node_count * sizeof(double));
    field->graph = graph;
    field->generator = generator;
    field->timescale = timescale;
    for (int k = 0; k < WAVES; k++) {
        field->waves[k].x = random_normal(generator) / range;
        field->waves[k].y = random_normal(generator) / range;
        field->waves[k].phase = 2 * G_PI * g_rand_double(generator);
        field->waves[k].amplitude = random_normal(generator);
    }
    return field;
}

const double *moving_field_step(struct moving_field *field, double seconds)
{
    double kept = exp(-seconds / field->timescale);
    memset(field->values, 0, field->graph->node_count * sizeof(double));
    for (int k = 0; k < WAVES; k++) {
        double *amplitude = &field->waves[k].amplitude;
        *amplitude = kept * *amplitude + sqrt(1 - kept * kept) * random_normal(field->generator);
        for (int i = 0; i < field->graph->node_count; i++) {
            const struct node *at = &field->graph->nodes[i];
            field->values[i] +=
                *amplitude * sqrt(2.0 / WAVES) *
                cos(field->waves[k].x * at->x + field->waves[k].y * at->y + field->waves[k].phase);
        }
    }
    return field->values;
}

struct driver driver_new(struct graph *graph, const struct model_options *options)
{
    struct tracker *tracker = tracker_new(graph, options ? options : &MODEL_DEFAULTS, NULL);
    g_assert_nonnull(tracker);
    return (struct driver){graph, logbook_open(tracker), tracker};
}

void driver_clear(struct driver *driver)
{
    logbook_close(&driver->logbook);
    graph_unref(driver->graph);
}

bool driver_add(struct driver *driver, int node, double time, double value)
{
    const GArray *all = driver->logbook.readings;
    logbook_take(&driver->logbook, &(struct reading){0, time, value, node}, 1, POST_LIVE);
    return g_array_index(all, struct reading, all->len - 1).held;
}

void driver_import(struct driver *driver, const GArray *readings)
{
    logbook_take(&driver->logbook, (struct reading *)readings->data, readings->len, POST_IMPORT);
}

GArray *readings_new(void)
{
    return g_array_new(false, false, sizeof(struct reading));
}

void readings_add(GArray *readings, int node, double time, double value)
{
    g_array_append_val(readings, ((struct reading){0, time, value, node}));
}

int driver_held(const struct driver *driver)
{
    int held = 0;
    for (unsigned k = 0; k < driver->logbook.readings->len; k++)
        held += g_array_index(driver->logbook.readings, struct reading, k).held;
    return held;
}

void driver_refit(struct driver *driver)
{
    tracker_refit(driver->model, logbook_history, &driver->logbook, NULL);
}

int driver_ask(struct driver *driver, enum strategy strategy, double time)
{
    struct pick pick;
    g_assert_cmpint(tracker_pick(driver->model, &(struct pick_request){strategy, time, 1}, &pick),
                    ==, 1);
    return pick.node;
}

struct model_summary driver_summary(struct driver *driver, double time)
{
    struct model_summary summary;
    tracker_summarise(driver->model, time, NULL, &summary);
    return summary;
}

void driver_estimate(struct driver *driver, double time, const struct map *map)
{
    if (!tracker_has_passed(driver->model, time)) {
        tracker_estimate(driver->model, time, map);
        return;
    }
    g_autoptr(Smoother) smoother = tracker_smoother(driver->model);
    struct past past = logbook_past(&driver->logbook);
    struct rows row = {time, 1, 1, driver->graph->node_count, NULL, *map};
    g_assert_true(smoother_fill(smoother, &past, &row, NULL));
    tracker_keep_study(driver->model, smoother);
}

double driver_mean(struct driver *driver, int node, double time)
{
    g_autofree double *mean = linalg_zeros(driver->graph->node_count, 1);
    driver_estimate(driver, time, &(struct map){mean});
    return mean[node];
}

double driver_error(struct driver *driver, double time, const double *truth, double *coverage)
{
    int n = driver->graph->node_count;
    g_autofree double *mean = linalg_zeros(n, 1);
    g_autofree double *sd = linalg_zeros(n, 1);
    driver_estimate(driver, time, &(struct map){mean, sd});
    double squares = 0, inside = 0;
    for (int i = 0; i < n; i++) {
        g_assert_true(isfinite(mean[i]) && isfinite(sd[i]) && sd[i] > 0);
        squares += pow(mean[i] - truth[i], 2);
        inside += fabs(mean[i] - truth[i]) <= 1.96 * sd[i];
    }
    if (coverage)
        *coverage = inside / n;
    return sqrt(squares / n);
}
