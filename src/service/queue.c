/* Each session's queue of tasks: running them, parking them, and unloading idle sessions. */
#include "inner.h"
#include "sonde/session/ingest.h"

/* The first reply of a batch waits for the last task, so a batch is cut short after this long. */
enum { BATCH_MICROSECONDS = 5000 };
static const int64_t housekeeping_microseconds = (int64_t)3600 * G_USEC_PER_SEC;

static void finish_task(struct task *task)
{
    task->finish(task->data, task->error);
    g_free(task);
}

void queue_finish_done(struct session *session, const GError *error)
{
    for (GList *link = NULL; (link = g_queue_pop_head_link(&session->inner->done));) {
        struct task *task = link->data;
        if (error) { /* even a refusal may have rested on what was not stored */
            g_clear_error(&task->error);
            task->error = g_error_copy(error);
        }
        finish_task(task);
    }
}

/* The lock is held. */
static void enqueue(struct task *task)
{
    struct session *session = task->session;
    g_queue_push_tail_link(&session->inner->queue, &task->link);
    if (!session->inner->running) {
        session->inner->running = true;
        session->service->busy++;
        g_thread_pool_push(session->service->workers, session, NULL);
    }
}

static bool is_session_name(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    return g_ascii_isalnum(*name) && !name[length] && length <= SESSION_MAX_NAME;
}

/* The lock is held. */
static bool admit(struct service *service, const char *name, struct task *task, GError **error)
{
    if (service->stopping)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "the daemon is stopping");
    task->session = g_hash_table_lookup(service->sessions, name);
    if (!task->session && task->needs != TASK_NAME)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no session '%s'", name);
    if (!task->session && !is_session_name(name))
        return fail(error, SONDE_ERROR_INVALID,
                    "a session id has up to %d letters, digits, '.', '_' and '-', and begins "
                    "with a letter or digit",
                    SESSION_MAX_NAME);
    if (!task->session)
        task->session = service_add_session(service, name);
    /* The result of a refit is always let in: the model would wait for it for ever. */
    if (task->needs != TASK_EXISTING && task->session->inner->queue.length >= SERVICE_MAX_QUEUE)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "session '%s' has too many requests waiting",
                    name);
    enqueue(task);
    return true;
}

void service_submit(struct service *service, const char *name, enum task_needs needs,
                    task_function *run, task_callback *finish, void *data)
{
    struct task *task = g_new(struct task, 1);
    *task = (struct task){
        .link.data = task, .needs = needs, .run = run, .finish = finish, .data = data};
    g_mutex_lock(&service->lock);
    bool admitted = admit(service, name, task, &task->error);
    g_mutex_unlock(&service->lock);
    if (!admitted)
        finish_task(task);
}

struct waiting_call {
    task_function *run;
    void *data;
    GMutex lock;
    GCond wake;
    bool finished;
    GError *error;
};

static bool run_waiting(struct session *session, void *data, GError **error)
{
    struct waiting_call *call = data;
    return call->run(session, call->data, error);
}

static void finish_waiting(void *data, GError *error)
{
    struct waiting_call *call = data;
    g_mutex_lock(&call->lock);
    call->error = error;
    call->finished = true;
    g_cond_signal(&call->wake);
    g_mutex_unlock(&call->lock);
}

bool service_call(struct service *service, const char *name, enum task_needs needs,
                  task_function *run, void *data, GError **error)
{
    struct waiting_call call = {.run = run, .data = data};
    g_mutex_init(&call.lock);
    g_cond_init(&call.wake);
    service_submit(service, name, needs, run_waiting, finish_waiting, &call);
    g_mutex_lock(&call.lock);
    while (!call.finished)
        g_cond_wait(&call.wake, &call.lock);
    g_mutex_unlock(&call.lock);
    g_cond_clear(&call.wake);
    g_mutex_clear(&call.lock);
    if (call.error)
        g_propagate_error(error, call.error);
    return !call.error;
}

/* ---- Parking ---- */

bool session_park(struct session *session, double seconds)
{
    if (service_is_stopping(session->service))
        return false;
    session->inner->task->wake_time =
        g_get_monotonic_time() + (int64_t)ceil(seconds * G_USEC_PER_SEC);
    return true;
}

static void park(struct task *task)
{
    struct service *service = task->session->service;
    g_mutex_lock(&service->lock);
    if (service->stopping) {
        enqueue(task);
    } else {
        g_queue_push_tail_link(&service->parked, &task->link);
        task->session->inner->parked++;
        g_cond_signal(&service->timer_wake);
    }
    g_mutex_unlock(&service->lock);
}

/* Wakes the tasks due by `time`, of one session or of all. Returns when the next is due. */
static int64_t unpark_due(struct service *service, const struct session *only, int64_t time)
{
    int64_t next_due = INT64_MAX;
    for (GList *link = service->parked.head, *next = NULL; link; link = next) {
        struct task *task = link->data;
        next = link->next;
        if (task->wake_time > time || (only && task->session != only)) {
            next_due = MIN(next_due, task->wake_time);
            continue;
        }
        g_queue_unlink(&service->parked, link);
        task->session->inner->parked--;
        enqueue(task);
    }
    return next_due;
}

