/* When to refit, and on what. */
#include "../infer/field.h"
#include "../quality/screen.h"
#include "../state.h"
#include "fit.h"

#include <math.h>

enum { FEWEST_TO_FIT = 3, FEWEST_BETWEEN_ALARMS = 16, ADDED_ONE_BY_ONE = 256 };
static const double early_growth = 0.15; /* of the readings, between fits */
static const double later_growth = 0.3;
static const double most_between_fits = 320;
static const double afresh_below = 150;        /* readings; such fits do not depend on the path */
enum { FIT_ROUNDS = 48, FIT_READINGS = 2048 }; /* the least that a fit looks back */
static const double alarming = 3; /* factor on the surprises' variance, or on the noise */

static const double history_growth = 0.25;
static const double most_between_histories = 100000;
static const double least_history = 1500; /* readings */
static const double held_out_share = 0.25;
enum { HISTORY_WINDOWS = 4, HELD_OUT_ROUNDS = 32, HELD_OUT_READINGS = 400 }; /* in each */
static const double normal_readings = 12; /* for each node, before climatology are learned */
static const double normal_rounds = 48;

struct refit {
    struct graph *graph;
    struct spatial_kernels *kernels;
    struct prior *prior; /* the model's at first, then the result */
    struct posterior *posterior;
    GArray *recent;
    struct ledger ledger; /* as it was at the start */
    double resolution;
    int kept;
    bool wants_fit, wants_history, failed;
};

static bool history_due(const struct tracker *model)
{
    const struct ledger *ledger = &model->ledger;
    double used = (double)ledger->used, before = (double)ledger->used_at_history;
    bool useful = used > (double)model->recent->len ||
                  used >= fmax(least_history, normal_readings * model->graph->node_count);
    return useful && used - before >= fmin(history_growth * before, most_between_histories);
}

static bool strays(double ratio)
{
    return ratio > alarming || ratio < 1 / alarming;
}

static bool fit_due(const struct tracker *model)
{
    const struct ledger *ledger = &model->ledger;
    double fresh = (double)(ledger->used - ledger->used_at_fit);
    if (ledger->used < FEWEST_TO_FIT || fresh == 0)
        return false;
    double growth = (double)ledger->used_at_fit < afresh_below ? early_growth : later_growth;
    if (ledger->shaken || fresh >= fmin(growth * (double)ledger->used_at_fit, most_between_fits))
        return true;
    double calm = fmin(FEWEST_BETWEEN_ALARMS + (double)ledger->used / 20, most_between_fits / 2);
    if (fresh < calm || !model->posterior)
        return false;
    return ledger->drift > alarming ||
           strays(posterior_noise_step(model->posterior) / ledger->noise_step);
}

bool tracker_refit_due(const struct tracker *model)
{
    if (model->options.preset == PRESET_PAPER || model->since_refit)
        return false;
    return fit_due(model) || history_due(model) ||
           (model->posterior && model->posterior->count >= model->limits.crowded);
}

struct refit *refit_begin(struct tracker *model)
{
    struct refit *refit = g_new(struct refit, 1);
    *refit = (struct refit){.graph = graph_ref(model->graph),
                            .kernels = spatial_ref(model->kernels),
                            .prior = prior_ref(model->prior),
                            .recent = g_array_copy(model->recent),
                            .ledger = model->ledger,
                            .resolution = model->options.resolution,
                            .kept = model->limits.kept,
                            .wants_fit = fit_due(model) || !model->prior,
                            .wants_history = history_due(model)};
    g_clear_pointer(&model->since_refit, g_array_unref);
    model->since_refit = g_array_new(false, false, sizeof(struct sample));
    model->refit_spoiled = model->refit_outrun = model->ledger.shaken = false;
    return refit;
}

bool refit_wants_history(const struct refit *refit)
{
    return refit->wants_history;
}

static struct series window(struct series readings)
{
    return series_tail(readings, series_cadence(readings), FIT_ROUNDS, FIT_READINGS);
}

/* The correlation between nodes of what moves, noise included. */
static struct kernel moving_correlation(const struct prior *prior)
{
    struct kernel sum = {prior->node_count, .identity = prior->parameters.noise};
    struct kernel correlation = {prior->node_count};
    for (int t = TEMPORAL_SLOW; t <= TEMPORAL_FAST; t++)
        kernel_add(&sum, 1, &prior->kernel[t]);
    kernel_add(&correlation, 1 / kernel_diagonal(&sum, 0), &sum);
    kernel_clear(&sum);
    return correlation;
}

/* Windows spread evenly through the readings, the last at their end. What is left goes to rest. */
static void hold_out(struct series all, double cadence, struct series *windows, GArray *rest)
{
    size_t first = 0, most = (size_t)ceil(held_out_share * (double)all.count / HISTORY_WINDOWS);
    for (size_t w = 0; w < HISTORY_WINDOWS; w++) {
        struct series part = {all.samples + first, all.count * (w + 1) / HISTORY_WINDOWS - first};
        size_t count = series_tail(part, cadence, HELD_OUT_ROUNDS, HELD_OUT_READINGS).count;
        count = MIN(count, most);
        windows[w] = (struct series){part.samples + part.count - count, count};
        g_array_append_vals(rest, part.samples, part.count - count);
        first += part.count;
    }
}

