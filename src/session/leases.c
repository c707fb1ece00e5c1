/* Leases, and the back-off of nodes that do not answer. */
#include "leases.h"
#include "watch/contacts.h"

static const double backoff_growth = 4; /* with each strike */

void lease_grant(struct session *session, struct gateway *gateway, struct assignment *assignment)
{
    struct node_record *node = node_edit(session, assignment->node);
    assignment->expires = session_now(session) + session->settings.lease_seconds;
    node->lease_gateway = gateway->record.name;
    node->lease_expires = assignment->expires;
    node->lease_gain = assignment->gain;
    node->lease_reason = assignment->reason;
    node->lease_order = ++session->lease_count;
    g_array_append_val(session->leased, assignment->node);
}

static void clear_lease(struct node_record *node)
{
    node->lease_gateway = NULL;
    node->lease_expires = node->lease_gain = NAN;
}

void lease_end(struct session *session, int node)
{
    if (!session->nodes[node].record.lease_gateway)
        return;
    clear_lease(node_edit(session, node));
    for (unsigned i = 0; i < session->leased->len; i++)
        if (g_array_index(session->leased, int, i) == node) {
            g_array_remove_index(session->leased, i);
            return;
        }
}

/* One expired lease is put down to its gateway, which takes no more leases while it is away. Only
 * a node whose leases keep expiring is itself suspect. */
int node_strikes(const struct node_record *node)
{
    return node->failures + MAX(node->unanswered - 1, 0);
}

bool node_is_dead(const struct node_record *node)
{
    return node_strikes(node) >= NODE_DEAD_STRIKES;
}

/* A try costs the node's battery as a reading does, so min_interval holds here too. */
static void rest(struct session *session, int index, double seconds)
{
    struct node_record *node = node_edit(session, index);
    node->retry_time =
        session_now(session) + fmax(seconds, session_policy(session, index).min_interval);
    node->forced = false;
}

static void back_off(struct session *session, int index, const char *cause)
{
    const struct node_record *node = &session->nodes[index].record;
    int strikes = node_strikes(node);
    rest(session, index,
         session->settings.backoff_seconds * fmin(pow(backoff_growth, strikes - 1), BACKOFF_MOST));
    if (strikes == NODE_DEAD_STRIKES) {
        session->health_changed = true;
        session_note(session, "node_dead", "node '%s' failed %d times in a row: %s", node->id,
                     strikes, cause);
    }
}

void leases_expire(struct session *session)
{
    double now = session_now(session);
    unsigned kept = 0;
    for (unsigned i = 0; i < session->leased->len; i++) {
        int index = g_array_index(session->leased, int, i);
        double left = session->nodes[index].record.lease_expires - now;
        if (left > 0) {
            if (left > session->settings.lease_seconds + 1) /* the clock has gone back */
                node_edit(session, index)->lease_expires = now + session->settings.lease_seconds;
            g_array_index(session->leased, int, kept++) = index;
            continue;
        }
        struct node_record *node = node_edit(session, index);
        gateway_edit(session, g_hash_table_lookup(session->gateways, node->lease_gateway))
            ->expired_leases++;
        clear_lease(node);
        if (++node->unanswered > 1)
            back_off(session, index, "its leases expire");
    }
    g_array_set_size(session->leased, kept);
}

void node_answered(struct session *session, int index)
{
    struct node_record *node = node_edit(session, index);
    if (node_is_dead(node)) {
        session->health_changed = true;
        session_note(session, "node_revived", "node '%s' is back", node->id);
    }
    contact_from_node(session, index);
    node->failures = node->unanswered = node->forced = 0;
    node->retry_time = NAN;
}

void node_failed(struct session *session, int index, struct gateway *gateway, const char *cause)
{
    struct node_record *node = node_edit(session, index);
    bool repeated =
        !node->lease_gateway && !node->forced && node->retry_time > session_now(session);
    if (repeated) /* most likely the same report again */
        return;
    lease_end(session, index);
    if (gateway && gateway->last_failed != index + 1 && !gateway_is_failing(gateway)) {
        gateway->last_failed = index + 1;
        gateway->record.failure_run++;
        if (gateway_is_failing(gateway)) {
            roll_call_soon(session);
            session_note(session, "gateway_failing",
                         "gateway '%s' fails at one node after another: %s", gateway->record.name,
                         cause);
        }
    }
    if (gateway && gateway_is_failing(gateway)) { /* its radio or its clock, not the node */
        rest(session, index, session->settings.backoff_seconds);
        return;
    }
    node->failures += node->failures < INT_MAX / 2;
    back_off(session, index, cause);
}

bool gateway_is_failing(const struct gateway *gateway)
{
    return gateway->record.failure_run >= GATEWAY_FAILING_RUN;
}
