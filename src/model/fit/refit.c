/* A refit's life: it copies what it needs, runs, and is swapped in. */
#include "../infer/conditioning.h"
#include "../infer/field.h"
#include "../infer/working_set.h"
#include "hindcast.h"
#include "windows.h"

enum { ADDED_ONE_BY_ONE = 256 }; /* readings that came meanwhile; more are conditioned afresh */

struct refit {
    struct graph *graph;
    struct fit_request request; /* holds references to its graph and kernels */
    struct prior *prior;        /* the tracker's at first, then the result */
    struct posterior *posterior;
    GArray *recent;
    struct schedule schedule; /* as it was at the start */
    double used, period, heading;
    int kept;
    bool wants_fit, wants_history, ran, failed;
};

static bool wants_fit(const struct tracker *tracker)
{
    return schedule_wants_fit(&tracker->schedule, &tracker->log, tracker->posterior,
                              tracker->calibration.recent_square);
}

bool tracker_refit_due(const struct tracker *tracker)
{
    if (tracker->options.preset == PRESET_PAPER || tracker->since_refit || tracker->importing)
        return false;
    return tracker->next_prior || wants_fit(tracker) ||
           schedule_wants_history(&tracker->schedule, &tracker->log) ||
           (tracker->posterior && tracker->posterior->count >= tracker->limits.crowded);
}

struct refit *refit_begin(struct tracker *tracker)
{
    double period = support_period(&tracker->support, &tracker->options);
    struct refit *refit = g_new(struct refit, 1);
    *refit = (struct refit){
        .graph = graph_ref(tracker->graph),
        .request = {graph_ref(tracker->sites), spatial_ref(tracker->kernels),
                    .resolution = tracker->options.resolution, .unwarped = period > 0},
        .prior = prior_ref(tracker->next_prior ? tracker->next_prior : tracker->prior),
        .recent = g_array_copy(tracker->log.recent),
        .schedule = tracker->schedule,
        .used = log_telling(&tracker->log),
        .period = period,
        .heading = tracker->support.heading,
        .kept = tracker->limits.kept,
        .wants_fit = wants_fit(tracker) || !tracker->prior,
        .wants_history = schedule_wants_history(&tracker->schedule, &tracker->log)};
    g_clear_pointer(&tracker->since_refit, g_array_unref);
    tracker->since_refit = g_array_new(false, false, sizeof(struct sample));
    tracker->refit_spoiled = tracker->refit_outrun = tracker->schedule.shaken = false;
    return refit;
}

static struct prior *refit_history(const struct refit *refit, const GArray *history)
{
    g_autoptr(GArray) samples = samples_of(refit->graph, (void *)history->data, history->len);
    if (refit->period > 0)
        series_unwrap(samples, refit->period, refit->heading);
    struct series all = series_of(samples);
    struct prior *prior = fit_history(refit->request, all);
    if (prior)
        prior->parameters.staleness = hindcast(prior, all, refit->kept);
    return prior;
}

static struct prior *refit_recent(const struct refit *refit, struct series recent)
{
    const struct schedule *schedule = &refit->schedule;
    struct fit_request request = refit->request;
    request.climatology = refit->prior ? refit->prior->climatology : NULL;
    if (request.climatology)
        recent = series_after(recent, request.climatology->header.until);
    if (recent.count < FEWEST_TO_FIT)
        return prior_ref(refit->prior);
    request.start = schedule->shaken || schedule_is_young(schedule) ? NULL : refit->prior;
    request.anchor = schedule->anchored ? &schedule->anchor : NULL;
    struct prior *prior = fit_recent(request, recent);
    if (prior) /* history tests far longer leads */
        prior->parameters.staleness =
            request.anchor ? request.anchor->staleness : hindcast(prior, recent, refit->kept);
    return prior;
}

bool refit_run(struct refit *refit, history_reader *read, void *data, GError **error)
{
    g_autoptr(GArray) history = refit->wants_history ? read(data, error) : NULL;
    if (refit->wants_history && !history)
        return false;
    refit->ran = true;
    struct series recent = series_of(refit->recent);
    bool studied = history && history->len >= FEWEST_TO_FIT;
    if (studied || refit->wants_fit) {
        struct prior *fitted =
            studied ? refit_history(refit, history) : refit_recent(refit, recent);
        refit->failed = !fitted;
        if (fitted) {
            prior_unref(refit->prior);
            refit->prior = fitted;
        }
    }
    if (refit->prior) {
        refit->posterior = working_set_condition(refit->prior, recent, refit->kept);
        field_catch_up(refit->posterior);
    }
    return true;
}

