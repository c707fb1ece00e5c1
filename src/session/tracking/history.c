/* Gives the tracker the stored readings: for refits, and for the map at a past time. */
#include "feed.h"

struct gathering {
    const struct session *session;
    GArray *readings;
    size_t most; /* 0 for all */
};

static bool gather(const struct reading_record *record, void *data)
{
    struct gathering *gathering = data;
    struct reading reading = tracked_reading(gathering->session, record);
    if (reading.node >= 0)
        g_array_append_val(gathering->readings, reading);
    return !gathering->most || gathering->readings->len < gathering->most;
}

struct tracker *tracking_smoother(struct session *session, double time, GError **error)
{
    if (!session_require_stored(session, error))
        return NULL;
    g_autoptr(GArray) readings = readings_new();
    struct reading_query after = reading_query_all(session->record.session);
    after.statuses = 1U << READING_IN_MAP;
    after.by_time = true;
    after.from = nextafter(time, INFINITY);

    size_t reach = tracker_smoothing_reach(session->tracker);
    struct db *db = store_begin_read(session->store);
    db_read_history(db, after.session, session->graph, INT64_MAX, time, reach, readings);
    db_each_reading(db, &after, gather,
                    &(struct gathering){session, readings, readings->len + reach});
    if (!store_end_read(db, error))
        return NULL;
    return tracker_smoother(session->tracker, time, (struct reading *)readings->data,
                            readings->len);
}

static GArray *read_history(struct store *store, int64_t row, const struct graph *graph,
                            int64_t last_key, size_t limit, GError **error)
{
    g_autoptr(GArray) history = readings_new();
    struct db *db = store_begin_read(store);
    db_read_history(db, row, graph, last_key, INFINITY, limit, history);
    return store_end_read(db, error) ? g_steal_pointer(&history) : NULL;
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
            db_each_reading(db, &query, gather, &(struct gathering){session, history});
    }
    struct reading *readings = (struct reading *)history->data;
    for (unsigned i = 0; i < history->len; i++)
        if (i >= stored || !g_hash_table_contains(judged, &readings[i].key))
            readings[kept++] = readings[i];
    g_array_set_size(history, kept);
    return store_end_read(db, error);
}

/* The history as it will be once the batch is committed. */
static GArray *present_history(void *data, GError **error)
{
    struct session *session = data;
    const struct changes *changes = session_changes(session);
    size_t pending = changes->readings->len;
    g_autoptr(GArray) history =
        read_history(session->store, session->record.session, session->graph, INT64_MAX,
                     MODEL_MAX_HISTORY - MIN(pending, MODEL_MAX_HISTORY), error);
    if (!history)
        return NULL;
    for (size_t i = 0; i < pending; i++) {
        const struct reading_record *record =
            &g_array_index(changes->readings, struct reading_record, i);
        if (record->status == READING_IN_MAP)
            gather(record, &(struct gathering){session, history});
    }
    return !changes->statuses->len || apply_verdicts(session, history, error)
               ? g_steal_pointer(&history)
               : NULL;
}

bool tracking_refit_now(struct session *session, GError **error)
{
    if (session->settings.clock != SESSION_CLOCK_DATA || session->progress.outdated ||
        !tracker_refit_due(session->tracker))
        return true;
    session->refits++;
    session_invalidate(session);
    return tracker_refit(session->tracker, present_history, session, error) ||
           session_fail(session, error);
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

static GArray *history_of_job(void *data, GError **error)
{
    const struct background_refit *job = data;
    return read_history(job->store, job->row, job->graph, job->last_key, MODEL_MAX_HISTORY, error);
}

static void run_refit(void *data)
{
    struct background_refit *job = data;
    job->ran = job->refit && refit_run(job->refit, history_of_job, job, NULL);
}

static bool adopt_refit(struct session *session, void *data, GError **error)
{
    struct background_refit *job = data;
    if (!job->refit || !is_current(job, session))
        return true;
    if (!job->ran) { /* trying again at once would spin: begin again from the store when asked */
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
        session->progress.outdated || session->refit != REFIT_NONE ||
        !tracker_refit_due(session->tracker))
        return (struct background_work){0};
    session->refit = REFIT_QUEUED;
    struct background_refit job = {session->store, session->record.session,
                                   .generation = session->generation};
    return (struct background_work){begin_refit, adopt_refit, run_refit, free_refit,
                                    g_memdup2(&job, sizeof job)};
}
