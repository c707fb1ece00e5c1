/* Which nodes to measure now. The model ranks the nodes; this decides which it may rank. */
#include "clock.h"
#include "duty.h"
#include "estimate.h"
#include "gateways.h"
#include "tracking.h"

/* The classes of eligible nodes, in the order in which they are served. */
enum urgency { NOT_ELIGIBLE, FORCED, OVERDUE, ORDINARY };

struct choosing {
    struct session *session;
    const struct next_request *request;
    struct next_reply *reply;
    struct gateway *gateway;
    uint32_t resting;                           /* a bit for each quantity that is at its target */
    double audit_times[SESSION_MAX_QUANTITIES]; /* when it then owes its next reading */
    double now;                                 /* for leases and policies */
    bool *allowed;    /* by the candidates and the gateway's reach; NULL for all */
    GArray *pending;  /* the leased nodes, and those chosen so far */
    uint32_t *useful; /* for each ordinary node, a bit for each quantity that its reading serves */
};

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
    return ORDINARY;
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
    bool suspect = true;
    for (int q = 0; q < quantity_count(session); q++)
        suspect &= session_sensor(session, pick->node, q)->suspicion ||
                   !node_supplies(session, pick->node, q);
    if (node_strikes(&session->nodes[pick->node].record) > 0 || suspect)
        return REASON_PROBE;
    return pick->reason == PICK_CONFIRM ? REASON_CONFIRM
           : pick->reason == PICK_AUDIT ? REASON_AUDIT
                                        : REASON_GAIN;
}

/* How many more readings a quantity's stop.max_readings allows, counting those on their way. */
static double readings_left(const struct session *session, int quantity, unsigned pending)
{
    const struct quantity *own = &session->quantities[quantity];
    double most = own->settings.stop.max_readings;
    return isnan(most) ? INFINITY : most - (double)own->record.readings - pending;
}

static double visits_left(const struct session *session, unsigned pending)
{
    double most = 0;
    for (int q = 0; q < quantity_count(session); q++)
        most = fmax(most, readings_left(session, q, pending));
    return most;
}

/* A node that is forced or overdue is read whatever it is good for. */
static struct pick_request request_for(const struct choosing *choosing, int quantity,
                                       enum urgency urgency, const bool *members, bool *eligible,
                                       int *pending)
{
    const struct session *session = choosing->session;
    bool wanted = readings_left(session, quantity, 0) > 0;
    for (int i = 0; i < session->graph->node_count; i++)
        eligible[i] =
            members[i] && (urgency != ORDINARY || (wanted && choosing->useful[i] & 1U << quantity));
    int pending_count = 0;
    for (unsigned k = 0; k < choosing->pending->len; k++) {
        int node = g_array_index(choosing->pending, int, k);
        if (!sensor_is_lacking(session_sensor(session, node, quantity)))
            pending[pending_count++] = node;
    }
    return (struct pick_request){
        .strategy = session->settings.strategy,
        .time = choosing->reply->time,
        .eligible = eligible,
        .cost = session->cost,
        .importance = session->importance,
        .pending = pending,
        .pending_count = pending_count,
        .limit = session->quantities[quantity].settings.threshold,
        .resting = urgency == ORDINARY && choosing->resting & 1U << quantity,
        .audit = choosing->audit_times[quantity] <= choosing->reply->time,
        .seed =
            (uint32_t)session->settings.seed * 2654435761U + (uint32_t)session->progress.readings,
    };
}

static int pick_among(const struct choosing *choosing, enum urgency urgency, const bool *members,
                      int count, struct pick *picks)
{
    const struct session *session = choosing->session;
    size_t nodes = session->graph->node_count, quantities = quantity_count(session);
    size_t leased = choosing->pending->len;
    g_autofree bool *eligible = g_new(bool, quantities *nodes);
    g_autofree int *pending = g_new(int, quantities *leased + 1);
    struct tracker *trackers[SESSION_MAX_QUANTITIES];
    struct pick_request requests[SESSION_MAX_QUANTITIES];
    double weights[SESSION_MAX_QUANTITIES];
    weigh_quantities(session, weights);
    for (int q = 0; q < (int)quantities; q++) {
        trackers[q] = tracking_now(session, q);
        requests[q] =
            request_for(choosing, q, urgency, members, eligible + q * nodes, pending + q * leased);
        requests[q].count = count;
        requests[q].weight = weights[q];
    }
    return trackers_pick(trackers, requests, (int)quantities, picks);
}

