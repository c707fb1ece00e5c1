/* Deletes the readings that are older than the session's retention_seconds. */
#include "../lifecycle.h"
#include "../quantities/names.h"
#include "../quantities/tally.h"
#include "sonde/session/corrections.h"
#include "sonde/store/band_records.h"

enum { SEEN_A_TASK = 2000 };

struct expiry {
    struct session *session;
    double received_before, began, next;
    int seen;
    GArray *keys;
};

/* Each sensor keeps its latest, from which its silence is measured. What came lately stays, however
 * old it is, so that a resend is known and an import can be undone. */
static bool expire(const struct reading_record *reading, void *data)
{
    struct expiry *expiry = data;
    struct session *session = expiry->session;
    if (++expiry->seen > SEEN_A_TASK && (expiry->keys->len || reading->time > expiry->began)) {
        expiry->next = reading->time;
        return false;
    }
    int index = session_find_node(session, reading->node);
    int quantity = quantity_numbered(session, reading->quantity);
    if (index < 0 || reading->received >= expiry->received_before ||
        (quantity >= 0 && reading->time == session->nodes[index].sensors[quantity].last_time))
        return true;
    g_array_append_val(expiry->keys, reading->key);
    struct progress *progress = &session->progress;
    progress->expired_until = fmax(progress->expired_until, reading->time);
    if (quantity >= 0 && reading_stands(reading)) {
        sensor_edit(session, index, quantity)->expired++;
        quantity_edit(session, quantity)->expired++;
        quantity_edit(session, quantity)->held -= reading->status != READING_IN_MAP;
    }
    return true;
}

static void write_expiry(struct db *db, void *data)
{
    const struct expiry *expiry = data;
    for (unsigned i = 0; i < expiry->keys->len; i++) {
        int64_t row = expiry->session->record.session,
                key = g_array_index(expiry->keys, int64_t, i);
        db_delete_band_of(db, row, key);
        db_delete_reading(db, row, key);
    }
}

static void free_expiry(void *expiry)
{
    g_array_unref(((struct expiry *)expiry)->keys);
    g_free(expiry);
}

bool session_expire_readings(struct session *session, void *data, GError **error)
{
    double *from = data, kept = session->settings.retention_seconds;
    if (!session_require_stored(session, error))
        return false;
    struct expiry expiry = {session, session->wall_time - kept, *from, NAN};
    *from = NAN;
    if (isnan(kept) || session->frozen || session->progress.outdated)
        return true;
    session->borrowed |= !session->graph;
    if (!session_load_network(session, error))
        return false;

    struct reading_query query = reading_query_all(session->record.session);
    query.by_time = true;
    query.from = expiry.began;
    query.to = fmin(session_now(session), session->wall_time) - kept;
    expiry.keys = g_array_new(false, false, sizeof(int64_t));
    struct db *db = store_begin_read(session->store);
    for (int q = 0; q < quantity_count(session); q++) { /* loading needs all that came since */
        int64_t key = db_checkpoint_key(db, query.session, session->quantities[q].record.number);
        query.last_key = MIN(query.last_key, key);
    }
    db_each_reading(db, &query, expire, &expiry);
    tally_session(session);
    if (expiry.keys->len) {
        session_write(session, write_expiry, g_memdup2(&expiry, sizeof expiry), free_expiry);
        session->changes->ends_batch = true;
    } else {
        g_array_unref(expiry.keys);
    }
    *from = expiry.next;
    return store_end_read(db, error) || session_fail(session, error);
}
