/* The posterior as users see it: at every node, in the sensor's unit. */
#include "../state.h"
#include "field.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { FEWEST_FOR_SCALE = 3, FEWEST_TO_STOP = 8 };
static const double same_moment = 0.01; /* of prior_still_for */

static bool has_scale(const struct tracker *model)
{
    const double rounding = 1e-24; /* of values that are all equal, once standardised */
    if (model->options.preset == PRESET_PAPER || model->fixed_scale > 0)
        return model->fixed_scale > 0;
    return model->posterior->quadratic > (model->ledger.used_at_fit > 0 ? rounding : 0);
}

bool model_is_warming_up(const struct tracker *model)
{
    return model->ledger.used < FEWEST_FOR_SCALE || !has_scale(model);
}

double model_scale(const struct tracker *model)
{
    const struct parameters *parameters = &model->prior->parameters;
    if (!has_scale(model)) /* a placeholder, in proportion to the one value seen */
        return parameters->centre == 0 ? 1 : fmax(pow(0.1 * parameters->centre, 2), 1e-250);
    if (model->fixed_scale > 0)
        return model->fixed_scale;
    /* The level takes one degree of freedom, and Student's variance two more. */
    double freedom = fmax(model->posterior->count - 3, 0.5);
    return model->ledger.calibration * model->posterior->quadratic / freedom;
}

void model_to_unit(const struct tracker *model, double normal, double z, double variance,
                   double *mean, double *sd)
{
    const struct parameters *parameters = &model->prior->parameters;
    *mean = normal + parameters->unit * z;
    *sd = parameters->unit * sqrt(variance * model_scale(model));
    warp_moments(&parameters->warp, mean, sd);
}

const struct view *model_view(struct tracker *model, double time)
{
    model_condition(model);
    const struct prior *prior = model->prior;
    struct view *view = &model->view;
    double latest = model->posterior->latest;
    if (time < latest && latest - time < same_moment * prior_still_for(prior))
        time = latest;
    if (view->time == time || (prior->temporal_count == 1 && !isnan(view->time)))
        return view;
    view->time = time;
    field_moments(model->posterior, time, view->mean, view->variance);
    model_recall_all(model, view);
    for (int i = 0; i < prior->node_count; i++)
        view->normal[i] = prior->parameters.centre;
    if (prior->climatology)
        climatology_add(prior->climatology, time, 0, prior->node_count, view->normal);
    return view;
}

const struct view *model_present(struct tracker *model, double time)
{
    model_condition(model);
    return model_view(model, fmax(time, model->posterior->latest));
}

void tracker_estimate(struct tracker *model, double time, double *mean, double *sd,
                      double *predictive_sd)
{
    const struct view *view = model_view(model, time);
    for (int i = 0; i < model->graph->node_count; i++) {
        double unused[2];
        if (mean || sd)
            model_to_unit(model, view->normal[i], view->mean[i], view->variance[i],
                          mean ? &mean[i] : &unused[0], sd ? &sd[i] : &unused[1]);
        if (predictive_sd)
            model_to_unit(model, view->normal[i], view->mean[i],
                          view->variance[i] + prior_noise(model->prior, i), unused,
                          &predictive_sd[i]);
    }
}

double model_limit_score(const struct tracker *model, const struct view *view, int node,
                         double limit)
{
    const struct parameters *parameters = &model->prior->parameters;
    double z = (warp_forward(&parameters->warp, limit) - view->normal[node]) / parameters->unit;
    return (view->mean[node] - z) / sqrt(view->variance[node] * model_scale(model));
}

void tracker_probability_above(struct tracker *model, double time, double limit,
                               double *probability)
{
    const struct view *view = model_view(model, time);
    for (int i = 0; i < model->graph->node_count; i++)
        probability[i] = erfc(-model_limit_score(model, view, i, limit) / G_SQRT2) / 2;
}

struct totals {
    double error, variance_ratio, mean;
};

static struct totals total_up(struct tracker *model, double time, const double *importance)
{
    const struct view *view = model_present(model, time);
    double weighted = 0, weights = 0, trace = 0, energy = 0, sum = 0;
    for (int i = 0; i < model->graph->node_count; i++) {
        double mean = 0, sd = 0, weight = importance ? importance[i] : 1;
        model_to_unit(model, view->normal[i], view->mean[i], view->variance[i], &mean, &sd);
        weighted += weight * sd * sd;
        weights += weight;
        sum += mean;
        trace += sd * sd;
        energy += mean * mean;
    }
    return (struct totals){weights > 0 ? fmin(sqrt(weighted / weights), DBL_MAX) : 0,
                           energy > 0 ? trace / energy : INFINITY, sum / model->graph->node_count};
}

void tracker_summarise(struct tracker *model, double time, const double *importance,
                       struct model_summary *summary)
{
    *summary = (struct model_summary){0};
    struct totals totals = total_up(model, time, importance);
    summary->expected_error = totals.error;
    summary->variance_ratio = totals.variance_ratio;

    const struct ledger *ledger = &model->ledger;
    const struct prior *prior = model->prior;
    const struct parameters *parameters = &prior->parameters;
    double unit = parameters->unit / warp_slope(&parameters->warp, totals.mean);
    double signal = model_scale(model) * unit * unit;
    summary->warming_up = model_is_warming_up(model) || ledger->used < FEWEST_TO_STOP;
    summary->alpha = CLAMP(1 / signal, DBL_MIN, DBL_MAX);
    summary->beta = CLAMP(1 / (signal * parameters->noise), DBL_MIN, DBL_MAX);
    summary->coverage_count = (int)MIN(ledger->scored, COVERAGE_WINDOW);
    double inside = 0;
    for (int k = 0; k < summary->coverage_count; k++)
        inside += ledger->inside[k];
    summary->coverage = summary->coverage_count ? inside / summary->coverage_count : NAN;
    summary->fast_timescale = prior_timescale(prior, true);
    summary->slow_timescale = prior_timescale(prior, false);
    summary->cycle = parameters->period;
    summary->skew = copysign(parameters->warp.bend, parameters->warp.span);
    summary->history_readings = prior->climatology ? prior->climatology->header.readings : 0;
    summary->working_set = model->posterior->count;
    summary->complete_from = ledger->complete_from;
    summary->failed_refits = ledger->failed_refits;
}

double tracker_time_to_exceed(struct tracker *model, double time, const double *importance,
                              double target_sd)
{
    enum { MOST_HALVINGS = 40 };
    const double close_enough = 0.02;
    if (total_up(model, time, importance).error > target_sd)
        return time;
    double horizon =
        8 * fmax(prior_timescale(model->prior, false), model->prior->parameters.period);
    double low = 0, high = prior_timescale(model->prior, true) / 16;
    while (high < horizon && total_up(model, time + high, importance).error <= target_sd) {
        low = high;
        high *= 2;
    }
    if (high >= horizon)
        return INFINITY;
    for (int k = 0; k < MOST_HALVINGS && high - low > close_enough * high; k++) {
        double middle = (low + high) / 2;
        *(total_up(model, time + middle, importance).error > target_sd ? &high : &low) = middle;
    }
    return time + high;
}
