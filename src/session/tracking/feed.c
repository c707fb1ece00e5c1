/* Feeds the tracker, and keeps the stored readings and nodes in step with its verdicts. */
#include "feed.h"

#include "../silence/bands.h"
#include "sonde/formats/timestamp.h"

enum { NOTED_ADMISSIONS = 8 }; /* at once; the rest are counted */

static void tracking_clear(struct tracking *tracking)
{
    tracker_free(tracking->tracker);
    g_clear_pointer(&tracking->bands, g_hash_table_unref);
    g_clear_pointer(&tracking->rebuild.replaced, g_array_unref);
}

void tracking_replace(struct session *session, int quantity, struct tracker *tracker)
{
    tracking_clear(&session->tracking[quantity]);
    session->tracking[quantity] =
        (struct tracking){tracker, ++session->generation, .summary_time = NAN,
                          .bands_due = INFINITY, .bands_lapsed = -INFINITY};
}

void tracking_drop(struct session *session)
{
    for (int q = 0; session->tracking && q < quantity_count(session); q++)
        tracking_clear(&session->tracking[q]);
    g_clear_pointer(&session->tracking, g_free);
    session->progress_stale = false;
}

void tracking_rearrange(struct session *session, int count, const int *former,
                        struct tracker **trackers)
{
    struct tracking *kept = g_new0(struct tracking, count);
    for (int q = 0; q < count; q++)
        if (!trackers[q]) {
            kept[q] = session->tracking[former[q]];
            session->tracking[former[q]] = (struct tracking){0};
        }
    tracking_drop(session);
    session->tracking = kept;
    for (int q = 0; q < count; q++)
        if (trackers[q])
            tracking_replace(session, q, g_steal_pointer(&trackers[q]));
}

bool tracking_reset(struct session *session, struct graph *graph, GError **error)
{
    struct tracker *trackers[SESSION_MAX_QUANTITIES] = {0};
    int made = 0;
    while (made < quantity_count(session) &&
           (trackers[made] = tracker_new(graph, &session->quantities[made].settings.model, error)))
        made++;
    if (made == quantity_count(session))
        tracking_rearrange(session, made, (int[SESSION_MAX_QUANTITIES]){0}, trackers);
    for (int q = 0; q < made; q++)
        tracker_free(trackers[q]);
    return made == quantity_count(session);
}

int tracking_find(const struct session *session, int64_t row, uint64_t generation)
{
    for (int q = 0;
         session->tracking && session->record.session == row && q < quantity_count(session); q++)
        if (session->tracking[q].generation == generation)
            return q;
    return -1;
}

void tracking_outdate(struct session *session, int quantity, enum rebuild_need need)
{
    struct tracking *tracking = &session->tracking[quantity];
    struct quantity_record *record = quantity_edit(session, quantity);
    if (!record->outdated)
        tracking->generation = ++session->generation; /* a refit under way is of no more use */
    tracking->refit = REFIT_NONE;
    tracking->study = STUDY_NONE;
    record->outdated = session->progress.outdated = session->outcome.rebuilds = true;
    tracking->rebuild.spoiled |= need != REBUILD_ANY;
    tracking->rebuild.blank |= need == REBUILD_BLANK;
    session_invalidate(session);
}

struct reading_query quantity_query(const struct session *session, int quantity)
{
    struct reading_query query = reading_query_all(session->record.session);
    query.quantity = session->quantities[quantity].record.number;
    query.brief = true;
    return query;
}

struct reading_query tracked_query(const struct session *session, int quantity)
{
    struct reading_query query = quantity_query(session, quantity);
    query.statuses = 1U << READING_IN_MAP | 1U << READING_HELD;
    return query;
}

GArray *readings_new(void)
{
    return g_array_new(false, false, sizeof(struct reading));
}

static struct reading reading_at(const struct session *session, const struct reading_record *record,
                                 int node, int quantity)
{
    bool accepted = record->flags & READING_TRUSTED;
    if (node < 0 || node >= session->graph->node_count || record->status > READING_HELD ||
        (record->flags & READING_DISOWNED && !accepted))
        return (struct reading){.node = -1};
    double time = tracked_time(session, record);
    bool vouched = session->nodes[node].sensors[quantity].verdict == VERDICT_SOUND;
    return (struct reading){record->key,
                            time,
                            record->value,
                            node,
                            accepted  ? TRUST_ACCEPTED
                            : vouched ? TRUST_VOUCHED
                                      : TRUST_USUAL,
                            record->status == READING_HELD,
                            .on_change = record->flags & READING_ON_CHANGE};
}

struct reading tracked_reading(const struct session *session, int quantity,
                               const struct reading_record *record)
{
    return reading_at(session, record, graph_find(session->graph, record->node), quantity);
}

