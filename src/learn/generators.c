#include "sonde/learn/generators.h"

#include <math.h>

/* points[2 nodes] may be NULL. */
static struct graph_builder *start(int nodes, const double *points)
{
    struct graph_builder *builder = graph_builder_new();
    for (size_t i = 0; i < (size_t)nodes; i++) {
        g_autofree char *id = g_strdup_printf("n%zu", i);
        struct node node = {id};
        if (points)
            node = (struct node){id, COORDINATES_PLANE, points[2 * i], points[2 * i + 1]};
        graph_builder_add_node(builder, &node, NULL);
    }
    return builder;
}

struct graph *generate_watts_strogatz(GRand *generator, int nodes, int degree, double rewiring)
{
    size_t n = nodes;
    g_autofree bool *joined = g_new0(bool, n *n);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 1; k <= (size_t)degree / 2; k++)
            joined[i * n + (i + k) % n] = joined[(i + k) % n * n + i] = true;

    g_autoptr(GraphBuilder) builder = start(nodes, NULL);
    for (size_t k = 1; k <= (size_t)degree / 2; k++) {
        for (size_t i = 0; i < n; i++) {
            size_t j = (i + k) % n;
            bool move = g_rand_double(generator) < rewiring;
            for (size_t tries = 0; move && tries < n; tries++) {
                size_t other = g_rand_int_range(generator, 0, nodes);
                if (other == i || joined[i * n + other])
                    continue;
                joined[i * n + j] = joined[j * n + i] = move = false;
                j = other;
                joined[i * n + j] = joined[j * n + i] = true;
            }
            graph_builder_add_edge(builder, (int)i, (int)j, 1, NULL);
        }
    }
    return graph_builder_finish(builder, false, NULL);
}

struct graph *generate_geometric(GRand *generator, int nodes, double radius, double width)
{
    size_t n = nodes;
    g_autofree double *points = g_new0(double, 2 * n);
    for (size_t i = 0; i < 2 * n; i++)
        points[i] = g_rand_double(generator);

    g_autoptr(GraphBuilder) builder = start(nodes, points);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i + 1; j < n; j++) {
            double d = hypot(points[2 * i] - points[2 * j], points[2 * i + 1] - points[2 * j + 1]);
            if (d <= radius)
                graph_builder_add_edge(builder, (int)i, (int)j, exp(-pow(d / width, 2)), NULL);
        }
    }
    return graph_builder_finish(builder, false, NULL);
}
