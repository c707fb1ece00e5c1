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
/* Readings out of time order dirty pages all over the index, so chunks gain by sharing a commit. */
enum { MOST_SHARING = 8, SHARED_BYTES = 5 << 20 };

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
    GThread *writer;
    GAsyncQueue *waiting, *written; /* of struct deferred; one with no commit ends the writer */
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

struct sharing {
    struct store *store;
    struct deferred *ready[MOST_SHARING];
    int count, written;
};

/* As many as it can before another session wants the store. */
static void write_some(struct db *db, void *data)
{
    struct sharing *sharing = data;
    size_t bytes = 0;
    sharing->written = 0;
    do {
        struct commit *commit = sharing->ready[sharing->written++]->commit;
        commit_write(db, commit);
        bytes += commit_bytes(commit);
    } while (sharing->written < sharing->count && bytes < SHARED_BYTES &&
             !store_is_awaited(sharing->store));
}

static void *write_backlog(void *data)
{
    struct backlog *backlog = data;
    struct sharing sharing = {backlog->store};
    for (;;) {
        struct deferred **ready = sharing.ready;
        if (sharing.count == 0)
            ready[sharing.count++] = g_async_queue_pop(backlog->waiting);
        if (!ready[0]->commit)
            return NULL;
        while (sharing.count < MOST_SHARING &&
               (ready[sharing.count] = g_async_queue_try_pop(backlog->waiting)))
            sharing.count++;
        if (backlog->failure ||
            !store_write(backlog->store, write_some, &sharing, &backlog->failure))
            sharing.written = sharing.count;
        for (int i = 0; i < sharing.written; i++) {
            ready[i]->error = backlog->failure;
            g_async_queue_push(backlog->written, ready[i]);
        }
        sharing.count -= sharing.written;
        memmove(ready, ready + sharing.written, sharing.count * sizeof(struct deferred *));
    }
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

static void backlog_free(struct backlog *backlog)
{
    g_async_queue_unref(backlog->waiting);
    g_async_queue_unref(backlog->written);
    g_clear_error(&backlog->failure);
    g_free(backlog);
}

static bool open_backlog(struct mailbox *mailbox)
{
    struct backlog *backlog = g_new(struct backlog, 1);
    *backlog = (struct backlog){.waiting = g_async_queue_new(),
                                .written = g_async_queue_new(),
                                .store = mailbox->runtime->store};
    backlog->writer = g_thread_try_new("backlog", write_backlog, backlog, NULL);
    if (!backlog->writer) {
        backlog_free(backlog);
        return false;
    }
    mailbox->backlog = backlog;
    store_set_read_barrier(await_own_writes);
    return true;
}

void commits_await(struct mailbox *mailbox)
{
    if (!mailbox->backlog)
        return;
    collect(mailbox, 0);
    store_set_read_barrier(NULL);
    struct deferred end = {0};
    g_async_queue_push(mailbox->backlog->waiting, &end);
    g_thread_join(mailbox->backlog->writer);
    backlog_free(g_steal_pointer(&mailbox->backlog));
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
    g_async_queue_push(mailbox->backlog->waiting, g_memdup2(&deferred, sizeof deferred));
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
