#include "support.h"

enum { N = 80, READINGS = 40 };

static void survey(struct graph *graph, double scale, double offset, int *picks)
{
    g_auto(Driver) driver = driver_new(graph, NULL);
    g_autoptr(Graph) placed = scattered(N, 1);
    for (int m = 0; m < READINGS; m++) {
        picks[m] = driver_ask(&driver, STRATEGY_AUTO, T0);
        driver_add(&driver, picks[m], T0,
                   offset + scale * exp(smooth(placed, picks[m]) + 0.1 * sin(m * 91.7)));
        driver_refit(&driver);
    }
}

static void units_change_no_pick(void)
{
    const double changes[][2] = {{40, 101325}, {1e-9, 0}, {-1e60, 3e60}};
    int plain[READINGS], changed[READINGS];
    survey(scattered(N, 1), 1, 0, plain);
    for (size_t k = 0; k < G_N_ELEMENTS(changes); k++) {
        survey(scattered(N, 1), changes[k][0], changes[k][1], changed);
        g_assert_cmpmem(plain, sizeof plain, changed, sizeof changed);
    }
}

static void the_scale_of_weights_changes_no_pick(void)
{
    g_autoptr(Graph) placed = scattered(N, 1);
    int plain[READINGS], changed[READINGS];
    survey(edges_only(placed), 1, 0, plain);
    for (int e = 0; e < placed->edge_count; e++)
        placed->edges[e].weight *= 1e9;
    survey(edges_only(placed), 1, 0, changed);
    g_assert_cmpmem(plain, sizeof plain, changed, sizeof changed);
}

static struct driver surveyed(void)
{
    struct driver driver = driver_new(scattered(N, 2), NULL);
    for (int m = 0; m < 12; m++) {
        driver_add(&driver, m, T0, smooth(driver.graph, m));
        driver_refit(&driver);
    }
    return driver;
}

static void every_strategy_respects_the_request(void)
{
    g_auto(Driver) driver = surveyed();
    bool eligible[N];
    for (int i = 0; i < N; i++)
        eligible[i] = i % 2;
    for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++) {
        struct pick picks[N];
        bool seen[N] = {[21] = true, [23] = true};
        struct pick_request request = {strategy, T0, N, eligible, .pending = (int[]){21, 23, 40},
                                       3};
        g_assert_cmpint(tracker_pick(driver.model, &request, picks), ==, N / 2 - 2);
        for (int k = 0; k < N / 2 - 2; k++) {
            g_assert_true(eligible[picks[k].node] && !seen[picks[k].node]);
            g_assert_true(picks[k].gain > 0 && picks[k].gain < 1);
            seen[picks[k].node] = true;
        }
    }
}

static void a_pending_node_counts_as_read(void)
{
    g_auto(Driver) driver = surveyed();
    struct pick both[2], second;
    tracker_pick(driver.model, &(struct pick_request){STRATEGY_VARIANCE, T0, 2}, both);
    tracker_pick(driver.model,
                 &(struct pick_request){STRATEGY_VARIANCE, T0, 1, .pending = &both[0].node, 1},
                 &second);
    g_assert_cmpint(second.node, ==, both[1].node);
    driver_add(&driver, both[0].node, T0, smooth(driver.graph, both[0].node));
    g_assert_cmpint(driver_ask(&driver, STRATEGY_VARIANCE, T0), ==, both[1].node);
}

static void cost_and_importance_steer(void)
{
    g_auto(Driver) driver = surveyed();
    int usual = driver_ask(&driver, STRATEGY_AUTO, T0);
    double cost[N], importance[N] = {[55] = 1};
    for (int i = 0; i < N; i++)
        cost[i] = i == usual ? 10 : 1;
    struct pick pick;
    tracker_pick(driver.model, &(struct pick_request){STRATEGY_AUTO, T0, 1, .cost = cost}, &pick);
    g_assert_cmpint(pick.node, !=, usual);
    tracker_pick(driver.model,
                 &(struct pick_request){STRATEGY_AUTO, T0, 1, .importance = importance}, &pick);
    g_assert_cmpint(pick.node, ==, 55);
}

static int wrong_calls(enum strategy strategy, uint32_t seed)
{
    enum { NODES = 200 };
    const double limit = 1.5;
    g_auto(Driver) driver = driver_new(scattered(NODES, seed), NULL);
    double truth[NODES], above[NODES];
    for (int i = 0; i < NODES; i++)
        truth[i] = smooth(driver.graph, i) + 0.2 * sin(i * 91.7);
    for (int m = 0; m < 45; m++) {
        struct pick pick;
        tracker_pick(driver.model, &(struct pick_request){strategy, T0, 1, .limit = limit}, &pick);
        driver_add(&driver, pick.node, T0, truth[pick.node]);
        driver_refit(&driver);
    }
    tracker_estimate(driver.model, T0, &(struct map){.above = above, .limit = limit});
    int wrong = 0;
    for (int i = 0; i < NODES; i++)
        wrong += (above[i] > 0.5) != (truth[i] > limit);
    return wrong;
}

static void the_threshold_strategy_settles_its_question_sooner(void)
{
    int usual = 0, aimed = 0;
    for (uint32_t seed = 1; seed <= 4; seed++) {
        usual += wrong_calls(STRATEGY_AUTO, seed);
        aimed += wrong_calls(STRATEGY_THRESHOLD, seed);
    }
    g_assert_cmpint(aimed, <, usual * 2 / 3);
}

static void the_spectral_proxy_starts_with_each_island(void)
{
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < 12; i++) {
        graph_builder_add_node(builder, &(struct node){(char[]){(char)('a' + i), 0}}, NULL);
        if (i % 4)
            graph_builder_add_edge(builder, i - 1, i, 1, NULL);
    }
    g_auto(Driver) driver = driver_new(graph_builder_finish(builder, true, NULL), NULL);
    const enum strategy strategies[] = {STRATEGY_SPECTRAL_PROXY, STRATEGY_AUTO};
    for (size_t k = 0; k < G_N_ELEMENTS(strategies); k++) {
        struct pick picks[3];
        tracker_pick(driver.model, &(struct pick_request){strategies[k], T0, 3}, picks);
        g_assert_cmpint(1 << picks[0].node / 4 | 1 << picks[1].node / 4 | 1 << picks[2].node / 4,
                        ==, 7);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/picks/units_change_no_pick", units_change_no_pick);
    g_test_add_func("/picks/the_scale_of_weights_changes_no_pick",
                    the_scale_of_weights_changes_no_pick);
    g_test_add_func("/picks/every_strategy_respects_the_request",
                    every_strategy_respects_the_request);
    g_test_add_func("/picks/a_pending_node_counts_as_read", a_pending_node_counts_as_read);
    g_test_add_func("/picks/cost_and_importance_steer", cost_and_importance_steer);
    g_test_add_func("/picks/the_threshold_strategy_settles_its_question_sooner",
                    the_threshold_strategy_settles_its_question_sooner);
    g_test_add_func("/picks/the_spectral_proxy_starts_with_each_island",
                    the_spectral_proxy_starts_with_each_island);
    return g_test_run();
}
