/* A worker's turn at a mailbox: run a batch, commit it, and unload idle sessions if need be. */
#include "worker.h"
#include "background.h"
#include "commits.h"
#include "errands.h"
#include "mailbox.h"
#include "registry.h"
#include "reply_cache.h"
#include "sonde/base/memory.h"
#include "sonde/runtime/memory.h"
#include "sonde/session/footprint.h"
#include "sonde/session/watch.h"

/* The first reply of a batch waits for the last task, so a batch is cut short after this long. */
enum { BATCH_MICROSECONDS = 5000 };
/* A rebuild that comes in wakes those who wait for it. One that fails does not. */
enum { REBUILD_GLANCE_SECONDS = 1 };

static void finish_ended(struct mailbox *mailbox)
{
    g_assert(!mailbox->task && !session_has_changes(mailbox->session));
    if (mailbox->replies && !session_graph(mailbox->session))
        reply_cache_clear(mailbox);
    for (GList *link = NULL; (link = g_queue_pop_head_link(&mailbox->ended));) {
        struct task *task = link->data;
        if (mailbox->failure || task->restarts)
            g_clear_error(&task->error);
        if (mailbox->failure) /* even a refusal may have rested on what was not stored */
            task->error = g_error_copy(mailbox->failure);
        if (task->restarts && !task->error) {
            lock_take(&mailbox->runtime->lock);
            g_queue_push_head_link(&mailbox->waiting, link);
            lock_release(&mailbox->runtime->lock);
        } else {
            task_finish(task);
        }
    }
}

/* What earlier tasks have taken is by now allocated or freed, so each claims afresh. A task that
 * needs no model, as deleting does not, is never refused. */
static bool claim_memory(const struct mailbox *mailbox, struct task *task)
{
    const struct session_status *status = mailbox->status;
    if (task->needs != TASK_LOADED || !status)
        return true;
    memory_release();
    return memory_claim(stored_session_footprint(status, session_bytes(mailbox->session)) +
                            session_silence_footprint(mailbox->session),
                        &task->error);
}

/* Returns whether the batch can go on. */
static bool run_task(struct mailbox *mailbox, struct task *task)
{
    struct session *session = mailbox->session;
    mailbox->task = task;
    task->parks = false;
    errand_note_return(mailbox, task);
    bool ok = claim_memory(mailbox, task) &&
              session_begin_task(session, task->needs, runtime_wall_time(mailbox->runtime),
                                 task->errand.data, &task->error) &&
              task->run(session, task->data, &task->error);
    commits_await(mailbox);
    struct task_outcome outcome = session_end_task(session);
    g_assert(!(ok && outcome.restart));
    if (errand_accept(mailbox, &outcome)) {
        mailbox->task = NULL;
        return true;
    }
    if (!ok && outcome.waits && (ok = runtime_park(REBUILD_GLANCE_SECONDS)))
        g_clear_error(&task->error);
    mailbox->task = NULL;
    task->restarts = outcome.restart;
    if (!mailbox->failure)
        mailbox->failure = g_steal_pointer(&outcome.failure);
    g_clear_error(&outcome.failure);

    if (ok && task->parks && !mailbox->failure)
        task_park(task);
    else
        g_queue_push_tail_link(&mailbox->ended, &task->link);
    if (mailbox->failure || outcome.restart)
        return false;
    if (!session_has_changes(session)) /* so there is nothing to wait for */
        finish_ended(mailbox);
    return true;
}

static struct task *next_task(struct mailbox *mailbox)
{
    lock_take(&mailbox->runtime->lock);
    GList *link = g_queue_pop_head_link(&mailbox->waiting);
    lock_release(&mailbox->runtime->lock);
    return link ? link->data : NULL;
}

static struct batch_outcome end_batch(struct mailbox *mailbox)
{
    if (!mailbox->failure)
        session_finalise(mailbox->session);
    memory_release();
    commit_now(mailbox);
    if (mailbox->failure)
        session_revert(mailbox->session, mailbox->status);
    finish_ended(mailbox);
    g_clear_error(&mailbox->failure);
    current_mailbox = NULL;
    return session_end_batch(mailbox->session);
}

static struct batch_outcome run_batch(struct mailbox *mailbox)
{
    current_mailbox = mailbox;
    int64_t deadline = g_get_monotonic_time() + BATCH_MICROSECONDS;
    for (struct task *task = NULL; (task = next_task(mailbox));)
        if (!run_task(mailbox, task) || g_get_monotonic_time() >= deadline)
            break;
    return end_batch(mailbox);
}

