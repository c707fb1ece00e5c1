/* How restless each node is, learned from sparse readings. */
#pragma once

#include "evidence.h"

/* New spreads for the prior at which the blocks were last costed. The caller frees them. */
double *spreads_estimate(const struct graph *graph, GPtrArray *blocks, const struct prior *prior);
