/* A schedule for nodes that cannot be polled. The model makes it; this holds it to their policies.
 */
#include "duty.h"
#include "estimate.h"
#include "sonde/linalg/linalg.h"
#include "sonde/session/on_change.h"
#include "tracking.h"

/* As with picks, the battery comes first where max_silence and the other limits disagree. */
static bool keep_to_policy(const struct session *session, int index, struct plan *plan)
{
    const struct node_record *node = &session->nodes[index].record;
    struct node_policy policy = session_policy(session, index);
    double wanted = plan->interval[index];
    double shortest = fmax(policy.min_interval, DAY_SECONDS / policy.daily_budget);
    plan->interval[index] = fmax(fmin(wanted, policy.max_silence), shortest);
    plan->next_time[index] =
        fmax(fmin(plan->next_time[index], overdue_time(session, node, &policy)),
             fmax(ready_time(session, node, &policy, plan->time), plan->time));
    if (node->forced)
        plan->next_time[index] = plan->time;
    return plan->interval[index] > wanted;
}

static double target_of(const struct session *session, const struct plan *plan, int quantity)
{
    if (!isnan(plan->readings_per_day))
        return NAN;
    return quantity == plan->quantity && !isnan(plan->target_sd)
               ? plan->target_sd
               : session->quantities[quantity].settings.stop.target_sd;
}

/* `eligible` has room for each node. */
static struct plan_request request_for(const struct session *session, const struct plan *plan,
                                       int quantity, bool *eligible)
{
    for (int i = 0; i < session->graph->node_count; i++)
        eligible[i] = !session->nodes[i].record.disabled &&
                      !node_is_dead(&session->nodes[i].record) &&
                      node_supplies(session, i, quantity);
    return (struct plan_request){plan->time,
                                 fmax(target_of(session, plan, quantity), 0),
                                 fmax(plan->readings_per_day, 0),
                                 eligible,
                                 session->cost,
                                 session->importance};
}

static void ask_model(struct session *session, struct plan *plan)
{
    size_t count = session->graph->node_count;
    g_autofree bool *eligible = g_new(bool, count *quantity_count(session));
    struct tracker *trackers[SESSION_MAX_QUANTITIES];
    struct plan_request requests[SESSION_MAX_QUANTITIES];
    double weights[SESSION_MAX_QUANTITIES];
    weigh_quantities(session, weights);
    for (int q = 0; q < quantity_count(session); q++) {
        trackers[q] = tracking_now(session, q);
        requests[q] = request_for(session, plan, q, eligible + q * count);
        requests[q].weight = weights[q];
    }
    trackers_plan(trackers, requests, quantity_count(session), plan->interval, plan->next_time,
                  plan->expected_error);
}

static bool begin(struct session *session, struct plan *plan, GError **error)
{
    if (!isnan(plan->target_sd) && !isnan(plan->readings_per_day))
        return fail(error, SONDE_ERROR_INVALID, "give target_sd or readings_per_day, not both");
    bool has_goal = !isnan(plan->readings_per_day);
    for (int q = 0; q < quantity_count(session); q++)
        has_goal |= !isnan(target_of(session, plan, q));
    if (!has_goal)
        return fail(error, SONDE_ERROR_INVALID,
                    "a plan needs target_sd or readings_per_day, or the session's stop.target_sd");
    if (!session_require_rebuilt(session, error))
        return false;
    plan->time = session_now(session);
    session_state_at(session, plan->time);
    return true;
}

bool session_plan(struct session *session, struct plan *plan, GError **error)
{
    if (!begin(session, plan, error))
        return false;
    int count = session->graph->node_count;
    plan->interval = linalg_zeros(count, 2);
    plan->next_time = plan->interval + count;
    ask_model(session, plan);
    plan->total_per_day = plan->busiest_per_day = plan->limited_nodes = 0;
    for (int i = 0; i < count; i++) {
        if (!session->nodes[i].record.disabled)
            plan->limited_nodes += keep_to_policy(session, i, plan);
        plan->total_per_day += DAY_SECONDS / plan->interval[i];
        plan->busiest_per_day = fmax(plan->busiest_per_day, DAY_SECONDS / plan->interval[i]);
    }
    return true;
}

/* ---- Report on change ---- */

static bool has_goal(const struct session *session, const struct plan *plan, int quantity)
{
    return !session->quantities[quantity].record.missing &&
           !(isnan(plan->readings_per_day) && isnan(target_of(session, plan, quantity)));
}

/* Any quantity's change sends a message, so they share a budget equally. */
bool session_plan_on_change(struct session *session, struct plan *plan, struct change_plan *policy,
                            GError **error)
{
    if (!begin(session, plan, error))
        return false;
    int planned = 0;
    for (int q = 0; q < quantity_count(session); q++)
        planned += has_goal(session, plan, q);
    double declared = json_number_value(field_get(session->settings.on_change, "sample_interval"));
    policy->sample_interval = isnan(policy->sample_interval) ? declared : policy->sample_interval;
    policy->heartbeat = INFINITY;
    plan->total_per_day = 0;
    g_autofree bool *eligible = g_new(bool, session->graph->node_count);
    for (int q = 0; q < quantity_count(session); q++) {
        policy->deltas[q] = plan->expected_error[q] = NAN;
        if (!has_goal(session, plan, q))
            continue;
        const struct model_summary *summary = session_summary(session, q);
        const char *name = session->quantities[q].settings.name;
        if (summary->warming_up || isinf(summary->fast_timescale))
            return fail(error, SONDE_ERROR_CONFLICT,
                        "the readings do not show yet how %s changes, so no delta can be planned",
                        name ? name : "the field");
        struct plan_request request = request_for(session, plan, q, eligible);
        request.readings_per_day /= planned;
        struct on_change_plan own =
            tracker_plan_on_change(tracking_now(session, q), &request, policy->sample_interval);
        policy->deltas[q] = own.delta;
        policy->sample_interval = own.sample_interval;
        policy->heartbeat = fmin(policy->heartbeat, own.heartbeat);
        plan->expected_error[q] = own.expected_error;
        plan->total_per_day += own.messages_per_day;
    }
    return planned ||
           fail(error, SONDE_ERROR_CONFLICT, "no node brings a quantity that has a target");
}
