/* How restless each node is, learned from sparse readings. */
#pragma once

#include "likelihood.h"

/* New node scales for the prior at which the blocks were last costed. The caller frees them. */
double *node_scale_estimate(const struct graph *graph, GPtrArray *blocks,
                            const struct prior *prior);
