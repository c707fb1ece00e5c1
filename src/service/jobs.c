/* The life of a learning job. Its row changes only in tasks of its session. A job is listed as live
 * before its row says that it runs, and until its row says otherwise; so an unfinished row without
 * a live job was interrupted. */
#include "job_rows.h"
#include "lesson.h"

#include "sonde/base/log.h"

#include <stdatomic.h>

struct learning {
    struct service *service;
    GMutex lock;
    GHashTable *live; /* a session's row number to its unfinished struct job */
};

struct job {
    struct learning *learning;
    char name[SESSION_MAX_NAME + 1]; /* of its session */
    struct job_row row;
    struct lesson lesson;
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
    g_autoptr(SessionStatus) status = service_status(learning->service, session, error);
    if (!status)
        return NULL;
    g_autofree char *edges = NULL;
    g_mutex_lock(&learning->lock);
    g_autoptr(GArray) rows =
        rows_read(learning->service, status->session, number, number ? &edges : NULL, error);
    const struct job *job = g_hash_table_lookup(learning->live, &status->session);
    int64_t live = job ? job->row.number : 0;
    double progress = job ? job->progress : NAN;
    g_mutex_unlock(&learning->lock);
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
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->learning->lock);
    if (g_hash_table_lookup(job->learning->live, &job->row.session) == job)
        g_hash_table_remove(job->learning->live, &job->row.session);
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
    struct service *service = job->learning->service;
    g_autoptr(SessionStatus) status = service_status(service, job->name, NULL);
    job->progress = fmax(job->progress, share);
    return status && status->session == job->row.session && !job->cancelled &&
           !service_is_stopping(service);
}

static bool finish(struct session *session, void *data, GError **error)
{
    struct job *job = data;
    if (job->cancelled || session->record.session != job->row.session)
        return true;
    json_t *better = json_object_get(json_object_get(job->row.result, "comparison"), "better");
    /* A win over a graph that has since been replaced says nothing of its successor. */
    bool won = json_is_true(better) && session->record.graph_version == job->graph_version;
    bool wanted =
        job->lesson.adoption == ADOPT_ALWAYS || (job->lesson.adoption == ADOPT_IF_BETTER && won);
    if (wanted && json_array_size(job->edges) > 0 &&
        !row_adopt(session, &job->row, job->edges, error))
        return false;
    job->row.finished = service_wall_time();
    row_save(session, &job->row, job->edge_text);
    session_note(session, "learning_ended", "job %" G_GINT64_FORMAT ": %s", job->row.number,
                 job->row.state);
    return true;
}

static void run_job(void *data)
{
    struct job *job = data;
    struct service *service = job->learning->service;
    g_autoptr(GError) error = NULL;
    json_t *result = lesson_run(&job->lesson, service_store(service), job->row.session, job->graph,
                                &(struct monitor){report, job}, &job->edges, &error);
    if (!g_error_matches(error, SONDE_ERROR, SONDE_ERROR_CANCELLED)) {
        json_object_update_new(job->row.result,
                               result ? result : json_pack("{ss}", "error", error->message));
        job->row.state = result ? "done" : "failed";
        job->edge_text = result ? json_dumps(job->edges, JSON_COMPACT) : NULL;
        g_clear_error(&error);
        if (!service_call(service, job->name, TASK_LOADED, finish, job, &error))
            log_warning("learning_not_saved", "session", job->name, "error", error->message);
    }
    job_free(job);
}

