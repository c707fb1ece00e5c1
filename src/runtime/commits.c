/* The one place where a session's changes are stored: by its worker, or behind a long task's back.
 * Other threads see a status only once it is durable, and a failure goes back to the last such. */
#include "commits.h"
#include "alarms.h"
#include "background.h"
#include "listeners.h"
#include "mailbox.h"
#include "registry.h"
#include "reply_cache.h"
#include "sonde/base/log.h"
#include "sonde/base/memory.h"

/* Enough to keep the store busy while the outlier filter judges a million readings. */
enum { MOST_BACKLOG_BYTES = 48 << 20, BACKLOGS_IN_MEMORY = 16 };

/* What follows from a commit, if it succeeds. */
struct outcome {
    struct session_status *status; /* NULL if the session is deleted */
    bool rebuilding, wakes_waiters;
};

struct deferred {
    struct commit *commit;
    struct outcome outcome;
    GError *error;
};

struct backlog {
    GThreadPool *writer;  /* of one thread, so that they are stored in order */
    GAsyncQueue *written; /* of struct deferred */
    int count;
    size_t bytes;
    struct store *store;
    GError *failure; /* the writer's: nothing is stored after it */
};

static struct outcome outcome_of(struct mailbox *mailbox, const struct commit *commit)
{
    bool wakes_waiters = session_committed(mailbox->session, commit, &mailbox->failure);
    return (struct outcome){status_copy(mailbox->session), session_is_rebuilding(mailbox->session),
                            wakes_waiters};
}

static int64_t alert_news(const struct mailbox *mailbox)
{
    return mailbox->status ? mailbox->status->progress.watch.alert_news : 0;
}

static void announce(struct mailbox *mailbox, struct outcome outcome)
{
    struct runtime *runtime = mailbox->runtime;
    if (mailbox->replies &&
        (mailbox->status && mailbox->status->progress.outdated) != outcome.rebuilding)
        reply_cache_clear(mailbox); /* not even max_age gives what was retracted */
    int64_t news_before = alert_news(mailbox);
    registry_publish(mailbox, outcome.status);
    if (!mailbox->status)
        background_purge(runtime);
    lock_take(&runtime->lock);
    alarm_set(mailbox);
    if (outcome.wakes_waiters)
        mailbox_unpark(mailbox);
    if (!mailbox->status || alert_news(mailbox) != news_before)
        listeners_wake(runtime, session_name(mailbox->session));
    lock_release(&runtime->lock);
}

static void fail_batch(struct mailbox *mailbox, const GError *error)
{
    if (mailbox->failure)
        return;
    log_error("commit_failed", "session", session_name(mailbox->session), "error", error->message);
    mailbox->failure = g_error_copy(error);
}

/* ---- The backlog ---- */

static void write_deferred(void *item, void *data)
{
    struct deferred *deferred = item;
    struct backlog *backlog = data;
    if (!backlog->failure)
        store_write(backlog->store, commit_write, deferred->commit, &backlog->failure);
    deferred->error = backlog->failure;
    g_async_queue_push(backlog->written, deferred);
}

/* Takes back those that are written, and waits until the rest have less than `bytes`. */
static void collect(struct mailbox *mailbox, size_t bytes)
{
    for (struct backlog *backlog = mailbox->backlog; backlog->count > 0; backlog->count--) {
        g_autofree struct deferred *deferred = backlog->bytes >= bytes
                                                   ? g_async_queue_pop(backlog->written)
                                                   : g_async_queue_try_pop(backlog->written);
        if (!deferred)
            return;
        backlog->bytes -= commit_bytes(deferred->commit);
        commit_free(deferred->commit);
        if (deferred->error) {
            fail_batch(mailbox, deferred->error);
            session_status_unref(deferred->outcome.status);
        } else {
            announce(mailbox, deferred->outcome);
        }
    }
}

static void await_own_writes(void)
{
    collect(current_mailbox, 0);
}

static bool open_backlog(struct mailbox *mailbox)
{
    g_autofree struct backlog *backlog = g_new0(struct backlog, 1);
    g_autoptr(GError) no_thread = NULL;
    backlog->store = mailbox->runtime->store;
    backlog->writer = g_thread_pool_new(write_deferred, backlog, 1, true, &no_thread);
    if (no_thread) {
        if (backlog->writer)
            g_thread_pool_free(backlog->writer, true, true);
        return false;
    }
    backlog->written = g_async_queue_new();
    mailbox->backlog = g_steal_pointer(&backlog);
    store_set_read_barrier(await_own_writes);
    return true;
}

void commits_await(struct mailbox *mailbox)
{
    if (!mailbox->backlog)
        return;
    collect(mailbox, 0);
    store_set_read_barrier(NULL);
    g_autofree struct backlog *backlog = g_steal_pointer(&mailbox->backlog);
    g_thread_pool_free(backlog->writer, false, true);
    g_async_queue_unref(backlog->written);
    g_clear_error(&backlog->failure);
}

/* It has only memory that nothing else has claimed. False if there is too little. */
static bool commit_later(struct mailbox *mailbox)
{
    double memory = MIN(memory_spare(), (double)mailbox->runtime->options.memory_budget);
    if (memory < MOST_BACKLOG_BYTES || (!mailbox->backlog && !open_backlog(mailbox)))
        return false;
    collect(mailbox, (size_t)MIN(memory / BACKLOGS_IN_MEMORY, MOST_BACKLOG_BYTES));
    if (mailbox->failure || !session_has_changes(mailbox->session))
        return true;
    struct deferred deferred = {session_take_changes(mailbox->session)};
    deferred.outcome = outcome_of(mailbox, deferred.commit);
    mailbox->backlog->count++;
    mailbox->backlog->bytes += commit_bytes(deferred.commit);
    g_thread_pool_push(mailbox->backlog->writer, g_memdup2(&deferred, sizeof deferred), NULL);
    return true;
}

/* ---- What workers and tasks call ---- */

void commit_now(struct mailbox *mailbox)
{
    lock_assert_held(NULL);
    commits_await(mailbox);
    if (mailbox->failure || !session_has_changes(mailbox->session))
        return;
    g_autoptr(Commit) commit = session_take_changes(mailbox->session);
    g_autoptr(GError) error = NULL;
    if (store_write(mailbox->runtime->store, commit_write, commit, &error))
        announce(mailbox, outcome_of(mailbox, commit));
    else
        fail_batch(mailbox, error);
}

static bool yield(bool ahead, GError **error)
{
    struct mailbox *mailbox = current_mailbox;
    g_assert(mailbox && mailbox->ended.length == 0);
    if (!ahead || !commit_later(mailbox))
        commit_now(mailbox);
    if (mailbox->failure)
        g_propagate_error(error, g_error_copy(mailbox->failure));
    return !mailbox->failure;
}

bool runtime_yield(GError **error)
{
    return yield(false, error);
}

bool runtime_yield_ahead(GError **error)
{
    return yield(true, error);
}
