/* Readings that have left the working set still count, through each node's latest. Such a reading
 * measures the present value with, added to its noise, the variance of all the change since. */
#include "correction.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

struct memory {
    double value, error; /* standardised; the error is a variance */
};

/* Nodes read together share their change, which is kept between calls. */
struct change {
    double lag, factor[TEMPORAL_COUNT];
};

static bool remember(struct tracker *tracker, int node, double time, struct change *change,
                     struct memory *memory)
{
    const struct prior *prior = tracker->prior;
    const struct tally *tally = &tracker->log.tallies[node];
    if (tally->count == 0 || tracker->posterior->slot[node] >= 0)
        return false;
    if (isnan(tracker->latest_value[node]))
        tracker->latest_value[node] =
            standardise(&prior->parameters, prior->climatology,
                        &(struct sample){tally->time, tally->value, node});
    if (change->lag != time - tally->time) {
        change->lag = time - tally->time;
        prior_change_factors(prior, change->lag, change->factor);
    }
    *memory =
        (struct memory){tracker->latest_value[node],
                        prior_noise(prior, node) + prior_variance(prior, node, change->factor)};
    return true;
}

static void update(struct memory memory, double *mean, double *variance)
{
    *mean += *variance / (*variance + memory.error) * (memory.value - *mean);
    *variance *= memory.error / (*variance + memory.error);
}

void correct_node(struct tracker *tracker, int node, double time, double *mean, double *variance)
{
    struct memory memory;
    if (remember(tracker, node, time, &(struct change){0}, &memory))
        update(memory, mean, variance);
}

/* The sparse kernel with about one landmark for each of `count` readings, but finer than the
 * working set; NULL on a small graph. It is of space or of the edges, whichever the fit favours. */
static const struct kernel *unresolved_kernel(const struct tracker *tracker, int count)
{
    const struct spatial_kernels *kernels = tracker->kernels;
    const struct kernel *nearest[2] = {NULL};
    double least[2] = {INFINITY, INFINITY}, weight[2] = {0};
    double wanted = MAX(2 * tracker->limits.kept, count);
    for (int l = 0; l < FEATURE_LEVELS && kernels->levels[l]; l++) {
        bool kind = l < kernels->levels_in_space;
        double gap = fabs(log(kernels->levels[l]->landmark_count / wanted));
        nearest[kind] = gap < least[kind] ? &kernels->kernel[SPATIAL_SMOOTH + l] : nearest[kind];
        least[kind] = fmin(least[kind], gap);
        for (int t = 0; t < tracker->prior->temporal_count; t++)
            weight[kind] = fmax(weight[kind], tracker->prior->kernel[t].levels[l].weight);
    }
    return nearest[weight[1] > weight[0]];
}

/* What the working set missed is mostly at scales below its spacing, so residuals r_j nearby are
 * averaged, mean_i += sum K_ij w_j r_j / (1 + sum K_ij w_j), where w_j is the variance that j
 * shares with its neighbours over the rest. Variances stay as they are, which errs on the safe
 * side. */
static void spread_residuals(const struct tracker *tracker, struct view *view, int count,
                             const int *nodes, const struct memory *memories)
{
    const struct prior *prior = tracker->prior;
    const struct kernel *which = unresolved_kernel(tracker, count);
    if (!which || count == 0)
        return;
    g_autofree double *weighted = linalg_zeros(2, count);
    g_autofree double *sums = linalg_zeros(2, prior->node_count);
    for (size_t k = 0; k < (size_t)count; k++) {
        int node = nodes[k];
        double alone = 0;
        for (int t = 0; t < prior->temporal_count; t++)
            alone += prior->kernel[t].identity * prior_node_scale(prior, t, node) *
                     prior_node_scale(prior, t, node);
        weighted[2 * k] = MAX(view->variance[node] - alone, 0) / (memories[k].error + alone);
        weighted[2 * k + 1] = weighted[2 * k] * (memories[k].value - view->mean[node]);
    }
    kernel_apply(which, count, nodes, 2, weighted, sums);
    for (size_t i = 0; i < (size_t)prior->node_count; i++)
        if (tracker->posterior->slot[i] < 0)
            view->mean[i] += sums[2 * i + 1] / (1 + sums[2 * i]);
}

static void follow_disputes(const struct tracker *tracker, struct view *view)
{
    const struct prior *prior = tracker->prior;
    struct dispute disputes[MOST_DISPUTES];
    int count = tracker->outliers ? outliers_disputes(tracker->outliers, disputes) : 0;
    for (const struct dispute *d = disputes; d < disputes + count; d++) {
        if (!d->insistent || view->time < d->time)
            continue;
        double said = standardise(&prior->parameters, prior->climatology,
                                  &(struct sample){d->time, d->value, d->node});
        view->mean[d->node] +=
            (said - view->mean[d->node]) *
            temporal_correlation(&prior->parameters, TEMPORAL_SLOW, view->time - d->time);
    }
}

void correct_view(struct tracker *tracker, struct view *view)
{
    unsigned n = tracker->log.node_count;
    g_autofree int *nodes = g_new(int, n);
    g_autofree struct memory *memories = g_new(struct memory, n);
    struct change change = {0};
    int count = 0;
    for (int i = 0; i < (int)n; i++) {
        view->correction[i] = 1;
        if (remember(tracker, i, view->time, &change, &memories[count]))
            nodes[count++] = i;
    }
    spread_residuals(tracker, view, count, nodes, memories);
    for (int k = 0; k < count; k++) {
        double before = view->variance[nodes[k]];
        update(memories[k], &view->mean[nodes[k]], &view->variance[nodes[k]]);
        view->correction[nodes[k]] = view->variance[nodes[k]] / before;
    }
    follow_disputes(tracker, view);
}
