/* Ordinary kriging from one neighbourhood: factored once, then used for any number of places. */
#pragma once

#include "variogram.h"

enum { KRIGING_MOST = 48 };

struct kriging {
    const struct variogram *variogram; /* borrowed, as are the next */
    const struct place *places;
    int count, nodes[KRIGING_MOST];
    double from_first[KRIGING_MOST];
    double factor[KRIGING_MOST * KRIGING_MOST];
    int rank; /* count - 1; or 0 if the variogram is nothing, and the first node speaks for all */
};

/* How many neighbours to krige from: fewer where there are many nodes to do it for. */
int kriging_reach(int node_count);

void kriging_prepare(struct kriging *kriging, const struct variogram *variogram,
                     const struct place *places, int count, const int *nodes);

/* Fills weights[count], which sum to 1, and returns the variance of the error. */
double kriging_weights(const struct kriging *kriging, const struct place *place, double *weights);
