/* The delta and heartbeat for nodes that report on change. With p(lag) the chance that two readings
 * that far apart differ by delta, a node sends at the rate of the integral of p / lag^2, from one
 * sample interval on. That is exact both for a random walk and for independent values. */
#include "../constants.h"
#include "../infer/estimate.h"

enum { MOST_TRIED = 200, LAGS = 48, HALVINGS = 24 };

struct outlook {
    double interval;
    int count;
    double stands_for; /* nodes, each of these */
    double lag[LAGS + 1];
    double momentum[LAGS]; /* on the prior's variance of the change over each lag */
    struct {
        double importance;
        double spread[LAGS]; /* the sd of that change, in the sensor's unit */
    } nodes[MOST_TRIED];
};

/* Of the difference between two standardised readings. */
static double change_variance(const struct prior *prior, int node, double lag)
{
    double change[TEMPORAL_COUNT];
    prior_change_factors(prior, lag, change);
    return prior_variance(prior, node, change) + 2 * prior_noise(prior, node);
}

/* The prior has no momentum, and a smooth field goes further in a long lag than its short ones
 * suggest. The recent readings show by how much, each against those 1, 2, 4, ... before it. */
static void measure_momentum(struct outlook *outlook, const struct tracker *tracker)
{
    const struct prior *prior = tracker->prior;
    g_autoptr(GArray) copy = g_array_copy(tracker->log.recent);
    struct series recent = series_of(copy);
    g_autofree size_t *latest = g_new0(size_t, (unsigned)prior->node_count); /* index + 1 */
    g_autofree size_t *before = g_new(size_t, recent.count);
    double ratios[LAGS] = {0}, pairs[LAGS] = {0};
    for (size_t k = 0; k < recent.count; k++) {
        const struct sample *now = &recent.samples[k];
        size_t other = before[k] = latest[now->node];
        latest[now->node] = k + 1;
        for (unsigned back = 1, bin = 0; other; other = before[other - 1], back++) {
            const struct sample *then = &recent.samples[other - 1];
            if (back & (back - 1))
                continue;
            while (bin + 1 < LAGS && outlook->lag[bin + 1] <= now->time - then->time)
                bin++;
            double change = standardise(&prior->parameters, prior->climatology, now) -
                            standardise(&prior->parameters, prior->climatology, then);
            ratios[bin] +=
                change * change / change_variance(prior, now->node, now->time - then->time);
            pairs[bin]++;
        }
    }
    double shortest = 0, momentum = 1;
    for (int k = 0; k < LAGS; k++) {
        if (pairs[k] >= momentum_pairs && ratios[k] > 0) {
            shortest = shortest > 0 ? shortest : ratios[k] / pairs[k];
            momentum = fmax(ratios[k] / pairs[k] / shortest, 1);
        }
        outlook->momentum[k] = momentum;
    }
}

/* The mean square of the change in a node's normal, at some times of the day and of the year. */
static double cycle_variance(const struct climatology *climatology, int node, double lag)
{
    enum { TIMES = 8 };
    double squares = 0;
    for (int k = 0; climatology && k < TIMES; k++) {
        double time =
            climatology->header.until + DAY * (round(YEAR / DAY * k / TIMES) + (double)k / TIMES);
        double normals[2] = {0};
        climatology_add(climatology, time, node, 1, normals);
        climatology_add(climatology, time + lag, node, 1, normals + 1);
        squares += pow(normals[1] - normals[0], 2) / TIMES;
    }
    return squares;
}

static void add_node(struct outlook *outlook, struct tracker *tracker, int node, double importance)
{
    const struct prior *prior = tracker->prior;
    const struct warp *warp = &prior->parameters.warp;
    const struct tally *tally = &tracker->log.tallies[node];
    double usual = tally->count > 0 ? tally->mean : warp_back(warp, tracker->view.normal[node]);
    double deviation = tracker_scaling(tracker).deviation, variance = 0;
    for (int k = 0; k < LAGS; k++) { /* a cycle that comes back has still been away */
        double lag = outlook->lag[k];
        variance = fmax(variance,
                        outlook->momentum[k] * change_variance(prior, node, lag) +
                            cycle_variance(prior->climatology, node, lag) / deviation / deviation);
        outlook->nodes[outlook->count].spread[k] =
            deviation * sqrt(variance) / warp_slope(warp, usual);
    }
    outlook->nodes[outlook->count++].importance = importance;
}

static struct on_change_plan outcome_of(const struct outlook *outlook, double delta)
{
    double rates[MOST_TRIED], sum = 0, squares = 0, weights = DBL_MIN;
    for (int i = 0; i < outlook->count; i++) {
        const double *spread = outlook->nodes[i].spread;
        rates[i] = DBL_MIN;
        for (int k = 0; k < LAGS; k++)
            rates[i] +=
                erfc(delta / spread[k] / G_SQRT2) * (1 / outlook->lag[k] - 1 / outlook->lag[k + 1]);
        sum += rates[i];
        double silent = fmax(1 - rates[i] * outlook->interval, 0);
        squares += outlook->nodes[i].importance * silent /
                   (1 / (band_variance * delta * delta) + 2 / pow(spread[LAGS - 1], 2));
        weights += outlook->nodes[i].importance;
    }
    double longest = fmax(longest_heartbeat, heartbeat_samples * outlook->interval);
    double samples = fmin(heartbeat_gaps * outlook->count / sum, longest) / outlook->interval;
    struct on_change_plan plan = {delta, outlook->interval,
                                  outlook->interval * fmax(round(samples), heartbeat_gaps),
                                  .expected_error = sqrt(squares / weights)};
    for (int i = 0; i < outlook->count; i++)
        plan.messages_per_day +=
            DAY * outlook->stands_for * rates[i] / -expm1(-rates[i] * plan.heartbeat);
    return plan;
}

struct on_change_plan tracker_plan_on_change(struct tracker *tracker,
                                             const struct plan_request *request,
                                             double sample_interval)
{
    tracker_present(tracker, request->time);
    g_autofree struct outlook *outlook = g_new0(struct outlook, 1);
    outlook->interval = sample_interval > 0 ? sample_interval : tracker->prior->parameters.cadence;
    for (int k = 0; k <= LAGS; k++)
        outlook->lag[k] = outlook->interval * round(fmax(k + 1, exp2(k / 3.0)));
    measure_momentum(outlook, tracker);
    int n = tracker->graph->node_count, eligible = 0;
    for (int i = 0; i < n; i++)
        eligible += !request->eligible || request->eligible[i];
    for (int i = 0, seen = 0, stride = (eligible + MOST_TRIED - 1) / MOST_TRIED; i < n; i++)
        if ((!request->eligible || request->eligible[i]) && seen++ % stride == 0)
            add_node(outlook, tracker, i, request->importance ? request->importance[i] : 1);
    outlook->stands_for = eligible / fmax(outlook->count, 1);

    double widest = DBL_MIN; /* a delta of a few of these leaves only the heartbeats */
    for (int i = 0; i < outlook->count; i++)
        widest = fmax(widest, outlook->nodes[i].spread[LAGS - 1]);
    double low = 1e-6 * widest, high = 4 * widest;
    for (int k = 0; k < HALVINGS; k++) {
        double middle = sqrt(low) * sqrt(high);
        struct on_change_plan plan = outcome_of(outlook, middle);
        bool too_wide = request->target_sd > 0 ? plan.expected_error > request->target_sd
                                               : plan.messages_per_day <= request->readings_per_day;
        *(too_wide ? &high : &low) = middle;
    }
    return outcome_of(outlook, request->target_sd > 0 ? low : high);
}
