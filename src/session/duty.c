#include "duty.h"
#include "leases.h"
#include "sonde/model/balance.h"

double ready_time(const struct session *session, const struct node_record *node,
                  const struct node_policy *policy, double now)
{
    double ready = -INFINITY;
    /* A wait beyond the longest possible means that the clock has gone back. */
    if (node->retry_time <=
        now + fmax(BACKOFF_MOST * session->settings.backoff_seconds, policy->min_interval))
        ready = node->retry_time;
    if (policy->min_interval > 0 && node->last_time <= now + CLOCK_TOLERANCE_SECONDS)
        ready = fmax(ready, node->last_time + policy->min_interval);
    if (node->day_readings + 1 > policy->daily_budget && node->day == floor(now / DAY_SECONDS))
        ready = fmax(ready, (node->day + 1) * DAY_SECONDS);
    return ready;
}

/* A node never read counts from the session's start. */
double overdue_time(const struct session *session, const struct node_record *node,
                    const struct node_policy *policy)
{
    if (isnan(policy->max_silence))
        return INFINITY;
    double start = session->settings.clock == SESSION_CLOCK_WALL ? session->record.created
                                                                 : session->progress.first_time;
    double last = isnan(node->last_time) ? start : node->last_time;
    return isnan(last) ? INFINITY : last + policy->max_silence;
}

bool node_supplies(const struct session *session, int node, int quantity)
{
    const struct sensor_record *sensor = &session->nodes[node].sensors[quantity];
    return sensor->verdict != VERDICT_BROKEN && !sensor_is_lacking(sensor);
}

void weigh_quantities(const struct session *session, double *weights)
{
    double ratios[SESSION_MAX_QUANTITIES];
    bool missing[SESSION_MAX_QUANTITIES];
    for (int q = 0; q < quantity_count(session); q++) {
        const struct model_summary *summary = &session->tracking[q].summary;
        const struct quantity *quantity = &session->quantities[q];
        ratios[q] =
            summary->warming_up ? NAN : summary->expected_error / quantity->settings.stop.target_sd;
        missing[q] = quantity->record.missing;
    }
    balance_weights(quantity_count(session), ratios, missing, weights);
}
