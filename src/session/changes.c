/* Gathers what a batch of tasks changes. */
#include "changes.h"
#include "sonde/base/log.h"

static void clear_extra_write(void *data)
{
    struct extra_write *extra = data;
    if (extra->free_data)
        extra->free_data(extra->data);
}

struct changes *session_changes(struct session *session)
{
    g_assert(session->in_batch);
    if (!session->changes) {
        struct changes *changes = session->changes = g_new0(struct changes, 1);
        changes->readings = g_array_new(false, false, sizeof(struct reading_record));
        changes->statuses = g_array_new(false, false, sizeof(struct status_change));
        changes->nodes = g_array_new(false, false, sizeof(int));
        changes->events = g_array_new(false, false, sizeof(struct event_record));
        changes->gateways = g_ptr_array_new();
        changes->writes = g_array_new(false, false, sizeof(struct extra_write));
        g_array_set_clear_func(changes->writes, clear_extra_write);
        changes->strings = g_string_chunk_new(256);
    }
    return session->changes;
}

void changes_free(struct changes *changes)
{
    g_array_unref(changes->readings);
    g_array_unref(changes->statuses);
    g_clear_pointer(&changes->latest_status, g_hash_table_unref);
    g_array_unref(changes->nodes);
    g_array_unref(changes->events);
    g_ptr_array_unref(changes->gateways);
    g_array_unref(changes->writes);
    g_string_chunk_free(changes->strings);
    g_clear_pointer(&changes->checkpoints, g_array_unref);
    g_clear_pointer(&changes->graph, g_bytes_unref);
    g_free(changes);
}

void session_write(struct session *session, store_writer *write, void *data,
                   GDestroyNotify free_data)
{
    struct extra_write extra = {write, data, free_data};
    g_array_append_val(session_changes(session)->writes, extra);
}

void session_rewrite(struct session *session, store_writer *write, void *data)
{
    session_write(session, write, data, NULL);
    session->changes->rewrites = session->changes->ends_batch = session->wakes_waiters = true;
}

struct node_record *node_edit(struct session *session, int node)
{
    struct node_state *state = &session->nodes[node];
    if (!state->dirty)
        g_array_append_val(session_changes(session)->nodes, node);
    state->dirty = true;
    return &state->record;
}

struct sensor_record *sensor_edit(struct session *session, int node, int quantity)
{
    node_edit(session, node);
    session->nodes[node].dirty_sensors |= 1U << quantity;
    return &session->nodes[node].sensors[quantity];
}

struct quantity_record *quantity_edit(struct session *session, int quantity)
{
    session_changes(session)->quantities = true;
    return &session->quantities[quantity].record;
}

struct gateway_record *gateway_edit(struct session *session, struct gateway *gateway)
{
    if (!gateway->dirty)
        g_ptr_array_add(session_changes(session)->gateways, gateway);
    gateway->dirty = true;
    return &gateway->record;
}

void changes_set_status(struct session *session, struct status_change change)
{
    struct changes *changes = session_changes(session);
    int64_t from_end = session->progress.last_key - change.key, pending = changes->readings->len;
    if (from_end >= 0 && from_end < pending) {
        struct reading_record *reading =
            &g_array_index(changes->readings, struct reading_record, pending - 1 - from_end);
        reading->status = change.status;
        reading->former = change.former;
        reading->replaced_by = change.replaced_by;
        return;
    }
    g_array_append_val(changes->statuses, change);
    if (!changes->latest_status)
        changes->latest_status = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(changes->latest_status, GSIZE_TO_POINTER(change.key),
                        GINT_TO_POINTER(change.status + 1));
}

int changes_status_of(const struct session *session, const struct reading_record *stored)
{
    GHashTable *latest = session->changes ? session->changes->latest_status : NULL;
    void *found = latest ? g_hash_table_lookup(latest, GSIZE_TO_POINTER(stored->key)) : NULL;
    return found ? GPOINTER_TO_INT(found) - 1 : stored->status;
}

void session_invalidate(struct session *session)
{
    session_changes(session);
    session->wakes_waiters = session->progress_stale = true;
    for (int q = 0; session->tracking && q < quantity_count(session); q++)
        session->tracking[q].summary_time = NAN;
}

bool session_fail(struct session *session, GError **error)
{
    log_error("session_failed", "session", session->name, "error", (*error)->message);
    if (!session->outcome.failure)
        session->outcome.failure = g_error_copy(*error);
    return false;
}

bool session_require_stored(struct session *session, GError **error)
{
    session->outcome.restart = session->changes != NULL;
    return !session->changes || fail(error, SONDE_ERROR_UNAVAILABLE, "a commit must come first");
}

bool session_is_rebuilding(const struct session *session)
{
    return session->tracking && session->progress.outdated;
}

bool session_require_rebuilt(struct session *session, GError **error)
{
    session->outcome.waits = session_is_rebuilding(session);
    return !session->outcome.waits ||
           fail(error, SONDE_ERROR_UNAVAILABLE, "the model is being rebuilt");
}

bool session_task_rebuilds(const struct session *session)
{
    return session->outcome.rebuilds;
}

const char *changes_keep(struct session *session, const char *text)
{
    return text ? g_string_chunk_insert(session_changes(session)->strings, text) : NULL;
}

const char *changes_name_sensor(struct session *session, int node, int quantity)
{
    const char *name = session->quantities[quantity].settings.name;
    g_autofree char *text = g_strdup_printf("%s%snode '%s'", name ? name : "", name ? " at " : "",
                                            session->nodes[node].record.id);
    return changes_keep(session, text);
}

void session_note(struct session *session, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    log_info(kind, "session", session->name, "actor", session->actor, "detail", detail);
    struct event_record event = {0,
                                 0,
                                 session->wall_time,
                                 changes_keep(session, kind),
                                 changes_keep(session, session->actor),
                                 changes_keep(session, detail)};
    g_array_append_val(session_changes(session)->events, event);
}

void session_set_actor(struct session *session, const char *actor)
{
    g_free(session->actor);
    session->actor = g_strdup(actor);
}
