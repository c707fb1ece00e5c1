#include "fit.h"

#include "../constants.h"
#include "blocks.h"
#include "node_scale.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

static const double least_range =
    1e-140; /* below it squares underflow, and values count as equal */
enum { MOST_STEPS = 10 };

static void measure_scale(const struct fit_request *request, struct parameters *parameters)
{
    double mean = 0, squares = 0, count = 0;
    parameters->centre = 0;
    parameters->unit = 1;
    for (int w = 0; w < request->window_count; w++)
        for (size_t k = 0; k < request->windows[w].count; k++) { /* Welford */
            double value =
                standardise(parameters, request->climatology, &request->windows[w].samples[k]);
            double step = value - mean;
            mean += step / ++count;
            squares += step * (value - mean);
        }
    parameters->centre = mean;
    if (squares > 0)
        parameters->unit = sqrt(squares / (count - 1));
}

static double cycle_period(double cadence, double span)
{
    if (cadence < DAY / 3)
        return span > DAY / 2 ? DAY : 0;
    return cadence < YEAR / 3 && span > YEAR / 2 ? YEAR : 0;
}

static struct parameters typical(const struct fit_request *request, const struct warp *warp)
{
    struct series newest = request->windows[request->window_count - 1];
    double cadence = series_cadence(newest), span = series_span(newest, cadence);
    /* A round takes as long as reading a twentieth of the nodes does, or fifty of them. */
    double between_readings = span / fmax((double)newest.count, 1);
    double round = fmax(cadence, between_readings * fmin(request->kernels->node_count / 20.0, 50));
    struct parameters p = {.noise = typical_noise,
                           .timescale = {INFINITY, slow_rounds * round, fast_rounds * round},
                           .period = cycle_period(cadence, span),
                           .cadence = cadence,
                           .warp = *warp};
    measure_scale(request, &p);

    parameters_add_term(&p, TEMPORAL_STILL, SPATIAL_LEVEL, flat_level);
    const double level[] = {0, slow_level, fast_level, cycle_share * fast_level};
    const double local[] = {still_local, slow_local, fast_local, cycle_share * fast_local};
    const double spatial[] = {still_spatial, slow_spatial, fast_spatial,
                              cycle_share * fast_spatial};
    for (int t = 0; t < (p.period > 0 ? TEMPORAL_COUNT : TEMPORAL_CYCLE); t++)
        for (int s = 0; s < SPATIAL_DOUBT; s++) {
            double weight = s == SPATIAL_LEVEL ? level[t]
                            : s == SPATIAL_LOCAL
                                ? local[t]
                                : spatial[t] / MAX(request->kernels->smooth_count, 1);
            if (request->climatology)
                weight = s < SPATIAL_HISTORY ? with_climatology * weight
                                             : history_weight * spatial[t] / fast_spatial;
            if (weight > 0 && spatial_kernel(request->kernels, request->climatology, s))
                parameters_add_term(&p, t, s, weight);
        }
    if (request->climatology)
        parameters_add_term(&p, TEMPORAL_STILL, SPATIAL_DOUBT, fmin(pow(p.unit, -2), 1e250));
    return p;
}

static const double *normal_node_scale(const struct fit_request *request)
{
    return request->climatology ? request->climatology->node_scale : NULL;
}

static struct warp first_warp(const struct fit_request *request)
{
    return request->climatology ? request->climatology->header.warp : (struct warp){0};
}

struct prior *fit_guess(const struct fit_request *request)
{
    struct warp warp = first_warp(request);
    struct parameters parameters = typical(request, &warp);
    return prior_new(request->kernels, request->climatology, &parameters,
                     normal_node_scale(request));
}

struct search {
    const struct fit_request *request;
    GPtrArray *blocks;
    double centre[UNKNOWN_COUNT], precision[UNKNOWN_COUNT]; /* precision 0: not fitted */
    struct parameters best;
    double *node_scale;
    double cost;
};

/* The value that other parameters give to one of these unknowns; 0 if they lack it. */
static double unknown_in(struct parameters other, const struct parameters *these, int x)
{
    if (x < UNKNOWN_WEIGHTS)
        return *evidence_unknown(&other, x);
    const struct term *term = &these->terms[x - UNKNOWN_WEIGHTS];
    return parameters_weight(&other, term->temporal, term->spatial);
}

