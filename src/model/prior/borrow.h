/* A node with little history borrows its habits from the nodes around it. */
#pragma once

#include "climatology.h"

/* readings[] is how many each node has; the node scales are still in the values' unit. Fits the
 * climatology's variogram; moves each node's level, harmonics and modes toward those nearby, the
 * more the fewer its readings; and notes the variance of the error that is left. `variance` is that
 * of the departures over their node's scale. */
void climatology_borrow(struct climatology *climatology, const struct graph *graph,
                        const double *readings, double variance);
