/* Which nodes to measure, and when. The model ranks the nodes; this decides which it may rank. */
#include "estimate.h"
#include "gateways.h"
#include "leases.h"
#include "sonde/linalg/linalg.h"

/* The classes of eligible nodes, in the order in which they are served. */
enum urgency { NOT_ELIGIBLE, FORCED, OVERDUE, ORDINARY };

struct choosing {
    struct session *session;
    const struct next_request *request;
    struct next_reply *reply;
    struct gateway *gateway;
    double audit_time; /* when a resting session owes its next reading */
    double now;        /* for leases and policies */
    bool *allowed;     /* by the candidates and the gateway's reach; NULL for all */
    GArray *pending;   /* the leased nodes, and those chosen so far */
};

/* When its back-off, minimum interval and daily budget next let it be read. */
static double ready_time(const struct session *session, const struct node_record *node,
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

/* When it will have been silent for too long. A node never read counts from the session's start. */
static double overdue_time(const struct session *session, const struct node_record *node,
                           const struct node_policy *policy)
{
    if (isnan(policy->max_silence))
        return INFINITY;
    double start = session->settings.clock == SESSION_CLOCK_WALL ? session->record.created
                                                                 : session->progress.first_time;
    double last = isnan(node->last_time) ? start : node->last_time;
    return isnan(last) ? INFINITY : last + policy->max_silence;
}

static bool may_ask(const struct choosing *choosing, int node)
{
    return (!choosing->allowed || choosing->allowed[node]) &&
           !choosing->session->nodes[node].record.disabled;
}

static enum urgency classify(const struct choosing *choosing, int index)
{
    const struct session *session = choosing->session;
    const struct node_record *node = &session->nodes[index].record;
    if (!may_ask(choosing, index) || node->lease_gateway)
        return NOT_ELIGIBLE;
    if (node->forced)
        return FORCED;
    struct node_policy policy = session_policy(session, index);
    if (ready_time(session, node, &policy, choosing->now) > choosing->now)
        return NOT_ELIGIBLE;
    if (overdue_time(session, node, &policy) <= choosing->now)
        return OVERDUE;
    /* The tracker never sees what a broken sensor reads, and would ask for it for ever. */
    return node->verdict == VERDICT_BROKEN ? NOT_ELIGIBLE : ORDINARY;
}

static bool *allowed_nodes(const struct session *session, const struct gateway *gateway,
                           const bool *candidates)
{
    size_t count = session->graph->node_count;
    if (!gateway || !gateway->reach)
        return candidates ? g_memdup2(candidates, count * sizeof(bool)) : NULL;
    bool *allowed = g_new0(bool, count);
    for (unsigned i = 0; i < gateway->reach_nodes->len; i++) {
        int node = g_array_index(gateway->reach_nodes, int, i);
        allowed[node] = !candidates || candidates[node];
    }
    return allowed;
}

static void hand_back_leases(struct choosing *choosing)
{
    struct session *session = choosing->session;
    GArray *assignments = choosing->reply->assignments;
    for (unsigned i = 0; choosing->gateway && i < session->leased->len; i++) {
        int index = g_array_index(session->leased, int, i);
        const struct node_record *node = &session->nodes[index].record;
        if (node->lease_gateway != choosing->gateway->record.name || !may_ask(choosing, index) ||
            (int)assignments->len == choosing->request->count)
            continue;
        struct assignment assignment = {index, node->lease_reason, node->lease_gain,
                                        session_policy(session, index).cost, node->lease_expires};
        g_array_append_val(assignments, assignment);
    }
}

static enum pick_reason reason_for(const struct session *session, enum urgency urgency,
                                   const struct pick *pick)
{
    if (urgency != ORDINARY)
        return urgency == FORCED ? REASON_FORCED : REASON_SILENCE;
    if (node_strikes(&session->nodes[pick->node].record) > 0 ||
        session->nodes[pick->node].record.suspicion)
        return REASON_PROBE;
    return pick->reason == PICK_CONFIRM ? REASON_CONFIRM
           : pick->reason == PICK_AUDIT ? REASON_AUDIT
                                        : REASON_GAIN;
}

/* How many more readings stop.max_readings allows, counting those on their way. */
static double readings_left(const struct session *session, unsigned pending)
{
    double most = session->settings.stop.max_readings;
    return isnan(most) ? INFINITY : most - (double)session->progress.readings - pending;
}

static void choose_among(struct choosing *choosing, enum urgency urgency, const bool *eligible)
{
    struct session *session = choosing->session;
    struct next_reply *reply = choosing->reply;
    int count = choosing->request->count - (int)reply->assignments->len;
    if (urgency != FORCED)
        count = (int)fmin(count, fmax(0, readings_left(session, choosing->pending->len)));
    if (count == 0)
        return;
    struct pick_request request = {
        .strategy = session->settings.strategy,
        .time = reply->time,
        .count = count,
        .eligible = eligible,
        .cost = session->cost,
        .importance = session->importance,
        .pending = (const int *)choosing->pending->data,
        .pending_count = (int)choosing->pending->len,
        .limit = session->settings.threshold,
        .resting = urgency == ORDINARY && reply->state == SESSION_DONE,
        .audit = choosing->audit_time <= reply->time,
        .seed =
            (uint32_t)session->settings.seed * 2654435761U + (uint32_t)session->progress.readings,
    };
    g_autofree struct pick *picks = g_new(struct pick, count);
    count = tracker_pick(session->tracker, &request, picks);
    for (int i = 0; i < count; i++) {
        struct assignment assignment = {picks[i].node, reason_for(session, urgency, &picks[i]),
                                        picks[i].gain, session_policy(session, picks[i].node).cost,
                                        NAN};
        if (choosing->request->lease)
            lease_grant(session, choosing->gateway, &assignment);
        g_array_append_val(reply->assignments, assignment);
        g_array_append_val(choosing->pending, assignment.node);
    }
}

static void choose(struct choosing *choosing)
{
    int count = choosing->session->graph->node_count, members[ORDINARY + 1] = {0};
    g_autofree bool *masks = g_new0(bool, (size_t)count *(ORDINARY + 1));
    for (int i = 0; i < count; i++) {
        enum urgency urgency = classify(choosing, i);
        masks[(size_t)urgency * count + i] = true;
        members[urgency]++;
    }
    for (enum urgency urgency = FORCED; urgency <= ORDINARY; urgency++)
        if (members[urgency])
            choose_among(choosing, urgency,
                         members[urgency] == count ? NULL : masks + (size_t)urgency * count);
}

/* The first time at which the same request could get an assignment, if nothing else happens. */
static double time_of_work(const struct choosing *choosing)
{
    struct session *session = choosing->session;
    const struct settings *settings = &session->settings;
    if (readings_left(session, 0) <= 0)
        return INFINITY;
    double wanted = choosing->now, first = INFINITY;
    if (choosing->reply->state == SESSION_DONE)
        wanted = isnan(settings->stop.target_sd)
                     ? INFINITY
                     : tracker_time_to_exceed(session->tracker, choosing->reply->time,
                                              session->importance, settings->stop.target_sd);
    wanted = fmin(wanted, choosing->audit_time);
    for (int i = 0; i < session->graph->node_count; i++) {
        const struct node_record *node = &session->nodes[i].record;
        struct node_policy policy = session_policy(session, i);
        double asked = node->verdict == VERDICT_BROKEN ? INFINITY : wanted;
        double ready = fmax(ready_time(session, node, &policy, choosing->now), node->lease_expires);
        if (may_ask(choosing, i))
            first = fmin(first, fmax(ready, fmin(asked, overdue_time(session, node, &policy))));
    }
    if (readings_left(session, session->leased->len) <= 0) /* then the oldest lease must lapse */
        first = fmax(first,
                     session->nodes[g_array_index(session->leased, int, 0)].record.lease_expires);
    /* Up to a millisecond: a client that drops the finer digits must not come too early. */
    return first > choosing->now ? ceil(first * 1000) / 1000 : choosing->now;
}

static void move_clock(struct session *session, double time)
{
    if (session->settings.clock != SESSION_CLOCK_DATA || isnan(time) ||
        time <= session->progress.asked_time)
        return;
    session->progress.asked_time = time;
    session_changes(session);
    session->wakes_waiters = true;
    leases_expire(session);
}

bool session_next(struct session *session, const struct next_request *request,
                  struct next_reply *reply, GError **error)
{
    if (request->gateway && !session_check_gateway(session, request->gateway, error))
        return false;
    struct choosing choosing = {.session = session, .request = request, .reply = reply};
    if (request->lease)
        move_clock(session, request->time);
    if (request->lease && !request->waiting)
        gateway_heard(session, request->gateway);
    if (request->gateway)
        choosing.gateway = request->lease
                               ? gateway_named(session, request->gateway)
                               : g_hash_table_lookup(session->gateways, request->gateway);

    struct model_summary summary;
    double present = session_now(session);
    *reply = (struct next_reply){g_array_new(false, false, sizeof(struct assignment)),
                                 fmax(request->time, present), .ask_again = INFINITY};
    reply->state = reply->time == present ? session_summarise(session, &summary)
                                          : session_state_at(session, reply->time, &summary);
    if (reply->state == SESSION_PAUSED)
        return true;
    if (session->rebuild.blank && session->progress.state == SESSION_DONE) {
        reply->ask_again = reply->time + 1; /* a tracker that knows nothing would wake every node */
        return true;
    }

    g_autofree bool *allowed = allowed_nodes(session, choosing.gateway, request->candidates);
    g_autoptr(GArray) pending = g_array_copy(session->leased);
    choosing.now = fmax(request->time, session_now(session));
    choosing.audit_time = tracker_audit_time(session->tracker, session->settings.stop.target_sd /
                                                                   summary.expected_error);
    choosing.allowed = allowed;
    choosing.pending = pending;
    hand_back_leases(&choosing);
    if ((int)reply->assignments->len < request->count)
        choose(&choosing);
    if (reply->assignments->len == 0) {
        reply->done = reply->state == SESSION_DONE;
        reply->ask_again = time_of_work(&choosing);
    }
    return true;
}

void next_reply_clear(struct next_reply *reply)
{
    g_clear_pointer(&reply->assignments, g_array_unref);
}

/* ---- Plans ---- */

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

bool session_plan(struct session *session, struct plan *plan, GError **error)
{
    if (!isnan(plan->target_sd) && !isnan(plan->readings_per_day))
        return fail(error, SONDE_ERROR_INVALID, "give target_sd or readings_per_day, not both");
    if (isnan(plan->target_sd) && isnan(plan->readings_per_day))
        plan->target_sd = session->settings.stop.target_sd;
    if (isnan(plan->target_sd) && isnan(plan->readings_per_day))
        return fail(error, SONDE_ERROR_INVALID,
                    "a plan needs target_sd or readings_per_day, or the session's stop.target_sd");

    if (!session_require_rebuilt(session, error))
        return false;

    int count = session->graph->node_count;
    g_autofree bool *eligible = g_new(bool, count);
    for (int i = 0; i < count; i++)
        eligible[i] = !session->nodes[i].record.disabled &&
                      !node_is_dead(&session->nodes[i].record) &&
                      session->nodes[i].record.verdict != VERDICT_BROKEN;
    plan->time = session_now(session);
    plan->interval = linalg_zeros(count, 2);
    plan->next_time = plan->interval + count;
    struct plan_request request = {
        plan->time,    fmax(plan->target_sd, 0), fmax(plan->readings_per_day, 0), eligible,
        session->cost, session->importance};
    plan->expected_error =
        tracker_plan(session->tracker, &request, plan->interval, plan->next_time);
    plan->total_per_day = plan->busiest_per_day = plan->limited_nodes = 0;
    for (int i = 0; i < count; i++) {
        if (!session->nodes[i].record.disabled)
            plan->limited_nodes += keep_to_policy(session, i, plan);
        plan->total_per_day += DAY_SECONDS / plan->interval[i];
        plan->busiest_per_day = fmax(plan->busiest_per_day, DAY_SECONDS / plan->interval[i]);
    }
    return true;
}
