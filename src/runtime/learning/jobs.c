/* The lifecycle of a learning job. Its row changes only in tasks of its session. A job is listed as
 * live before its row says that it runs, and until its row says otherwise; so an unfinished row
 * without a live job was interrupted. */
#include "../lock.h"
#include "rows.h"
#include "work.h"

#include "sonde/base/log.h"

#include <stdatomic.h>

struct learning {
    struct runtime *runtime;
    GMutex lock;
    GHashTable *live; /* a session's row number to its unfinished struct job */
};

struct job {
    struct learning *learning;
    char name[SESSION_MAX_NAME + 1]; /* of its session */
    struct job_row row;
    struct learning_spec spec;
    struct graph *graph;
    int graph_version;
    json_t *edges;
    char *edge_text;         /* made on the job's thread, to spare the session's */
    _Atomic double progress; /* NAN until it starts */
    atomic_bool cancelled;
};

json_t *learning_show(struct learning *learning, const char *session, int64_t number,
                      GError **error)
{
    g_autoptr(SessionStatus) status = runtime_status(learning->runtime, session, error);
    if (!status)
        return NULL;
    g_autofree char *edges = NULL;
    lock_take(&learning->lock);
    g_autoptr(GArray) rows =
        rows_read(learning->runtime, status->session, number, number ? &edges : NULL, error);
    const struct job *job = g_hash_table_lookup(learning->live, &status->session);
    int64_t live = job ? job->row.number : 0;
    double progress = job ? job->progress : NAN;
    lock_release(&learning->lock);
    if (!rows)
        return NULL;

    g_autoptr(json_t) jobs = json_array();
    for (unsigned k = 0; k < rows->len; k++) {
        const struct job_row *row = &g_array_index(rows, struct job_row, k);
        json_array_append_new(jobs, row_json(row, row->number == live ? &progress : NULL));
    }
    if (edges)
        json_object_set_new(json_array_get(jobs, 0), "edges", json_loads(edges, 0, NULL));
    return number ? json_incref(json_array_get(jobs, 0)) : json_pack("{sO}", "jobs", jobs);
}

/* ---- Running ---- */

static void unlist(struct job *job)
{
    lock_take(&job->learning->lock);
    if (g_hash_table_lookup(job->learning->live, &job->row.session) == job)
        g_hash_table_remove(job->learning->live, &job->row.session);
    lock_release(&job->learning->lock);
}

static void job_free(struct job *job)
{
    unlist(job);
    row_clear(&job->row);
    graph_unref(job->graph);
    json_decref(job->edges);
    free(job->edge_text);
    g_free(job);
}

static bool report(void *data, double share)
{
    struct job *job = data;
    struct runtime *runtime = job->learning->runtime;
    g_autoptr(SessionStatus) status = runtime_status(runtime, job->name, NULL);
    job->progress = fmax(job->progress, share);
    return status && status->session == job->row.session && !job->cancelled &&
           !runtime_is_stopping(runtime);
}

static bool finish(struct session *session, void *data, GError **error)
{
    struct job *job = data;
    if (job->cancelled || session_row(session) != job->row.session)
        return true;
    json_t *better = json_object_get(json_object_get(job->row.result, "comparison"), "better");
    /* A win over a graph that has since been replaced says nothing of its successor. */
    bool won = json_is_true(better) && session_graph_version(session) == job->graph_version;
    bool wanted =
        job->spec.adoption == ADOPT_ALWAYS || (job->spec.adoption == ADOPT_IF_BETTER && won);
    if (wanted && json_array_size(job->edges) > 0 &&
        !row_adopt(session, &job->row, job->edges, error))
        return false;
    job->row.finished = runtime_wall_time(job->learning->runtime);
    row_save(session, &job->row, job->edge_text);
    session_note(session, "learning_ended", "job %" G_GINT64_FORMAT ": %s", job->row.number,
                 job->row.state);
    return true;
}

