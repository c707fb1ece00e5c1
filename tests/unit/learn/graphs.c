#include "graphs.h"

#include "sonde/base/random.h"

#include <math.h>

static struct graph_builder *start(int nodes)
{
    struct graph_builder *builder = graph_builder_new();
    for (int i = 0; i < nodes; i++) {
        g_autofree char *id = g_strdup_printf("n%d", i);
        graph_builder_add_node(builder, &(struct node){id}, NULL);
    }
    return builder;
}

struct graph *generate_rbf(GRand *generator, int nodes)
{
    double width = sqrt(0.5 / fmax(1, nodes / 20.0));
    return generate_geometric(generator, nodes, width * sqrt(-log(0.75)), width);
}

struct graph *generate_erdos_renyi(GRand *generator, int nodes, double probability)
{
    g_autoptr(GraphBuilder) builder = start(nodes);
    for (int i = 0; i < nodes; i++)
        for (int j = i + 1; j < nodes; j++)
            if (g_rand_double(generator) < probability)
                graph_builder_add_edge(builder, i, j, 1, NULL);
    return graph_builder_finish(builder, false, NULL);
}

struct graph *generate_barabasi_albert(GRand *generator, int nodes, int links)
{
    g_autoptr(GraphBuilder) builder = start(nodes);
    g_autofree double *degree = g_new0(double, nodes);
    g_autofree double *chance = g_new0(double, nodes);
    for (int i = 1; i < nodes; i++) {
        for (int j = 0; j < i; j++)
            chance[j] = fmax(degree[j], 1);
        for (int k = 0; k < MIN(links, i); k++) {
            int j = random_weighted(generator, i, chance);
            chance[j] = 0;
            degree[i]++;
            degree[j]++;
            graph_builder_add_edge(builder, j, i, 1, NULL);
        }
    }
    return graph_builder_finish(builder, false, NULL);
}
