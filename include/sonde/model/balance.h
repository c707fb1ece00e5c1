/* How quantities that share their nodes share the picks and the plan. */
#pragma once

#include <stdbool.h>

/* Each one's `weight` in a request, from its expected error over its target: NAN without a target,
 * or while it warms up. missing[], which may be NULL, marks those that no node brings. */
void balance_weights(int count, const double *ratios, const bool *missing, double *weights);
