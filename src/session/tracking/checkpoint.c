/* Saves the tracker, and loads it: from its checkpoint and the readings since, or by a rebuild. */
#include "feed.h"

struct arrivals {
    const struct session *session;
    GArray *readings;
    bool imported; /* then they cannot be repeated one by one */
};

static bool record_arrival(const struct reading_record *record, void *data)
{
    struct arrivals *arrivals = data;
    struct reading reading = tracked_reading(arrivals->session, record);
    if (reading.node >= 0)
        g_array_append_val(arrivals->readings, reading);
    arrivals->imported = record->flags & READING_IMPORTED;
    return !arrivals->imported;
}

static bool restore(struct session *session, GError **error)
{
    struct checkpoint checkpoint = {0};
    g_autoptr(GArray) readings = readings_new();
    struct arrivals since = {session, readings};
    struct db *db = store_begin_read(session->store);
    bool found =
        !session->progress.outdated && db_read_checkpoint(db, session->record.session, &checkpoint);
    struct reading_query query = tracked_query(session);
    query.first_key = checkpoint.last_key + 1;
    if (found)
        db_each_reading(db, &query, record_arrival, &since);
    g_autoptr(GError) damage = NULL;
    bool read = store_end_read(db, error);
    bool restored =
        read && found && !since.imported &&
        tracker_restore(session->tracker, checkpoint.state, checkpoint.normals, &damage);
    checkpoint_clear(&checkpoint);
    if (damage)
        session_note(session, "model_rebuilt", "%s", damage->message);
    if (!restored)
        return read && tracking_rebuild_now(session, error);

    g_autoptr(GArray) turned = readings_new(); /* as the store has them already */
    for (unsigned i = 0; i < readings->len; i++)
        tracker_add(session->tracker, &g_array_index(readings, struct reading, i), turned);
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
