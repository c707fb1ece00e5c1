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
    struct {
        double importance;
        double spread[LAGS]; /* the sd of the change over each lag, in the sensor's unit */
    } nodes[MOST_TRIED];
};

static void add_node(struct outlook *outlook, struct tracker *tracker, int node, double importance)
{
    const struct prior *prior = tracker->prior;
    const struct tally *tally = &tracker->log.tallies[node];
    double usual = tally->count > 0
                       ? tally->mean
                       : warp_back(&prior->parameters.warp, tracker->view.normal[node]);
    double unit = tracker_scaling(tracker).deviation / warp_slope(&prior->parameters.warp, usual);
    double variance = 0;
    for (int k = 0; k < LAGS; k++) { /* what a cycle has moved, it has moved for good */
        double change[TEMPORAL_COUNT] = {0}, normals[2] = {0}, squares = 0;
        for (int t = 0; t < prior->temporal_count; t++)
            change[t] = 2 * (1 - temporal_correlation(&prior->parameters, t, outlook->lag[k]));
        for (int hour = 0; prior->climatology && hour < 24; hour += 3) {
            double time = prior->climatology->header.until + hour * (DAY + YEAR) / 24;
            normals[0] = normals[1] = 0;
            climatology_add(prior->climatology, time, node, 1, normals);
            climatology_add(prior->climatology, time + outlook->lag[k], node, 1, normals + 1);
            squares += pow((normals[1] - normals[0]) / tracker_scaling(tracker).deviation, 2) / 8;
        }
        variance = fmax(variance, prior_variance(prior, node, change) +
                                      2 * prior_noise(prior, node) + squares);
        outlook->nodes[outlook->count].spread[k] = unit * sqrt(variance);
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
    double samples =
        fmin(heartbeat_gaps * outlook->count / sum, longest_heartbeat) / outlook->interval;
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
