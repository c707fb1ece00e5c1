/* How restless each node is, learned from sparse readings. */
#pragma once

#include "likelihood.h"

/* New node scales, from the blocks as they were last costed under those before. The caller frees
 * them. */
double *node_scale_estimate(const struct graph *graph, GPtrArray *blocks, const double *before);
