/* Makes the tracker again: from its checkpoint, or from the stored readings alone. */
#include "feed.h"

#include "sonde/model/logbook.h"

/* Readings for the tracker, as the store gives them. */
struct recording {
    struct session *session;
    GArray *readings, *post_ends; /* the latter are counts of the former */
    size_t most;
    bool complete; /* not if there were more, or imported ones */
};

static struct recording recording_for(struct session *session, size_t most)
{
    return (struct recording){session, readings_new(), g_array_new(false, false, sizeof(unsigned)),
                              most, true};
}

static void recording_free(struct recording *recording)
{
    g_array_unref(recording->readings);
    g_array_unref(recording->post_ends);
}
typedef struct recording Stored;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stored, recording_free)

static bool record_latest(const struct reading_record *record, void *data)
{
    struct recording *recording = data;
    struct reading reading = tracked_reading(recording->session, record);
    if (reading.node >= 0)
        g_array_append_val(recording->readings, reading);
    return recording->readings->len < recording->most;
}

static bool record_arrival(const struct reading_record *record, void *data)
{
    struct recording *recording = data;
    recording->complete = record_latest(record, data) && !(record->flags & READING_IMPORTED);
    if (record->flags & READING_ENDS_POST)
        g_array_append_val(recording->post_ends, recording->readings->len);
    return recording->complete;
}

static struct reading_query tracked(const struct session *session)
{
    struct reading_query query = reading_query_all(session->record.session);
    query.statuses = 1U << READING_IN_MAP | 1U << READING_HELD;
    return query;
}

/* The readings after `key`, in arrival order, as long as they were added one by one. */
static void read_arrivals(struct db *db, int64_t key, struct recording *recording)
{
    struct reading_query query = tracked(recording->session);
    query.first_key = key + 1;
    db_each_reading(db, &query, record_arrival, recording);
}

/* A small session's readings as they came, and otherwise the latest by time, to be imported. */
static bool read_stored(struct recording *stored, GError **error)
{
    const struct session *session = stored->session;
    struct db *db = store_begin_read(session->store);
    stored->complete = session->graph->node_count <= MODEL_ONE_BY_ONE_NODES;
    if (stored->complete)
        read_arrivals(db, 0, stored);
    if (!stored->complete) {
        struct reading_query query = tracked(session);
        query.by_time = query.descending = true;
        stored->most =
            session->settings.model.preset == PRESET_PAPER ? SIZE_MAX : MODEL_MAX_HISTORY;
        g_array_set_size(stored->readings, 0);
        db_each_reading(db, &query, record_latest, stored);
        g_array_sort(stored->readings, reading_key_order);
    }
    return store_end_read(db, error);
}

/* Every reading is judged anew: one that is gone may have been why another was held. Posting them
 * as they came repeats the session exactly. Returns those whose verdict has turned. */
static GArray *fill(struct tracker *tracker, const struct recording *stored)
{
    const struct reading *before = (struct reading *)stored->readings->data;
    const unsigned *ends = (unsigned *)stored->post_ends->data;
    unsigned count = stored->readings->len;
    g_auto(Logbook) logbook = logbook_open(tracker);
    for (unsigned post = 0, first = 0, end = 0; first < count; post++, first = end) {
        end = stored->complete && post < stored->post_ends->len ? ends[post] : count;
        logbook_post(&logbook, before + first, end - first,
                     stored->complete ? POST_LIVE : POST_IMPORT);
    }
    logbook.tracker = NULL;
    GArray *turned = readings_new();
    for (unsigned k = 0; k < count; k++)
        if (g_array_index(logbook.readings, struct reading, k).held != before[k].held)
            g_array_append_val(turned, g_array_index(logbook.readings, struct reading, k));
    return turned;
}

bool tracking_rebuild(struct session *session, GError **error)
{
    g_auto(Stored) stored = recording_for(session, MODEL_IMPORT_FROM + 1);
    if (!read_stored(&stored, error))
        return session_fail(session, error);
    g_autoptr(GArray) turned = fill(session->tracker, &stored);
    apply_turned(session, turned);
    for (int i = 0; i < session->graph->node_count; i++)
        follow_suspicion(session, i);
    session_changes(session)->drop_checkpoint = true;
    session->checkpoint_wanted = true;
    session_invalidate(session);
    return true;
}

static bool restore(struct session *session, GError **error)
{
    struct checkpoint checkpoint = {0};
    g_auto(Stored) since = recording_for(session, SIZE_MAX);
    struct db *db = store_begin_read(session->store);
    bool found = db_read_checkpoint(db, session->record.session, &checkpoint);
    if (found)
        read_arrivals(db, checkpoint.last_key, &since);
    g_autoptr(GError) damage = NULL;
    bool read = store_end_read(db, error);
    bool restored =
        read && found && since.complete &&
        tracker_restore(session->tracker, checkpoint.state, checkpoint.normals, &damage);
    checkpoint_clear(&checkpoint);
    if (damage)
        session_note(session, "model_rebuilt", "%s", damage->message);
    if (!restored)
        return read && tracking_rebuild(session, error);

    g_autoptr(GArray) turned = readings_new(); /* as the store has them already */
    for (unsigned i = 0; i < since.readings->len; i++)
        tracker_add(session->tracker, &g_array_index(since.readings, struct reading, i), turned);
    return true;
}

bool tracking_load(struct session *session, GError **error)
{
    return tracking_reset(session, session->graph, &session->settings, error) &&
           restore(session, error) && tracking_refit_now(session, error);
}

void tracking_checkpoint_if_due(struct session *session)
{
    if (!session->checkpoint_wanted && !tracker_checkpoint_due(session->tracker))
        return;
    struct checkpoint *checkpoint = &session_changes(session)->checkpoint;
    checkpoint->last_key = session->progress.last_key;
    checkpoint->state = tracker_checkpoint(session->tracker, &checkpoint->normals);
    session->checkpoint_wanted = false;
}
