/* A session's latest replies to GETs, which other threads hand out again without waking it. */
#include "reply_cache.h"
#include "mailbox.h"

#include <math.h>

enum { KEPT_REPLIES = 16 };
static const double wall_clock_lifetime = 1; /* seconds */

struct kept_reply {
    GBytes *bytes;
    uint64_t revision; /* 0 if it was made between commits */
    double made;       /* in steady time */
};

static void free_reply(void *data)
{
    struct kept_reply *reply = data;
    g_bytes_unref(reply->bytes);
    g_free(reply);
}

static void forget_oldest(GHashTable *replies)
{
    GHashTableIter all;
    char *key = NULL, *oldest_key = NULL;
    struct kept_reply *reply = NULL;
    double oldest = INFINITY;
    g_hash_table_iter_init(&all, replies);
    while (g_hash_table_iter_next(&all, (void **)&key, (void **)&reply))
        if (reply->made < oldest) {
            oldest = reply->made;
            oldest_key = key;
        }
    g_hash_table_remove(replies, oldest_key);
}

void runtime_cache_reply(const char *key, GBytes *reply)
{
    struct mailbox *mailbox = current_mailbox;
    g_assert(mailbox);
    struct kept_reply *kept = g_new(struct kept_reply, 1);
    const struct task *task = mailbox->task;
    uint64_t revision = task->errand.data ? task->errand_revision : mailbox->status->revision;
    *kept = (struct kept_reply){g_bytes_ref(reply),
                                session_has_changes(mailbox->session) ? 0 : revision,
                                runtime_steady_time(mailbox->runtime)};
    lock_take(&mailbox->runtime->lock);
    if (!mailbox->replies)
        mailbox->replies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_reply);
    g_hash_table_insert(mailbox->replies, g_strdup(key), kept);
    if (g_hash_table_size(mailbox->replies) > KEPT_REPLIES)
        forget_oldest(mailbox->replies);
    lock_release(&mailbox->runtime->lock);
}

static bool still_holds(const struct kept_reply *reply, const struct session_status *status,
                        double now, double max_age)
{
    double age = now - reply->made;
    return age < max_age ||
           (reply->revision == status->revision &&
            (status->settings.clock == SESSION_CLOCK_DATA || age < wall_clock_lifetime));
}

GBytes *runtime_cached_reply(struct runtime *runtime, const char *name, const char *key,
                             double max_age)
{
    GBytes *bytes = NULL;
    lock_take(&runtime->lock);
    struct mailbox *mailbox = g_hash_table_lookup(runtime->mailboxes, name);
    if (mailbox && mailbox->replies && mailbox->status) {
        struct kept_reply *reply = g_hash_table_lookup(mailbox->replies, key);
        if (reply && still_holds(reply, mailbox->status, runtime_steady_time(runtime), max_age))
            bytes = g_bytes_ref(reply->bytes);
    }
    lock_release(&runtime->lock);
    return bytes;
}

void reply_cache_clear(struct mailbox *mailbox)
{
    lock_take(&mailbox->runtime->lock);
    GHashTable *replies = g_steal_pointer(&mailbox->replies);
    lock_release(&mailbox->runtime->lock);
    if (replies)
        g_hash_table_unref(replies);
}

size_t reply_cache_bytes(const struct mailbox *mailbox)
{
    if (!mailbox->replies)
        return 0;
    GHashTableIter all;
    struct kept_reply *reply = NULL;
    size_t bytes = 0;
    g_hash_table_iter_init(&all, mailbox->replies);
    while (g_hash_table_iter_next(&all, NULL, (void **)&reply))
        bytes += g_bytes_get_size(reply->bytes);
    return bytes;
}
