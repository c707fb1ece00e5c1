/* A node's variance is scaled by the size of its leave-one-out residuals. Maximising the evidence
 * instead would overfit: a free factor for each node can mimic any one field. The estimate leans on
 * the neighbours' readings, which lean on the network's. */
#include "node_scale.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

/* By chance alone, a mean of k squared residuals has the relative variance
 * square_variance / k. The less the
 * nodes differ beyond that, the more both doubts are raised. */
static double doubt_factor(int n, const double *squares, const double *counts, double usual)
{
    double excess = 0, readings = 0;
    for (int i = 0; i < n; i++)
        if (counts[i] > 0) {
            excess += counts[i] * pow(squares[i] / counts[i] / usual - 1, 2) - square_variance;
            readings += counts[i];
        }
    return excess > 0 ? CLAMP(square_variance * readings / excess / own_doubt, 1, most_doubt)
                      : most_doubt;
}

double *node_scale_estimate(const struct graph *graph, GPtrArray *blocks, const double *before)
{
    int n = graph->node_count;
    g_autofree double *squares = linalg_zeros(n, 1);
    g_autofree double *counts = linalg_zeros(n, 1);
    for (unsigned b = 0; b < blocks->len; b++)
        block_add_residuals(blocks->pdata[b], squares, counts);

    double all_squares = 0, all_counts = 0;
    for (int i = 0; i < n; i++) {
        squares[i] *= before[i] * before[i]; /* as if no scale had been fitted */
        all_squares += squares[i];
        all_counts += counts[i];
    }
    double *node_scale = linalg_zeros(n, 1), usual = all_squares / all_counts, log_mean = 0;
    double factor = doubt_factor(n, squares, counts, usual);
    double own = factor * own_doubt, neighbours = factor * neighbour_doubt;
    for (int i = 0; i < n; i++) {
        double near_squares = 0, near_counts = 0;
        for (int e = graph->first[i]; e < graph->first[i + 1]; e++) {
            near_squares += squares[graph->neighbour[e]];
            near_counts += counts[graph->neighbour[e]];
        }
        double near = (near_squares + neighbours * usual) / (near_counts + neighbours);
        double variance = (squares[i] + own * near) / (counts[i] + own);
        node_scale[i] = usual > 0 ? sqrt(variance / usual) : 1;
        log_mean += counts[i] * log(node_scale[i]) / all_counts;
    }
    for (int i = 0; i < n; i++)
        node_scale[i] *= exp(-log_mean);
    return node_scale;
}
