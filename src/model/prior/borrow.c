#include "borrow.h"

#include "../constants.h"
#include "kriging.h"
#include "landmarks.h"
#include "moments.h"
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"

struct lending {
    struct climatology *climatology;
    const double *readings;
    double variance;
    int count, *lenders; /* the nodes whose history can be trusted */
    int reach;
    struct neighbour *near; /* each node's nearest lenders, itself included */
    struct place *places;   /* NULL without coordinates */
    double mean;            /* of the lenders' levels */
};

/* What to take from whom, and the variance of what that misses. */
struct loan {
    int count, nodes[KRIGING_MOST];
    double weights[KRIGING_MOST], variance;
};

static void choose_lenders(struct lending *l)
{
    int n = l->climatology->node_count;
    double squares = 0, sum = 0;
    for (int i = 0; i < n; i++) {
        squares += l->readings[i] * l->readings[i];
        sum += l->readings[i];
    }
    l->lenders = g_new(int, (unsigned)n);
    for (int i = 0; i < n; i++)
        if (l->readings[i] >= fmin(typical_readings, squares / sum / 2))
            l->lenders[l->count++] = i;
    for (int k = 0; k < l->count; k++)
        l->mean += l->climatology->level[l->lenders[k]] / l->count;
}

static void find_nearest(struct lending *l, const struct graph *graph)
{
    enum { ALONG_EDGES = 9 };
    if (!graph->coordinates) {
        g_autofree double *length = graph_edge_lengths(graph);
        l->reach = ALONG_EDGES;
        l->near = nearest_along_edges(graph, length, l->count, l->lenders, l->reach);
        return;
    }
    l->places = places_of(graph);
    l->reach = MIN(l->count, kriging_reach(graph->node_count));
    g_autofree double *points = graph_points(graph);
    g_autofree double *lenders = linalg_zeros(3, l->count);
    for (size_t k = 0; k < (size_t)l->count; k++)
        memcpy(lenders + 3 * k, l->places[l->lenders[k]].at, 3 * sizeof(double));
    l->near = nearest_in_space(l->count, lenders, graph->node_count, points, l->reach);
}

/* Of the whole value: level, harmonics and departures. */
static void read_moments(const void *data, int count, const int *nodes, double *out)
{
    const struct lending *l = data;
    const struct climatology *c = l->climatology;
    for (int j = 0; j < count; j++)
        for (int i = 0; i < count; i++)
            out[j * count + i] = (c->level[nodes[i]] - l->mean) * (c->level[nodes[j]] - l->mean);
    climatology_add_departures(c, l->variance, count, nodes, out);
    climatology_add_cycles(c, 1, count, nodes, out);
}

/* By kriging; or along edges by inverse squared distance, with a variance of 1. */
static struct loan loan_for(const struct lending *l, int node)
{
    struct loan loan = {.variance = 1};
    const struct neighbour *near = l->near + (size_t)node * l->reach;
    double total = DBL_MIN;
    for (int k = 0; k < l->reach && near[k].index >= 0; k++)
        if (l->lenders[near[k].index] != node) {
            total += loan.weights[loan.count] = 1 / (DBL_EPSILON + pow(near[k].distance, 2));
            loan.nodes[loan.count++] = l->lenders[near[k].index];
        }
    for (int k = 0; k < loan.count; k++)
        loan.weights[k] /= total;
    if (l->places && loan.count > 0) {
        struct kriging kriging;
        kriging_prepare(&kriging, &l->climatology->header.variogram, l->places, loan.count,
                        loan.nodes);
        kriging_weights(&kriging, 1, &l->places[node], loan.weights, &loan.variance);
    }
    return loan;
}

static double level_lent(const struct lending *l, const struct loan *loan)
{
    double level = l->mean;
    for (int k = 0; k < loan->count; k++)
        level += loan->weights[k] * (l->climatology->level[loan->nodes[k]] - l->mean);
    return level;
}

