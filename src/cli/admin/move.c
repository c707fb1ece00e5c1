/* A slot moves in five steps: hold its requests at the proxy; freeze and copy each session; point
 * the slot at the new shard; release the requests; delete the originals. At every moment the shard
 * that the slot points to has every acknowledged reading, so the move may die at any step. */
#include "move.h"
#include "archive.h"

#include "sonde/session/fields.h"

#include <glib/gstdio.h>

enum { PATIENCE_MS = 2000 }; /* for writes under way, while the slot's other requests wait */

/* One shard's copy of a session. */
struct copy {
    const struct shard *shard;
    char *session;
    json_t *tally; /* of the copy that replaces it */
};

static void copy_clear(void *data)
{
    struct copy *copy = data;
    g_free(copy->session);
    json_decref(copy->tally);
}

GPtrArray *sessions_on(const struct shard *shard, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (bool more = true; more;) {
        g_autoptr(GString) path = g_string_new("/v1/sessions");
        client_add_query(path, "cursor", names->len ? names->pdata[names->len - 1] : NULL);
        g_autoptr(json_t) page = client_call(shard->client, "GET", path->str, NULL, error);
        if (!page) {
            g_prefix_error(error, "%s: ", shard->name);
            return NULL;
        }
        json_t *sessions = json_object_get(page, "sessions");
        for (size_t i = 0; i < json_array_size(sessions); i++)
            g_ptr_array_add(names, g_strdup(json_string_value(
                                       json_object_get(json_array_get(sessions, i), "id"))));
        more = field_get(page, "next_cursor") != NULL;
    }
    return g_steal_pointer(&names);
}

static json_t *request(const struct shard *shard, const char *method, const char *session,
                       const char *rest, GError **error)
{
    g_autoptr(GString) path = client_session_path(session, rest);
    json_t *reply = client_call(shard->client, method, path->str, NULL, error);
    if (!reply)
        g_prefix_error(error, "%s: ", shard->name);
    return reply;
}

static bool order(const struct shard *shard, const char *method, const char *session,
                  const char *rest, GError **error)
{
    g_autoptr(json_t) reply = request(shard, method, session, rest, error);
    return reply != NULL;
}

bool thaw_sessions(const struct proxy *proxy, GError **error)
{
    for (int index = 0; index < (int)proxy->shards->len; index++) {
        const struct shard *shard = proxy_shard(proxy, index);
        g_autoptr(GPtrArray) names = sessions_on(shard, error);
        if (!names)
            return false;
        for (guint i = 0; i < names->len; i++)
            if (proxy->owners[slot_of(names->pdata[i])] == index &&
                !order(shard, "DELETE", names->pdata[i], "/frozen", error))
                return false;
    }
    return true;
}

static json_int_t stored_of(const json_t *tally)
{
    return json_integer_value(json_object_get(tally, "stored"));
}

/* Deletes a shard's copy, provided that it is the session of `kept` with nothing added. */
static bool discard(const struct shard *shard, const char *session, const json_t *kept,
                    GError **error)
{
    g_autoptr(json_t) tally = request(shard, "GET", session, "/tally", error);
    if (!tally)
        return false;
    if (!json_equal(json_object_get(tally, "created"), json_object_get(kept, "created")) ||
        stored_of(tally) > stored_of(kept))
        return fail(error, SONDE_ERROR_CONFLICT,
                    "%s has a copy of session '%s' that differs from the one in use; save it with "
                    "'sonde dump', delete it there, and run this again",
                    shard->name, session);
    return order(shard, "DELETE", session, "", error);
}

static bool transfer(const struct copy *original, const struct shard *to, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("sonde-move-XXXXXX", &path, error);
    if (fd < 0)
        return false;
    g_close(fd, NULL);
    bool copied = download_session(original->shard->client, original->session, path, error) &&
                  upload_session(to->client, original->session, path, NULL, NULL, error);
    g_unlink(path);
    return copied;
}

