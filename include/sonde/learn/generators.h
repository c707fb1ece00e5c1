/* Seeded random graphs. Nodes are named n0, n1, ...; a draw may be disconnected. */
#pragma once

#include "sonde/graph/graph.h"

/* A ring of the even degree, each edge moved to a random node with the given probability. */
struct graph *generate_watts_strogatz(GRand *generator, int nodes, int degree, double rewiring);

/* Points in the unit square, joined within the radius with weight exp(-(distance / width)^2). */
struct graph *generate_geometric(GRand *generator, int nodes, double radius, double width);