static void set_hyperpriors(struct search *search, struct parameters *usual)
{
    const struct parameters *anchor = search->request->anchor;
    for (int x = 0; x < UNKNOWN_COUNT; x++) {
        search->centre[x] = search->precision[x] = 0;
        /* The first term is the flat level. */
        if (x == UNKNOWN_WEIGHTS || x >= UNKNOWN_WEIGHTS + usual->term_count)
            continue;
        /* The doubt lies at nodes that have few readings, which therefore cannot judge it. */
        if (x > UNKNOWN_WEIGHTS && usual->terms[x - UNKNOWN_WEIGHTS].spatial == SPATIAL_DOUBT)
            continue;
        double anchored = anchor ? unknown_in(*anchor, usual, x) : 0;
        bool timescale = x == UNKNOWN_SLOW_TIMESCALE || x == UNKNOWN_FAST_TIMESCALE;
        double sd = anchored > 0 ? anchored_sd : timescale ? timescale_sd : weight_sd;
        search->centre[x] = log(anchored > 0 ? anchored : *evidence_unknown(usual, x));
        search->precision[x] = 1 / (sd * sd);
    }
}

static double cost_of(const struct search *search, struct parameters *parameters)
{
    double cost = 0;
    for (unsigned b = 0; b < search->blocks->len; b++)
        cost += block_cost(search->blocks->pdata[b], parameters, search->node_scale);
    for (int x = 0; x < UNKNOWN_COUNT; x++)
        if (search->precision[x] > 0)
            cost += search->precision[x] / 2 *
                    pow(log(*evidence_unknown(parameters, x)) - search->centre[x], 2);
    return cost;
}

/* Rounding to the sensor's step adds step^2 / 12. */
static double noise_floor(const struct fit_request *request, const struct parameters *parameters)
{
    double known = fmax(pow(request->resolution / parameters->unit, 2) / 12,
                        pow(request->least_noise_sd / parameters->unit, 2));
    return CLAMP(known, least_noise, 1e6);
}

/* Newton's step. */
static bool find_step(const struct search *search, double *step)
{
    struct parameters best = search->best;
    struct slopes slopes = {0};
    for (unsigned b = 0; b < search->blocks->len; b++)
        block_add_slopes(search->blocks->pdata[b], &best, &slopes);

    const double frozen = 1e12;
    bool at_floor = best.noise <= noise_floor(search->request, &best);
    for (int x = 0; x < UNKNOWN_COUNT; x++) {
        double precision = search->precision[x];
        double stray = precision > 0 ? log(*evidence_unknown(&best, x)) - search->centre[x] : 0;
        step[x] = -(slopes.gradient[x] + precision * stray);
        bool stuck = precision == 0 || (x == UNKNOWN_NOISE && at_floor && step[x] < 0);
        /* A variance that the data push down is costlier in its logarithm than the information
         * says, by its own slope. */
        slopes.curvature[x][x] += stuck ? frozen : precision + fmax(slopes.gradient[x], 0) / 2;
    }
    return linalg_solve(UNKNOWN_COUNT, slopes.curvature[0], 1, step);
}

/* Takes that share of the step if it lowers the cost, and returns the drop; or else 0. */
static double try_step(struct search *search, const double *step, double share)
{
    struct parameters parameters = search->best;
    for (int x = 0; x < UNKNOWN_COUNT; x++)
        if (search->precision[x] > 0)
            *evidence_unknown(&parameters, x) *= exp(share * step[x]);
    parameters.noise = fmax(parameters.noise, noise_floor(search->request, &parameters));
    double cost = cost_of(search, &parameters), drop = search->cost - cost;
    if (!(drop > 0))
        return 0;
    search->best = parameters;
    search->cost = cost;
    return drop;
}

/* Returns the drop in cost; 0 if no step lowers it. Clipping each unknown's part of a long step
 * gets furthest, but may turn it uphill. The whole step, shortened, always leads down, and
 * keeps a fit from ending where it began. */
static double improve(struct search *search, bool first)
{
    enum { SHORTENINGS = 3 };
    const double shortening = 0.35;
    double step[UNKNOWN_COUNT], clipped[UNKNOWN_COUNT], longest = 0, drop = 0;
    if (!find_step(search, step))
        return 0;
    for (int x = 0; x < UNKNOWN_COUNT; x++) {
        clipped[x] = CLAMP(step[x], -longest_step, longest_step);
        longest = fmax(longest, fabs(step[x]));
    }
    for (int k = 0; k < SHORTENINGS && drop == 0; k++)
        drop = try_step(search, clipped, pow(shortening, k));
    for (int k = 0; k < SHORTENINGS && drop == 0 && first && longest > longest_step; k++)
        drop = try_step(search, step, pow(shortening, k) * longest_step / longest);
    return drop;
}