void queue_unpark(struct service *service, const struct session *only)
{
    unpark_due(service, only, INT64_MAX);
}

static void expire_receipts(struct db *db, void *data)
{
    (void)data;
    db_expire_receipts(db, service_wall_time() - INGEST_RECEIPT_SECONDS);
}

static void keep_house(void *store)
{
    store_write(store, expire_receipts, NULL, NULL); /* a failure is mended an hour later */
}

void *queue_timer(void *data)
{
    struct service *service = data;
    int64_t housekeeping = g_get_monotonic_time() + housekeeping_microseconds / 10;
    g_mutex_lock(&service->lock);
    while (!service->stopping) {
        int64_t now = g_get_monotonic_time(), next_due = unpark_due(service, NULL, now);
        if (now < housekeeping) {
            g_cond_wait_until(&service->timer_wake, &service->lock, MIN(next_due, housekeeping));
            continue;
        }
        housekeeping = now + housekeeping_microseconds;
        g_mutex_unlock(&service->lock);
        service_in_background(service, keep_house, service->store);
        g_mutex_lock(&service->lock);
    }
    g_mutex_unlock(&service->lock);
    return NULL;
}

/* ---- Working ---- */

static bool prepare(struct session *session, enum task_needs needs, GError **error)
{
    if (needs != TASK_NAME && !session->record.session)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no session '%s'", session->name);
    if (needs != TASK_LOADED)
        return true;
    if (session->inner->frozen)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "session '%s' is being moved", session->name);
    if (!session->model && !session_load(session, error))
        return false;
    leases_expire(session);
    return true;
}

static void run_task(struct task *task)
{
    struct session *session = task->session;
    struct session_inner *inner = session->inner;
    inner->task = task;
    inner->wall_time = service_wall_time();
    task->wake_time = 0;
    bool ok =
        prepare(session, task->needs, &task->error) && task->run(session, task->data, &task->error);
    session_set_actor(session, NULL);
    if (ok && task->wake_time && !inner->failure)
        park(task);
    else
        g_queue_push_tail_link(&inner->done, &task->link);
}

static void run_batch(struct session *session)
{
    struct service *service = session->service;
    struct session_inner *inner = session->inner;
    int64_t deadline = g_get_monotonic_time() + BATCH_MICROSECONDS;
    do {
        g_mutex_lock(&service->lock);
        GList *link = g_queue_pop_head_link(&inner->queue);
        g_mutex_unlock(&service->lock);
        if (!link)
            break;
        run_task(link->data);
    } while (!inner->failure && g_get_monotonic_time() < deadline);

    if (session_commit(session, NULL))
        belief_refit_later(session);
    else
        session_revert(session);
}

/* The lock is held. Gives the session back, and returns it if nothing is left of it but to free. */
static struct session *release(struct session *session, size_t bytes)
{
    struct service *service = session->service;
    struct session_inner *inner = session->inner;
    if (inner->loaded_link.data)
        g_queue_unlink(&service->loaded, &inner->loaded_link);
    inner->loaded_link.data = bytes ? session : NULL;
    if (bytes)
        g_queue_push_tail_link(&service->loaded, &inner->loaded_link);
    bytes += replies_bytes(session);
    service->loaded_bytes += bytes - inner->bytes;
    inner->bytes = bytes;

    if (inner->queue.length) { /* behind the other sessions, so that none starves */
        g_thread_pool_push(service->workers, session, NULL);
        return NULL;
    }
    inner->running = false;
    if (--service->busy == 0)
        g_cond_broadcast(&service->idle);
    if (inner->status || inner->parked)
        return NULL;
    g_hash_table_remove(service->sessions, session->name);
    return session;
}

/* The lock is held. Takes the idle session that has gone longest unused, if memory is short. The
 * latest one stays, even if it alone is over the budget. */
static struct session *claim_for_unloading(struct service *service)
{
    /* The other third is for refits under way, SQLite's caches and the allocator's slack. */
    if (service->loaded_bytes <= service->options.memory_budget / 3 * 2 || service->stopping)
        return NULL;
    for (GList *link = service->loaded.head; link && link->next; link = link->next) {
        struct session *session = link->data;
        if (session->inner->running || session->inner->refit == REFIT_RUNNING)
            continue;
        session->inner->running = true;
        service->busy++;
        service->unloads++;
        service->loaded_bytes -= session->inner->bytes;
        session->inner->bytes = 0;
        return session;
    }
    return NULL;
}

void queue_work(void *item, void *data)
{
    struct service *service = data;
    run_batch(item);
    for (struct session *session = item; session;) {
        size_t bytes = session_bytes(session);
        g_mutex_lock(&service->lock);
        struct session *gone = release(session, bytes);
        session = claim_for_unloading(service);
        g_mutex_unlock(&service->lock);
        if (gone)
            session_free(gone);
        if (session)
            session_unload(session);
    }
}
