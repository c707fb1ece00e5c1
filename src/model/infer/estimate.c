/* The posterior as users see it: at every node, in the sensor's unit. */
#include "estimate.h"

#include "../constants.h"
#include "correction.h"
#include "field.h"
#include "silence.h"
#include "sonde/graph/moves.h"

enum { FEWEST_TO_STOP = 8 };

struct scaling tracker_scaling(const struct tracker *tracker)
{
    const struct parameters *parameters = &tracker->prior->parameters;
    return (struct scaling){parameters,
                            support_bounds(&tracker->support, &tracker->options, &parameters->warp),
                            parameters->unit * sqrt(tracker_scale(tracker))};
}

struct basis tracker_basis(const struct tracker *tracker)
{
    struct scaling scaling = tracker_scaling(tracker);
    const double *reach = tracker->calibration.reach;
    struct basis basis = {tracker->graph,
                          tracker->sites,
                          tracker->prior,
                          NULL,
                          scaling.bounds,
                          scaling.deviation,
                          bands_loss(&tracker->bands),
                          fmax(tracker->bands.heard_until, tracker->posterior->latest),
                          silence_patience(tracker),
                          .calibrated_wait = tracker->calibration.wait};
    for (int gap = 0; gap < GAP_KINDS; gap++)
        basis.calibration[gap] = (struct gap_calibration){1, {reach[0], reach[1]}};
    return basis;
}

const struct view *tracker_view(struct tracker *tracker, double time)
{
    tracker_condition(tracker);
    const struct prior *prior = tracker->prior;
    struct view *view = &tracker->view;
    double latest = tracker->posterior->latest;
    if (time < latest && latest - time < same_moment * prior_still_for(prior))
        time = latest;
    if (view->time == time || (prior->temporal_count == 1 && !isnan(view->time)))
        return view;
    view->time = time;
    view->measured = false;
    field_moments(tracker->posterior, time, view->mean, view->variance);
    correct_view(tracker, view);
    silence_narrow_view(tracker, view);
    prior_normals(prior, time, view->normal);
    return view;
}

const struct view *tracker_present(struct tracker *tracker, double time)
{
    tracker_condition(tracker);
    return tracker_view(tracker, fmax(time, tracker->posterior->latest));
}

/* A node that reports on change is not stale for being silent. */
double tracker_widening(const struct tracker *tracker, int site, double time)
{
    const struct tally *tally = &tracker->log.tallies[site];
    if (tracker->bands.kept && bands_interval(&tracker->bands, site) > 0)
        return 1;
    struct remoteness remoteness = {time - tracker->posterior->latest,
                                    tally->count > 0 ? time - tally->time : INFINITY};
    return staleness_widening(&tracker->prior->parameters.staleness, remoteness,
                              tracker_scale(tracker), tracker->calibration.wait);
}

/* What a reading of any node would end. Were a dead node's own staleness to count towards the
 * error, no target could be met, and all the others would be read for nothing. */
static double shared_widening(const struct tracker *tracker, double time)
{
    struct remoteness remoteness = {tracker->bands.kept ? 0 : time - tracker->posterior->latest};
    return staleness_widening(&tracker->prior->parameters.staleness, remoteness,
                              tracker_scale(tracker), 0);
}

void tracker_estimate(struct tracker *tracker, double time, const struct map *map)
{
    const struct view *view = tracker_view(tracker, time);
    const double *reach = tracker->calibration.reach;
    struct scaling scaling = tracker_scaling(tracker);
    for (int i = 0; i < tracker->graph->node_count; i++) {
        int site = graph_site_at(tracker->graph, i, time);
        struct marginal field = view_at(view, &scaling, site);
        double widening = tracker_widening(tracker, site, view->time);
        field.fresh = field.deviation;
        field.deviation *= sqrt(widening);
        struct marginal reading =
            scaled(&scaling, view->normal[site], view->mean[site],
                   widening * view->variance[site] + prior_noise(tracker->prior, site));
        marginal_write(&field, &reading, reach, map, i);
    }
    struct basis basis = tracker_basis(tracker);
    silence_estimate(tracker, &basis, time, map);
}