static struct misfit misfit_under(const struct search *search, struct warp warp)
{
    struct parameters parameters = {.warp = warp};
    struct misfit misfit = {0};
    measure_scale(search->request, &parameters);
    for (unsigned b = 0; b < search->blocks->len; b++)
        block_add_misfit(search->blocks->pdata[b], &parameters, &misfit);
    return misfit;
}

/* The bend with the best evidence under the blocks' present factors, the scale being free. Evidence
 * alone would stretch the larger of two clusters and blur the other, so a bend must also predict
 * about as well as none. */
static struct warp choose_warp(const struct search *search)
{
    enum { RUNGS = 6 }; /* bends of 1, 2, 4, ... either way */
    struct series readings = search->request->whole;
    double low = INFINITY, high = -INFINITY, least_cost = INFINITY;
    for (size_t k = 0; k < readings.count; k++) {
        low = fmin(low, readings.samples[k].value);
        high = fmax(high, readings.samples[k].value);
    }
    struct warp best = {0};
    double plain_error = misfit_under(search, best).error;
    for (int rung = -RUNGS; rung <= RUNGS && high - low > least_range && !search->request->unwarped;
         rung++) {
        struct warp warp = {rung < 0 ? high : low, rung < 0 ? low - high : high - low,
                            ldexp(1, abs(rung) - 1)};
        warp = rung == 0 ? (struct warp){0} : warp;
        struct misfit misfit = misfit_under(search, warp);
        double cost = misfit.count / 2 * log(misfit.quadratic) - misfit.log_slope +
                      (bend_price + bend_share * misfit.count) * abs(rung);
        if (cost < least_cost && misfit.error <= bend_tolerance * plain_error) {
            least_cost = cost;
            best = warp;
        }
    }
    return best;
}

/* Puts the search at the given values where there are any, under the given warp. */
static void begin(struct search *search, const struct warp *warp, const struct parameters *start)
{
    const struct fit_request *request = search->request;
    struct parameters parameters = typical(request, warp);
    struct parameters before = start ? *start : parameters;
    set_hyperpriors(search, &parameters);
    for (int x = 0; x < UNKNOWN_COUNT; x++)
        if (search->precision[x] > 0 && unknown_in(before, &parameters, x) > 0)
            *evidence_unknown(&parameters, x) = unknown_in(before, &parameters, x);
    parameters.noise = fmax(parameters.noise, noise_floor(request, &parameters));
    search->best = parameters;
    search->cost = cost_of(search, &parameters);
}

/* Chooses the warp and the node scales anew, from the factors that the blocks hold. */
static void reshape(struct search *search)
{
    const struct fit_request *request = search->request;
    struct warp warp = choose_warp(search);
    g_autofree double *node_scale =
        node_scale_estimate(request->graph, search->blocks, search->node_scale);
    memcpy(search->node_scale, node_scale, request->kernels->node_count * sizeof(double));
    begin(search, &warp, &search->best);
}

static void descend(struct search *search, int steps)
{
    for (int k = 0; k < steps && isfinite(search->cost); k++)
        if (!(improve(search, k == 0) > enough_gain))
            return;
}

static int readings_in(const GPtrArray *blocks)
{
    int count = 0;
    for (unsigned b = 0; b < blocks->len; b++)
        count += block_count(blocks->pdata[b]);
    return count;
}

struct prior *fit_prior(const struct fit_request *request, double *cost)
{
    enum { STEPS_BEFORE_WARP = 2 };
    g_autoptr(GPtrArray) blocks = blocks_choose(request);
    const double *given = request->start ? request->start->node_scale : normal_node_scale(request);
    g_autofree double *node_scale = linalg_zeros(request->kernels->node_count, 1);
    for (int i = 0; i < request->kernels->node_count; i++)
        node_scale[i] = given ? given[i] : 1;
    struct search search = {request, blocks, .node_scale = node_scale};
    struct warp warp = request->start ? request->start->parameters.warp : first_warp(request);
    begin(&search, &warp, request->start ? &request->start->parameters : NULL);
    if (!request->climatology && !request->start) {
        descend(&search, STEPS_BEFORE_WARP);
        search.cost = cost_of(&search, &search.best); /* a refused step left its own factors */
    }
    /* A climatology brings its own warp and node scales, from far more readings. */
    if (!request->climatology && isfinite(search.cost))
        reshape(&search);
    descend(&search, MOST_STEPS);
    if (!isfinite(search.cost))
        return NULL;
    if (cost)
        *cost = search.cost / readings_in(blocks);
    return prior_new(request->kernels, request->climatology, &search.best, node_scale);
}
