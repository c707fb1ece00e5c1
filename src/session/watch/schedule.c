#include "sonde/session/schedule.h"

#include "contacts.h"
#include "sonde/session/on_change.h"

static const double clock_tolerance = 0.05, jitter_seconds = 3;

static bool agree(double gap, double interval)
{
    return fabs(gap - interval) <= clock_tolerance * interval + jitter_seconds;
}

/* Until it acknowledges, the node may keep its old policy or the new. Its silence then proves no
 * more than the looser of the two does, and nothing if the old is not known. */
static void follow_delta(struct session *session, const struct node_command *command)
{
    struct on_change policy = {0};
    if (!command->acknowledged &&
        !session_on_change(session, command->node, command->quantity, &policy))
        return;
    json_t *delta = json_real(fmax(policy.delta, command->delta));
    const char *name = session_quantity(session, command->quantity)->settings.name;
    if (name) {
        g_autoptr(json_t) old = session_on_change_to_json(session, command->node);
        json_t *deltas = old ? json_incref(json_object_get(old, "delta")) : json_object();
        json_object_set_new(deltas, name, delta);
        delta = deltas;
    }
    g_autoptr(json_t) given = JSON_OBJECT_OF(
        {"delta", delta},
        {"sample_interval", json_real(fmax(policy.sample_interval, command->sample_interval))},
        {"heartbeat", json_real(fmax(policy.heartbeat, command->interval))});
    const struct node_record *node = session_node(session, command->node);
    struct node_change change = {command->node, node->policy, node->disabled, node->forced, -1,
                                 QUANTITY_ANY,  given};
    session_change_nodes(session, &change, 1);
}

void session_note_command(struct session *session, const struct node_command *command)
{
    struct schedule *schedule = &node_edit(session, command->node)->schedule;
    if (!command->acknowledged || isnan(schedule->asked_time))
        schedule->asked_time = session_now(session);
    schedule->asked_interval = command->interval;
    schedule->asked_delta = command->delta;
    schedule->acknowledged = command->acknowledged;
    if (!isnan(command->delta))
        follow_delta(session, command);
    roll_call_soon(session);
    session_invalidate(session);
}

/* The lesser of two gaps, so that one lost message is not taken for a longer interval. */
void schedule_hear(struct session *session, int node, double time)
{
    struct node_record *record = node_edit(session, node);
    struct schedule *schedule = &record->schedule;
    double gap = time - record->last_time;
    if (record->lease_gateway)
        schedule->gap = schedule->interval = NAN;
    if (record->lease_gateway || !(gap > 0))
        return;
    schedule->interval = agree(gap, schedule->asked_interval) ? gap : fmin(gap, schedule->gap);
    schedule->gap = gap;
}

bool schedule_is_kept(const struct schedule *schedule)
{
    return schedule->acknowledged ||
           (isnan(schedule->asked_delta) && agree(schedule->interval, schedule->asked_interval));
}
