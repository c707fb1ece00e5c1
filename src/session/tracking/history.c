/* Gives the tracker the stored readings, for refits. */
#include "feed.h"

struct gathering {
    struct session *session;
    int quantity;
    GArray *readings;
};

static bool gather(const struct reading_record *record, void *data)
{
    struct gathering *gathering = data;
    struct reading reading = tracked_reading(gathering->session, gathering->quantity, record);
    if (reading.node >= 0)
        g_array_append_val(gathering->readings, reading);
    return true;
}

static GArray *read_history(struct store *store, int64_t row, int number, const struct graph *graph,
                            int64_t last_key, size_t limit, GError **error)
{
    g_autoptr(GArray) history = readings_new();
    struct db *db = store_begin_read(store);
    db_read_history(db, row, number, graph, last_key, INFINITY, limit, history);
    return store_end_read(db, error) ? g_steal_pointer(&history) : NULL;
}

/* Brings stored history in line with the verdicts that are still to be committed. */
static bool apply_verdicts(struct session *session, int quantity, GArray *history, GError **error)
{
    const GArray *statuses = session->changes->statuses;
    g_autoptr(GHashTable) judged = g_hash_table_new(g_int64_hash, g_int64_equal);
    unsigned stored = history->len, kept = 0;
    struct reading_query query = quantity_query(session, quantity);
    struct db *db = store_begin_read(session->store);
    for (unsigned i = statuses->len; i-- > 0;) { /* a reading's last verdict stands */
        struct status_change *change = &g_array_index(statuses, struct status_change, i);
        query.first_key = query.last_key = change->key;
        if (g_hash_table_add(judged, &change->key) && change->status == READING_IN_MAP)
            db_each_reading(db, &query, gather, &(struct gathering){session, quantity, history});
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
    struct session *session = ((struct gathering *)data)->session;
    int quantity = ((struct gathering *)data)->quantity;
    int number = session->quantities[quantity].record.number;
    const struct changes *changes = session_changes(session);
    size_t pending = changes->readings->len;
    g_autoptr(GArray) history =
        read_history(session->store, session->record.session, number, session->graph, INT64_MAX,
                     MODEL_MAX_HISTORY - MIN(pending, MODEL_MAX_HISTORY), error);
    if (!history)
        return NULL;
    for (size_t i = 0; i < pending; i++) {
        const struct reading_record *record =
            &g_array_index(changes->readings, struct reading_record, i);
        if (record->status == READING_IN_MAP && record->quantity == number)
            gather(record, &(struct gathering){session, quantity, history});
    }
    return !changes->statuses->len || apply_verdicts(session, quantity, history, error)
               ? g_steal_pointer(&history)
               : NULL;
}

static bool is_due(const struct session *session, int quantity)
{
    return !session->quantities[quantity].record.outdated &&
           tracker_refit_due(session->tracking[quantity].tracker);
}

bool tracking_refit_now(struct session *session, GError **error)
{
    for (int q = 0; session->settings.clock == SESSION_CLOCK_DATA && q < quantity_count(session);
         q++) {
        if (!is_due(session, q))
            continue;
        session->refits++;
        session_invalidate(session);
        if (!tracker_refit(session->tracking[q].tracker, present_history,
                           &(struct gathering){session, q}, error))
            return session_fail(session, error);
    }
    return true;
}

/* It takes its copy of the model only when a thread is free for it. Until then the session may go
 * on, or be unloaded, and a long queue of refits holds no memory. */
struct background_refit {
    struct store *store;
    int64_t row, last_key;
    uint64_t generation;
    int number; /* of its quantity */
    struct graph *graph;
    struct refit *refit;
    bool ran;
};

static bool begin_refit(struct session *session, void *data, GError **error)
{
    struct background_refit *job = data;
    int quantity = tracking_find(session, job->row, job->generation);
    if (quantity < 0)
        return true;
    if (!session_require_stored(session, error)) /* its history must have all that the model has */
        return false;
    struct tracking *tracking = &session->tracking[quantity];
    tracking->refit = REFIT_NONE;
    if (!tracker_refit_due(tracking->tracker))
        return true;
    tracking->refit = REFIT_RUNNING;
    job->last_key = session->progress.last_key;
    job->graph = graph_ref(session->graph);
    job->refit = refit_begin(tracking->tracker);
    return true;
}

static GArray *history_of_job(void *data, GError **error)
{
    const struct background_refit *job = data;
    return read_history(job->store, job->row, job->number, job->graph, job->last_key,
                        MODEL_MAX_HISTORY, error);
}

static void run_refit(void *data)
{
    struct background_refit *job = data;
    job->ran = job->refit && refit_run(job->refit, history_of_job, job, NULL);
}

static bool adopt_refit(struct session *session, void *data, GError **error)
{
    struct background_refit *job = data;
    int quantity = tracking_find(session, job->row, job->generation);
    if (!job->refit || quantity < 0)
        return true;
    if (!job->ran) { /* trying again at once would spin: begin again from the store when asked */
        if (!session_require_stored(session, error))
            return false;
        tracking_drop(session);
        return true;
    }
    tracker_adopt(session->tracking[quantity].tracker, g_steal_pointer(&job->refit));
    session->tracking[quantity].refit = REFIT_NONE;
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

bool tracking_is_refitting(const struct session *session)
{
    for (int q = 0; session->tracking && q < quantity_count(session); q++)
        if (session->tracking[q].refit == REFIT_RUNNING ||
            session->tracking[q].study == STUDY_RUNNING)
            return true;
    return false;
}

struct background_work tracking_refit_later(struct session *session)
{
    if (!session->tracking || session->settings.clock == SESSION_CLOCK_DATA)
        return (struct background_work){0};
    int count = quantity_count(session), due = -1;
    for (int k = count; k > 0; k--) { /* in turn, so that a busy one starves no other */
        int q = (session->last_refitted + k) % count;
        if (session->tracking[q].refit != REFIT_NONE)
            return (struct background_work){0};
        due = is_due(session, q) ? q : due;
    }
    if (due < 0)
        return (struct background_work){0};
    session->last_refitted = due;
    session->tracking[due].refit = REFIT_QUEUED;
    struct background_refit job = {session->store, session->record.session,
                                   .generation = session->tracking[due].generation,
                                   .number = session->quantities[due].record.number};
    return (struct background_work){begin_refit, adopt_refit, run_refit, free_refit,
                                    g_memdup2(&job, sizeof job)};
}
