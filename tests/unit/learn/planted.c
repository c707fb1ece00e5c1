/* Planted graphs and sources are found again. */
#include "../../../src/learn/locate/diffusion.h"
#include "graphs.h"

#include "sonde/base/random.h"
#include "sonde/learn/learn.h"
#include "sonde/learn/locate.h"

enum { N = 20, SIGNALS = 100 };

/* Spreads sources at order[count], adds noise, and hides a share of the nodes. */
static void plant(const struct graph *graph, GRand *generator, double tau, int count,
                  const int *order, double noise, double hidden, double *values)
{
    g_autoptr(Diffusion) diffusion = diffusion_new(graph);
    diffusion_set_scale(diffusion, tau);
    memset(values, 0, graph->node_count * sizeof(double));
    for (int k = 0; k < count; k++)
        values[order[k]] = graph->node_count > N ? 1 + k : random_normal(generator);
    diffusion_apply(diffusion, values);
    for (int i = 0; i < graph->node_count; i++)
        values[i] += g_rand_double(generator) < hidden ? NAN : noise * random_normal(generator);
}

static struct learned *learn_planted(const struct learn_options *options,
                                     const struct monitor *monitor, GError **error)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autoptr(Graph) graph = generate_erdos_renyi(generator, N, 0.25);
    double values[SIGNALS * N];
    const char *names[N];
    int order[N];
    for (size_t t = 0; t < SIGNALS; t++) {
        random_permutation(generator, N, order);
        plant(graph, generator, 2, 3, order, 0.01, 0, values + t * N);
    }
    for (int i = 0; i < N; i++)
        names[i] = graph->nodes[i].id;
    return learn_graph(&(struct signals){N, SIGNALS, values}, names, options, monitor, error);
}

static void heat_finds_the_scale_and_the_sources(void)
{
    g_autoptr(Learned) learned = learn_planted(&LEARN_DEFAULTS, NULL, NULL);
    g_assert_cmpfloat_with_epsilon(learned->tau[0], 2, 0.1);
    g_assert_cmpfloat_with_epsilon(learned->sources, 3, 0.3);
}

static double palm_objective(enum learn_method method, int iterations, bool learn_tau, double *tau)
{
    struct learn_options options = LEARN_DEFAULTS;
    options.method = method;
    options.iterations = iterations;
    options.alpha = options.beta = 0.02;
    options.learn_tau = learn_tau;
    options.tau[options.scale_count++] = 2;
    g_autoptr(Learned) learned = learn_planted(&options, NULL, NULL);
    *tau = learned->tau[0];
    return learned->objective;
}

static void palm_descends_and_acceleration_gets_there_sooner(void)
{
    double tau = 0, before = INFINITY;
    for (int iterations = 1; iterations <= 256; iterations *= 4) {
        double objective = palm_objective(LEARN_PALM, iterations, false, &tau);
        g_assert_cmpfloat(objective, <, before);
        g_assert_cmpfloat(tau, ==, 2);
        before = objective;
    }
    g_assert_cmpfloat(palm_objective(LEARN_ACCELERATED, 25, false, &tau), <, before);
    g_assert_cmpfloat(palm_objective(LEARN_PALM, 256, true, &tau), <, before);
    g_assert_cmpfloat(tau, <, 2); /* the drift that keeps this option off */
}

static bool allow_one_report(void *data, double share)
{
    g_assert_true(share >= 0 && share <= 1);
    return ++*(int *)data < 2;
}

static void every_iterative_method_can_be_cancelled(void)
{
    struct learn_options options = LEARN_DEFAULTS;
    for (options.method = 0; options.method < LEARN_METHOD_COUNT; options.method++) {
        if (options.method == LEARN_LOGARITHM)
            continue;
        int reports = 0;
        g_autoptr(GError) error = NULL;
        g_assert_null(
            learn_planted(&options, &(struct monitor){allow_one_report, &reports}, &error));
        g_assert_error(error, SONDE_ERROR, SONDE_ERROR_CANCELLED);
        g_assert_cmpint(reports, ==, 2);
    }
}

static struct location *locate_sweep(const struct graph *graph, const double *values)
{
    g_autofree struct measurement *readings = g_new0(struct measurement, graph->node_count);
    struct field_record record = {readings, .window = INFINITY};
    for (int i = 0; i < graph->node_count; i++)
        if (!isnan(values[i]))
            readings[record.count++] = (struct measurement){i, 0, values[i]};
    return locate_sources(graph, &record, &LOCATE_DEFAULTS, NULL);
}

/* Of the nodes given about an even chance, and of those called likely, about that share are
 * sources. */
static void probabilities_are_honest(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    double claimed[2] = {0}, found[2] = {0}, variance[2] = {0};
    for (int trial = 0; trial < 60; trial++) {
        g_autoptr(Graph) graph = generate_rbf(generator, N);
        int order[N];
        double values[N];
        random_permutation(generator, N, order);
        plant(graph, generator, 2.5, 2, order, 0.01, 0.2, values);
        g_autoptr(Location) location = locate_sweep(graph, values);
        for (const struct suspect *s = location->suspects; s->probability > 0.25; s++) {
            int likely = s->probability > 0.75;
            claimed[likely] += s->probability;
            variance[likely] += s->probability * (1 - s->probability);
            found[likely] += s->node == order[0] || s->node == order[1];
        }
    }
    g_assert_cmpfloat(found[1], >, 30);
    for (int k = 0; k < 2; k++)
        g_assert_cmpfloat_with_epsilon(found[k], claimed[k], 4 * sqrt(variance[k]));
}

static void sources_are_found_on_a_large_graph(void)
{
    enum { NODES = 1500 };
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    g_autoptr(Graph) graph = generate_geometric(generator, NODES, 0.04, 0.1);
    g_autofree double *values = g_new(double, NODES);
    const int planted[] = {10, 500, 1400};
    plant(graph, generator, 1.6, 3, planted, 0.002, 0.3, values);
    g_autoptr(Location) location = locate_sweep(graph, values);
    for (int k = 0; k < 3; k++) {
        g_assert_cmpint(location->suspects[k].node, ==, planted[2 - k]);
        g_assert_cmpfloat_with_epsilon(location->suspects[k].amplitude, 3 - k, 0.1);
    }
    g_assert_cmpfloat_with_epsilon(location->tau, 1.6, 0.05);
    g_assert_cmpfloat_with_epsilon(location->noise_sd, 0.002, 0.0002);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/planted/heat", heat_finds_the_scale_and_the_sources);
    g_test_add_func("/planted/palm", palm_descends_and_acceleration_gets_there_sooner);
    g_test_add_func("/planted/cancel", every_iterative_method_can_be_cancelled);
    g_test_add_func("/simulation/planted/honest", probabilities_are_honest);
    g_test_add_func("/planted/large", sources_are_found_on_a_large_graph);
    return g_test_run();
}
