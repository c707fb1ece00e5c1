/* Structure at several scales, from nested random subsets of the nodes. Time and memory are linear
 * in the edges on any graph: nothing is factored, so nothing fills in. */
#pragma once

#include "kernel.h"

/* From the coarsest level, with a few landmarks, to the finest. Free each with g_free. */
void landmarks_features(const struct graph *graph, struct features *levels[FEATURE_LEVELS]);

/* Each node's place in an order that keeps neighbours close. The caller frees it. */
int *landmarks_locality(const struct graph *graph);

/* The median of the weighted degrees above zero; 1 if there is no edge. */
double graph_median_degree(const struct graph *graph);