static void choose_among(struct choosing *choosing, enum urgency urgency, const bool *members)
{
    struct session *session = choosing->session;
    struct next_reply *reply = choosing->reply;
    int count = choosing->request->count - (int)reply->assignments->len;
    if (urgency != FORCED)
        count = (int)fmin(count, visits_left(session, choosing->pending->len));
    if (count == 0)
        return;
    g_autofree struct pick *picks = g_new(struct pick, count);
    count = pick_among(choosing, urgency, members, count, picks);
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

static uint32_t quantities_served(const struct choosing *choosing, int node)
{
    const struct session *session = choosing->session;
    uint32_t served = 0;
    for (int q = 0, count = quantity_count(session); q < count; q++)
        if (node_supplies(session, node, q) &&
            silence_suffices_until(session, node, q, choosing->resting & 1U << q) < choosing->now)
            served |= 1U << q;
    return served;
}

/* On a large graph the nodes do not fit the cache, so this is the one pass over them. */
static void choose(struct choosing *choosing)
{
    int count = choosing->session->graph->node_count, members[ORDINARY + 1] = {0};
    g_autofree bool *masks = g_new0(bool, (size_t)count *(ORDINARY + 1));
    g_autofree uint32_t *useful = choosing->useful = g_new(uint32_t, count);
    enum { AHEAD = 16 };
    for (int i = 0; i < count; i++) {
        __builtin_prefetch(&choosing->session->nodes[MIN(i + AHEAD, count - 1)].sensors->verdict);
        enum urgency urgency = classify(choosing, i);
        useful[i] = urgency == ORDINARY ? quantities_served(choosing, i) : 0;
        masks[(size_t)urgency * count + i] = true;
        members[urgency]++;
    }
    for (enum urgency urgency = FORCED; urgency <= ORDINARY; urgency++)
        if (members[urgency])
            choose_among(choosing, urgency, masks + (size_t)urgency * count);
}

/* When a quantity is next short of its target. */
static double wanted_time(const struct choosing *choosing, int quantity)
{
    const struct session *session = choosing->session;
    double target_sd = session->quantities[quantity].settings.stop.target_sd,
           wanted = choosing->now;
    if (choosing->resting & 1U << quantity)
        wanted = isnan(target_sd) ? INFINITY
                                  : tracker_time_to_exceed(tracking_now(session, quantity),
                                                           choosing->reply->time,
                                                           session->importance, target_sd);
    return wanted;
}

/* When the quantity would next ask for that node: for its target, or for an audit. */
static double asking_time(const struct choosing *choosing, int node, int quantity, double wanted)
{
    const struct session *session = choosing->session;
    if (!node_supplies(session, node, quantity) || readings_left(session, quantity, 0) <= 0)
        return INFINITY;
    double for_target = fmax(wanted, silence_suffices_until(session, node, quantity, false) + 1e-3);
    double for_audit = fmax(choosing->audit_times[quantity],
                            silence_suffices_until(session, node, quantity, true) + 1e-3);
    return fmin(for_target, for_audit);
}

/* The first time at which the same request could get an assignment, if nothing else happens. */
static double time_of_work(const struct choosing *choosing)
{
    struct session *session = choosing->session;
    if (visits_left(session, 0) <= 0)
        return INFINITY;
    double wanted[SESSION_MAX_QUANTITIES], first = INFINITY;
    for (int q = 0; q < quantity_count(session); q++)
        wanted[q] = wanted_time(choosing, q);

    for (int i = 0; i < session->graph->node_count; i++) {
        const struct node_record *node = &session->nodes[i].record;
        struct node_policy policy = session_policy(session, i);
        double asked = INFINITY;
        for (int q = 0; q < quantity_count(session); q++)
            asked = fmin(asked, asking_time(choosing, i, q, wanted[q]));
        double ready = fmax(ready_time(session, node, &policy, choosing->now), node->lease_expires);
        if (may_ask(choosing, i))
            first = fmin(first, fmax(ready, fmin(asked, overdue_time(session, node, &policy))));
    }
    if (visits_left(session, session->leased->len) <= 0) /* then the oldest lease must lapse */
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
    clock_moved(session);
}

static bool awaits_rebuild(const struct session *session)
{
    for (int q = 0; q < quantity_count(session); q++)
        if (session->tracking[q].rebuild.blank && session->progress.state == SESSION_DONE)
            return true;
    return false;
}

bool session_next(struct session *session, const struct next_request *request,
                  struct next_reply *reply, GError **error)
{
    if (request->gateway && !session_check_gateway(session, request->gateway, error))
        return false;
    struct choosing choosing = {.session = session, .request = request, .reply = reply};
    if (request->lease)
        move_clock(session, request->time);
    if (request->lease && !request->waiting && request->count > 0)
        gateway_heard(session, request->gateway);
    if (request->gateway && request->count > 0)
        choosing.gateway = request->lease
                               ? gateway_named(session, request->gateway)
                               : g_hash_table_lookup(session->gateways, request->gateway);

    double present = session_now(session);
    *reply = (struct next_reply){g_array_new(false, false, sizeof(struct assignment)),
                                 fmax(request->time, present), .ask_again = INFINITY};
    reply->state = reply->time == present ? session_summarise(session)
                                          : session_state_at(session, reply->time);
    if (reply->state == SESSION_PAUSED || request->count == 0) {
        reply->done = reply->state == SESSION_DONE;
        return true;
    }
    if (awaits_rebuild(session)) {
        reply->ask_again = reply->time + 1; /* a tracker that knows nothing would wake every node */
        return true;
    }

    g_autofree bool *allowed = allowed_nodes(session, choosing.gateway, request->candidates);
    g_autoptr(GArray) pending = g_array_copy(session->leased);
    choosing.now = fmax(request->time, session_now(session));
    for (int q = 0; q < quantity_count(session); q++) {
        choosing.resting |= (uint32_t)(quantity_state_at(session, q, reply->time) == SESSION_DONE)
                            << q;
        choosing.audit_times[q] = tracker_audit_time(
            tracking_now(session, q), session->quantities[q].settings.stop.target_sd /
                                          session_summary(session, q)->expected_error);
    }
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
