/* Saves the tracker, and loads it: from its checkpoint and the readings since, or by a rebuild. */
#include "../silence/bands.h"
#include "feed.h"

/* Loading reads, and retention keeps, all since the oldest checkpoint: even a quantity that has no
 * new readings gets another after this many keys. */
enum { LONGEST_CHECKPOINT_LAG = 1 << 15 };

struct arrivals {
    const struct session *session;
    int quantity;
    GArray *readings;
    bool imported; /* then they cannot be repeated one by one */
};

static bool record_arrival(const struct reading_record *record, void *data)
{
    struct arrivals *arrivals = data;
    struct reading reading = tracked_reading(arrivals->session, arrivals->quantity, record);
    if (reading.node >= 0)
        g_array_append_val(arrivals->readings, reading);
    arrivals->imported = record->flags & READING_IMPORTED;
    return !arrivals->imported;
}

static bool restore(struct session *session, int quantity, GError **error)
{
    const struct quantity_record *record = &session->quantities[quantity].record;
    struct tracking *tracking = &session->tracking[quantity];
    struct checkpoint checkpoint = {session->record.session, record->number};
    g_autoptr(GArray) readings = readings_new();
    struct arrivals since = {session, quantity, readings};
    struct db *db = store_begin_read(session->store);
    bool found = !record->outdated && db_read_checkpoint(db, &checkpoint);
    struct reading_query query = tracked_query(session, quantity);
    query.first_key = checkpoint.last_key + 1;
    if (found)
        db_each_reading(db, &query, record_arrival, &since);
    g_autoptr(GError) damage = NULL;
    bool read = store_end_read(db, error);
    bool restored =
        read && found && !since.imported &&
        tracker_restore(tracking->tracker, checkpoint.state, checkpoint.normals, &damage);
    checkpoint_clear(&checkpoint);
    if (damage)
        session_note(session, "model_rebuilt", "%s", damage->message);
    if (!restored)
        return read && tracking_rebuild_now(session, quantity, error);
    tracking->checkpoint_key = checkpoint.last_key;

    g_autoptr(GArray) turned = readings_new(); /* as the store has them already */
    for (unsigned i = 0; i < readings->len; i++)
        tracker_add(tracking->tracker, &g_array_index(readings, struct reading, i), turned);
    return bands_load(session, quantity, error);
}

bool tracking_load(struct session *session, GError **error)
{
    bool ok = tracking_reset(session, session->graph, error);
    for (int q = 0; ok && q < quantity_count(session); q++)
        ok = restore(session, q, error);
    return ok && tracking_refit_now(session, error);
}

void tracking_checkpoint_if_due(struct session *session, int quantity)
{
    const struct quantity_record *record = &session->quantities[quantity].record;
    struct tracking *tracking = &session->tracking[quantity];
    int64_t key = session->progress.last_key;
    if (record->outdated ||
        !(tracking->checkpoint_wanted || tracker_checkpoint_due(tracking->tracker) ||
          key - tracking->checkpoint_key > LONGEST_CHECKPOINT_LAG))
        return;
    struct changes *changes = session_changes(session);
    if (!changes->checkpoints) {
        changes->checkpoints = g_array_new(false, false, sizeof(struct checkpoint));
        g_array_set_clear_func(changes->checkpoints, (GDestroyNotify)checkpoint_clear);
    }
    struct checkpoint checkpoint = {.quantity = record->number, .last_key = key};
    checkpoint.state = tracker_checkpoint(tracking->tracker, &checkpoint.normals);
    g_array_append_val(changes->checkpoints, checkpoint);
    tracking->checkpoint_wanted = false;
    tracking->checkpoint_key = key;
}
