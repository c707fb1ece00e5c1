#include "sonde/session/schedule.h"

#include "contacts.h"

static const double clock_tolerance = 0.05, jitter_seconds = 3;

static bool agree(double gap, double interval)
{
    return fabs(gap - interval) <= clock_tolerance * interval + jitter_seconds;
}

void session_note_command(struct session *session, const struct node_command *command)
{
    struct schedule *schedule = &node_edit(session, command->node)->schedule;
    if (!command->acknowledged || isnan(schedule->asked_time))
        schedule->asked_time = session_now(session);
    schedule->asked_interval = command->interval;
    schedule->asked_delta = command->delta;
    schedule->acknowledged = command->acknowledged;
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
