#include "windows.h"

#include "../constants.h"

enum { FIT_ROUNDS = 48, FIT_READINGS = 2048 }; /* the least that a fit looks back */
enum { HISTORY_WINDOWS = 4, HELD_OUT_ROUNDS = 32, HELD_OUT_READINGS = 400 }; /* in each */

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

static double noise_sd(const struct parameters *parameters)
{
    return sqrt(parameters->noise) * parameters->unit;
}

static bool forgets_in_a_round(const struct prior *prior)
{
    return prior_timescale(prior, true) < prior->parameters.cadence;
}

/* History's covariances contain the noise, so with a timescale under a round they can stand in for
 * it, and the map would follow each reading. Where that happens, the noise of the fit `before`
 * stands, unless the readings show that history has truly explained it. */
static struct prior *fit_informed(struct fit_request request, const struct parameters *before)
{
    double cost = 0, noisy_cost = 0;
    struct prior *prior = fit_prior(&request, &cost);
    if (!prior || !request.climatology || !before || !forgets_in_a_round(prior) ||
        noise_sd(&prior->parameters) >= lost_noise * noise_sd(before))
        return prior;
    request.least_noise_sd = noise_sd(before);
    struct prior *noisy = fit_prior(&request, &noisy_cost);
    bool stands = noisy && noisy_cost < cost + noise_benefit;
    prior_unref(stands ? prior : noisy);
    return stands ? noisy : prior;
}

/* The weights are fitted on readings that the climatology have not seen, which therefore judge the
 * climatology as readings yet to come will. */
struct prior *fit_history(struct fit_request request, struct series all)
{
    struct series windows[HISTORY_WINDOWS] = {window(all)};
    request.windows = windows;
    request.window_count = 1;
    request.whole = all;
    double cadence = series_cadence(all), span = series_span(all, cadence);
    if (all.count < (size_t)CLIMATOLOGY_READINGS * request.graph->node_count ||
        span < climatology_rounds * cadence)
        return fit_prior(&request, NULL);

    g_autoptr(GArray) rest = g_array_new(false, false, sizeof(struct sample));
    hold_out(all, cadence, windows, rest);
    request.window_count = HISTORY_WINDOWS;
    struct prior *plain = fit_prior(&request, NULL);
    if (!plain)
        return NULL;
    struct kernel guess = moving_correlation(plain);
    request.climatology =
        climatology_learn((struct series){(void *)rest->data, rest->len}, &plain->parameters.warp,
                          request.graph, &guess, request.kernels->dense);
    /* In a field that is new each round, the plain fit could not tell the noise either. */
    struct prior *informed =
        fit_informed(request, forgets_in_a_round(plain) ? NULL : &plain->parameters);
    if (informed) { /* only the last window need stay unseen, for the fits that follow */
        climatology_unref(request.climatology);
        request.climatology = climatology_learn(
            (struct series){all.samples, windows[HISTORY_WINDOWS - 1].samples - all.samples},
            &plain->parameters.warp, request.graph, &guess, request.kernels->dense);
        struct prior *fuller = prior_new(request.kernels, request.climatology,
                                         &informed->parameters, request.climatology->node_scale);
        prior_unref(informed);
        informed = fuller;
    }
    climatology_unref(request.climatology);
    kernel_clear(&guess);
    prior_unref(plain);
    return informed;
}

struct prior *fit_recent(struct fit_request request, struct series recent)
{
    struct series newest = window(recent);
    request.windows = &newest;
    request.window_count = 1;
    request.whole = recent;
    return fit_informed(request, request.anchor);
}
