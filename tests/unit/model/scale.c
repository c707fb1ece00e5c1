/* The sparse path for large graphs, against the dense one where both fit. */
#include "../../../src/model/prior/modes.h"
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
        g_assert_cmpfloat(ratio[k], <, 1.15);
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

/* The points, with edges to four hubs that say nothing of them. */
static struct graph *with_hubs(const struct graph *placed)
{
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < placed->node_count; i++) {
        struct node node = placed->nodes[i];
        node.has_elevation = i % 9 > 0;
        node.elevation = 300 + 200 * sin(i * 17.3);
        graph_builder_add_node(builder, &node, NULL);
        if (i >= 4)
            graph_builder_add_edge(builder, i, i % 4, 1, NULL);
    }
    return graph_builder_finish(builder, true, NULL);
}

static void columns_diagonals_and_products_agree(void)
{
    enum { NODES = 900, WIDTH = 2 };
    g_autoptr(Graph) placed = scattered(NODES, 1);
    g_autoptr(Graph) graph = with_hubs(placed);
    struct spatial_kernels *kernels = spatial_new(graph, false);
    struct kernel sum = {NODES};
    for (int s = 0; s < SPATIAL_HISTORY; s++) {
        g_assert_false(kernel_is_zero(&kernels->kernel[s]));
        kernel_add(&sum, 1.0 / (s + 1), &kernels->kernel[s]);
    }
    static double workspace[NODES], column[NODES], one[NODES], two[NODES][WIDTH];
    int all[NODES], source[] = {450};
    for (int i = 0; i < NODES; i++)
        all[i] = i;
    kernel_column(&sum, *source, NODES, all, workspace, column);
    kernel_apply(&sum, 1, source, 1, (double[]){1}, one);
    kernel_apply(&sum, 1, source, WIDTH, (double[]){0, 3}, two[0]);
    g_assert_cmpfloat_with_epsilon(kernel_diagonal(&sum, *source), column[*source], 1e-6);
    for (int i = 0; i < NODES; i++) {
        g_assert_cmpfloat_with_epsilon(one[i], column[i], 1e-6);
        g_assert_cmpfloat_with_epsilon(two[i][1], 3 * column[i], 1e-6);
    }
    kernel_clear(&sum);
    spatial_unref(kernels);
}

static void coordinates_and_elevation_count_beside_edges(void)
{
    enum { READ = 120 };
    for (int nodes = 300; nodes <= 3000; nodes *= 10) {
        g_autoptr(Graph) placed = scattered(nodes, 1);
        g_auto(Driver) driver = driver_new(with_hubs(placed), NULL);
        g_autofree double *truth = linalg_zeros(nodes, 1);
        for (int i = 0; i < nodes; i++) {
            const struct node *node = &driver.graph->nodes[i];
            truth[i] = sin(4 * node->x) * cos(3 * node->y) -
                       (node->has_elevation ? node->elevation / 200 : 1.5);
            if (i < READ)
                driver_add(&driver, i, T0, truth[i]);
        }
        driver_refit(&driver);
        g_assert_cmpfloat(driver_error(&driver, T0, truth, NULL), <, 0.06); /* 0.5 without either */
    }
}

static void modes_are_as_many_as_a_table_bears_out(void)
{
    enum { NODES = 300, ROWS = 120, RANK = 3 };
    static double rows[ROWS][NODES], own[NODES];
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    for (int t = 0; t < ROWS; t++) {
        double common[RANK];
        for (int k = 0; k < RANK; k++)
            common[k] = random_normal(generator);
        for (int i = 0; i < NODES; i++)
            rows[t][i] = g_rand_double(generator) < (i % 2 ? 0.1 : 0.7)
                             ? NAN
                             : common[i % RANK] + 0.3 * random_normal(generator);
    }
    g_autofree struct modes *modes = modes_with_gaps(NODES, ROWS, rows[0], own);
    int count = modes->count; /* the strongest come last */
    double spurious = 0;
    g_assert_cmpint(count, <, MOST_MODES / 2);
    for (int e = 0; e < NODES * count; e++)
        spurious += e % count < count - RANK ? pow(modes->values[e], 2) / NODES : 0;
    g_assert_cmpfloat(spurious, <, 0.003); /* a thirtieth of the noise */
    for (int i = 1; i < NODES; i++) {
        double with_first = 0;
        for (int k = 0; k < count; k++)
            with_first += modes->values[k] * modes->values[i * count + k];
        g_assert_cmpfloat_with_epsilon(with_first, i % RANK == 0, 0.4);
        g_assert_cmpfloat_with_epsilon(own[i], 0.09, 0.07);
    }
}

/* Classes of node that have nothing to do with distance. */
static void history_relates_far_nodes_and_is_saved(void)
{
    enum { NODES = 1000, ROUNDS = 56, CLASSES = 5 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 4), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autoptr(GArray) readings = readings_new();
    static double truth[NODES], restored[NODES];
    for (int t = 0; t <= ROUNDS; t++)
        for (int i = 0; i < NODES; i++) {
            truth[i] = i < CLASSES ? random_normal(generator) : truth[i % CLASSES];
            if (t < ROUNDS || i < 4 * CLASSES)
                readings_add(readings, i, T0 + HOUR * t, truth[i] + 0.1 * random_normal(generator));
        }
    driver_import(&driver, readings);
    driver_refit(&driver);
    double now = T0 + HOUR * ROUNDS;
    g_assert_cmpfloat(driver_error(&driver, now, truth, NULL), <, 0.15);

    g_autoptr(GBytes) climatology = climatology_save(driver.model->prior->climatology);
    g_autoptr(GBytes) unsaved = NULL;
    g_autoptr(GBytes) state = tracker_checkpoint(driver.model, &unsaved);
    g_autoptr(Tracker) again = tracker_new(driver.graph, &MODEL_DEFAULTS, NULL);
    g_assert_true(tracker_restore(again, state, climatology, NULL));
    tracker_estimate(again, now, &(struct map){restored});
    g_assert_cmpfloat_with_epsilon(restored[77], driver_mean(&driver, 77, now), 1e-6);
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
    g_test_add_func("/scale/columns_diagonals_and_products_agree",
                    columns_diagonals_and_products_agree);
    g_test_add_func("/scale/coordinates_and_elevation_count_beside_edges",
                    coordinates_and_elevation_count_beside_edges);
    g_test_add_func("/scale/modes_are_as_many_as_a_table_bears_out",
                    modes_are_as_many_as_a_table_bears_out);
    g_test_add_func("/simulation/scale/history_relates_far_nodes_and_is_saved",
                    history_relates_far_nodes_and_is_saved);
    return g_test_run();
}
