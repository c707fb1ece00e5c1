/* Seeded random graphs. Nodes are named n0, n1, ...; a draw may be disconnected. */
#pragma once

#include "sonde/graph/graph.h"

/* A ring of the even degree, each edge moved to a random node with the given probability. */
struct graph *generate_watts_strogatz(GRand *generator, int nodes, int degree, double rewiring);

/* Points in the unit square, joined within the radius with weight exp(-(distance / width)^2). */
struct graph *generate_geometric(GRand *generator, int nodes, double radius, double width);

/* The geometric graph with weights exp(-d^2 / (2 * 0.5^2)) of at least 0.75 that the graph
 * learning literature uses at 20 nodes; larger ones keep its density of points. */
struct graph *generate_rbf(GRand *generator, int nodes);

struct graph *generate_erdos_renyi(GRand *generator, int nodes, double probability);

/* Each new node joins `links` earlier ones, chosen in proportion to their degree. */
struct graph *generate_barabasi_albert(GRand *generator, int nodes, int links);
