/* Schedules for nodes that cannot be polled. A node's variance grows in proportion to the time
 * since it was read, so the least weighted variance for a total cost has
 *     rate_i in proportion to sqrt(importance_i restlessness_i / cost_i).
 * The error under a plan is that of a tracker which was given the plan's readings. A sleeping node
 * cannot be woken, so a plan for a target also bounds how long any may sleep.
 * Several fields add their weighted variances, and so the squares of their rates. */
#include "../constants.h"
#include "../infer/estimate.h"
#include "../lifecycle.h"
#include "sonde/linalg/linalg.h"

enum { SIMULATED_READINGS = 300, MOST_TRIALS = 6, TICK_GAPS = 16 };

/* One field's part in a plan. */
struct planner {
    struct tracker *tracker;
    const struct plan_request *request;
    int n;
    double *share; /* of all readings, for each node, if it were alone */
    double *mean, *diffusion;
    double shortest, longest; /* intervals */
    bool steers;              /* it has a target, which the plan's rate can serve */
    bool hopeless;            /* no rate meets it, so its nodes report as often as they may */
};

/* A schedule for some of those. */
struct timetable {
    const struct planner *fields;
    int count, n;
    const double *share;
    double *interval;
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
static double set_intervals(const struct timetable *t, double rate)
{
    double total = 0;
    for (int i = 0; i < t->n; i++) {
        double shortest = INFINITY, longest = INFINITY;
        for (const struct planner *p = t->fields; p < t->fields + t->count; p++) {
            if (!(p->share[i] > 0))
                continue;
            longest = fmin(longest, p->longest);
            if (p->request->target_sd > 0)
                longest =
                    fmin(longest, pow(most_drift * p->request->target_sd, 2) / p->diffusion[i]);
            shortest = p->steers ? fmin(shortest, p->shortest) : shortest;
        }
        longest *= stagger(t->fields->tracker, i);
        t->interval[i] = t->share[i] > 0 ? fmax(fmin(1 / (rate * t->share[i]), longest),
                                                isinf(shortest) ? 0 : shortest)
                                         : INFINITY;
        total += 1 / t->interval[i];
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

static bool moves(const struct planner *p)
{
    return p->tracker->prior->temporal_count > 1;
}

/* At the time of a round, if the readings come in rounds. */
static double error_under(const struct planner *p, const double *interval)
{
    double total = 0, step = measure_tick(p->tracker);
    for (int i = 0; i < p->n; i++)
        total += p->share[i] > 0 ? 1 / interval[i] : 0;
    if (!(total > 0 && moves(p))) {
        struct model_summary summary;
        tracker_summarise(p->tracker, p->request->time, p->request->importance, &summary);
        return summary.expected_error;
    }
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct sample));
    for (int i = 0; i < p->n; i++)
        for (int k = 0; p->share[i] > 0 && k < SIMULATED_READINGS / total / interval[i]; k++) {
            double age = (k + phase(p->tracker, i)) * interval[i];
            struct sample sample = {p->request->time - step * floor(age / step), p->mean[i], i};
            g_array_append_val(samples, sample);
        }
    g_autoptr(Tracker) trial = tracker_fork(p->tracker, series_of(samples), SIMULATED_READINGS);
    return tracker_stated_error(trial, p->request->time, p->request->importance) *
           audit_factor(&p->tracker->audit);
}

/* The greatest error, as a multiple of its target. */
static double shortfall_at(const struct timetable *t, double rate)
{
    set_intervals(t, rate);
    double worst = 0;
    for (const struct planner *p = t->fields; p < t->fields + t->count; p++)
        if (p->steers && !p->hopeless)
            worst = fmax(worst, error_under(p, t->interval) / p->request->target_sd);
    return worst;
}

/* Bisects, then interpolates, between every node at its longest interval and at its shortest. */
static double rate_for_targets(const struct timetable *t)
{
    double rate[2] = {set_intervals(t, 0), 4 * set_intervals(t, INFINITY)}, error[2] = {NAN, NAN};
    for (int k = 0; k < MOST_TRIALS; k++) {
        double middle = sqrt(rate[0] * rate[1]), found = shortfall_at(t, middle);
        rate[found <= 1] = middle;
        error[found <= 1] = found;
    }
    double part = (error[0] - 1) / (error[0] - error[1]);
    return isnan(error[0])   ? 0
           : isnan(error[1]) ? INFINITY
                             : rate[0] * pow(rate[1] / rate[0], part);
}

/* Only longer watching earns longer sleep, and a quiet night says nothing of the sunrise. Readings
 * that came in rounds tell nothing of the field between them, so none is asked for more often. */
static void bound_sleep(struct planner *p)
{
    double span = audit_span(&p->tracker->audit), cadence = p->tracker->prior->parameters.cadence;
    double intervals = fmax(log_telling(&p->tracker->log) / p->n, 4);
    p->longest = fmax(sleep_growth * span / sqrt(intervals), least_audit_gap);
    if (span < DAY)
        p->longest = fmin(p->longest, fmax(first_day_sleep, first_day_rounds * cadence));
    p->shortest = fmin(cadence, p->longest);
}

static struct planner planner_open(struct tracker *tracker, const struct plan_request *request)
{
    int n = tracker->graph->node_count;
    struct planner p = {
        tracker, request, n, linalg_zeros(n, 1), linalg_zeros(n, 1), measure_diffusion(tracker),
        0,       INFINITY};
    tracker_estimate(tracker, request->time, &(struct map){p.mean});
    p.steers = share_out(&p) && moves(&p) && request->target_sd > 0;
    if (p.steers)
        bound_sleep(&p);
    return p;
}

/* What a field's shares count for beside the others': the rate that it alone would need. */
static double demand_of(struct planner *p, double *interval)
{
    if (p->request->readings_per_day > 0)
        return sqrt(p->request->weight > 0 ? p->request->weight : 1);
    struct timetable alone = {p, 1, p->n, p->share, interval};
    if (!p->steers)
        return 0;
    double rate = rate_for_targets(&alone);
    p->hopeless = isinf(rate);
    p->longest = p->hopeless ? p->shortest : p->longest;
    return p->hopeless ? FLT_MIN
                       : set_intervals(&alone, rate); /* or it would hurry all the others */
}

static double *share_among(struct planner *fields, int count, double *interval)
{
    int n = fields->n;
    if (count == 1)
        return g_memdup2(fields->share, n * sizeof(double));
    double *share = linalg_zeros(n, 1), total = 0;
    for (struct planner *p = fields; p < fields + count; p++) {
        double demand = demand_of(p, interval);
        for (int i = 0; i < n; i++)
            share[i] = hypot(share[i], demand * p->share[i]);
    }
    for (int i = 0; i < n; i++)
        total += share[i];
    for (int i = 0; i < n && total > 0; i++)
        share[i] /= total;
    return share;
}

/* On the node's own grid of times, so that asking again does not shift it. */
static double next_slot(const struct timetable *t, int node)
{
    double interval = t->interval[node], after = t->fields->request->time;
    for (const struct planner *p = t->fields; p < t->fields + t->count; p++) {
        const struct tally *tally = &p->tracker->log.tallies[node];
        after = fmax(after, tally->count ? tally->time + interval / 2 : -INFINITY);
    }
    double offset = phase(t->fields->tracker, node);
    return isinf(interval) ? INFINITY : (ceil(after / interval - offset) + offset) * interval;
}

void trackers_plan(struct tracker *const *trackers, const struct plan_request *requests, int count,
                   double *interval, double *next_time, double *errors)
{
    g_autofree struct planner *fields = g_new0(struct planner, (unsigned)count);
    bool steered = false;
    for (int k = 0; k < count; k++) {
        fields[k] = planner_open(trackers[k], &requests[k]);
        steered |= fields[k].steers;
    }
    g_autofree double *share = share_among(fields, count, interval);
    struct timetable timetable = {fields, count, fields->n, share, interval};
    set_intervals(&timetable,
                  steered ? rate_for_targets(&timetable) : requests->readings_per_day / DAY);
    for (int i = 0; i < timetable.n; i++)
        next_time[i] = next_slot(&timetable, i);
    for (int k = 0; k < count; k++) {
        errors[k] = error_under(&fields[k], interval);
        g_free(fields[k].share);
        g_free(fields[k].mean);
        g_free(fields[k].diffusion);
    }
}

double tracker_plan(struct tracker *tracker, const struct plan_request *request, double *interval,
                    double *next_time)
{
    double error = NAN;
    trackers_plan(&tracker, request, 1, interval, next_time, &error);
    return error;
}