/* Leaves in original->tally what `to` then has. A copy that is there already is either left over
 * from an interrupted move, if the original is `in_use`, or else is itself the one in use. */
static bool bring(struct copy *original, bool in_use, const struct shard *to, GError **error)
{
    const char *session = original->session;
    if (!order(original->shard, "PUT", session, "/frozen", error))
        return false;
    g_autoptr(GError) absent = NULL;
    g_autoptr(json_t) present = request(to, "GET", session, "/tally", &absent);
    if (!present && !g_error_matches(absent, SONDE_ERROR, SONDE_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&absent));
        return false;
    }
    if (present && !in_use) {
        original->tally = g_steal_pointer(&present);
        return true;
    }
    g_autoptr(json_t) own = request(original->shard, "GET", session, "/tally", error);
    if (!own || (present && !discard(to, session, own, error)) || !transfer(original, to, error))
        return false;
    original->tally = request(to, "GET", session, "/tally", error);
    return original->tally != NULL;
}

static bool bring_from(struct proxy *proxy, int slot, int from, int to, GArray *originals,
                       GError **error)
{
    const struct shard *shard = proxy_shard(proxy, from);
    g_autoptr(GPtrArray) names = sessions_on(shard, error);
    for (guint i = 0; names && i < names->len; i++) {
        if (slot_of(names->pdata[i]) != slot)
            continue;
        struct copy original = {shard, g_strdup(names->pdata[i])};
        bool brought = proxy_hold(proxy, slot, error) &&
                       bring(&original, from == proxy->owners[slot], proxy_shard(proxy, to), error);
        g_array_append_val(originals, original);
        if (!brought) {
            g_prefix_error(error, "cannot move session '%s': ", original.session);
            return false;
        }
    }
    return names != NULL;
}

static bool await_writes(struct proxy *proxy, int slot, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    for (bool writing = true; proxy_is_writing(proxy, slot, &writing, error); g_usleep(2000)) {
        if (!writing)
            return true;
        if (g_get_monotonic_time() > deadline)
            return fail(error, SONDE_ERROR_CANCELLED, "slot %d is busy with a long request", slot);
    }
    return false;
}

static bool bring_all(struct proxy *proxy, int slot, int to, GArray *originals, GError **error)
{
    int owner = proxy->owners[slot];
    if (!proxy_hold(proxy, slot, error) || !await_writes(proxy, slot, error))
        return false;
    if (owner != NO_SHARD && owner != to && !bring_from(proxy, slot, owner, to, originals, error))
        return false;
    for (int from = 0; from < (int)proxy->shards->len; from++)
        if (from != owner && from != to && !bring_from(proxy, slot, from, to, originals, error))
            return false;
    return true;
}

bool move_slot(struct proxy *proxy, int slot, int to, int *moved, GError **error)
{
    g_autoptr(GArray) originals = g_array_new(FALSE, FALSE, sizeof(struct copy));
    g_array_set_clear_func(originals, copy_clear);
    bool brought = bring_all(proxy, slot, to, originals, error);
    for (guint i = 0; !brought && i < originals->len; i++) {
        const struct copy *original = &g_array_index(originals, struct copy, i);
        order(original->shard, "DELETE", original->session, "/frozen", NULL);
    }
    /* If the assignment fails, either shard may come to have the slot: the originals stay frozen.
     */
    bool assigned = brought && proxy_assign(proxy, &slot, 1, to, error);
    if (!proxy_release(proxy, slot, assigned ? error : NULL) || !assigned)
        return false;

    for (guint i = 0; i < originals->len; i++) {
        const struct copy *original = &g_array_index(originals, struct copy, i);
        if (!discard(original->shard, original->session, original->tally, error))
            return false;
        g_print("%s: %s -> %s\n", original->session, original->shard->name,
                proxy_shard(proxy, to)->name);
        ++*moved;
    }
    return true;
}
