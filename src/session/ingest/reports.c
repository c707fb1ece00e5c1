#include "reports.h"
#include "../silence/bands.h"
#include "../silence/policy.h"

static struct report report_of(const struct session *session, const struct gathered *item)
{
    /* With a wrong clock, all that is known is that it has spoken. */
    if (item->record.status == READING_WRONG_CLOCK)
        return (struct report){item->node, item->quantity, .time = item->record.received,
                               .value = NAN};
    return (struct report){item->node, item->quantity, .time = tracked_time(session, &item->record),
                           .value = item->record.value};
}

/* Returns whether the counter shows that no message is missing. One that has gone back is from a
 * node that has restarted, unless the message is late. */
static bool follow_frames(struct session *session, const struct gathered *item, double time)
{
    const struct node_record *node = &session->nodes[item->node].record;
    if (!item->frame || (item->record.time < node->last_time && item->frame < node->frame))
        return false;
    bool follows = node->frame && (item->frame == node->frame || item->frame == node->frame + 1);
    if (node->frame && !follows)
        bands_lose(session, item->node, time);
    node_edit(session, item->node)->frame = item->frame;
    return follows;
}

/* Whether another quantity may be why it was sent: one that came just before, or one that comes in
 * the same message and has left its band. */
static bool rides_along(const struct ingest *ingest, const struct gathered *item, double interval)
{
    const struct session *session = ingest->session;
    for (int q = 0; q < quantity_count(session); q++)
        if (q != item->quantity &&
            session_sensor(session, item->node, q)->last_time > item->record.time - interval)
            return true;
    const struct gathered *end = MIN(item + quantity_count(session), ingest->chunk + ingest->count);
    for (const struct gathered *next = item + 1; next < end && next->node == item->node; next++) {
        struct report other = report_of(session, next);
        if (next->quantity != QUANTITY_ANY && next->record.time == item->record.time &&
            session->tracking[next->quantity].bands && !bands_hold(session, &other))
            return true;
    }
    return false;
}

void report_reading(struct ingest *ingest, const struct gathered *item,
                    struct reading_record *record)
{
    struct session *session = ingest->session;
    const struct node_record *node = &session->nodes[item->node].record;
    struct report report = report_of(session, item);
    struct on_change policy = {0};
    record->flags |=
        session_on_change(session, item->node, item->quantity, &policy) ? READING_ON_CHANGE : 0;
    report.key = record->key;
    report.in_passing = intake_is_table(ingest) && (ingest->importing || !ingest->options.gateway);
    report.explained =
        follow_frames(session, item, report.time) || node->lease_gateway || node->forced ||
        node->unanswered ||
        (record->flags & READING_ON_CHANGE && rides_along(ingest, item, policy.sample_interval));
    bands_report(session, &report);
}

void report_failure(struct ingest *ingest, const struct gathered *item)
{
    struct report report = report_of(ingest->session, item);
    follow_frames(ingest->session, item, report.time);
    for (report.quantity = 0; report.quantity < quantity_count(ingest->session); report.quantity++)
        if (item->quantity == QUANTITY_ANY || item->quantity == report.quantity)
            bands_report(ingest->session, &report);
}
