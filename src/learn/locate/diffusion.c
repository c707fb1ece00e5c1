#include "diffusion.h"
#include "../chebyshev.h"

#include <math.h>

static const double TOLERANCE = 1e-13;

struct diffusion *diffusion_new(const struct graph *graph)
{
    size_t n = graph->node_count;
    struct diffusion *d = g_new(struct diffusion, 1);
    *d = (struct diffusion){
        .graph = graph,
        .diagonal = g_new0(double, n),
        .coefficients = g_array_new(false, false, sizeof(double)),
        .term = {g_new0(double, n), g_new0(double, n)},
        .reached = g_new0(int, n),
        .is_reached = g_new0(bool, n),
    };
    double *degree = d->diagonal, trace = DBL_MIN, bound = DBL_MIN;
    for (const struct edge *e = graph->edges; e < graph->edges + graph->edge_count; e++) {
        degree[e->source] += e->weight;
        degree[e->target] += e->weight;
        trace += 2 * e->weight;
    }
    for (const struct edge *e = graph->edges; e < graph->edges + graph->edge_count; e++)
        bound = fmax(bound, degree[e->source] + degree[e->target]); /* Anderson and Morley */
    d->unit = 2 / bound;
    d->half_range = bound / trace * (double)n / 2;
    for (size_t i = 0; i < n; i++)
        d->diagonal[i] = degree[i] * d->unit - 1;
    return d;
}

void diffusion_free(struct diffusion *d)
{
    g_free(d->diagonal);
    g_array_unref(d->coefficients);
    g_free(d->term[0]);
    g_free(d->term[1]);
    g_free(d->reached);
    g_free(d->is_reached);
    g_free(d);
}

double diffusion_set_scale(struct diffusion *d, double tau)
{
    chebyshev_decay(tau * d->half_range, TOLERANCE, d->coefficients);
    return d->coefficients->len * (d->graph->node_count + 2.0 * d->graph->edge_count);
}

static void reach(struct diffusion *d, int node)
{
    if (!d->is_reached[node])
        d->reached[d->reached_count++] = node;
    d->is_reached[node] = true;
}

/* Takes in the neighbours of the nodes from reached[first] on. Once most of the graph is in, the
 * rest follows in the order of memory, which is quicker to walk. */
static void widen(struct diffusion *d, int first)
{
    const struct graph *graph = d->graph;
    for (int k = first, end = d->reached_count; k < end; k++)
        for (int e = graph->first[d->reached[k]]; e < graph->first[d->reached[k] + 1]; e++)
            reach(d, graph->neighbour[e]);
    if (d->reached_count <= graph->node_count / 2)
        return;
    d->reached_count = graph->node_count;
    for (int i = 0; i < graph->node_count; i++)
        d->reached[i] = i;
}

void diffusion_apply(struct diffusion *d, double *v)
{
    const struct graph *graph = d->graph;
    const double *c = (const double *)d->coefficients->data;
    double *now = d->term[0], *before = d->term[1];
    if (d->work > DIFFUSION_MOST_WORK)
        return;
    d->reached_count = 0;
    for (int i = 0; i < graph->node_count; i++) {
        if (v[i] != 0) {
            reach(d, i);
            now[i] = v[i];
            v[i] *= c[0];
        }
    }
    bool whole = false;
    for (int k = 1, frontier = 0; k < (int)d->coefficients->len; k++) {
        int known = d->reached_count;
        if (!whole)
            widen(d, frontier);
        whole = d->reached_count == graph->node_count;
        frontier = known;
        size_t work = d->reached_count;
        for (int r = 0; r < d->reached_count; r++) { /* T_k = 2 x T_k-1 - T_k-2 */
            int i = d->reached[r];
            double pull = 0;
            for (int e = graph->first[i]; e < graph->first[i + 1]; e++)
                pull += graph->neighbour_weight[e] * now[graph->neighbour[e]];
            before[i] = (k == 1 ? 1 : 2) * (d->diagonal[i] * now[i] - d->unit * pull) - before[i];
            v[i] += c[k] * before[i];
            work += graph->first[i + 1] - graph->first[i];
        }
        d->work += (double)work;
        now = d->term[k % 2];
        before = d->term[1 - k % 2];
    }
    for (int r = 0; r < d->reached_count; r++) {
        int i = d->reached[r];
        now[i] = before[i] = 0;
        d->is_reached[i] = false;
    }
}
