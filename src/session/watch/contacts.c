#include "contacts.h"
#include "rhythm.h"
#include "sonde/session/watch.h"

/* Calls in a row that came early, each at least so many seconds after the one before. */
enum { RESTLESS_CALLS = 3, RESTLESS_GAP = 10 };

static bool under_wall_clock(const struct session *session)
{
    return session->settings.clock == SESSION_CLOCK_WALL;
}

void roll_call_soon(struct session *session)
{
    enum { NODES_A_PAUSE = 1000 }; /* so that many coming back one by one do not cost a call each */
    int pauses = session->graph->node_count / NODES_A_PAUSE;
    double soon = fmin(session->last_roll_call, session->wall_time) + 0.1 * pauses;
    struct watch *watch = &session->progress.watch;
    if (watch->roll_call_due > soon)
        watch->roll_call_due = soon;
}

void contact_from_node(struct session *session, int index)
{
    struct node_record *node = node_edit(session, index);
    if (node->overdue)
        roll_call_soon(session);
    node->overdue = false;
    /* When a node that is asked reports is up to the session, and no habit of its own. */
    if (node->lease_gateway || node->unanswered || !under_wall_clock(session))
        node->rhythm = (struct rhythm){0};
    else if (node->last_heard)
        rhythm_add(&node->rhythm, session->wall_time - node->last_heard);
    node->last_heard = session->wall_time;
}

void contact_from_gateway(struct session *session, struct gateway *gateway)
{
    struct gateway_record *record = gateway_edit(session, gateway);
    if (record->silent || record->failure_run >= GATEWAY_FAILING_RUN)
        roll_call_soon(session);
    if (!under_wall_clock(session))
        return;
    double gap = session->wall_time - record->last_contact;
    double early = record->expected - session->wall_time, leeway = gap / 10;
    bool told_to_sleep = record->expected > record->last_contact;
    if (told_to_sleep && early <= leeway)
        record->early_calls = 0;
    else if (told_to_sleep && gap >= RESTLESS_GAP && !gateway_is_restless(record))
        record->early_calls++;
    /* A sleep that it was told to take shows only that it keeps time. */
    if (!told_to_sleep || fabs(early) > leeway)
        rhythm_add(&record->rhythm, gap);
}

bool gateway_is_restless(const struct gateway_record *gateway)
{
    return gateway->early_calls >= RESTLESS_CALLS;
}

void session_expect_gateway(struct session *session, const char *name, double ask_again)
{
    struct gateway *gateway = g_hash_table_lookup(session->gateways, name);
    if (!gateway || !under_wall_clock(session) || gateway->record.expected == ask_again)
        return;
    gateway_edit(session, gateway)->expected = ask_again;
    if (isfinite(ask_again) && ask_again > session->wall_time)
        session->progress.watch.told_until = ask_again;
}
