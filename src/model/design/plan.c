/* Schedules for nodes that cannot be polled. A node's variance grows in proportion to the time
 * since it was read, so the least weighted variance for a total cost has
 *     rate_i in proportion to sqrt(importance_i restlessness_i / cost_i).
 * The error under a plan is that of a tracker which was given the plan's readings. A sleeping node
 * cannot be woken, so a plan for a target also bounds how long any may sleep. */
#include "../constants.h"
#include "../infer/estimate.h"
#include "../lifecycle.h"
#include "sonde/linalg/linalg.h"

enum { SIMULATED_READINGS = 300, MOST_TRIALS = 6, TICK_GAPS = 16 };

struct planner {
    struct tracker *tracker;
    const struct plan_request *request;
    int n;
    double *share; /* of all readings, for each node */
    double *mean, *interval, *diffusion;
    double shortest, longest; /* intervals */
};

/* Golden-ratio steps along the locality order spread neighbours evenly from 0 to 1. */
static double phase(const struct tracker *tracker, int node)
{
    int place = tracker->kernels->locality ? tracker->kernels->locality[node] : node;
    return fmod((place + 1) * 0.6180339887498949, 1);
}

/* Nodes with one interval would wake together for ever, and leave the field unwatched between. */
static double stagger(const struct tracker *tracker, int node)
{
    return pow(stagger_ratio, fmod(7 * phase(tracker, node), 1) - 0.5);
}

/* How fast each node's readings have wandered, in squared units a second; 0 if that is unknown.
 * Unlike the fit, this remembers the storms. */
static double *measure_diffusion(const struct tracker *tracker)
{
    int n = tracker->graph->node_count;
    const struct tally *tallies = tracker->log.tallies;
    double steps = 0, lags = 0, *diffusion = linalg_zeros(n, 1);
    for (int i = 0; i < n; i++) {
        steps += tallies[i].steps / n;
        lags += tallies[i].lags / n;
    }
    for (int i = 0; i < n && lags > 0; i++) {
        double own =
            tallies[i].count / (tallies[i].count + diffusion_doubt) * (tallies[i].lags > 0);
        double w = own * own_diffusion;
        diffusion[i] =
            (w > 0 ? w * tallies[i].steps / tallies[i].lags : 0) + (1 - w) * steps / lags;
    }
    return diffusion;
}

static bool share_out(const struct planner *p)
{
    const struct plan_request *request = p->request;
    const struct prior *prior = p->tracker->prior;
    double total = 0;
    for (int i = 0; i < p->n; i++) {
        double restlessness =
            prior->node_scale[i] / warp_slope(&prior->parameters.warp, p->mean[i]);
        if (p->diffusion[i] > 0)
            restlessness =
                pow(restlessness, 1 - diffusion_say) * pow(p->diffusion[i], diffusion_say / 2);
        if (!request->eligible || request->eligible[i])
            p->share[i] = restlessness / stagger(p->tracker, i) *
                          sqrt((request->importance ? request->importance[i] : 1) /
                               (request->cost ? request->cost[i] : 1));
        total += p->share[i];
    }
    for (int i = 0; i < p->n && total > 0; i++)
        p->share[i] /= total;
    return total > 0;
}

/* rate is in readings a second, over the whole network. Returns what the bounds leave of it. */
static double set_intervals(const struct planner *p, double rate)
{
    double total = 0;
    for (int i = 0; i < p->n; i++) {
        double longest = p->longest;
        if (p->request->target_sd > 0)
            longest = fmin(longest, pow(most_drift * p->request->target_sd, 2) / p->diffusion[i]);
        longest *= stagger(p->tracker, i);
        p->interval[i] =
            p->share[i] > 0 ? fmax(fmin(1 / (rate * p->share[i]), longest), p->shortest) : INFINITY;
        total += 1 / p->interval[i];
    }
    return total;
}

/* The seconds between rounds, while the latest readings still come in rounds. Nodes that wake when
 * they are told to bring it near 0. */
