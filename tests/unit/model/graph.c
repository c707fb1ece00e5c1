#include "sonde/graph/nearest.h"
#include "support.h"

static struct graph_builder *with_nodes(int count)
{
    struct graph_builder *builder = graph_builder_new();
    for (int i = 0; i < count; i++)
        graph_builder_add_node(builder, &(struct node){(char[]){(char)('a' + i), 0}}, NULL);
    return builder;
}

static void edges_are_tidied(void)
{
    g_autoptr(GraphBuilder) builder = with_nodes(5);
    const struct edge given[] = {{0, 1, 1}, {1, 0, 3}, {2, 2, 1}, {3, 2, 2}, {0, 4, 0}};
    for (size_t e = 0; e < G_N_ELEMENTS(given); e++)
        g_assert_true(graph_builder_add_edge(builder, given[e].source, given[e].target,
                                             given[e].weight, NULL));
    g_autoptr(Graph) graph = graph_builder_finish(builder, true, NULL);
    g_assert_cmpint(graph->edge_count, ==, 2);
    g_assert_cmpfloat(graph->edges[0].weight, ==, 3);
    g_assert_cmpint(graph->edges_merged, ==, 1);
    g_assert_cmpint(graph->self_loops_dropped, ==, 1);
    g_assert_cmpint(graph->component_count, ==, 3);
    g_assert_cmpint(graph_find(graph, "d"), ==, 3);
    g_assert_cmpint(graph_find(graph, "z"), ==, -1);
}

static void faults_are_named(void)
{
    g_autoptr(GraphBuilder) builder = with_nodes(2);
    g_autoptr(GError) negative = NULL, twice = NULL, latitude = NULL;
    g_assert_false(graph_builder_add_edge(builder, 0, 1, -1, &negative));
    g_assert_nonnull(strstr(negative->message, "negative"));
    g_assert_cmpint(graph_builder_add_node(builder, &(struct node){"a"}, &twice), ==, -1);
    g_assert_nonnull(strstr(twice->message, "'a' is listed twice"));
    graph_builder_add_node(builder, &(struct node){"p", COORDINATES_GLOBE, 0, 91}, &latitude);
    g_assert_nonnull(strstr(latitude->message, "lat 91"));
}

static void the_date_line_is_no_seam(void)
{
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (int i = 0; i < 36; i++) {
        g_autofree char *id = g_strdup_printf("%d", i);
        graph_builder_add_node(builder, &(struct node){id, COORDINATES_GLOBE, 10 * i - 175, 0},
                               NULL);
    }
    g_autoptr(Graph) graph = graph_builder_finish(builder, true, NULL);
    g_autofree double *laplacian = graph_laplacian(graph, false);
    g_assert_cmpfloat_with_epsilon(laplacian[35], laplacian[1], 1e-9);
    g_assert_cmpfloat(laplacian[35], <, 0);
}

enum { N = 150, K = 5 };

/* distance[N] from one node to all; the k-th found must be the k-th smallest. */
static void assert_nearest(const struct neighbour *found, int count, const double *distance)
{
    for (int k = 0; k < K; k++) {
        int nearer = 0;
        for (int j = 0; j < count; j++)
            nearer += distance[j] < found[k].distance - 1e-12;
        g_assert_cmpint(nearer, ==, k);
        g_assert_cmpfloat_with_epsilon(distance[found[k].index], found[k].distance, 1e-12);
    }
}

static void neighbours_in_space_match_brute_force(void)
{
    g_autoptr(Graph) graph = scattered(N, 1);
    g_autofree double *points = graph_points(graph);
    g_autofree struct neighbour *found = nearest_in_space(N, points, N, points, K);
    for (size_t i = 0; i < N; i++) {
        double distance[N];
        for (size_t j = 0; j < N; j++)
            distance[j] =
                hypot(points[3 * i] - points[3 * j], points[3 * i + 1] - points[3 * j + 1]);
        assert_nearest(found + i * K, N, distance);
    }
}

static void neighbours_along_edges_match_floyd_warshall(void)
{
    enum { SOURCES = 30 };
    g_autoptr(Graph) graph = scattered(N, 2);
    g_assert_cmpint(graph->component_count, ==, 1);
    static double distance[N][N];
    int sources[SOURCES];
    for (int i = 0; i < N; i++) {
        sources[i % SOURCES] = i % SOURCES;
        for (int j = 0; j < N; j++)
            distance[i][j] = i == j ? 0 : INFINITY;
        for (int e = graph->first[i]; e < graph->first[i + 1]; e++)
            distance[i][graph->neighbour[e]] = graph->neighbour_weight[e];
    }
    for (int k = 0; k < N; k++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                distance[i][j] = MIN(distance[i][j], distance[i][k] + distance[k][j]);
    g_autofree struct neighbour *found =
        nearest_along_edges(graph, graph->neighbour_weight, SOURCES, sources, K);
    for (size_t i = 0; i < N; i++)
        assert_nearest(found + i * K, SOURCES, distance[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/graph/edges_are_tidied", edges_are_tidied);
    g_test_add_func("/graph/faults_are_named", faults_are_named);
    g_test_add_func("/graph/the_date_line_is_no_seam", the_date_line_is_no_seam);
    g_test_add_func("/graph/neighbours_in_space_match_brute_force",
                    neighbours_in_space_match_brute_force);
    g_test_add_func("/graph/neighbours_along_edges_match_floyd_warshall",
                    neighbours_along_edges_match_floyd_warshall);
    return g_test_run();
}