void tracker_measure(struct tracker *tracker)
{
    struct view *view = &tracker->view;
    if (view->measured)
        return;
    struct scaling scaling = tracker_scaling(tracker);
    double sum = 0, energy = 0, means[MOST_MARGINALS];
    for (int first = 0; first < tracker->graph->node_count; first += MOST_MARGINALS) {
        int count = MIN(MOST_MARGINALS, tracker->graph->node_count - first);
        struct marginal fields[MOST_MARGINALS];
        for (int k = 0; k < count; k++)
            fields[k] = view_at(view, &scaling, first + k);
        marginals_moments(fields, count, means, view->sd + first);
        for (int k = 0; k < count; k++) {
            sum += means[k];
            energy += means[k] * means[k];
        }
    }
    view->sum = sum;
    view->energy = energy;
    view->measured = true;
}

struct totals {
    double error, variance_ratio, mean;
};

static struct totals total_up(struct tracker *tracker, double time, const double *importance)
{
    const struct view *view = tracker_present(tracker, time);
    tracker_measure(tracker);
    double weighted = 0, weights = 0, trace = 0;
    for (int i = 0; i < tracker->graph->node_count; i++) {
        double sd = view->sd[i], weight = importance ? importance[i] : 1;
        weighted += weight * sd * sd;
        weights += weight;
        trace += sd * sd;
    }
    weighted *= shared_widening(tracker, view->time);
    return (struct totals){weights > 0 ? fmin(sqrt(weighted / weights), DBL_MAX) : 0,
                           view->energy > 0 ? trace / view->energy : INFINITY,
                           view->sum / tracker->graph->node_count};
}

double tracker_stated_error(struct tracker *tracker, double time, const double *importance)
{
    return total_up(tracker, time, importance).error;
}

void tracker_summarise(struct tracker *tracker, double time, const double *importance,
                       struct model_summary *summary)
{
    struct totals totals = total_up(tracker, time, importance);
    const struct prior *prior = tracker->prior;
    const struct parameters *parameters = &prior->parameters;
    struct scaling scaling = tracker_scaling(tracker);
    double signal = pow(scaling.deviation / warp_slope(&parameters->warp, totals.mean), 2);
    *summary = (struct model_summary){
        .warming_up = tracker_is_warming_up(tracker) || tracker->log.used < FEWEST_TO_STOP,
        .alpha = CLAMP(1 / signal, DBL_MIN, DBL_MAX),
        .beta = CLAMP(1 / (signal * parameters->noise), DBL_MIN, DBL_MAX),
        .expected_error = fmin(totals.error * audit_factor(&tracker->audit), DBL_MAX),
        .variance_ratio = totals.variance_ratio,
        .promised_error = sqrt(tracker->audit.stated / tracker->audit.weight),
        .audited_error = sqrt(tracker->audit.actual / tracker->audit.weight),
        .audit_weight = tracker->audit.weight,
        .fast_timescale = prior_timescale(prior, true),
        .slow_timescale = prior_timescale(prior, false),
        .cycle = parameters->period,
        .skew = copysign(parameters->warp.bend, parameters->warp.span),
        .period = scaling.bounds.period,
        .lowest = scaling.bounds.lowest,
        .highest = scaling.bounds.highest,
        .history_readings = prior->climatology ? prior->climatology->header.readings : 0,
        .working_set = tracker->posterior->count,
        .failed_refits = tracker->schedule.failed_refits,
    };
    summary->coverage = calibration_coverage(&tracker->calibration, &summary->coverage_count);
}

double tracker_time_to_exceed(struct tracker *tracker, double time, const double *importance,
                              double target_sd)
{
    enum { MOST_HALVINGS = 40 };
    const double close_enough = 0.02;
    double allowed = target_sd / audit_factor(&tracker->audit);
    if (tracker_stated_error(tracker, time, importance) > allowed)
        return time;
    const struct prior *prior = tracker->prior;
    double horizon = 8 * fmax(prior_timescale(prior, false), prior->parameters.period);
    double low = 0, high = prior_timescale(prior, true) / 16;
    while (high < horizon && tracker_stated_error(tracker, time + high, importance) <= allowed) {
        low = high;
        high *= 2;
    }
    if (high >= horizon)
        return INFINITY;
    for (int k = 0; k < MOST_HALVINGS && high - low > close_enough * high; k++) {
        double middle = (low + high) / 2;
        *(tracker_stated_error(tracker, time + middle, importance) > allowed ? &high : &low) =
            middle;
    }
    return time + high;
}