/* Imported readings were never predicted, so the working set's are, each from those before it. */
static void weigh_floor(struct support *support, const struct posterior *posterior)
{
    const struct prior *prior = posterior->prior;
    struct support imported = {0};
    double scale = sqrt(posterior->quadratic / posterior->count);
    for (int w = FEWEST_TO_FIT; w < posterior->count && scale > 0; w++) {
        const struct observation *seen = &posterior->observations[w];
        double zero = standardise(&prior->parameters, prior->climatology,
                                  &(struct sample){seen->time, 0, seen->node});
        double precision = posterior_row(posterior, w)[w];
        double clearance = ((seen->value - zero) * precision - posterior->whitened[w]) / scale;
        support_doubt_negatives(&imported, erfc(clearance / G_SQRT2) / 2);
    }
    support->floor_evidence = fmax(support->floor_evidence, imported.floor_evidence);
}

static void record(struct tracker *tracker, const struct refit *refit)
{
    struct schedule *schedule = &tracker->schedule;
    if (!refit->wants_fit && !refit->wants_history)
        return;
    schedule->failed_refits = refit->failed ? schedule->failed_refits + 1 : 0;
    schedule->used_at_fit = refit->used;
    schedule->noise_step = refit->posterior ? posterior_noise_step(refit->posterior) : 1;
    tracker->calibration.recent_square = 1;
    if (refit->posterior)
        weigh_floor(&tracker->support, refit->posterior);
    if (refit->wants_history)
        schedule->used_at_history = refit->used;
    if (refit->wants_history && !refit->failed && refit->prior) {
        schedule->anchored = true;
        schedule->anchor = refit->prior->parameters;
    }
}

/* After many readings the refit's own posterior is of no use. Making another would hold up the
 * session, so the fit waits for the next batch or refit, which makes one anyway. */
static void swap_in(struct tracker *tracker, struct refit *refit, const GArray *since)
{
    const struct climatology *before = tracker->prior ? tracker->prior->climatology : NULL;
    bool learned = refit->prior && refit->prior->climatology != before;
    bool current = !tracker->refit_outrun && since->len <= ADDED_ONE_BY_ONE;
    g_clear_pointer(&tracker->next_prior, prior_unref);
    if (!current && !learned && tracker->posterior && !schedule_is_young(&refit->schedule) &&
        tracker->posterior->count < tracker->limits.crowded) {
        tracker->next_prior = refit->prior != tracker->prior ? prior_ref(refit->prior) : NULL;
        return;
    }
    tracker->climatology_unsaved |= learned;
    tracker_install(tracker, refit->prior, current ? g_steal_pointer(&refit->posterior) : NULL);
    const struct sample *samples = (struct sample *)since->data;
    for (unsigned k = 0; k < since->len; k++) {
        if (tracker->posterior && k % MOST_EXPECTED == 0)
            posterior_expect(tracker->posterior, samples + k,
                             (int)MIN(MOST_EXPECTED, since->len - k), NULL);
        tracker_observe(tracker, samples + k);
    }
}

void tracker_adopt(struct tracker *tracker, struct refit *refit)
{
    g_autoptr(GArray) since = g_steal_pointer(&tracker->since_refit);
    tracker->checkpoint_due |= refit->ran;
    tracker->view.measured = false; /* the bounds may move, even if the posterior stays */
    if (refit->ran && !tracker->refit_spoiled) {
        record(tracker, refit);
        swap_in(tracker, refit, since);
    } else {
        tracker->schedule.shaken |= refit->schedule.shaken;
    }
    refit_free(refit);
}

bool tracker_refit(struct tracker *tracker, history_reader *read, void *data, GError **error)
{
    if (!tracker_refit_due(tracker))
        return true;
    struct refit *refit = refit_begin(tracker);
    bool ran = refit_run(refit, read, data, error);
    tracker_adopt(tracker, refit);
    return ran;
}

void refit_free(struct refit *refit)
{
    posterior_free(refit->posterior);
    prior_unref(refit->prior);
    graph_unref(refit->graph);
    graph_unref(refit->request.graph);
    spatial_unref(refit->request.kernels);
    g_array_unref(refit->recent);
    g_free(refit);
}
