/* Feeds the tracker, and keeps the stored readings and nodes in step with its verdicts. */
#include "feed.h"

#include "../nodes.h"
#include "sonde/formats/timestamp.h"

enum { NOTED_ADMISSIONS = 8 }; /* at once; the rest are counted */

void tracking_drop(struct session *session)
{
    g_clear_pointer(&session->tracker, tracker_free);
    session->generation++;
    session->refit = REFIT_NONE;
    g_clear_pointer(&session->rebuild.replaced, g_array_unref);
    memset(&session->rebuild, 0, sizeof session->rebuild);
    session->checkpoint_wanted = session->progress_stale = false;
    session->summary_time = NAN;
}

bool tracking_reset(struct session *session, struct graph *graph, const struct settings *settings,
                    GError **error)
{
    struct tracker *tracker = tracker_new(graph, &settings->model, error);
    if (!tracker)
        return false;
    tracking_drop(session);
    session->tracker = tracker;
    return true;
}

void tracking_outdate(struct session *session, enum rebuild_need need)
{
    if (!session->progress.outdated)
        session->generation++; /* a refit under way is of no more use */
    session->refit = REFIT_NONE;
    session->progress.outdated = session->outcome.rebuilds = true;
    session->rebuild.spoiled |= need != REBUILD_ANY;
    session->rebuild.blank |= need == REBUILD_BLANK;
    session_invalidate(session);
}

struct reading_query tracked_query(const struct session *session)
{
    struct reading_query query = reading_query_all(session->record.session);
    query.statuses = 1U << READING_IN_MAP | 1U << READING_HELD;
    return query;
}

GArray *readings_new(void)
{
    return g_array_new(false, false, sizeof(struct reading));
}

static struct reading reading_at(const struct session *session, const struct reading_record *record,
                                 int node)
{
    bool accepted = record->flags & READING_TRUSTED;
    if (node < 0 || node >= session->graph->node_count || record->status > READING_HELD ||
        (record->flags & READING_DISOWNED && !accepted))
        return (struct reading){.node = -1};
    /* A clock that runs a little fast must not carry the whole map into the future. */
    double time = session->settings.clock == SESSION_CLOCK_WALL
                      ? fmin(record->time, record->received)
                      : record->time;
    bool vouched = session->nodes[node].record.verdict == VERDICT_SOUND;
    return (struct reading){record->key,
                            time,
                            record->value,
                            node,
                            accepted  ? TRUST_ACCEPTED
                            : vouched ? TRUST_VOUCHED
                                      : TRUST_USUAL,
                            record->status == READING_HELD};
}

struct reading tracked_reading(const struct session *session, const struct reading_record *record)
{
    return reading_at(session, record, graph_find(session->graph, record->node));
}

void follow_suspicion(struct session *session, int node)
{
    enum suspicion now = tracker_suspicion(session->tracker, node);
    if (session->progress.outdated || (int)now == session->nodes[node].record.suspicion)
        return;
    struct node_record *record = node_edit(session, node);
    record->suspicion = now;
    session->health_changed = true;
    if (now)
        session_note(session, "node_suspect",
                     "node '%s' is suspect (%s), and its readings are held", record->id,
                     node_suspect(record));
    else
        session_note(session, "node_cleared", "node '%s' is no longer suspect", record->id);
}

void apply_turned(struct session *session, GArray *turned)
{
    unsigned admitted = 0;
    for (const struct reading *reading = (void *)turned->data; turned->len;
         turned->len--, reading++) {
        if (session->progress.outdated && reading->key <= session->rebuild.judged_key)
            continue;
        if (reading->time <= session->progress.expired_until && !session->checkpoint_wanted)
            tracking_outdate(session, REBUILD_ANY); /* it may be deleted: count anew */
        changes_set_status(
            session,
            (struct status_change){reading->key, reading->held ? READING_HELD : READING_IN_MAP});
        session->progress.held += reading->held ? 1 : -1;
        const struct node_record *node = &session->nodes[reading->node].record;
        if (reading->value == node->last_value &&
            !(reading->time < node->last_time - CLOCK_TOLERANCE_SECONDS))
            node_edit(session, reading->node)->last_held = reading->held;
        follow_suspicion(session, reading->node);
        char time[TIMESTAMP_SIZE];
        if (!reading->held && admitted++ < NOTED_ADMISSIONS &&
            timestamp_format(reading->time, time))
            session_note(session, "reading_admitted",
                         "the held reading %.10g of node '%s' at %s is borne out, and in the map",
                         reading->value, node->id, time);
    }
    if (admitted > NOTED_ADMISSIONS)
        session_note(session, "reading_admitted", "and so are %u more",
                     admitted - NOTED_ADMISSIONS);
}

void tracking_add(struct session *session, int node, struct reading_record *record)
{
    struct reading reading = reading_at(session, record, node);
    if (reading.node < 0)
        return;
    g_autoptr(GArray) turned = readings_new();
    struct prediction prediction = tracker_add(session->tracker, &reading, turned);
    record->predicted = prediction.mean;
    record->predictive_sd = prediction.sd;
    record->status = reading.held ? READING_HELD : READING_IN_MAP;
    record->flags |= tracker_suspicion(session->tracker, node) == SUSPECT_STUCK ? READING_STUCK : 0;
    follow_suspicion(session, node);
    apply_turned(session, turned);
}

void tracking_withdraw(struct session *session, const struct replacement *replacement)
{
    if (session->rebuild.replaced)
        g_array_append_val(session->rebuild.replaced, *replacement);
    struct reading reading = reading_at(session, &replacement->record, replacement->node);
    if (reading.node >= 0 && !session->progress.outdated &&
        !tracker_withdraw(session->tracker, &reading))
        tracking_outdate(session, REBUILD_ANY);
}

void tracking_import(struct session *session, int node, const struct reading_record *record)
{
    struct reading reading = reading_at(session, record, node);
    if (reading.node >= 0)
        tracker_import(session->tracker, &reading, 1);
}

void tracking_end_import(struct session *session)
{
    g_autoptr(GArray) turned = readings_new();
    if (!tracker_end_import(session->tracker, turned))
        return;
    apply_turned(session, turned);
    for (int i = 0; i < session->graph->node_count; i++)
        follow_suspicion(session, i);
    session_invalidate(session);
}
