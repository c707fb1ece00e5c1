/* Schedules for nodes that cannot be polled. A node's variance grows in proportion to the time
 * since it was read, so the least weighted variance for a total cost has
 *     rate_i in proportion to sqrt(importance_i restlessness_i / cost_i).
 * The error under a plan is that of a model which was given the plan's readings. */
#include "../state.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { SIMULATED_READINGS = 400, HALVINGS = 9 };

struct planner {
    struct tracker *model;
    const struct plan_request *request;
    double *share; /* of all readings, for each node */
    double *mean;
};

/* Golden-ratio steps along the locality order spread neighbours evenly over the interval. */
static double phase(const struct tracker *model, int node)
{
    int place = model->kernels->locality ? model->kernels->locality[node] : node;
    return fmod((place + 1) * 0.6180339887498949, 1);
}

static bool share_out(const struct planner *p)
{
    const struct plan_request *request = p->request;
    const struct prior *prior = p->model->prior;
    double total = 0;
    for (int i = 0; i < prior->node_count; i++) {
        double restlessness =
            prior->node_scale[i] / warp_slope(&prior->parameters.warp, p->mean[i]);
        if (!request->eligible || request->eligible[i])
            p->share[i] = restlessness * sqrt((request->importance ? request->importance[i] : 1) /
                                              (request->cost ? request->cost[i] : 1));
        total += p->share[i];
    }
    for (int i = 0; i < prior->node_count && total > 0; i++)
        p->share[i] /= total;
    return total > 0;
}

/* rate is in readings a second, over the whole network. */
static double error_at(const struct planner *p, double rate)
{
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(struct reading));
    for (int i = 0; i < p->model->graph->node_count; i++)
        for (int k = 0; k < p->share[i] * SIMULATED_READINGS; k++) {
            double age = (k + phase(p->model, i)) / (rate * p->share[i]);
            struct reading reading = {0, p->request->time - age, p->mean[i], i};
            g_array_append_val(readings, reading);
        }
    g_autoptr(Tracker) trial = tracker_smoother(p->model, (void *)readings->data, readings->len);
    trial->limits.kept = SIMULATED_READINGS;
    struct model_summary summary;
    tracker_summarise(trial, p->request->time, p->request->importance, &summary);
    return summary.expected_error;
}

/* Bisects between one reading in a slow timescale, and every node many times in a fast one. */
static double rate_for_target(const struct planner *p)
{
    const struct prior *prior = p->model->prior;
    double low = 1 / prior_timescale(prior, false);
    double high = 20.0 * prior->node_count / prior_timescale(prior, true);
    for (int k = 0; k < HALVINGS; k++) {
        double middle = sqrt(low * high);
        *(error_at(p, middle) > p->request->target_sd ? &low : &high) = middle;
    }
    return high;
}

double tracker_plan(struct tracker *model, const struct plan_request *request, double *interval,
                    double *next_time)
{
    int n = model->graph->node_count;
    g_autofree double *share = linalg_zeros(n, 1);
    g_autofree double *mean = linalg_zeros(n, 1);
    struct planner planner = {model, request, share, mean};
    tracker_estimate(model, request->time, mean, NULL, NULL);
    bool moves = model->prior->temporal_count > 1, anyone = share_out(&planner);
    double rate = request->readings_per_day / DAY;
    if (rate == 0 && moves && anyone)
        rate = rate_for_target(&planner);

    for (int i = 0; i < n; i++) {
        interval[i] = next_time[i] = rate * share[i] > 0 ? 1 / (rate * share[i]) : INFINITY;
        if (isinf(interval[i]))
            continue;
        /* The node's own grid of times, so that asking again does not shift it. */
        const struct tally *tally = &model->tallies[i];
        double after =
            fmax(request->time, tally->count ? tally->time + interval[i] / 2 : -INFINITY);
        next_time[i] =
            (ceil(after / interval[i] - phase(model, i)) + phase(model, i)) * interval[i];
    }
    if (rate > 0 && moves && anyone)
        return error_at(&planner, rate);
    struct model_summary summary;
    tracker_summarise(model, request->time, request->importance, &summary);
    return summary.expected_error;
}