void follow_suspicion(struct session *session, int node, int quantity)
{
    enum suspicion now = tracker_suspicion(session->tracking[quantity].tracker, node);
    if (session->quantities[quantity].record.outdated ||
        (int)now == session->nodes[node].sensors[quantity].suspicion)
        return;
    struct sensor_record *sensor = sensor_edit(session, node, quantity);
    sensor->suspicion = now;
    session->health_changed = true;
    const char *name = changes_name_sensor(session, node, quantity);
    if (now)
        session_note(session, "node_suspect", "%s is suspect (%s), and its readings are held", name,
                     sensor_suspect(sensor));
    else
        session_note(session, "node_cleared", "%s is no longer suspect", name);
}

void apply_turned(struct session *session, int quantity, GArray *turned)
{
    unsigned admitted = 0;
    for (const struct reading *reading = (void *)turned->data; turned->len;
         turned->len--, reading++) {
        struct quantity_record *record = quantity_edit(session, quantity);
        if (record->outdated && reading->key <= session->judged_key)
            continue;
        if (reading->time <= session->progress.expired_until &&
            !session->tracking[quantity].checkpoint_wanted)
            tracking_outdate(session, quantity, REBUILD_ANY); /* it may be deleted: count anew */
        changes_set_status(
            session,
            (struct status_change){reading->key, reading->held ? READING_HELD : READING_IN_MAP});
        bands_judge(session, reading->node, quantity, reading->key, !reading->held);
        record->held += reading->held ? 1 : -1;
        session->progress.held += reading->held ? 1 : -1;
        const struct sensor_record *sensor = &session->nodes[reading->node].sensors[quantity];
        if (reading->value == sensor->last_value &&
            !(reading->time < sensor->last_time - CLOCK_TOLERANCE_SECONDS))
            sensor_edit(session, reading->node, quantity)->last_held = reading->held;
        follow_suspicion(session, reading->node, quantity);
        char time[TIMESTAMP_SIZE];
        if (!reading->held && admitted++ < NOTED_ADMISSIONS &&
            timestamp_format(reading->time, time))
            session_note(session, "reading_admitted",
                         "the held reading %.10g of %s at %s is borne out, and in the map",
                         reading->value, changes_name_sensor(session, reading->node, quantity),
                         time);
    }
    if (admitted > NOTED_ADMISSIONS)
        session_note(session, "reading_admitted", "and so are %u more",
                     admitted - NOTED_ADMISSIONS);
}

/* The narrower intervals are the shares of the 95% one that a normal distribution gives them. */
static int interval_flags(double outlying)
{
    return isnan(outlying) ? 0
                           : READING_JUDGED | (outlying <= 0.3441 ? READING_INSIDE_50 : 0) |
                                 (outlying <= 0.6539 ? READING_INSIDE_80 : 0) |
                                 (outlying <= 1 ? READING_INSIDE_95 : 0);
}

void tracking_expect(struct session *session, int node, int quantity,
                     const struct reading_record *record)
{
    struct reading reading = reading_at(session, record, node, quantity);
    if (reading.node >= 0)
        tracker_expect(session->tracking[quantity].tracker, &reading, 1);
}

void tracking_add(struct session *session, int node, int quantity, struct reading_record *record)
{
    struct tracker *tracker = session->tracking[quantity].tracker;
    struct reading reading = reading_at(session, record, node, quantity);
    if (reading.node < 0)
        return;
    g_autoptr(GArray) turned = readings_new();
    struct prediction prediction = tracker_add(tracker, &reading, turned);
    record->predicted = prediction.mean;
    record->predictive_sd = prediction.sd;
    record->flags |= interval_flags(prediction.outlying);
    record->status = reading.held ? READING_HELD : READING_IN_MAP;
    bands_judge(session, node, quantity, record->key, !reading.held);
    record->flags |= tracker_suspicion(tracker, node) == SUSPECT_STUCK ? READING_STUCK : 0;
    follow_suspicion(session, node, quantity);
    apply_turned(session, quantity, turned);
}

void tracking_withdraw(struct session *session, const struct replacement *replacement)
{
    int quantity = replacement->quantity;
    struct tracking *tracking = &session->tracking[quantity];
    bands_judge(session, replacement->node, quantity, replacement->record.key, false);
    if (tracking->rebuild.replaced)
        g_array_append_val(tracking->rebuild.replaced, *replacement);
    struct reading reading = reading_at(session, &replacement->record, replacement->node, quantity);
    if (reading.node >= 0 && !session->quantities[quantity].record.outdated &&
        !tracker_withdraw(tracking->tracker, &reading))
        tracking_outdate(session, quantity, REBUILD_ANY);
}

void tracking_import(struct session *session, int node, int quantity,
                     const struct reading_record *record)
{
    struct reading reading = reading_at(session, record, node, quantity);
    if (reading.node < 0)
        return;
    tracker_import(session->tracking[quantity].tracker, &reading, 1);
    bands_judge(session, node, quantity, record->key, true);
}

void tracking_end_import(struct session *session)
{
    g_autoptr(GArray) turned = readings_new();
    for (int q = 0; q < quantity_count(session); q++) {
        if (!tracker_end_import(session->tracking[q].tracker, turned))
            continue;
        apply_turned(session, q, turned);
        for (int i = 0; i < session->graph->node_count; i++)
            follow_suspicion(session, i, q);
        session_invalidate(session);
    }
}
