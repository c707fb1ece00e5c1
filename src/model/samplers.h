/* The two samplers that the published one is compared with. Both look only at the graph. */
#pragma once

#include "sonde/model.h"

/* Made on first use, in *samplers. */
struct samplers;
void samplers_free(struct samplers *samplers); /* accepts NULL, as does the next */
size_t samplers_bytes(const struct samplers *samplers);

/* Perraudin et al.: each node's |g(L) e_i|^2 for the low-pass g = 1 / h, to which its chance of
 * being drawn is proportional. NULL if the filter is improper. */
const double *samplers_local_uncertainty(struct samplers **samplers, const struct graph *graph,
                                         const struct filter *filter);

/* Anis et al.: the node at that place in the greedy order, which lists every node once. */
int samplers_spectral_proxy(struct samplers **samplers, const struct graph *graph, int place);
