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
                        GError **error)
{
    session->in_batch = true;
    session->wall_time = wall_time;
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

static void write_record(struct db *db, struct session *session)
{
    struct changes *changes = session->changes;
    struct session_record record = session->record;
    g_autofree char *settings = json_dumps(session->given_settings, JSON_COMPACT);
    record.settings = settings;
    changes->row = db_save_session(db, &record);
    if (changes->graph)
        db_add_graph(db,
                     &(struct graph_record){changes->row, record.graph_version, session->wall_time,
                                            changes->graph_note, record.node_count,
                                            record.edge_count},
                     changes->graph, session->graph);
}

static void write_node(struct db *db, const struct session *session, struct node_state *node)
{
    node->record.session = session->changes->row;
    struct node_record record = node->record;
    g_autofree char *on_change =
        node->on_change ? json_dumps(node->on_change, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    record.on_change = on_change;
    db_save_node(db, &record);
    for (int q = 0; q < quantity_count(session); q++) {
        if (!(node->dirty_sensors & 1U << q))
            continue;
        struct sensor_record sensor = node->sensors[q];
        sensor.session = node->record.session;
        sensor.quantity = session->quantities[q].record.number;
        sensor.node = node->record.id;
        db_save_sensor(db, &sensor);
    }
}

static void write_quantities(struct db *db, struct session *session)
{
    const struct changes *changes = session->changes;
    for (int q = 0; changes->quantities && q < session->known_quantities; q++) {
        session->quantities[q].record.session = changes->row;
        db_save_quantity(db, &session->quantities[q].record);
    }
    for (int q = 0; q < quantity_count(session); q++)
        if (changes->dropped_checkpoints & 1U << q)
            db_delete_checkpoint(db, changes->row, session->quantities[q].record.number);
    for (unsigned i = 0; changes->checkpoints && i < changes->checkpoints->len; i++) {
        struct checkpoint *checkpoint = &g_array_index(changes->checkpoints, struct checkpoint, i);
        checkpoint->session = changes->row;
        db_save_checkpoint(db, checkpoint);
    }
}

static void write_rows(struct db *db, struct session *session)
{
    struct changes *changes = session->changes;
    changes->row = session->record.session;
    if (changes->record)
        write_record(db, session);
    int64_t row = session->progress.session = changes->row;
    db_save_progress(db, &session->progress);
    db_add_readings(db, (struct reading_record *)changes->readings->data, changes->readings->len);
    for (unsigned i = 0; i < changes->statuses->len; i++)
        db_change_status(db, row, &g_array_index(changes->statuses, struct status_change, i));
    for (unsigned i = 0; i < changes->nodes->len; i++)
        write_node(db, session, &session->nodes[g_array_index(changes->nodes, int, i)]);
    for (unsigned i = 0; i < changes->gateways->len; i++) {
        struct gateway *gateway = changes->gateways->pdata[i];
        gateway->record.session = row;
        db_save_gateway(db, &gateway->record);
    }
    for (unsigned i = 0; i < changes->events->len; i++) {
        struct event_record *event = &g_array_index(changes->events, struct event_record, i);
        event->session = row;
        db_add_event(db, event);
    }
    write_quantities(db, session);
}

void session_write_changes(struct db *db, void *data)
{
    struct session *session = data;
    const struct changes *changes = session->changes;
    if (!changes->rewrites)
        write_rows(db, session);
    for (unsigned i = 0; i < changes->writes->len; i++) {
        struct extra_write *extra = &g_array_index(changes->writes, struct extra_write, i);
        extra->write(db, extra->data);
    }
}

bool session_committed(struct session *session, GError **error)
{
    const struct changes *changes = session->changes;
    session->record.session = changes->row;
    for (unsigned i = 0; i < changes->nodes->len; i++) {
        struct node_state *node = &session->nodes[g_array_index(changes->nodes, int, i)];
        node->dirty = false;
        node->dirty_sensors = 0;
    }
    for (unsigned i = 0; i < changes->gateways->len; i++)
        ((struct gateway *)changes->gateways->pdata[i])->dirty = false;
    if (changes->rewrites)
        session_reread(session, error);
    changes_drop(session);
    bool wakes_waiters = session->wakes_waiters;
    session->wakes_waiters = false;
    return wakes_waiters;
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