/* Lists the job, commits its row and queues it. Returns the job as JSON. */
static json_t *launch(struct learning *learning, struct session *session, const struct job_row *row,
                      GError **error)
{
    struct job *job = g_new0(struct job, 1);
    job->learning = learning;
    g_strlcpy(job->name, session->name, sizeof job->name);
    job->row = *row;
    job->row.request = json_deep_copy(row->request);
    job->graph = graph_ref(session->graph);
    job->graph_version = session->record.graph_version;
    job->row.result = json_pack("{si}", "graph_version", job->graph_version);
    job->progress = NAN;
    if (!lesson_read(job->row.request, session->settings.zone, &job->lesson, error)) {
        job_free(job);
        return NULL;
    }
    g_mutex_lock(&learning->lock);
    g_hash_table_replace(learning->live, &job->row.session, job);
    g_mutex_unlock(&learning->lock);
    row_save(session, &job->row, NULL);
    session_note(session, "learning_started", "job %" G_GINT64_FORMAT ", by the method %s",
                 row->number, learn_method_names[job->lesson.options.method]);
    if (!session_commit(session, error)) {
        job_free(job);
        return NULL;
    }
    json_t *json = row_json(&job->row, &(double){NAN});
    service_run_job(learning->service, run_job, job);
    return json;
}

static bool is_live(struct learning *learning, const struct job_row *row, bool cancel)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&learning->lock);
    struct job *job = g_hash_table_lookup(learning->live, &row->session);
    bool live = row_is_unfinished(row) && job && job->row.number == row->number;
    if (live && cancel)
        job->cancelled = true;
    return live;
}

json_t *learning_start(struct learning *learning, struct session *session, json_t *request,
                       GError **error)
{
    g_autoptr(GArray) rows = rows_of_session(session, 0, NULL, error);
    if (!rows)
        return NULL;
    const struct job_row *last = rows->len ? (struct job_row *)rows->data : NULL;
    if (last && is_live(learning, last, false))
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_CONFLICT,
                    "learning job %" G_GINT64_FORMAT " is still running: wait for it, or cancel it",
                    last->number);
    else if (session->graph->node_count > LEARN_MAX_NODES)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "a graph is learned for at most %d nodes, and this session has %d",
                    LEARN_MAX_NODES, session->graph->node_count);
    else
        return launch(learning, session,
                      &(struct job_row){session->record.session, last ? last->number + 1 : 1,
                                        "running", service_wall_time(), NAN, request},
                      error);
    return NULL;
}

json_t *learning_cancel(struct learning *learning, struct session *session, int64_t number,
                        GError **error)
{
    g_autoptr(GArray) rows = rows_of_session(session, number, NULL, error);
    if (!rows)
        return NULL;
    struct job_row *row = (struct job_row *)rows->data;
    if (row_is_unfinished(row)) {
        struct job_row before = *row;
        row->state = "cancelled";
        row->finished = service_wall_time();
        row_save(session, row, NULL);
        session_note(session, "learning_ended", "job %" G_GINT64_FORMAT ": cancelled", number);
        if (!session_commit(session, error))
            return NULL;
        is_live(learning, &before, true);
    }
    return row_json(row, NULL);
}

/* ---- Restarts ---- */

static bool resume(struct session *session, void *learning, GError **error)
{
    g_autoptr(GArray) rows = rows_of_session(session, 0, NULL, error);
    if (!rows || rows->len == 0)
        return rows;
    struct job_row *row = (struct job_row *)rows->data;
    row->state = "resumed";
    g_autoptr(json_t) job = launch(learning, session, row, error);
    return job;
}

/* A job is resumed once: it may be what keeps killing the daemon. */
struct learning *learning_open(struct service *service)
{
    struct learning *learning = g_new0(struct learning, 1);
    learning->service = service;
    learning->live = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_mutex_init(&learning->lock);
    g_autoptr(GPtrArray) sessions = service_list(service);
    for (unsigned k = 0; k < sessions->len; k++) {
        const struct session_status *status = sessions->pdata[k];
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) rows = rows_read(service, status->session, 0, NULL, &error);
        if (rows && rows->len > 0 && row_is_in((struct job_row *)rows->data, "running"))
            service_call(service, status->name, TASK_LOADED, resume, learning, &error);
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

struct service *learning_service(const struct learning *learning)
{
    return learning->service;
}
