/* Every call that feeds, restores, rebuilds or refits the tracker, which keep it in step with the
 * stored readings. */
#include "tracking.h"

enum {
    ONE_BY_ONE_MOST_NODES = 5000, /* beyond this, many readings are too slow to add one by one */
    SCREEN_LEAST = 200,           /* readings among which a glitch can be told */
};
static const unsigned seen_by_model = 1U << READING_IN_MAP | 1U << READING_HELD;

void tracking_drop(struct session *session)
{
    g_clear_pointer(&session->tracker, tracker_free);
    session->generation++;
    session->refit = REFIT_NONE;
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

static struct reading reading_of(const struct reading_record *record, int node)
{
    return (struct reading){record->key, record->time, record->value, node,
                            record->flags & READING_TRUSTED};
}

/* ---- Adding ---- */

/* The reading with this key among readings[count], whose keys ascend; or NULL. */
static struct reading_record *find_key(struct reading_record *readings, size_t count, int64_t key)
{
    while (count > 0 && readings[count - 1].key > key)
        count--;
    return count > 0 && readings[count - 1].key == key ? &readings[count - 1] : NULL;
}

void tracking_add(struct session *session, int node, struct reading_record *readings, size_t count)
{
    struct reading_record *newest = &readings[count - 1];
    struct reading reading = reading_of(newest, node);
    struct arrival arrival;
    tracker_add(session->tracker, &reading, &arrival);
    newest->predicted = arrival.predicted;
    newest->predictive_sd = arrival.predictive_sd;
    newest->status = arrival.held ? READING_HELD : READING_IN_MAP;

    for (int i = 0; i < arrival.verdict_count; i++) {
        const struct verdict *verdict = &arrival.verdicts[i];
        struct status_change change = {verdict->key, verdict->held ? READING_HELD : READING_IN_MAP};
        struct reading_record *at_hand = find_key(readings, count, verdict->key);
        if (at_hand)
            at_hand->status = change.status;
        else
            g_array_append_val(session_changes(session)->statuses, change);
        session->progress.held += verdict->held ? 1 : -1;
        node_edit(session, verdict->node)->last_held = verdict->held;
    }
}

/* A collector's batch into a running session is no history: it is worth taking one reading at a
 * time, which screens each for glitches, as long as that stays well inside the sender's timeout. */
bool tracking_takes_batches_singly(const struct session *session)
{
    return session->progress.state != SESSION_WARMING_UP && session->progress.readings > 0 &&
           session->settings.model.preset == PRESET_AUTO &&
           session->graph->node_count <= ONE_BY_ONE_MOST_NODES;
}

static bool is_for_tracker(const struct session *session, const struct gathered *item)
{
    return !item->failure && item->record.status == READING_IN_MAP &&
           item->node < session->graph->node_count;
}

/* Holds the gross glitches. The end of the chunk before is screened with this one, since the last
 * chunk, which has the readings that matter most, may be short. */
void tracking_screen(struct session *session, struct gathered *chunk, size_t count, GArray *before)
{
    if (session->settings.model.preset != PRESET_AUTO)
        return;
    size_t next = before->len;
    for (const struct gathered *item = chunk; item < chunk + count; item++) {
        struct reading reading = reading_of(&item->record, item->node);
        if (is_for_tracker(session, item))
            g_array_append_val(before, reading);
    }
    if (before->len < SCREEN_LEAST)
        return;
    g_autofree bool *held = g_new(bool, before->len);
    tracker_screen((struct reading *)before->data, before->len, held);
    for (struct gathered *item = chunk; item < chunk + count; item++)
        if (is_for_tracker(session, item) && held[next++])
            item->record.status = READING_HELD;
    g_array_remove_range(before, 0, before->len - MIN(before->len, MODEL_IMPORT_FROM));
}

static void append_in_map(GArray *history, const struct graph *graph,
                          const struct reading_record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct reading reading = reading_of(&records[i], graph_find(graph, records[i].node));
        if (records[i].status == READING_IN_MAP && reading.node >= 0)
            g_array_append_val(history, reading);
    }
}

