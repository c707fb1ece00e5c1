/* A batch's changes on their way to the store. They are copied out of the session first, so that it
 * can go on while they are written. */
#include "changes.h"
#include "lifecycle.h"

struct commit {
    struct changes *changes;
    struct session_record record; /* record.session is 0 until the write makes the row */
    struct graph *graph;
    double wall_time;
    struct progress progress;
    GArray *nodes, *sensors, *gateways, *quantities; /* of their records */
    int64_t row;
};

static const char *keep_json(struct session *session, const json_t *json)
{
    g_autofree char *text = json ? json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    return changes_keep(session, text);
}

static void take_node(struct commit *commit, struct session *session, struct node_state *node)
{
    struct node_record record = node->record;
    record.on_change = keep_json(session, node->on_change);
    g_array_append_val(commit->nodes, record);
    for (int q = 0; q < quantity_count(session); q++) {
        if (!(node->dirty_sensors & 1U << q))
            continue;
        struct sensor_record sensor = node->sensors[q];
        sensor.quantity = session->quantities[q].record.number;
        sensor.node = node->record.id;
        g_array_append_val(commit->sensors, sensor);
    }
    node->dirty = false;
    node->dirty_sensors = 0;
}

#define RECORDS(kind, count) g_array_sized_new(false, false, sizeof(struct kind), count)

struct commit *session_take_changes(struct session *session)
{
    struct changes *changes = session->changes;
    struct commit *commit = g_new(struct commit, 1);
    *commit = (struct commit){
        changes,
        session->record,
        changes->graph ? graph_ref(session->graph) : NULL,
        session->wall_time,
        session->progress,
        RECORDS(node_record, changes->nodes->len),
        RECORDS(sensor_record, changes->nodes->len),
        RECORDS(gateway_record, changes->gateways->len),
        RECORDS(quantity_record, changes->quantities ? session->known_quantities : 0),
        session->record.session,
    };
    if (changes->record)
        commit->record.settings = keep_json(session, session->given_settings);
    for (unsigned i = 0; i < changes->nodes->len; i++)
        take_node(commit, session, &session->nodes[g_array_index(changes->nodes, int, i)]);
    for (unsigned i = 0; i < changes->gateways->len; i++) {
        struct gateway *gateway = changes->gateways->pdata[i];
        g_array_append_val(commit->gateways, gateway->record);
        gateway->dirty = false;
    }
    for (int q = 0; changes->quantities && q < session->known_quantities; q++)
        g_array_append_val(commit->quantities, session->quantities[q].record);
    session->changes = NULL;
    return commit;
}

static size_t bytes_of(GArray *records)
{
    return (size_t)records->len * g_array_get_element_size(records);
}

size_t commit_bytes(const struct commit *commit)
{
    return bytes_of(commit->changes->readings) + bytes_of(commit->nodes) +
           bytes_of(commit->sensors);
}

/* Every record begins with its session's row, which a new session has only now. */
static void *in_row(GArray *records, int64_t row)
{
    size_t size = g_array_get_element_size(records);
    for (size_t i = 0; i < records->len; i++)
        memcpy(records->data + i * size, &row, sizeof row);
    return records->data;
}

static void write_record(struct db *db, struct commit *commit)
{
    const struct changes *changes = commit->changes;
    const struct session_record *record = &commit->record;
    commit->row = db_save_session(db, record);
    if (changes->graph)
        db_add_graph(db,
                     &(struct graph_record){commit->row, record->graph_version, commit->wall_time,
                                            changes->graph_note, record->node_count,
                                            record->edge_count},
                     changes->graph, commit->graph);
}

static void write_checkpoints(struct db *db, const struct commit *commit)
{
    const struct changes *changes = commit->changes;
    for (unsigned q = 0; q < MIN(commit->quantities->len, SESSION_MAX_QUANTITIES); q++)
        if (changes->dropped_checkpoints & 1U << q)
            db_delete_checkpoint(
                db, commit->row,
                g_array_index(commit->quantities, struct quantity_record, q).number);
    if (!changes->checkpoints)
        return;
    const struct checkpoint *checkpoints = in_row(changes->checkpoints, commit->row);
    for (unsigned i = 0; i < changes->checkpoints->len; i++)
        db_save_checkpoint(db, &checkpoints[i]);
}

static void write_rows(struct db *db, struct commit *commit)
{
    const struct changes *changes = commit->changes;
    if (changes->record)
        write_record(db, commit);
    int64_t row = commit->progress.session = commit->row;
    db_save_progress(db, &commit->progress);
    db_add_readings(db, (struct reading_record *)changes->readings->data, changes->readings->len);
    for (unsigned i = 0; i < changes->statuses->len; i++)
        db_change_status(db, row, &g_array_index(changes->statuses, struct status_change, i));
    db_save_nodes(db, in_row(commit->nodes, row), commit->nodes->len);
    db_save_sensors(db, in_row(commit->sensors, row), commit->sensors->len);
    const struct gateway_record *gateways = in_row(commit->gateways, row);
    for (unsigned i = 0; i < commit->gateways->len; i++)
        db_save_gateway(db, &gateways[i]);
    const struct event_record *events = in_row(changes->events, row);
    for (unsigned i = 0; i < changes->events->len; i++)
        db_add_event(db, &events[i]);
    db_save_quantities(db, in_row(commit->quantities, row), commit->quantities->len);
    write_checkpoints(db, commit);
}

void commit_write(struct db *db, void *data)
{
    struct commit *commit = data;
    const struct changes *changes = commit->changes;
    if (!changes->rewrites)
        write_rows(db, commit);
    for (unsigned i = 0; i < changes->writes->len; i++) {
        struct extra_write *extra = &g_array_index(changes->writes, struct extra_write, i);
        extra->write(db, extra->data);
    }
}

void commit_free(struct commit *commit)
{
    changes_free(commit->changes);
    g_clear_pointer(&commit->graph, graph_unref);
    g_array_unref(commit->nodes);
    g_array_unref(commit->sensors);
    g_array_unref(commit->gateways);
    g_array_unref(commit->quantities);
    g_free(commit);
}

bool session_committed(struct session *session, const struct commit *commit, GError **error)
{
    session->record.session = session->progress.session = commit->row;
    if (commit->changes->rewrites)
        session_reread(session, error);
    bool wakes_waiters = session->wakes_waiters;
    session->wakes_waiters = false;
    return wakes_waiters;
}