static void run_job(void *data)
{
    struct job *job = data;
    struct runtime *runtime = job->learning->runtime;
    g_autoptr(GError) error = NULL;
    json_t *result = learning_run(&job->spec, runtime_store(runtime), job->row.session, job->graph,
                                  &(struct monitor){report, job}, &job->edges, &error);
    if (!g_error_matches(error, SONDE_ERROR, SONDE_ERROR_CANCELLED)) {
        json_object_update_new(job->row.result,
                               result ? result : json_pack("{ss}", "error", error->message));
        job->row.state = result ? "done" : "failed";
        job->edge_text = result ? json_dumps(job->edges, JSON_COMPACT) : NULL;
        g_clear_error(&error);
        if (!runtime_call(runtime, job->name, TASK_LOADED, finish, job, &error))
            log_warning("learning_not_saved", "session", job->name, "error", error->message);
    }
    job_free(job);
}

static bool read_spec(const struct session *session, json_t *request, struct learning_spec *spec,
                      GError **error)
{
    struct session_status status = session_status(session);
    const char *name = NULL;
    if (!learning_spec_read(request, status.settings.zone, spec, error) ||
        !field_text(request, "", "quantity", QUANTITY_MAX_NAME, &name, error))
        return false;
    int quantity = quantity_require(&status, name, error);
    if (quantity < 0)
        return false;
    spec->model = status.quantities[quantity].settings.model;
    spec->quantity = status.quantities[quantity].record.number;
    return true;
}

/* Lists the job, commits its row and queues it. Returns the job as JSON. */
static json_t *launch(struct learning *learning, struct session *session, const struct job_row *row,
                      GError **error)
{
    struct job *job = g_new0(struct job, 1);
    job->learning = learning;
    g_strlcpy(job->name, session_name(session), sizeof job->name);
    job->row = *row;
    job->row.request = json_deep_copy(row->request);
    job->graph = graph_ref(session_graph(session));
    job->graph_version = session_graph_version(session);
    job->row.result = json_pack("{si}", "graph_version", job->graph_version);
    job->progress = NAN;
    if (!read_spec(session, job->row.request, &job->spec, error)) {
        job_free(job);
        return NULL;
    }
    lock_take(&learning->lock);
    g_hash_table_replace(learning->live, &job->row.session, job);
    lock_release(&learning->lock);
    row_save(session, &job->row, NULL);
    session_note(session, "learning_started", "job %" G_GINT64_FORMAT ", by the method %s",
                 row->number, learn_method_names[job->spec.options.method]);
    if (!runtime_yield(error)) {
        job_free(job);
        return NULL;
    }
    json_t *json = row_json(&job->row, &(double){NAN});
    runtime_run_job(learning->runtime, run_job, job);
    return json;
}

static bool is_live(struct learning *learning, const struct job_row *row, bool cancel)
{
    lock_take(&learning->lock);
    struct job *job = g_hash_table_lookup(learning->live, &row->session);
    bool live = row_is_unfinished(row) && job && job->row.number == row->number;
    if (live && cancel)
        job->cancelled = true;
    lock_release(&learning->lock);
    return live;
}

json_t *learning_start(struct learning *learning, struct session *session, json_t *request,
                       GError **error)
{
    g_autoptr(GArray) rows = rows_of_session(learning->runtime, session, 0, NULL, error);
    if (!rows)
        return NULL;
    const struct job_row *last = rows->len ? (struct job_row *)rows->data : NULL;
    if (last && is_live(learning, last, false))
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_CONFLICT,
                    "learning job %" G_GINT64_FORMAT " is still running: wait for it, or cancel it",
                    last->number);
    else if (session_graph(session)->node_count > LEARN_MAX_NODES)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "a graph is learned for at most %d nodes, and this session has %d",
                    LEARN_MAX_NODES, session_graph(session)->node_count);
    else
        return launch(learning, session,
                      &(struct job_row){session_row(session), last ? last->number + 1 : 1,
                                        "running", runtime_wall_time(learning->runtime), NAN,
                                        request},
                      error);
    return NULL;
}