void tracking_import(struct session *session, const struct reading_record *records, size_t count)
{
    g_autoptr(GArray) readings = g_array_sized_new(false, false, sizeof(struct reading), count);
    append_in_map(readings, session->graph, records, count);
    tracker_import(session->tracker, (struct reading *)readings->data, readings->len);
}

struct gathering {
    const struct graph *graph;
    GArray *readings;
    unsigned most;
};

static bool gather(const struct reading_record *record, void *data)
{
    struct gathering *gathering = data;
    struct reading reading = reading_of(record, graph_find(gathering->graph, record->node));
    if (reading.node >= 0)
        g_array_append_val(gathering->readings, reading);
    return gathering->readings->len < gathering->most;
}

struct tracker *tracking_smoother(struct session *session, double time, GError **error)
{
    if (!session_require_stored(session, error))
        return NULL;
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(struct reading));
    struct reading_query after = reading_query_all(session->record.session);
    after.statuses = 1U << READING_IN_MAP;
    after.by_time = true;
    after.from = nextafter(time, INFINITY);

    struct db *db = store_begin_read(session->store);
    db_read_history(db, after.session, session->graph, INT64_MAX, time,
                    MODEL_RECALL_READINGS * 2 / 3, readings);
    db_each_reading(db, &after, gather,
                    &(struct gathering){session->graph, readings, MODEL_RECALL_READINGS});
    if (!store_end_read(db, error))
        return NULL;
    return tracker_smoother(session->tracker, (struct reading *)readings->data, readings->len);
}

/* ---- Refits ---- */

static GArray *read_history(struct store *store, int64_t row, const struct graph *graph,
                            int64_t last_key, size_t limit, GError **error)
{
    g_autoptr(GArray) history = g_array_new(false, false, sizeof(struct reading));
    struct db *db = store_begin_read(store);
    db_read_history(db, row, graph, last_key, INFINITY, limit, history);
    return store_end_read(db, error) ? g_steal_pointer(&history) : NULL;
}

static void refit_with(struct session *session, struct refit *refit, const GArray *history)
{
    refit_run(refit, history ? (struct reading *)history->data : NULL, history ? history->len : 0);
    tracker_adopt(session->tracker, refit);
    session->refits++;
    session_invalidate(session);
}

static int by_time(const void *a, const void *b)
{
    const struct reading *x = a, *y = b;
    return x->time != y->time ? (x->time > y->time) - (x->time < y->time)
                              : (x->key > y->key) - (x->key < y->key);
}

/* Brings stored history in line with the verdicts that are still to be committed. */
static bool apply_verdicts(struct session *session, GArray *history, GError **error)
{
    const GArray *statuses = session->changes->statuses;
    g_autoptr(GHashTable) judged = g_hash_table_new(g_int64_hash, g_int64_equal);
    unsigned stored = history->len, kept = 0;
    struct reading_query query = reading_query_all(session->record.session);
    struct db *db = store_begin_read(session->store);
    for (unsigned i = statuses->len; i-- > 0;) { /* a reading's last verdict stands */
        struct status_change *change = &g_array_index(statuses, struct status_change, i);
        query.first_key = query.last_key = change->key;
        if (g_hash_table_add(judged, &change->key) && change->status == READING_IN_MAP)
            db_each_reading(db, &query, gather, &(struct gathering){session->graph, history});
    }
    struct reading *readings = (struct reading *)history->data;
    for (unsigned i = 0; i < history->len; i++)
        if (i >= stored || !g_hash_table_contains(judged, &readings[i].key))
            readings[kept++] = readings[i];
    g_array_sort(g_array_set_size(history, kept), by_time);
    return store_end_read(db, error);
}

/* The history as it will be once the batch is committed. */
static GArray *present_history(struct session *session, GError **error)
{
    const struct changes *changes = session_changes(session);
    size_t pending = changes->readings->len;
    g_autoptr(GArray) history =
        read_history(session->store, session->record.session, session->graph, INT64_MAX,
                     MODEL_MAX_HISTORY - MIN(pending, MODEL_MAX_HISTORY), error);
    if (!history)
        return NULL;
    append_in_map(history, session->graph, (struct reading_record *)changes->readings->data,
                  pending);
    return !changes->statuses->len || apply_verdicts(session, history, error)
               ? g_steal_pointer(&history)
               : NULL;
}

