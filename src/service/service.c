/* The table of sessions, and the threads. */
#include "inner.h"

#include <sys/resource.h>
#include <unistd.h>

enum { REFIT_NICENESS = 10, JOB_NICENESS = 19 };

struct background {
    void (*work)(void *data);
    void *data;
};

static void run_background(void *item, void *niceness)
{
    g_autofree struct background *background = item;
    setpriority(PRIO_PROCESS, gettid(), GPOINTER_TO_INT(niceness)); /* on Linux, of this thread */
    background->work(background->data);
}

static bool push_background(struct service *service, GThreadPool *const *pool,
                            struct background background)
{
    g_mutex_lock(&service->lock);
    bool taken = !service->stopping;
    if (taken)
        g_thread_pool_push(*pool, g_memdup2(&background, sizeof background), NULL);
    g_mutex_unlock(&service->lock);
    return taken;
}

/* Being nice is not enough: a refit that has a core keeps it for a whole time slice, while each
 * request needs one several times for a moment. */
void service_yield_to_requests(struct service *service, int64_t worked_microseconds)
{
    enum { RESTS_FOR_EACH_WORKED = 12, GLANCE_MICROSECONDS = 10000 };
    for (int64_t left = RESTS_FOR_EACH_WORKED * worked_microseconds; left > 0;
         left -= GLANCE_MICROSECONDS) {
        g_mutex_lock(&service->lock);
        bool crowded = service->busy > 2 * (int)g_get_num_processors() && !service->stopping;
        g_mutex_unlock(&service->lock);
        if (!crowded)
            return;
        g_usleep(MIN(left, GLANCE_MICROSECONDS));
    }
}

bool service_in_background(struct service *service, void (*work)(void *data), void *data)
{
    return push_background(service, &service->refits, (struct background){work, data});
}

void service_run_job(struct service *service, void (*job)(void *data), void *data)
{
    if (!push_background(service, &service->jobs, (struct background){job, data}))
        job(data);
}

static void purge(void *store)
{
    g_autoptr(GError) error = NULL;
    if (!store_purge(store, &error))
        log_warning("purge_failed", "error", error->message);
}

void service_purge_later(struct service *service)
{
    service_in_background(service, purge, service->store);
}

struct session *service_add_session(struct service *service, const char *name)
{
    struct session *session = g_new0(struct session, 1);
    session->service = service;
    session->inner = g_new0(struct session_inner, 1);
    g_strlcpy(session->name, name, sizeof session->name);
    g_hash_table_insert(service->sessions, session->name, session);
    return session;
}

void session_free(struct session *session)
{
    session_unload(session);
    session_status_unref(session->inner->status);
    json_decref(session->given_settings);
    g_free(session->inner->actor);
    g_free(session->inner);
    g_free(session);
}

static bool add_stored(const struct session_record *record, const struct progress *progress,
                       void *data)
{
    struct service *service = data;
    struct session *session = service_add_session(service, record->name);
    g_autoptr(GError) error = NULL;
    if (!session_adopt_stored(session, record, progress, &error))
        log_error("settings_unusable", "session", record->name, "error", error->message);
    return true;
}

static bool start_threads(struct service *service, GError **error)
{
    int cores = (int)g_get_num_processors();
    int workers = service->options.workers ? service->options.workers : MAX(32, 2 * cores);
    if (!(service->workers = g_thread_pool_new(queue_work, service, workers, true, error)) ||
        !(service->refits = g_thread_pool_new(run_background, GINT_TO_POINTER(REFIT_NICENESS),
                                              MAX(2, cores), true, error)) ||
        !(service->jobs =
              g_thread_pool_new(run_background, GINT_TO_POINTER(JOB_NICENESS), 1, true, error)))
        return false;
    service->timer = g_thread_try_new("timer", queue_timer, service, error);
    return service->timer;
}

