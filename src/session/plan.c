/* A schedule for nodes that cannot be polled. The model makes it; this holds it to their policies.
 */
#include "duty.h"
#include "estimate.h"
#include "sonde/linalg/linalg.h"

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

static void ask_model(struct session *session, struct plan *plan)
{
    size_t count = session->graph->node_count;
    g_autofree bool *eligible = g_new(bool, count *quantity_count(session));
    struct tracker *trackers[SESSION_MAX_QUANTITIES];
    struct plan_request requests[SESSION_MAX_QUANTITIES];
    double weights[SESSION_MAX_QUANTITIES];
    session_state_at(session, plan->time);
    weigh_quantities(session, weights);
    for (int q = 0; q < quantity_count(session); q++) {
        bool *own = eligible + q * count;
        for (int i = 0; i < (int)count; i++)
            own[i] = !session->nodes[i].record.disabled &&
                     !node_is_dead(&session->nodes[i].record) && node_supplies(session, i, q);
        trackers[q] = session->tracking[q].tracker;
        requests[q] = (struct plan_request){plan->time,
                                            fmax(target_of(session, plan, q), 0),
                                            fmax(plan->readings_per_day, 0),
                                            own,
                                            session->cost,
                                            session->importance,
                                            weights[q]};
    }
    trackers_plan(trackers, requests, quantity_count(session), plan->interval, plan->next_time,
                  plan->expected_error);
}

bool session_plan(struct session *session, struct plan *plan, GError **error)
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

    int count = session->graph->node_count;
    plan->time = session_now(session);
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
