#include "pairs.h"

#include "sonde/learn/learn.h"

#include <math.h>

static double total_weight(int count, const struct edge *edges)
{
    double sum = 0;
    for (int e = 0; e < count; e++)
        sum += edges[e].weight;
    return sum;
}

static double entropy(int count, const double *shares)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum -= shares[k] > 0 ? shares[k] * log(shares[k]) : 0;
    return sum;
}

/* 2 I(found; true) / (H(found) + H(true)), from the shares of all pairs. */
static double normalised_information(double found, double truth, double both)
{
    double apart = entropy(4, (double[]){found, 1 - found, truth, 1 - truth});
    double joint =
        entropy(4, (double[]){both, found - both, truth - both, 1 - found - truth + both});
    return apart > 0 ? fmax(2 * (apart - joint) / apart, 0) : found == truth;
}

struct recovery score_recovery(const struct graph *learned, const struct graph *known)
{
    int node_count = known->node_count, found_count = learned->edge_count,
        true_count = known->edge_count;
    const struct edge *found = learned->edges, *truth = known->edges;
    double found_sum = total_weight(found_count, found), true_sum = total_weight(true_count, truth);
    double both = 0, wrong = 0, whole = 0, pairs = (double)pair_count(node_count);
    for (int f = 0, t = 0; f < found_count || t < true_count;) {
        int64_t a =
            f < found_count ? (int64_t)found[f].source * node_count + found[f].target : INT64_MAX;
        int64_t b =
            t < true_count ? (int64_t)truth[t].source * node_count + truth[t].target : INT64_MAX;
        double estimate = a <= b ? found[f++].weight / found_sum : 0;
        double exact = b <= a ? truth[t++].weight / true_sum : 0;
        both += a == b;
        wrong += pow(estimate - exact, 2);
        whole += exact * exact;
    }
    return (struct recovery){
        .precision = both / MAX(found_count, 1),
        .recall = both / MAX(true_count, 1),
        .f_measure = 2 * both / MAX(found_count + true_count, 1),
        .nmi = normalised_information(found_count / pairs, true_count / pairs, both / pairs),
        .weight_error = whole > 0 ? sqrt(wrong / whole) : found_count > 0,
    };
}