static double measure_tick(const struct tracker *tracker)
{
    const GArray *recent = tracker->log.recent;
    const struct sample *samples = (const struct sample *)recent->data;
    double tick = tracker->prior->parameters.cadence;
    for (unsigned k = recent->len, gaps = 0; k > 1 && gaps < TICK_GAPS; k--) {
        double gap = fabs(samples[k - 1].time - samples[k - 2].time);
        gaps += gap > 0;
        tick = gap > 0 ? fmin(tick, gap) : tick;
    }
    return tick;
}

/* At the time of a round, if the readings come in rounds. */
static double error_at(const struct planner *p, double rate)
{
    double total = set_intervals(p, rate), step = measure_tick(p->tracker);
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct sample));
    for (int i = 0; i < p->n; i++)
        for (int k = 0; k < SIMULATED_READINGS / total / p->interval[i]; k++) {
            double age = (k + phase(p->tracker, i)) * p->interval[i];
            struct sample sample = {p->request->time - step * floor(age / step), p->mean[i], i};
            g_array_append_val(samples, sample);
        }
    g_autoptr(Tracker) trial = tracker_fork(p->tracker, series_of(samples), SIMULATED_READINGS);
    return tracker_stated_error(trial, p->request->time, p->request->importance) *
           audit_factor(&p->tracker->audit);
}

/* Bisects, then interpolates, between every node at its longest interval and at its shortest. */
static double rate_for_target(const struct planner *p)
{
    double target = p->request->target_sd;
    double rate[2] = {set_intervals(p, 0), 4 * set_intervals(p, INFINITY)}, error[2] = {NAN, NAN};
    for (int k = 0; k < MOST_TRIALS; k++) {
        double middle = sqrt(rate[0] * rate[1]), found = error_at(p, middle);
        rate[found <= target] = middle;
        error[found <= target] = found;
    }
    double part = (error[0] - target) / (error[0] - error[1]);
    return isnan(error[0])   ? 0
           : isnan(error[1]) ? INFINITY
                             : rate[0] * pow(rate[1] / rate[0], part);
}

/* Only longer watching earns longer sleep, and a quiet night says nothing of the sunrise. Readings
 * that came in rounds tell nothing of the field between them, so none is asked for more often. */
static void bound_sleep(struct planner *p)
{
    double span = audit_span(&p->tracker->audit), cadence = p->tracker->prior->parameters.cadence;
    double intervals = fmax(p->tracker->log.used / p->n, 4);
    p->longest = fmax(sleep_growth * span / sqrt(intervals), least_audit_gap);
    if (span < DAY)
        p->longest = fmin(p->longest, fmax(first_day_sleep, first_day_rounds * cadence));
    p->shortest = fmin(cadence, p->longest);
}

double tracker_plan(struct tracker *tracker, const struct plan_request *request, double *interval,
                    double *next_time)
{
    int n = tracker->graph->node_count;
    g_autofree double *share = linalg_zeros(n, 1);
    g_autofree double *mean = linalg_zeros(n, 1);
    g_autofree double *diffusion = measure_diffusion(tracker);
    struct planner planner = {tracker, request, n, share, mean, interval, diffusion, 0, INFINITY};
    tracker_estimate(tracker, request->time, &(struct map){mean});
    bool moves = tracker->prior->temporal_count > 1, anyone = share_out(&planner);
    double rate = request->readings_per_day / DAY;
    if (rate == 0 && moves && anyone) {
        bound_sleep(&planner);
        rate = rate_for_target(&planner);
    }
    bool reads = set_intervals(&planner, rate) > 0;

    for (int i = 0; i < n; i++) {
        /* The node's own grid of times, so that asking again does not shift it. */
        const struct tally *tally = &tracker->log.tallies[i];
        double after =
            fmax(request->time, tally->count ? tally->time + interval[i] / 2 : -INFINITY);
        double slots = ceil(after / interval[i] - phase(tracker, i)) + phase(tracker, i);
        next_time[i] = isinf(interval[i]) ? INFINITY : slots * interval[i];
    }
    if (reads && moves)
        return error_at(&planner, rate);
    struct model_summary summary;
    tracker_summarise(tracker, request->time, request->importance, &summary);
    return summary.expected_error;
}
