#include "conditioning.h"

#include "../fit/fit.h"
#include "../fit/paper.h"
#include "working_set.h"

enum { FEWEST_FOR_SCALE = 3 };

void tracker_install(struct tracker *tracker, struct prior *prior, struct posterior *posterior)
{
    posterior_free(tracker->posterior);
    tracker->posterior = posterior;
    tracker->view.time = NAN;
    prior = prior_ref(prior);
    prior_unref(tracker->prior);
    tracker->prior = prior;
    for (int i = 0; i < tracker->log.node_count; i++)
        tracker->latest_value[i] = NAN;
}

/* One still term, conditioned on each node's mean at the alpha and beta that EM ends at. */
static void condition_paper(struct tracker *tracker)
{
    const struct tally *tallies = tracker->log.tallies;
    int n = tracker->log.node_count, count = 0;
    struct paper_fit fit = paper_em(&tracker->kernels->kernel[SPATIAL_SMOOTH], tallies);
    if (!tracker->prior) {
        struct parameters still = {.timescale = {INFINITY, INFINITY, INFINITY}, .unit = 1};
        parameters_add_term(&still, TEMPORAL_STILL, SPATIAL_SMOOTH, 1);
        tracker->prior = prior_new(tracker->kernels, NULL, &still, NULL);
    }
    struct prior *prior = prior_with_noise(tracker->prior, fit.ratio);
    tracker->fixed_scale = fit.scale;
    g_autofree struct observation *means = g_new(struct observation, (unsigned)n);
    for (int i = 0; i < n; i++)
        if (tallies[i].count > 0)
            means[count++] = (struct observation){0, tallies[i].mean, tallies[i].count, i};
    tracker_install(tracker, prior, posterior_new(prior, means, count));
    prior_unref(prior);
}

static void condition_on(struct tracker *tracker, struct series samples, int kept)
{
    if (!tracker->prior) {
        struct series recent = series_of(tracker->log.recent);
        tracker->prior =
            fit_guess(&(struct fit_request){tracker->sites, tracker->kernels, NULL, &recent, 1});
    }
    tracker->posterior = working_set_condition(tracker->prior, samples, kept);
}

void tracker_condition(struct tracker *tracker)
{
    if (tracker->posterior)
        return;
    if (tracker->options.preset == PRESET_PAPER)
        condition_paper(tracker);
    else
        condition_on(tracker, series_of(tracker->log.recent), tracker->limits.kept);
}

void tracker_condition_fully(struct tracker *tracker)
{
    tracker_install(tracker, tracker->prior, NULL);
    condition_on(tracker, series_of(tracker->log.recent), tracker->limits.crowded - 1);
}

void tracker_make_room(struct tracker *tracker, const struct sample *coming, int count,
                       bool as_newest)
{
    series_of(tracker->log.recent); /* sorted once, it is quick to sort from then on */
    g_autoptr(GArray) all = g_array_copy(tracker->log.recent);
    for (int k = 0; k < count; k++)
        if (coming[k].time >= tracker->log.forgotten_until)
            g_array_append_vals(all, &(struct sample){coming[k].time, NAN, coming[k].node}, 1);
    tracker_install(tracker, tracker->next_prior ? tracker->next_prior : tracker->prior, NULL);
    g_clear_pointer(&tracker->next_prior, prior_unref);
    condition_on(tracker,
                 as_newest ? (struct series){(struct sample *)all->data, all->len} : series_of(all),
                 tracker->limits.kept);
    tracker->checkpoint_due = true; /* readings added one by one would not end here */
}

void tracker_observe(struct tracker *tracker, const struct sample *sample)
{
    tracker->view.time = tracker->latest_value[sample->node] = NAN;
    if (!tracker->posterior)
        return;
    const struct prior *prior = tracker->prior;
    if (tracker->options.preset == PRESET_PAPER ||
        tracker->posterior->count >= tracker->limits.full) {
        tracker_install(tracker, tracker->prior, NULL);
        return;
    }
    double value = standardise(&prior->parameters, prior->climatology, sample);
    posterior_add(tracker->posterior, &(struct observation){sample->time, value, 1, sample->node});
}

static bool has_scale(const struct tracker *tracker)
{
    const double rounding = 1e-24; /* of values that are all equal, once standardised */
    if (tracker->options.preset == PRESET_PAPER || tracker->fixed_scale > 0)
        return tracker->fixed_scale > 0;
    return tracker->posterior->quadratic > (tracker->schedule.used_at_fit > 0 ? rounding : 0);
}

bool tracker_is_warming_up(const struct tracker *tracker)
{
    return tracker->log.used < FEWEST_FOR_SCALE || !has_scale(tracker);
}

double tracker_scale(const struct tracker *tracker)
{
    const struct parameters *parameters = &tracker->prior->parameters;
    if (!has_scale(tracker)) /* a placeholder, in proportion to the one value seen */
        return parameters->centre == 0 ? 1 : fmax(pow(0.1 * parameters->centre, 2), 1e-250);
    if (tracker->fixed_scale > 0)
        return tracker->fixed_scale;
    /* The level takes one degree of freedom, and Student's variance two more. */
    double freedom = fmax(tracker->posterior->count - 3, 0.5);
    return tracker->calibration.factor * tracker->posterior->quadratic / freedom;
}
