/* Changes to a running session: its settings, nodes and graph, and readings already taken. */
#include "gateways.h"
#include "leases.h"
#include "lifecycle.h"
#include "nodes.h"
#include "sonde/formats/timestamp.h"
#include "tracking.h"

void session_change_nodes(struct session *session, const struct node_change *changes, size_t count)
{
    for (const struct node_change *change = changes; change < changes + count; change++) {
        struct node_record *node = node_edit(session, change->node);
        if (node->disabled && !change->disabled) /* presumably mended */
            node_answered(session, change->node);
        node->policy = change->policy;
        node->disabled = change->disabled;
        node->forced = change->forced;
        if (change->disabled)
            lease_end(session, change->node);
    }
    session->health_changed = true;
    nodes_refresh_weights(session);
    session_invalidate(session);
}

static bool same_model(const struct settings *a, const struct settings *b)
{
    g_autoptr(json_t) first = settings_to_json(a);
    g_autoptr(json_t) second = settings_to_json(b);
    return json_equal(json_object_get(first, "model"), json_object_get(second, "model"));
}

bool session_change_settings(struct session *session, json_t *patch, GError **error)
{
    g_autoptr(json_t) given = settings_patched(session->given_settings, patch);
    struct settings settings;
    if (!settings_read(given, &settings, error) ||
        !settings_suit_graph(&settings, session->graph, error))
        return false;
    bool rebuilds = !same_model(&settings, &session->settings);
    if (rebuilds && !(session_require_stored(session, error) &&
                      tracking_reset(session, session->graph, &settings, error)))
        return false;

    g_autofree char *text = json_dumps(patch, JSON_COMPACT | JSON_ENSURE_ASCII);
    session_note(session, "settings_changed", "%.500s", text);
    session_take_settings(session, given, &settings);
    session_changes(session)->record = true;
    nodes_refresh_weights(session);
    session_invalidate(session);
    return !rebuilds || tracking_rebuild(session, error);
}

bool session_replace_graph(struct session *session, struct graph *graph, const char *note,
                           GError **error)
{
    if (!settings_suit_graph(&session->settings, graph, error) ||
        !session_require_stored(session, error) ||
        !tracking_reset(session, graph, &session->settings, error))
        return false;
    nodes_arrange(session, graph);
    nodes_refresh_weights(session);
    gateways_locate_reach(session);
    session->health_changed = true;
    session_add_graph_version(session, note);
    session_note(session, "graph_changed", "version %d, with %d nodes and %d edges: %s",
                 session->record.graph_version, graph->node_count, graph->edge_count, note);
    return tracking_rebuild(session, error);
}

bool session_restore_graph(struct session *session, int version, GError **error)
{
    if (!session_require_stored(session, error))
        return false;
    struct db *db = store_begin_read(session->store);
    g_autoptr(Graph) graph = db_read_graph(db, session->record.session, version);
    if (!store_end_read(db, error))
        return false;
    if (!graph)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no graph version %d", version);
    g_autofree char *note = g_strdup_printf("rolled back to version %d", version);
    return session_replace_graph(session, graph, note, error);
}

/* ---- Retracting and accepting ---- */

struct revision {
    struct session *session;
    struct status_change change; /* for all that match, but for its key */
    GArray *changes;             /* by ascending key */
    unsigned cursor;
    bool matched;
};

static bool list_change(const struct reading_record *reading, void *data)
{
    struct revision *revision = data;
    revision->matched = true;
    revision->change.key = reading->key;
    if (reading->status != revision->change.status)
        g_array_append_val(revision->changes, revision->change);
    return true;
}

static int by_key(const void *a, const void *b)
{
    int64_t x = ((const struct status_change *)a)->key, y = ((const struct status_change *)b)->key;
    return (x > y) - (x < y);
}

static bool tally_revised(const struct reading_record *stored, void *data)
{
    struct revision *revision = data;
    struct reading_record reading = *stored;
    const struct status_change *changes = (struct status_change *)revision->changes->data;
    if (revision->cursor < revision->changes->len && changes[revision->cursor].key == reading.key)
        reading.status = changes[revision->cursor++].status;
    int node = session_find_node(revision->session, reading.node);
    if (reading.status != READING_RETRACTED && node >= 0)
        tally_reading(revision->session, node, &reading);
    return true;
}

static char *describe(const struct reading_query *which)
{
    GString *text = g_string_new(NULL);
    if (which->id)
        g_string_append_printf(text, ", id '%s'", which->id);
    if (which->first_key == which->last_key)
        g_string_append_printf(text, ", key %" G_GINT64_FORMAT, which->first_key);
    if (which->node)
        g_string_append_printf(text, ", node '%s'", which->node);
    char time[TIMESTAMP_SIZE];
    if (isfinite(which->from) && timestamp_format(which->from, time))
        g_string_append_printf(text, ", from %s", time);
    if (isfinite(which->to) && timestamp_format(which->to, time))
        g_string_append_printf(text, ", to %s", time);
    return g_string_free(text, false);
}

static bool revise(struct session *session, const struct reading_query *which,
                   struct status_change change, const char *reason, int64_t *changed,
                   GError **error)
{
    if (!session_require_stored(session, error))
        return false;
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof change);
    struct revision revision = {session, change, changes};
    struct reading_query all = reading_query_all(session->record.session);
    struct db *db = store_begin_read(session->store);
    db_each_reading(db, which, list_change, &revision);
    g_array_sort(changes, by_key);
    if (changes->len) {
        tally_reset(session);
        db_each_reading(db, &all, tally_revised, &revision);
    }
    if (!store_end_read(db, error))
        return session_fail(session, error);
    *changed = changes->len;
    g_autofree char *selection = describe(which);
    if (!revision.matched && (which->id || which->first_key == which->last_key))
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no reading with%s", selection + 1);
    if (!changes->len)
        return true;

    g_array_append_vals(session_changes(session)->statuses, changes->data, changes->len);
    session_note(
        session, change.status == READING_RETRACTED ? "readings_retracted" : "readings_accepted",
        "%u in all%s%s%s", changes->len, selection, reason ? ": " : "", reason ? reason : "");
    /* With the checkpoint gone, a crash before the rebuild only means rebuilding after it. */
    session->changes->drop_checkpoint = session->wakes_waiters = true;
    tracking_drop(session);
    return true;
}

bool session_retract(struct session *session, const struct reading_query *which, const char *reason,
                     int64_t *changed, GError **error)
{
    return revise(session, which, (struct status_change){.status = READING_RETRACTED}, reason,
                  changed, error);
}

bool session_accept(struct session *session, const struct reading_query *which, const char *reason,
                    int64_t *changed, GError **error)
{
    return revise(session, which, (struct status_change){0, READING_IN_MAP, READING_TRUSTED},
                  reason, changed, error);
}
