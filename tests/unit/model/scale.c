/* The sparse path for large graphs, against the dense one where both fit. */
#include "../../../src/model/state.h"
#include "support.h"

#include <malloc.h>

static double survey_error(struct graph *graph, const double *truth, bool dense, double *coverage)
{
    g_auto(Driver) driver = driver_new(graph_ref(graph), NULL);
    spatial_unref(driver.model->kernels);
    driver.model->kernels = spatial_new(graph, dense);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    for (int m = 0; m < 130; m++) {
        int node = driver_ask(&driver, STRATEGY_AUTO, T0);
        driver_add(&driver, node, T0, truth[node] + 0.1 * random_normal(generator));
        driver_refit(&driver);
    }
    return driver_error(&driver, T0, truth, coverage);
}

static void sparse_is_nearly_as_good_as_dense(void)
{
    enum { SEEDS = 4 }; /* one field's errors come in patches, so its coverage varies widely */
    double ratio[2] = {0}, covered[2] = {0};
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Graph) placed = scattered(500, seed);
        g_autoptr(Graph) bare = edges_only(placed);
        g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
        g_autofree struct moving_field *field = moving_field_new(placed, 0.12, 1, generator);
        const double *truth = moving_field_step(field, 0);
        struct graph *graphs[] = {placed, bare};
        for (int k = 0; k < 2; k++) {
            double coverage = 0, dense = survey_error(graphs[k], truth, true, NULL);
            ratio[k] += survey_error(graphs[k], truth, false, &coverage) / dense / SEEDS;
            covered[k] += coverage / SEEDS;
        }
    }
    for (int k = 0; k < 2; k++) {
        g_test_message("error %.2f times the dense path's; coverage %.2f", ratio[k], covered[k]);
        g_assert_cmpfloat(ratio[k], <, 1.6);
        g_assert_cmpfloat(covered[k], >, 0.88);
    }
}

static void a_node_just_read_is_never_unknown(void)
{
    enum { NODES = 3000 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 2), NULL);
    static double truth[NODES], sd[NODES];
    g_autoptr(GArray) readings = readings_new();
    for (int i = 0; i < NODES; i++) {
        truth[i] = smooth(driver.graph, i) + sin(i * 91.7); /* no neighbour knows this */
        if (i > 0)
            readings_add(readings, i, T0, truth[i]);
    }
    driver_import(&driver, readings);
    driver_refit(&driver);
    g_assert_cmpint(driver_summary(&driver, T0).working_set, <, NODES / 2);
    g_assert_cmpfloat(driver_error(&driver, T0, truth, NULL), <,
                      0.25); /* 0.7 if they were forgotten */
    tracker_estimate(driver.model, T0, &(struct map){NULL, sd});
    for (int i = 1; i < NODES; i++)
        g_assert_cmpfloat(sd[i], <, 0.7 * sd[0]);
}

static void readings_beyond_the_working_set_sharpen_the_map(void)
{
    enum { NODES = 8000 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 3), NULL);
    static double truth[NODES], mean[NODES];
    double squares[2] = {0};
    for (int i = 0; i < NODES; i++)
        truth[i] = sin(70 * driver.graph->nodes[i].x) * cos(60 * driver.graph->nodes[i].y);
    for (int pass = 0, read = 0; pass < 2; pass++) {
        g_autoptr(GArray) readings = readings_new();
        for (; read < (pass ? 6000 : 1000); read++)
            readings_add(readings, read, T0, truth[read]);
        driver_import(&driver, readings);
        driver_refit(&driver);
        tracker_estimate(driver.model, T0, &(struct map){mean});
        for (int i = 6000; i < NODES; i++)
            squares[pass] += pow(mean[i] - truth[i], 2);
    }
    g_assert_cmpfloat(squares[1], <, squares[0] / 2);
}

static double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd);
}

/* What the allocator says that a tracker holds after some readings. */
static double bytes_on_a_small_world(int nodes)
{
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    for (int i = 0; i < nodes; i++) {
        g_autofree char *id = g_strdup_printf("%d", i);
        graph_builder_add_node(builder, &(struct node){id}, NULL);
        for (int k = 1; k <= MIN(i, 3) && i < nodes - 5; k++) /* the last five are isolated */
            graph_builder_add_edge(
                builder, i,
                g_rand_double(generator) < 0.1 ? g_rand_int_range(generator, 0, i) : i - k, 1,
                NULL);
    }
    struct graph *graph = graph_builder_finish(builder, true, NULL);
    double before = heap_bytes();
    g_auto(Driver) driver = driver_new(graph, NULL);
    for (int m = 0; m < 20; m++) {
        driver_add(&driver, driver_ask(&driver, STRATEGY_AUTO, T0), T0, sin(m));
        driver_refit(&driver);
    }
    g_assert_true(isfinite(driver_summary(&driver, T0).expected_error));
    double held = heap_bytes() - before;
    g_assert_cmpfloat_with_epsilon(tracker_bytes(driver.model) / held, 1, 0.2); /* for the budget */
    return held;
}

static void memory_is_linear_on_a_small_world(void)
{
    double small = bytes_on_a_small_world(2000), large = bytes_on_a_small_world(20000);
    g_assert_cmpfloat(large, <, 10.5 * small);
    g_assert_cmpfloat(large, <, 1200 * 20000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/simulation/scale/sparse_is_nearly_as_good_as_dense",
                    sparse_is_nearly_as_good_as_dense);
    g_test_add_func("/scale/a_node_just_read_is_never_unknown", a_node_just_read_is_never_unknown);
    g_test_add_func("/simulation/scale/memory_is_linear_on_a_small_world",
                    memory_is_linear_on_a_small_world);
    g_test_add_func("/scale/readings_beyond_the_working_set_sharpen_the_map",
                    readings_beyond_the_working_set_sharpen_the_map);
    return g_test_run();
}
