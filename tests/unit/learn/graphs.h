/* The other families of random graphs that the graph learning literature uses. */
#pragma once

#include "sonde/learn/generators.h"

/* The geometric graph with weights exp(-d^2 / (2 * 0.5^2)) of at least 0.75 that the graph
 * learning literature uses at 20 nodes; larger ones keep its density of points. */
struct graph *generate_rbf(GRand *generator, int nodes);

struct graph *generate_erdos_renyi(GRand *generator, int nodes, double probability);

/* Each new node joins `links` earlier ones, chosen in proportion to their degree. */
struct graph *generate_barabasi_albert(GRand *generator, int nodes, int links);
