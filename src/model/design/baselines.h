/* The two samplers that the published one is compared with. Both look only at the graph. */
#pragma once

#include "sonde/model/tracker.h"

/* Made on first use, in *samplers. */
struct baselines;
void baselines_free(struct baselines *baselines); /* accepts NULL, as does the next */
size_t baselines_bytes(const struct baselines *baselines);

/* Perraudin et al.: each node's |g(L) e_i|^2 for the low-pass g = 1 / h, to which its chance of
 * being drawn is proportional. NULL if the filter is improper. */
const double *baselines_local_uncertainty(struct baselines **baselines, const struct graph *graph,
                                          const struct filter *filter);

/* Anis et al.: the node at that place in the greedy order, which lists every node once. */
int baselines_spectral_proxy(struct baselines **baselines, const struct graph *graph, int place);
