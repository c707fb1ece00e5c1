/* Keeps the model in step with the stored readings: adding, restoring, rebuilding and refitting. */
#include "inner.h"

static const unsigned seen_by_model = 1U << READING_IN_MAP | 1U << READING_HELD;

void belief_replace(struct session *session, struct tracker *model)
{
    struct session_inner *inner = session->inner;
    tracker_free(session->model);
    session->model = model;
    inner->generation = model ? ++session->service->serial : 0;
    inner->refit = REFIT_NONE;
    inner->checkpoint_wanted = inner->unsettled = false;
    inner->summary_time = NAN;
}

struct reading belief_reading(const struct reading_record *record, int node)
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

void belief_add(struct session *session, int node, struct reading_record *readings, size_t count)
{
    struct reading_record *newest = &readings[count - 1];
    struct reading reading = belief_reading(newest, node);
    struct arrival arrival;
    tracker_add(session->model, &reading, &arrival);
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

/* ---- Refits ---- */

static GArray *read_history(struct store *store, int64_t row, const struct graph *graph,
                            int64_t last_key, size_t limit, GError **error)
{
    g_autoptr(GArray) history = g_array_new(false, false, sizeof(struct reading));
    struct db *db = store_begin_read(store);
    db_read_history(db, row, graph, last_key, INFINITY, limit, history);
    return store_end_read(db, error) ? g_steal_pointer(&history) : NULL;
}

static void append_in_map(GArray *history, const struct graph *graph,
                          const struct reading_record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct reading reading = belief_reading(&records[i], graph_find(graph, records[i].node));
        if (records[i].status == READING_IN_MAP && reading.node >= 0)
            g_array_append_val(history, reading);
    }
}

static void refit_with(struct session *session, struct refit *refit, const GArray *history)
{
    refit_run(refit, history ? (struct reading *)history->data : NULL, history ? history->len : 0);
    tracker_adopt(session->model, refit);
    session->service->refits_done++;
    session_stir(session);
}

/* The stored history with the readings still to be committed, which saves a commit of their own. */
static GArray *present_history(struct session *session, GError **error)
{
    const struct changes *changes = &session->inner->changes;
    if (changes->any && changes->statuses->len && !session_commit_rows(session, error))
        return NULL;
    size_t pending = changes->any ? changes->readings->len : 0;
    GArray *history =
        read_history(session->service->store, session->record.session, session->graph, INT64_MAX,
                     MODEL_MAX_HISTORY - MIN(pending, MODEL_MAX_HISTORY), error);
    if (history && pending)
        append_in_map(history, session->graph, (struct reading_record *)changes->readings->data,
                      pending);
    return history;
}

bool belief_refit_now(struct session *session, GError **error)
{
    if (session->settings.clock != SESSION_CLOCK_DATA || !tracker_refit_due(session->model))
        return true;
    struct refit *refit = refit_begin(session->model);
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
    struct service *service;
    char name[SESSION_MAX_NAME + 1];
    uint64_t generation;
    int64_t row, last_key;
    struct graph *graph;
    struct refit *refit;
    bool ran;
};

static bool begin(struct session *session, void *data, GError **error)
{
    struct background_refit *job = data;
    if (session->inner->generation != job->generation)
        return true;
    if (!session_commit(session, error)) /* its history must have all that the model has */
        return false;
    session->inner->refit = REFIT_NONE;
    if (!tracker_refit_due(session->model))
        return true;
    session->inner->refit = REFIT_RUNNING;
    job->row = session->record.session;
    job->last_key = session->progress.last_key;
    job->graph = graph_ref(session->graph);
    job->refit = refit_begin(session->model);
    return true;
}

static bool adopt(struct session *session, void *data, GError **error)
{
    struct background_refit *job = data;
    if (session->inner->generation != job->generation)
        return true;
    if (!job->ran) { /* the model would wait for it for ever: begin again from the store */
        if (session_commit(session, error))
            session_unload(session);
        return !session->inner->failure;
    }
    tracker_adopt(session->model, g_steal_pointer(&job->refit));
    session->inner->refit = REFIT_NONE;
    session->service->refits_done++;
    session_stir(session);
    return true;
}