bool tracking_refit_now(struct session *session, GError **error)
{
    if (session->settings.clock != SESSION_CLOCK_DATA || !tracker_refit_due(session->tracker))
        return true;
    struct refit *refit = refit_begin(session->tracker);
    g_autoptr(GArray) history = NULL;
    if (refit_wants_history(refit) && !(history = present_history(session, error))) {
        refit_free(refit);
        return session_fail(session, error);
    }
    refit_with(session, refit, history);
    return true;
}

/* It takes its copy of the model only when a thread is free for it. Until then the session may go
 * on, or be unloaded, and a long queue of refits holds no memory. */
struct background_refit {
    struct store *store;
    int64_t row, last_key;
    uint64_t generation;
    struct graph *graph;
    struct refit *refit;
    bool ran;
};

static bool is_current(const struct background_refit *job, const struct session *session)
{
    return session->record.session == job->row && session->generation == job->generation;
}

static bool begin_refit(struct session *session, void *data, GError **error)
{
    struct background_refit *job = data;
    if (!is_current(job, session))
        return true;
    if (!session_require_stored(session, error)) /* its history must have all that the model has */
        return false;
    session->refit = REFIT_NONE;
    if (!tracker_refit_due(session->tracker))
        return true;
    session->refit = REFIT_RUNNING;
    job->last_key = session->progress.last_key;
    job->graph = graph_ref(session->graph);
    job->refit = refit_begin(session->tracker);
    return true;
}

static void run_refit(void *data)
{
    struct background_refit *job = data;
    g_autoptr(GArray) history = NULL;
    job->ran = job->refit && (!refit_wants_history(job->refit) ||
                              (history = read_history(job->store, job->row, job->graph,
                                                      job->last_key, MODEL_MAX_HISTORY, NULL)));
    if (job->ran)
        refit_run(job->refit, history ? (struct reading *)history->data : NULL,
                  history ? history->len : 0);
}

static bool adopt_refit(struct session *session, void *data, GError **error)
{
    struct background_refit *job = data;
    if (!job->refit || !is_current(job, session))
        return true;
    if (!job->ran) { /* the tracker would wait for it for ever: begin again from the store */
        if (!session_require_stored(session, error))
            return false;
        tracking_drop(session);
        return true;
    }
    tracker_adopt(session->tracker, g_steal_pointer(&job->refit));
    session->refit = REFIT_NONE;
    session->refits++;
    session_invalidate(session);
    return true;
}

static void free_refit(void *data)
{
    g_autofree struct background_refit *job = data;
    g_clear_pointer(&job->refit, refit_free);
    g_clear_pointer(&job->graph, graph_unref);
}

struct background_work tracking_refit_later(struct session *session)
{
    if (!session->tracker || session->settings.clock == SESSION_CLOCK_DATA ||
        session->refit != REFIT_NONE || !tracker_refit_due(session->tracker))
        return (struct background_work){0};
    session->refit = REFIT_QUEUED;
    struct background_refit job = {session->store, session->record.session,
                                   .generation = session->generation};
    return (struct background_work){begin_refit, adopt_refit, run_refit, free_refit,
                                    g_memdup2(&job, sizeof job)};
}

/* ---- Restoring and rebuilding ---- */

/* Readings that the model took one by one, in arrival order. */
struct recording {
    struct session *session;
    GArray *records; /* their node ids are the graph's, and their other strings are gone */
    size_t most;
    bool complete; /* not if there were more, or imported ones */
};

static bool record_reading(const struct reading_record *stored, void *data)
{
    struct recording *recording = data;
    const struct graph *graph = recording->session->graph;
    struct reading_record record = *stored;
    int node = graph_find(graph, record.node);
    if (node < 0)
        return true;
    record.node = graph->nodes[node].id;
    record.id = record.gateway = NULL;
    g_array_append_val(recording->records, record);
    recording->complete =
        !(record.flags & READING_IMPORTED) && recording->records->len <= recording->most;
    return recording->complete;
}

