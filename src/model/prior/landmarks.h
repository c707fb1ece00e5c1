/* Structure at several scales, from nested random subsets of the nodes. Time and memory are linear
 * in the edges on any graph: nothing is factored, so nothing fills in. */
#pragma once

#include "kernel.h"

/* Both fill levels from the coarsest to the finest; free each with g_free. This one has `count`,
 * from a few landmarks on. */
void landmarks_along_edges(const struct graph *graph, int count, struct features **levels);

/* This one begins where knots leave off, and returns how many that takes, up to `most`. */
int landmarks_in_space(const struct graph *graph, const double *points, int most,
                       struct features **levels);

/* Each node's place in an order that keeps neighbours close. The caller frees it. */
int *landmarks_locality(const struct graph *graph);

/* The median of the weighted degrees above zero; 1 if there is no edge. */
double graph_median_degree(const struct graph *graph);

/* A weight is a conductance, so an edge's length is weight^-1/2. The caller frees them. */
double *graph_edge_lengths(const struct graph *graph);
