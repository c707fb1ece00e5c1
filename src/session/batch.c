/* The steps of a batch of tasks, which the runtime takes in order. */
#include "clock.h"
#include "estimate.h"
#include "lifecycle.h"
#include "quantities/names.h"
#include "quantities/tally.h"
#include "silence/habit.h"
#include "sonde/store/band_records.h"
#include "tracking.h"
#include "watch/contacts.h"
#include "watch/watch.h"

bool session_begin_task(struct session *session, enum task_needs needs, double wall_time,
                        void *errand, GError **error)
{
    session->in_batch = true;
    session->wall_time = wall_time;
    session->errand = errand;
    session->judged_key = session->progress.last_key;
    if (session->changes && session->changes->ends_batch)
        return session_require_stored(session, error);
    if (needs != TASK_NAME && !session->record.session)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no session '%s'", session->name);
    if (needs != TASK_LOADED)
        return true;
    if (session->frozen)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "session '%s' is being moved", session->name);
    session->borrowed = false;
    if (!session_load(session, error))
        return false;
    clock_moved(session);
    return true;
}

struct task_outcome session_end_task(struct session *session)
{
    struct task_outcome outcome = session->outcome;
    session->outcome = (struct task_outcome){0};
    session->errand = NULL;
    session_set_actor(session, NULL);
    return outcome;
}

bool session_has_changes(const struct session *session)
{
    return session->changes;
}

static void trace_readings(struct session *session)
{
    const struct changes *changes = session_changes(session);
    for (unsigned i = 0; i < changes->readings->len; i++) {
        struct reading_record *reading =
            &g_array_index(changes->readings, struct reading_record, i);
        if (reading->flags & READING_IMPORTED && !(reading->flags & READING_ENDS_POST))
            continue;
        const struct quantity_record *record =
            &session->quantities[quantity_numbered(session, reading->quantity)].record;
        reading->alpha = record->alpha;
        reading->beta = record->beta;
        reading->expected_error = record->expected_error;
        reading->coverage = record->coverage;
    }
}

static void finalise_progress(struct session *session)
{
    uint32_t stopped = summaries_store(session);
    trace_readings(session);
    for (int q = 0; q < quantity_count(session); q++) {
        snapshot_if_due(session, q, stopped & 1U << q);
        habit_review(session, q);
    }
}

void session_finalise(struct session *session)
{
    if (!session->graph || (session->changes && session->changes->rewrites))
        return;
    if (session->health_changed) {
        tally_health(session);
        roll_call_soon(session);
    }
    bool stale = session->tracking && session->progress_stale;
    bool model_changed = stale && !session->progress.outdated;
    if (model_changed) {
        session->progress_stale = false;
        finalise_progress(session);
    }
    for (int q = 0; stale && q < quantity_count(session); q++)
        tracking_checkpoint_if_due(session, q);
    if (session->changes)
        watch_update(session, model_changed);
}

static size_t tracking_bytes(const struct tracking *tracking)
{
    size_t banded = tracking->bands ? g_hash_table_size(tracking->bands) : 0;
    return tracker_bytes(tracking->tracker) +
           banded * MODEL_BANDS_KEPT * sizeof(struct band_record);
}

size_t session_bytes(const struct session *session)
{
    enum { BYTES_A_NODE = 100, BYTES_AN_EDGE = 40, BYTES_A_GATEWAY = 200 };
    if (!session->graph)
        return 0;
    size_t models = 0, sensors = quantity_count(session) * sizeof(struct sensor_record);
    for (int q = 0; session->tracking && q < quantity_count(session); q++)
        models += tracking_bytes(&session->tracking[q]);
    return models +
           (size_t)session->known_nodes * (sizeof *session->nodes + sensors + BYTES_A_NODE) +
           (size_t)session->graph->edge_count * BYTES_AN_EDGE +
           (size_t)g_hash_table_size(session->gateways) * BYTES_A_GATEWAY;
}

struct batch_outcome session_end_batch(struct session *session)
{
    g_assert(!session->changes);
    if (session->borrowed)
        session_unload(session);
    struct batch_outcome outcome = {
        session_bytes(session), tracking_is_refitting(session) || session_is_rebuilding(session),
        session->refits,
        session->progress.outdated ? tracking_rebuild_later(session)
                                   : tracking_study_later(session)};
    if (!outcome.background.data && !session->progress.outdated)
        outcome.background = tracking_refit_later(session);
    session->refits = 0;
    session->in_batch = false;
    return outcome;
}