/* The readings after `key`, or NULL if they cannot be added one by one. */
static GArray *read_recording(struct session *session, struct db *db, int64_t key, size_t most)
{
    struct recording recording = {session, g_array_new(false, false, sizeof(struct reading_record)),
                                  most, true};
    struct reading_query query = reading_query_all(session->record.session);
    query.first_key = key + 1;
    query.statuses = seen_by_model;
    db_each_reading(db, &query, record_reading, &recording);
    if (!recording.complete)
        g_clear_pointer(&recording.records, g_array_unref);
    return recording.records;
}

static void refit_on_records(struct session *session, const struct reading_record *records,
                             size_t count)
{
    g_autoptr(GArray) history = g_array_new(false, false, sizeof(struct reading));
    append_in_map(history, session->graph, records, count);
    refit_with(session, refit_begin(session->tracker), history);
}

/* The model judges every reading anew: one that is gone may have been why another was held. */
static void add_again(struct session *session, const GArray *stored)
{
    const struct reading_record *before = (struct reading_record *)stored->data;
    g_autofree struct reading_record *records = g_memdup2(before, stored->len * sizeof *before);
    int64_t held = session->progress.held;
    for (size_t i = 0; i < stored->len; i++) {
        int node = graph_find(session->graph, records[i].node);
        tracking_add(session, node, records, i + 1);
        node_edit(session, node)->last_held = records[i].status == READING_HELD;
        bool ends_post = records[i].flags & READING_ENDS_POST || i + 1 == stored->len;
        if (ends_post && tracker_refit_due(session->tracker))
            refit_on_records(session, records, i + 1);
    }
    for (size_t i = 0; i < stored->len; i++) {
        struct status_change change = {records[i].key, records[i].status};
        if (change.status == before[i].status)
            continue;
        g_array_append_val(session_changes(session)->statuses, change);
        held += change.status == READING_HELD ? 1 : -1;
    }
    session->progress.held = held;
}

static bool import_history(struct session *session, GError **error)
{
    bool paper = session->settings.model.preset == PRESET_PAPER;
    g_autoptr(GArray) history =
        read_history(session->store, session->record.session, session->graph, INT64_MAX,
                     paper ? SIZE_MAX : MODEL_MAX_HISTORY, error);
    if (!history)
        return false;
    tracker_import(session->tracker, (struct reading *)history->data, history->len);
    if (tracker_refit_due(session->tracker))
        refit_with(session, refit_begin(session->tracker), history);
    return true;
}

/* A small session is rebuilt reading by reading, which repeats it exactly. */
bool tracking_rebuild(struct session *session, GError **error)
{
    struct db *db = store_begin_read(session->store);
    g_autoptr(GArray) records = session->graph->node_count <= ONE_BY_ONE_MOST_NODES
                                    ? read_recording(session, db, 0, MODEL_IMPORT_FROM)
                                    : NULL;
    if (!store_end_read(db, error) || (!records && !import_history(session, error)))
        return session_fail(session, error);
    if (records)
        add_again(session, records);
    session_changes(session)->drop_checkpoint = true;
    session->checkpoint_wanted = true;
    session_invalidate(session);
    return true;
}

static bool restore(struct session *session, GError **error)
{
    struct checkpoint checkpoint = {0};
    struct db *db = store_begin_read(session->store);
    g_autoptr(GArray) since = db_read_checkpoint(db, session->record.session, &checkpoint)
                                  ? read_recording(session, db, checkpoint.last_key, SIZE_MAX)
                                  : NULL;
    g_autoptr(GError) damage = NULL;
    bool read = store_end_read(db, error);
    bool restored =
        read && since &&
        tracker_restore(session->tracker, checkpoint.state, checkpoint.normals, &damage);
    checkpoint_clear(&checkpoint);
    if (damage)
        session_note(session, "model_rebuilt", "%s", damage->message);
    if (!restored)
        return read && tracking_rebuild(session, error);

    for (unsigned i = 0; i < since->len; i++) {
        const struct reading_record *record = &g_array_index(since, struct reading_record, i);
        struct reading reading = reading_of(record, graph_find(session->graph, record->node));
        tracker_add(session->tracker, &reading, NULL);
    }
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
