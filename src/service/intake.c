/* What a chunk of new readings does to the leases, the nodes, the gateway and the model. */
#include "intake.h"

enum {
    RATE_SECONDS = 300, /* the memory of the reading rate */
    SCREEN_LEAST = 200, /* readings among which a glitch can be told */
};

static double faded_rate(const struct progress *progress, double wall_time)
{
    return progress->rate * exp(-fmax(wall_time - progress->last_received, 0) / RATE_SECONDS);
}

double session_reading_rate(const struct session_status *session, double wall_time)
{
    double age = fmax(wall_time - session->created, 1); /* a young session's memory is not full */
    return faded_rate(&session->progress, wall_time) / -expm1(-age / RATE_SECONDS);
}

static bool answers_late(const struct session *session, const struct node_record *node, double time)
{
    if (!node->lease_gateway)
        return node->unanswered > 0;
    return session->settings.clock == SESSION_CLOCK_DATA && time >= node->lease_expires;
}

static void apply_reading(struct ingest *ingest, const struct gathered *gathered, GArray *imports,
                          struct gateway *gateway)
{
    struct session *session = ingest->session;
    struct changes *changes = session_changes(session);
    const struct node_record *node = &session->nodes[gathered->node].record;
    g_array_append_val(changes->readings, gathered->record);
    struct reading_record *all = (struct reading_record *)changes->readings->data;
    struct reading_record *reading = &all[changes->readings->len - 1];
    reading->key = ++session->progress.last_key;
    reading->id = changes_keep(session, reading->id);
    reading->gateway = gateway ? gateway->record.name : NULL;
    reading->flags |= imports ? READING_IMPORTED : 0;
    if (!imports && answers_late(session, node, reading->time)) {
        reading->flags |= READING_LATE;
        if (gateway)
            gateway->record.late_readings++;
    }

    bool usable = reading->status <= READING_HELD;
    if (!usable)
        session->progress.last_set_aside = reading->received;
    else if (gateway)
        gateway->failure_run = gateway->last_failed = 0;
    if (usable && (node->lease_gateway || !(reading->time < node->last_time)))
        node_answered(session, gathered->node);
    else if (!usable && !imports) /* or it would be asked again at once, for ever */
        node_failed(session, gathered->node, gateway, reading_status_names[reading->status]);
    lease_end(session, gathered->node);

    if (reading->status == READING_IN_MAP && gathered->node < session->graph->node_count) {
        struct reading plain = belief_reading(reading, gathered->node);
        if (imports)
            g_array_append_val(imports, plain);
        else
            belief_add(session, gathered->node, all, changes->readings->len);
    }
    tally_reading(session, gathered->node, reading);
}

/* A collector's batch into a running session is no history: it is worth taking one reading at a
 * time, which screens each for glitches, as long as that stays well inside the sender's timeout. */
static bool is_live_batch(struct ingest *ingest)
{
    struct session *session = ingest->session;
    return !intake_is_table(ingest) && session->progress.state != SESSION_WARMING_UP &&
           session->progress.readings > 0 && session->settings.model.preset == PRESET_AUTO &&
           session->graph->node_count <= ONE_BY_ONE_MOST_NODES;
}

bool intake_is_table(const struct ingest *ingest)
{
    return g_str_equal(ingest->options.source, "csv");
}

static bool is_for_model(const struct ingest *ingest, const struct gathered *item)
{
    return !item->failure && item->record.status == READING_IN_MAP &&
           item->node < ingest->session->graph->node_count;
}

/* Holds the gross glitches of an imported chunk. The end of the chunk before is screened with it,
 * since the last chunk, which has the readings that matter most, may be short. */
static void screen(struct ingest *ingest)
{
    GArray *readings = ingest->screened;
    size_t next = readings->len;
    for (const struct gathered *item = ingest->chunk; item < ingest->chunk + ingest->count;
         item++) {
        struct reading reading = belief_reading(&item->record, item->node);
        if (is_for_model(ingest, item))
            g_array_append_val(readings, reading);
    }
    if (readings->len < SCREEN_LEAST)
        return;
    g_autofree bool *held = g_new(bool, readings->len);
    tracker_screen((struct reading *)readings->data, readings->len, held);
    for (struct gathered *item = ingest->chunk; item < ingest->chunk + ingest->count; item++)
        if (is_for_model(ingest, item) && held[next++])
            item->record.status = READING_HELD;
    g_array_remove_range(readings, 0, readings->len - MIN(readings->len, MODEL_IMPORT_FROM));
}

static void write_import(struct db *db, void *record)
{
    db_save_import(db, record);
}

static void note_import(struct ingest *ingest)
{
    const struct progress *progress = &ingest->session->progress;
    struct import_record import = {progress->session, progress->last_key - ingest->stored + 1,
                                   progress->last_key};
    session_write(ingest->session, write_import, g_memdup2(&import, sizeof import), g_free);
}

void intake_apply(struct ingest *ingest)
{
    struct session *session = ingest->session;
    struct progress *progress = &session->progress;
    const char *name = ingest->options.gateway;
    struct gateway *gateway = name ? gateway_heard(session, name) : NULL;
    if (ingest->count == 0)
        return;
    ingest->importing |= ingest->count > MODEL_IMPORT_FROM && !is_live_batch(ingest);
    g_autoptr(GArray) imports =
        ingest->importing ? g_array_sized_new(false, false, sizeof(struct reading), ingest->count)
                          : NULL;
    if (imports && session->settings.model.preset == PRESET_AUTO)
        screen(ingest);
    GArray *rows = session_changes(session)->readings;
    size_t first = rows->len;
    for (const struct gathered *next = ingest->chunk; next < ingest->chunk + ingest->count; next++)
        if (next->failure)
            node_failed(session, next->node, gateway, next->failure);
        else
            apply_reading(ingest, next, imports, gateway);
    if (imports)
        tracker_import(session->model, (struct reading *)imports->data, imports->len);

    int64_t stored = (int64_t)(rows->len - first), failed = (int64_t)ingest->count - stored;
    for (size_t i = first; i < rows->len; i++)
        ingest->held += g_array_index(rows, struct reading_record, i).status != READING_IN_MAP;
    ingest->stored += stored;
    if (imports && stored)
        note_import(ingest);
    ingest->failed += failed;
    if (gateway) {
        gateway->record.readings += stored;
        gateway->record.failures += failed;
    }
    if (stored) {
        progress->rate = faded_rate(progress, session->inner->wall_time) +
                         (imports ? 0 : (double)stored / RATE_SECONDS);
        progress->last_received = session->inner->wall_time;
    }
    session_stir(session);

    ingest->count = 0;
    intake_forget_contents(ingest);
    g_hash_table_remove_all(ingest->ids);
    g_string_chunk_clear(ingest->strings);
}