json_t *learning_cancel(struct learning *learning, struct session *session, int64_t number,
                        GError **error)
{
    g_autoptr(GArray) rows = rows_of_session(learning->runtime, session, number, NULL, error);
    if (!rows)
        return NULL;
    struct job_row *row = (struct job_row *)rows->data;
    if (row_is_unfinished(row)) {
        struct job_row before = *row;
        row->state = "cancelled";
        row->finished = runtime_wall_time(learning->runtime);
        row_save(session, row, NULL);
        session_note(session, "learning_ended", "job %" G_GINT64_FORMAT ": cancelled", number);
        if (!runtime_yield(error))
            return NULL;
        is_live(learning, &before, true);
    }
    return row_json(row, NULL);
}

static json_int_t member_of(json_t *result, const char *object, const char *name)
{
    return json_integer_value(json_object_get(json_object_get(result, object), name));
}

json_t *learning_adopt(struct learning *learning, struct session *session, int64_t number,
                       GError **error)
{
    g_autofree char *text = NULL;
    g_autoptr(GArray) rows = rows_of_session(learning->runtime, session, number, &text, error);
    if (!rows)
        return NULL;
    struct job_row *row = (struct job_row *)rows->data;
    if (member_of(row->result, "adoption", "version") != session_graph_version(session)) {
        g_autoptr(json_t) edges = text ? json_loads(text, 0, NULL) : NULL;
        if (!row_adopt(session, row, edges, error))
            return NULL;
        row_save(session, row, NULL);
    }
    return row_json(row, NULL);
}

json_t *learning_roll_back(struct learning *learning, struct session *session, int64_t number,
                           GError **error)
{
    g_autoptr(GArray) rows = rows_of_session(learning->runtime, session, number, NULL, error);
    if (!rows)
        return NULL;
    struct job_row *row = (struct job_row *)rows->data;
    json_t *adoption = json_object_get(row->result, "adoption");
    if (json_is_true(json_object_get(adoption, "rolled_back")))
        return row_json(row, NULL);
    if (member_of(row->result, "adoption", "version") != session_graph_version(session)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_CONFLICT, "%s",
                    adoption ? "the graph has changed since this job's was adopted: choose a "
                               "version at graph/rollback"
                             : "this job's graph has not been adopted");
        return NULL;
    }
    if (!session_restore_graph(session, (int)member_of(row->result, "adoption", "replaced_version"),
                               error))
        return NULL;
    json_object_set_new(adoption, "rolled_back", json_true());
    row_save(session, row, NULL);
    return row_json(row, NULL);
}

/* ---- Restarts ---- */

static bool resume(struct session *session, void *data, GError **error)
{
    struct learning *learning = data;
    g_autoptr(GArray) rows = rows_of_session(learning->runtime, session, 0, NULL, error);
    if (!rows || rows->len == 0)
        return rows;
    struct job_row *row = (struct job_row *)rows->data;
    row->state = "resumed";
    g_autoptr(json_t) job = launch(learning, session, row, error);
    return job;
}

/* A job is resumed once: it may be what keeps killing the daemon. */
struct learning *learning_open(struct runtime *runtime)
{
    struct learning *learning = g_new0(struct learning, 1);
    learning->runtime = runtime;
    learning->live = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_mutex_init(&learning->lock);
    g_autoptr(GPtrArray) sessions = runtime_list(runtime);
    for (unsigned k = 0; k < sessions->len; k++) {
        const struct session_status *status = sessions->pdata[k];
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) rows = rows_read(runtime, status->session, 0, NULL, &error);
        if (rows && rows->len > 0 && row_is_in((struct job_row *)rows->data, "running"))
            runtime_call(runtime, status->name, TASK_LOADED, resume, learning, &error);
        if (error)
            log_warning("learning_not_resumed", "session", status->name, "error", error->message);
    }
    return learning;
}

void learning_close(struct learning *learning)
{
    if (!learning)
        return;
    g_hash_table_unref(learning->live);
    g_mutex_clear(&learning->lock);
    g_free(learning);
}

struct runtime *learning_runtime(const struct learning *learning)
{
    return learning->runtime;
}
