/* How tasks reach a session's mailbox: submitted, or back from being parked. */
#include "mailbox.h"
#include "registry.h"

_Thread_local struct mailbox *current_mailbox;

struct task *task_new(enum task_needs needs, task_function *run, task_callback *finish, void *data)
{
    struct task *task = g_new(struct task, 1);
    *task = (struct task){
        .link.data = task, .needs = needs, .run = run, .finish = finish, .data = data};
    return task;
}

void errand_clear(struct errand *errand)
{
    if (errand->data)
        errand->free(g_steal_pointer(&errand->data));
}

void task_finish(struct task *task)
{
    lock_assert_held(NULL);
    task->finish(task->data, task->error);
    errand_clear(&task->errand);
    g_free(task);
}

void mailbox_post(struct mailbox *mailbox, struct task *task)
{
    task->mailbox = mailbox;
    lock_assert_held(&mailbox->runtime->lock);
    g_queue_push_tail_link(&mailbox->waiting, &task->link);
    if (!mailbox->running) {
        mailbox->running = true;
        mailbox->runtime->busy++;
        g_thread_pool_push(mailbox->runtime->workers, mailbox, NULL);
    }
}

static bool is_session_name(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    return g_ascii_isalnum(*name) && !name[length] && length <= SESSION_MAX_NAME;
}

static bool admit(struct runtime *runtime, const char *name, struct task *task, GError **error)
{
    if (runtime->stopping)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "the daemon is stopping");
    task->mailbox = g_hash_table_lookup(runtime->mailboxes, name);
    if (!task->mailbox && task->needs != TASK_NAME)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no session '%s'", name);
    if (!task->mailbox && !is_session_name(name))
        return fail(error, SONDE_ERROR_INVALID,
                    "a session id has up to %d letters, digits, '.', '_' and '-', and begins "
                    "with a letter or digit",
                    SESSION_MAX_NAME);
    if (!task->mailbox)
        task->mailbox = registry_add(runtime, name);
    /* The result of background work is always let in: the session would wait for it for ever. */
    if (task->needs != TASK_EXISTING && task->mailbox->waiting.length >= RUNTIME_MAX_TASKS)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "session '%s' has too many requests waiting",
                    name);
    mailbox_post(task->mailbox, task);
    return true;
}

void runtime_submit(struct runtime *runtime, const char *name, enum task_needs needs,
                    task_function *run, task_callback *finish, void *data)
{
    struct task *task = task_new(needs, run, finish, data);
    lock_take(&runtime->lock);
    bool admitted = admit(runtime, name, task, &task->error);
    lock_release(&runtime->lock);
    if (!admitted)
        task_finish(task);
}

struct waiting_call {
    task_function *run;
    void *data;
    GAsyncQueue *finished;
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
    g_autoptr(GAsyncQueue) finished = call->finished;
    call->error = error;
    g_async_queue_push(finished, call);
}

bool runtime_call(struct runtime *runtime, const char *name, enum task_needs needs,
                  task_function *run, void *data, GError **error)
{
    g_assert(!current_mailbox); /* workers that wait for each other could all be waiting */
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    struct waiting_call call = {run, data, g_async_queue_ref(finished)};
    runtime_submit(runtime, name, needs, run_waiting, finish_waiting, &call);
    g_async_queue_pop(finished);
    if (call.error)
        g_propagate_error(error, call.error);
    return !call.error;
}

bool runtime_is_stopping(struct runtime *runtime)
{
    lock_take(&runtime->lock);
    bool stopping = runtime->stopping;
    lock_release(&runtime->lock);
    return stopping;
}

static void unpark(void *data)
{
    struct task *task = data;
    timer_cancel(&task->timer);
    g_queue_unlink(&task->mailbox->parked, &task->link);
    mailbox_post(task->mailbox, task);
}

bool runtime_park(double seconds)
{
    g_assert(current_mailbox);
    struct runtime *runtime = current_mailbox->runtime;
    struct task *task = current_mailbox->task;
    task->timer = (struct timer){runtime_steady_time(runtime) + seconds, unpark, task};
    return task->parks = !runtime_is_stopping(runtime);
}

void task_park(struct task *task)
{
    struct runtime *runtime = task->mailbox->runtime;
    lock_take(&runtime->lock);
    g_queue_push_tail_link(&task->mailbox->parked, &task->link);
    if (runtime->stopping)
        unpark(task);
    else
        timer_set(runtime, &task->timer);
    lock_release(&runtime->lock);
}

void mailbox_unpark(struct mailbox *mailbox)
{
    while (mailbox->parked.head)
        unpark(mailbox->parked.head->data);
}