/* The weights are fitted on readings that the climatology have not seen, which therefore judge the
 * climatology as readings yet to come will. */
static struct prior *fit_history(const struct refit *refit, struct series all)
{
    struct series windows[HISTORY_WINDOWS] = {window(all)};
    struct fit_request request = {refit->graph,      refit->kernels, NULL, windows, 1,
                                  refit->resolution, .whole = all};
    double cadence = series_cadence(all), span = series_span(all, cadence);
    if ((double)all.count < normal_readings * refit->graph->node_count ||
        span < normal_rounds * cadence)
        return fit_prior(&request);

    g_autoptr(GArray) rest = g_array_new(false, false, sizeof(struct sample));
    hold_out(all, cadence, windows, rest);
    request.window_count = HISTORY_WINDOWS;
    struct prior *plain = fit_prior(&request);
    if (!plain)
        return NULL;
    struct kernel guess = moving_correlation(plain);
    request.climatology = climatology_learn((struct series){(void *)rest->data, rest->len},
                                            &plain->parameters.warp, &guess);
    struct prior *informed = fit_prior(&request);
    if (informed) { /* only the last window need stay unseen, for the fits that follow */
        climatology_unref(request.climatology);
        request.climatology = climatology_learn(
            (struct series){all.samples, windows[HISTORY_WINDOWS - 1].samples - all.samples},
            &plain->parameters.warp, &guess);
        struct prior *fuller = prior_new(refit->kernels, request.climatology, &informed->parameters,
                                         request.climatology->node_scale);
        prior_unref(informed);
        informed = fuller;
    }
    climatology_unref(request.climatology);
    kernel_clear(&guess);
    prior_unref(plain);
    return informed;
}

static struct prior *fit_recent(const struct refit *refit, struct series recent)
{
    const struct ledger *ledger = &refit->ledger;
    struct climatology *climatology = refit->prior ? refit->prior->climatology : NULL;
    if (climatology)
        recent = series_after(recent, climatology->header.until);
    if (recent.count < FEWEST_TO_FIT)
        return prior_ref(refit->prior);
    bool afresh = ledger->shaken || (double)ledger->used_at_fit < afresh_below;
    struct series newest = window(recent);
    return fit_prior(&(struct fit_request){refit->graph, refit->kernels, climatology, &newest, 1,
                                           refit->resolution, afresh ? NULL : refit->prior,
                                           ledger->anchored ? &ledger->anchor : NULL, recent});
}

void refit_run(struct refit *refit, const struct reading *history, size_t count)
{
    struct series recent = series_of(refit->recent);
    bool studied = refit->wants_history && count >= FEWEST_TO_FIT;
    if (studied || refit->wants_fit) {
        g_autoptr(GArray) ordinary = studied ? screen_ordinary(history, count) : NULL;
        struct prior *fitted =
            studied ? fit_history(refit, series_of(ordinary)) : fit_recent(refit, recent);
        refit->failed = !fitted;
        if (fitted) {
            prior_unref(refit->prior);
            refit->prior = fitted;
        }
    }
    if (!refit->prior)
        return;
    refit->ledger.complete_from = refit->ledger.forgotten_until;
    refit->posterior =
        working_set_condition(refit->prior, recent, refit->kept, &refit->ledger.complete_from);
    field_catch_up(refit->posterior);
}

static void record(struct ledger *ledger, const struct refit *refit)
{
    ledger->complete_from = refit->ledger.complete_from;
    if (!refit->wants_fit && !refit->wants_history)
        return;
    ledger->failed_refits = refit->failed ? ledger->failed_refits + 1 : 0;
    ledger->used_at_fit = refit->ledger.used;
    ledger->drift = 1;
    ledger->noise_step = refit->posterior ? posterior_noise_step(refit->posterior) : 1;
    if (refit->wants_history)
        ledger->used_at_history = refit->ledger.used;
    if (refit->wants_history && !refit->failed && refit->prior) {
        ledger->anchored = true;
        ledger->anchor = refit->prior->parameters;
    }
}

void tracker_adopt(struct tracker *model, struct refit *refit)
{
    g_autoptr(GArray) since = g_steal_pointer(&model->since_refit);
    model->checkpoint_due = true;
    if (!model->refit_spoiled) {
        record(&model->ledger, refit);
        if (refit->prior &&
            refit->prior->climatology != (model->prior ? model->prior->climatology : NULL))
            model->climatology_unsaved = true;
        bool current = !model->refit_outrun && since->len <= ADDED_ONE_BY_ONE;
        model_install(model, refit->prior, current ? g_steal_pointer(&refit->posterior) : NULL);
        for (unsigned k = 0; k < since->len; k++)
            model_observe(model, &g_array_index(since, struct sample, k));
    }
    refit_free(refit);
}

void refit_free(struct refit *refit)
{
    posterior_free(refit->posterior);
    prior_unref(refit->prior);
    graph_unref(refit->graph);
    spatial_unref(refit->kernels);
    g_array_unref(refit->recent);
    g_free(refit);
}