static void run_in_background(void *data)
{
    g_autofree struct background_refit *job = data;
    service_call(job->service, job->name, TASK_EXISTING, begin, job, NULL);
    if (!job->refit)
        return;
    g_autoptr(GArray) history = NULL;
    job->ran = !refit_wants_history(job->refit) ||
               (history = read_history(job->service->store, job->row, job->graph, job->last_key,
                                       MODEL_MAX_HISTORY, NULL));
    int64_t start = g_get_monotonic_time();
    if (job->ran)
        refit_run(job->refit, history ? (struct reading *)history->data : NULL,
                  history ? history->len : 0);
    int64_t worked = g_get_monotonic_time() - start;
    service_call(job->service, job->name, TASK_EXISTING, adopt, job, NULL);
    g_clear_pointer(&job->refit, refit_free);
    graph_unref(job->graph);
    service_yield_to_requests(job->service, worked);
}

void belief_refit_later(struct session *session)
{
    if (!session->model || session->settings.clock == SESSION_CLOCK_DATA ||
        session->inner->refit != REFIT_NONE || !tracker_refit_due(session->model))
        return;
    struct background_refit *job = g_new0(struct background_refit, 1);
    job->service = session->service;
    job->generation = session->inner->generation;
    memcpy(job->name, session->name, sizeof job->name);
    session->inner->refit = REFIT_QUEUED;
    if (!service_in_background(session->service, run_in_background, job))
        g_free(job);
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

/* The readings after `key`, or NULL if they cannot be replayed. */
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
    refit_with(session, refit_begin(session->model), history);
}

/* The model judges every reading anew: one that is gone may have been why another was held. */
static void replay(struct session *session, const GArray *stored)
{
    const struct reading_record *before = (struct reading_record *)stored->data;
    g_autofree struct reading_record *records = g_memdup2(before, stored->len * sizeof *before);
    int64_t held = session->progress.held;
    for (size_t i = 0; i < stored->len; i++) {
        int node = graph_find(session->graph, records[i].node);
        belief_add(session, node, records, i + 1);
        node_edit(session, node)->last_held = records[i].status == READING_HELD;
        bool ends_post = records[i].flags & READING_ENDS_POST || i + 1 == stored->len;
        if (ends_post && tracker_refit_due(session->model))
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
        read_history(session->service->store, session->record.session, session->graph, INT64_MAX,
                     paper ? SIZE_MAX : MODEL_MAX_HISTORY, error);
    if (!history)
        return false;
    tracker_import(session->model, (struct reading *)history->data, history->len);
    if (tracker_refit_due(session->model))
        refit_with(session, refit_begin(session->model), history);
    return true;
}

/* A small session is replayed reading by reading, which repeats it exactly. */
bool belief_rebuild(struct session *session, GError **error)
{
    struct db *db = store_begin_read(session->service->store);
    g_autoptr(GArray) records = session->graph->node_count <= ONE_BY_ONE_MOST_NODES
                                    ? read_recording(session, db, 0, MODEL_IMPORT_FROM)
                                    : NULL;
    if (!store_end_read(db, error) || (!records && !import_history(session, error)))
        return session_fail(session, error);
    if (records)
        replay(session, records);
    session_changes(session)->drop_checkpoint = true;
    session->inner->checkpoint_wanted = true;
    session_stir(session);
    return true;
}

bool belief_restore(struct session *session, GError **error)
{
    struct checkpoint checkpoint = {0};
    struct db *db = store_begin_read(session->service->store);
    g_autoptr(GArray) since = db_read_checkpoint(db, session->record.session, &checkpoint)
                                  ? read_recording(session, db, checkpoint.last_key, SIZE_MAX)
                                  : NULL;
    g_autoptr(GError) damage = NULL;
    bool read = store_end_read(db, error);
    bool restored = read && since &&
                    tracker_restore(session->model, checkpoint.state, checkpoint.normals, &damage);
    checkpoint_clear(&checkpoint);
    if (damage)
        session_note(session, "model_rebuilt", "%s", damage->message);
    if (!restored)
        return read && belief_rebuild(session, error);

    for (unsigned i = 0; i < since->len; i++) {
        const struct reading_record *record = &g_array_index(since, struct reading_record, i);
        struct reading reading = belief_reading(record, graph_find(session->graph, record->node));
        tracker_add(session->model, &reading, NULL);
    }
    return true;
}