struct service *service_open(const struct service_options *options, GError **error)
{
    struct store *store = store_open(options->database, error);
    if (!store)
        return NULL;
    g_autoptr(Service) service = g_new0(struct service, 1);
    service->store = store;
    service->options = *options;
    if (!options->memory_budget)
        service->options.memory_budget =
            (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4;
    if (!options->max_sessions)
        service->options.max_sessions = 10000;
    service->serial = g_get_real_time(); /* so that a revision is not repeated after a restart */
    service->sessions = g_hash_table_new(g_str_hash, g_str_equal);

    struct db *db = store_begin_read(store);
    db_each_session(db, NULL, add_stored, service);
    if (!store_end_read(db, error) || !start_threads(service, error))
        return NULL;
    service_purge_later(service);
    return g_steal_pointer(&service);
}

static void finish_pool(GThreadPool **pool)
{
    if (*pool)
        g_thread_pool_free(g_steal_pointer(pool), false, true);
}

void service_drain(struct service *service)
{
    g_mutex_lock(&service->lock);
    service->stopping = true;
    queue_unpark(service, NULL);
    g_cond_signal(&service->timer_wake);
    while (service->busy > 0)
        g_cond_wait(&service->idle, &service->lock);
    g_mutex_unlock(&service->lock);
    g_clear_pointer(&service->timer, g_thread_join);
    finish_pool(&service->jobs);
    finish_pool(&service->refits);
    finish_pool(&service->workers);
}

void service_close(struct service *service)
{
    if (!service)
        return;
    service_drain(service);
    GList *sessions = g_hash_table_get_values(service->sessions);
    for (GList *link = sessions; link; link = link->next)
        session_free(link->data);
    g_list_free(sessions);
    g_hash_table_unref(service->sessions);
    store_close(service->store);
    g_free(service);
}

bool service_is_stopping(struct service *service)
{
    g_mutex_lock(&service->lock);
    bool stopping = service->stopping;
    g_mutex_unlock(&service->lock);
    return stopping;
}

struct store *service_store(struct service *service)
{
    return service->store;
}

double service_wall_time(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

static void clear_status(void *status)
{
    json_decref(((struct session_status *)status)->given_settings);
}

void session_status_unref(struct session_status *status)
{
    if (status)
        g_atomic_rc_box_release_full(status, clear_status);
}

static void unref_listed(void *status)
{
    session_status_unref(status);
}

struct session_status session_present_status(const struct session *session)
{
    const struct session_record *record = &session->record;
    struct session_status status = {
        .service = session->service,
        .session = record->session,
        .created = record->created,
        .graph_version = record->graph_version,
        .node_count = record->node_count,
        .edge_count = record->edge_count,
        .progress = session->progress,
        .settings = session->settings,
        .given_settings = session->given_settings,
    };
    memcpy(status.name, session->name, sizeof status.name);
    return status;
}

void session_publish(struct session *session)
{
    struct service *service = session->service;
    struct session_status *status = NULL;
    if (session->record.session) {
        status = g_atomic_rc_box_new(struct session_status);
        *status = session_present_status(session);
        status->revision = ++service->serial;
        json_incref(status->given_settings);
    }
    g_mutex_lock(&service->lock);
    struct session_status *old = session->inner->status;
    session->inner->status = status;
    service->existing += (status != NULL) - (old != NULL);
    if (session->inner->stirred && session->inner->parked)
        queue_unpark(service, session);
    g_mutex_unlock(&service->lock);
    session->inner->stirred = false;
    session_status_unref(old);
}

struct session_status *service_status(struct service *service, const char *name, GError **error)
{
    g_mutex_lock(&service->lock);
    struct session *session = g_hash_table_lookup(service->sessions, name);
    struct session_status *status =
        session && session->inner->status ? g_atomic_rc_box_acquire(session->inner->status) : NULL;
    g_mutex_unlock(&service->lock);
    if (!status)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND, "there is no session '%s'", name);
    return status;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct session_status *const *)a)->name,
                  (*(struct session_status *const *)b)->name);
}

GPtrArray *service_list(struct service *service)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(unref_listed);
    GHashTableIter all;
    struct session *session = NULL;
    g_mutex_lock(&service->lock);
    g_hash_table_iter_init(&all, service->sessions);
    while (g_hash_table_iter_next(&all, NULL, (void **)&session))
        if (session->inner->status)
            g_ptr_array_add(list, g_atomic_rc_box_acquire(session->inner->status));
    g_mutex_unlock(&service->lock);
    g_ptr_array_sort(list, by_name);
    return list;
}

bool service_has_room(struct service *service, GError **error)
{
    int most = service->options.max_sessions;
    return service_statistics(service).sessions < most ||
           fail(error, SONDE_ERROR_TOO_LARGE, "this daemon holds at most %d sessions", most);
}

struct service_statistics service_statistics(struct service *service)
{
    g_mutex_lock(&service->lock);
    struct service_statistics statistics = {
        .sessions = service->existing,
        .loaded_sessions = (int)service->loaded.length,
        .loaded_bytes = service->loaded_bytes,
        .memory_budget = service->options.memory_budget,
        .refits = service->refits_done,
        .unloads = service->unloads,
    };
    g_mutex_unlock(&service->lock);
    return statistics;
}
