/* Ordinary kriging from one neighbourhood: factored once, then used for any number of places. */
#pragma once

#include "variogram.h"

enum { KRIGING_MOST = 48, KRIGING_AT_ONCE = 64 }; /* nodes; places */

struct kriging {
    const struct variogram *variogram; /* borrowed */
    int count, nodes[KRIGING_MOST];
    struct place places[KRIGING_MOST];
    double from_first[KRIGING_MOST];
    double factor[KRIGING_MOST * KRIGING_MOST];
    int rank; /* count - 1; or 0 if the variogram is nothing, and the first node speaks for all */
};

/* How many neighbours to krige from: fewer where there are many nodes to do it for. */
int kriging_reach(int node_count);

void kriging_prepare(struct kriging *kriging, const struct variogram *variogram,
                     const struct place *places, int count, const int *nodes);

/* For up to KRIGING_AT_ONCE places. weights[p + count k] is that of node k at place p, and a
 * place's sum to 1. variances[count] are those of the errors. */
void kriging_weights(const struct kriging *kriging, int count, const struct place *places,
                     double *weights, double *variances);
