/* A node's variance is scaled by how much its readings surprise the others. Maximising the evidence
 * instead would overfit: a free factor for each node can mimic any one field. The estimate leans on
 * the neighbours' readings, which lean on the network's. */
#include "spreads.h"

#include "sonde/linalg.h"

#include <math.h>

static const double own_doubt = 6;        /* readings that the neighbours' value counts as */
static const double neighbour_doubt = 12; /* and the network's, against theirs */

double *spreads_estimate(const struct graph *graph, GPtrArray *blocks, const struct prior *prior)
{
    int n = graph->node_count;
    g_autofree double *squares = linalg_zeros(n, 1);
    g_autofree double *counts = linalg_zeros(n, 1);
    for (unsigned b = 0; b < blocks->len; b++)
        block_add_surprises(blocks->pdata[b], squares, counts);

    double all_squares = 0, all_counts = 0;
    for (int i = 0; i < n; i++) {
        squares[i] /= prior->loading[i] * prior->loading[i]; /* as if no spread had been fitted */
        all_squares += squares[i];
        all_counts += counts[i];
    }
    double *spread = linalg_zeros(n, 1), usual = all_squares / all_counts, log_mean = 0;
    for (int i = 0; i < n; i++) {
        double near_squares = 0, near_counts = 0;
        for (int e = graph->first[i]; e < graph->first[i + 1]; e++) {
            near_squares += squares[graph->neighbour[e]];
            near_counts += counts[graph->neighbour[e]];
        }
        double near = (near_squares + neighbour_doubt * usual) / (near_counts + neighbour_doubt);
        double variance = (squares[i] + own_doubt * near) / (counts[i] + own_doubt);
        spread[i] = usual > 0 ? sqrt(variance / usual) : 1;
        log_mean += counts[i] * log(spread[i]) / all_counts;
    }
    for (int i = 0; i < n; i++)
        spread[i] *= exp(-log_mean);
    return spread;
}
