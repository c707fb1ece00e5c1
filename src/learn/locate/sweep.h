/* The sources of one sweep of readings, if it is a diffusion, and whether it is one. */
#pragma once

#include "sonde/learn/locate.h"

/* values[graph->node_count] has NAN where a node was not read. With `positive`, no source is a
 * sink. The suspects come in no order. */
struct location *sweep_locate(const struct graph *graph, const double *values, bool positive,
                              const struct locate_options *options, GError **error);