/* The mean square by which the loan misses a node's harmonics. */
static double harmonics_missed(const struct climatology *c, const struct loan *loan, size_t node)
{
    double sum = 0;
    for (size_t h = 0; h < (size_t)c->header.harmonic_count; h++)
        for (size_t side = 0; side < 2; side++) {
            const double *amplitude = c->harmonics + 2 * h * c->node_count + side;
            double miss = amplitude[2 * node];
            for (int k = 0; k < loan->count; k++)
                miss -= loan->weights[k] * amplitude[2 * (size_t)loan->nodes[k]];
            sum += miss * miss / 2;
        }
    return sum;
}

/* values[width] for each node; scale, if given, is the unit of each node's. Returns how much the
 * sum of the node's squares has grown. */
static double blend(const struct loan *loan, double share, const double *scale, size_t node,
                    size_t width, double *values)
{
    double growth = 0;
    for (size_t w = 0; w < width; w++) {
        double lent = 0, *own = &values[node * width + w];
        for (int k = 0; k < loan->count; k++)
            lent += loan->weights[k] * values[loan->nodes[k] * width + w] *
                    (scale ? scale[loan->nodes[k]] / scale[node] : 1);
        growth -= *own * *own;
        *own += share * (lent - *own);
        growth += *own * *own;
    }
    return growth;
}

static void borrow_movements(struct climatology *c, struct loan loan, double share, int node)
{
    for (size_t h = 0; h < (size_t)c->header.harmonic_count; h++)
        blend(&loan, share, NULL, node, 2, c->harmonics + 2 * h * c->node_count);
    for (int k = 0; k < 2 && c->modes[k]; k++) {
        double *own = &c->kernels[k].own[node], lenders_own = 0;
        for (int j = 0; j < loan.count; j++)
            lenders_own += c->kernels[k].own[loan.nodes[j]] / loan.count;
        *own -= blend(&loan, share, c->node_scale, node, c->modes[k]->count, c->modes[k]->values);
        *own = fmax(*own, lenders_own);
    }
}

/* Each lender borrows too, to see how much of a loan's variance lies in levels and harmonics. */
static void lend(const struct lending *l)
{
    struct climatology *c = l->climatology;
    int n = c->node_count;
    g_autofree double *lent = linalg_zeros(n, 1), *variance = linalg_zeros(n, 1);
    double *doubt = c->kernels[SPATIAL_DOUBT - SPATIAL_HISTORY].own;
    double levels = 0, harmonics = 0, total = DBL_MIN;
    for (int i = 0, k = 0; i < n; i++) {
        struct loan loan = loan_for(l, i);
        lent[i] = level_lent(l, &loan);
        variance[i] = loan.variance;
        if (k < l->count && l->lenders[k] == i) {
            k++;
            levels += pow(c->level[i] - lent[i], 2);
            harmonics += harmonics_missed(c, &loan, i);
            total += loan.variance;
        } else if (loan.count > 0) {
            doubt[i] = typical_readings / (typical_readings + l->readings[i]);
            borrow_movements(c, loan, doubt[i], i);
        }
    }
    for (int i = 0; i < n; i++) {
        double sampling = readings_per_glimpse * c->node_scale[i] * c->node_scale[i];
        double unknown = variance[i] / total * levels;
        double shrinkage = sampling / (sampling + unknown * l->readings[i]);
        c->level[i] += shrinkage * (lent[i] - c->level[i]);
        doubt[i] = shrinkage * unknown + doubt[i] * variance[i] / total * harmonics;
    }
}

void climatology_borrow(struct climatology *climatology, const struct graph *graph,
                        const double *readings, double variance)
{
    struct lending l = {climatology, readings, variance};
    choose_lenders(&l);
    find_nearest(&l, graph);
    if (l.places)
        climatology->header.variogram = variogram_fit(&(struct variogram_request){
            graph, l.places, l.lenders, l.count, read_moments, &l, history_fields});
    lend(&l);
    g_free(l.lenders);
    g_free(l.near);
    g_free(l.places);
}
