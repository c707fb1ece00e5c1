/* A session's latest replies to GETs, which other threads hand out again without waking it. */
#include "inner.h"

enum { KEPT_REPLIES = 16 };
static const double wall_clock_lifetime = 1; /* seconds */

struct kept_reply {
    GBytes *bytes;
    uint64_t revision; /* 0 if it was made between commits */
    int64_t made;      /* monotonic */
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
    int64_t oldest = INT64_MAX;
    g_hash_table_iter_init(&all, replies);
    while (g_hash_table_iter_next(&all, (void **)&key, (void **)&reply))
        if (reply->made < oldest) {
            oldest = reply->made;
            oldest_key = key;
        }
    g_hash_table_remove(replies, oldest_key);
}

void session_remember(struct session *session, const char *key, GBytes *reply)
{
    struct session_inner *inner = session->inner;
    struct kept_reply *kept = g_new(struct kept_reply, 1);
    *kept =
        (struct kept_reply){g_bytes_ref(reply), inner->changes.any ? 0 : inner->status->revision,
                            g_get_monotonic_time()};
    g_mutex_lock(&session->service->lock);
    if (!inner->replies)
        inner->replies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_reply);
    g_hash_table_insert(inner->replies, g_strdup(key), kept);
    if (g_hash_table_size(inner->replies) > KEPT_REPLIES)
        forget_oldest(inner->replies);
    g_mutex_unlock(&session->service->lock);
}

static bool still_holds(const struct kept_reply *reply, const struct session_status *status,
                        double max_age)
{
    double age = (double)(g_get_monotonic_time() - reply->made) / G_USEC_PER_SEC;
    return age < max_age ||
           (reply->revision == status->revision &&
            (status->settings.clock == SESSION_CLOCK_DATA || age < wall_clock_lifetime));
}

GBytes *service_recall(struct service *service, const char *name, const char *key, double max_age)
{
    GBytes *bytes = NULL;
    g_mutex_lock(&service->lock);
    struct session *session = g_hash_table_lookup(service->sessions, name);
    if (session && session->inner->replies && session->inner->status) {
        struct kept_reply *reply = g_hash_table_lookup(session->inner->replies, key);
        if (reply && still_holds(reply, session->inner->status, max_age))
            bytes = g_bytes_ref(reply->bytes);
    }
    g_mutex_unlock(&service->lock);
    return bytes;
}

void replies_forget(struct session *session)
{
    g_mutex_lock(&session->service->lock);
    GHashTable *replies = g_steal_pointer(&session->inner->replies);
    g_mutex_unlock(&session->service->lock);
    if (replies)
        g_hash_table_unref(replies);
}

size_t replies_bytes(const struct session *session)
{
    if (!session->inner->replies)
        return 0;
    GHashTableIter all;
    struct kept_reply *reply = NULL;
    size_t bytes = 0;
    g_hash_table_iter_init(&all, session->inner->replies);
    while (g_hash_table_iter_next(&all, NULL, (void **)&reply))
        bytes += g_bytes_get_size(reply->bytes);
    return bytes;
}