static void ignore_outcome(G_GNUC_UNUSED void *unused, GError *error)
{
    g_clear_error(&error);
}

/* When it is urgent, there is no memory for a forecast, and this thread may be inside a task. */
static void unload(struct mailbox *mailbox, bool urgent)
{
    if (!urgent && session_owes_forecast(mailbox->session)) { /* or else its review makes one */
        struct task *task = task_new(TASK_EXISTING, session_forecast, ignore_outcome, NULL);
        task->mailbox = current_mailbox = mailbox;
        run_task(mailbox, task);
        struct background_work work = end_batch(mailbox).background;
        if (work.data)
            work.free(work.data);
    }
    session_unload(mailbox->session);
    reply_cache_clear(mailbox);
}

/* Gives the mailbox back. True if nothing is left of it but to free. */
static bool release(struct mailbox *mailbox, const struct batch_outcome *outcome)
{
    struct runtime *runtime = mailbox->runtime;
    lock_assert_held(&runtime->lock);
    if (mailbox->loaded_link.data)
        g_queue_unlink(&runtime->loaded, &mailbox->loaded_link);
    mailbox->loaded_link.data = outcome->bytes ? mailbox : NULL;
    if (outcome->bytes)
        g_queue_push_tail_link(&runtime->loaded, &mailbox->loaded_link);
    size_t bytes = outcome->bytes + reply_cache_bytes(mailbox);
    runtime->statistics.loaded_bytes += bytes - mailbox->bytes;
    runtime->statistics.refits += outcome->refits;
    mailbox->bytes = bytes;
    mailbox->pinned = outcome->pinned || mailbox->away;

    if (mailbox->waiting.length) { /* behind the other sessions, so that none starves */
        g_thread_pool_push(runtime->workers, mailbox, NULL);
        return false;
    }
    mailbox->running = false;
    if (--runtime->busy == 0)
        g_cond_broadcast(&runtime->idle);
    return !mailbox->status && !mailbox->parked.length && !mailbox->away &&
           g_hash_table_remove(runtime->mailboxes, session_name(mailbox->session));
}

/* Takes the idle session that has gone longest unused, if they hold more than `bytes`. */
static struct mailbox *claim_for_unloading(struct runtime *runtime, size_t bytes, bool urgent)
{
    struct runtime_statistics *statistics = &runtime->statistics;
    lock_assert_held(&runtime->lock);
    if (statistics->loaded_bytes <= bytes || runtime->stopping)
        return NULL;
    for (GList *link = runtime->loaded.head; link && (link->next || urgent); link = link->next) {
        struct mailbox *mailbox = link->data;
        if (mailbox->running || mailbox->pinned)
            continue;
        mailbox->running = true;
        runtime->busy++;
        statistics->unloads++;
        statistics->loaded_bytes -= mailbox->bytes;
        mailbox->bytes = 0;
        return mailbox;
    }
    return NULL;
}

/* Gives back the mailbox, if there is one, and then unloads others. */
static void release_and_unload(struct runtime *runtime, struct mailbox *mailbox,
                               struct batch_outcome outcome, size_t bytes, bool urgent)
{
    do {
        lock_take(&runtime->lock);
        bool gone = mailbox && release(mailbox, &outcome);
        struct mailbox *idle = claim_for_unloading(runtime, bytes, urgent);
        lock_release(&runtime->lock);
        if (gone)
            mailbox_free(mailbox);
        if ((mailbox = idle))
            unload(idle, urgent);
        outcome = (struct batch_outcome){0};
    } while (mailbox);
}

void runtime_unload_down_to(struct runtime *runtime, size_t bytes)
{
    release_and_unload(runtime, NULL, (struct batch_outcome){0}, bytes, true);
}

void worker_run(void *item, void *data)
{
    struct runtime *runtime = data;
    struct batch_outcome outcome = run_batch(item);
    struct task *leaving = g_steal_pointer(&((struct mailbox *)item)->leaving);
    if (outcome.background.data)
        background_lend_thread(item, outcome.background);
    /* The other third is for refits under way, SQLite's caches and the allocator's slack. The
     * latest session stays, even if it alone is over the budget. */
    release_and_unload(runtime, item, outcome, runtime->options.memory_budget / 3 * 2, false);
    if (leaving)
        errand_run(leaving);
}
