/* Changes to a running session: its settings, nodes and graph. */
#include "gateways.h"
#include "leases.h"
#include "lifecycle.h"
#include "nodes.h"
#include "revisions.h"
#include "sonde/graph/moves.h"
#include "sonde/session/rules.h"
#include "tracking.h"

void session_change_nodes(struct session *session, const struct node_change *changes, size_t count)
{
    for (const struct node_change *change = changes; change < changes + count; change++) {
        struct node_record *node = node_edit(session, change->node);
        if (node->disabled && !change->disabled) /* presumably mended */
            node_answered(session, change->node);
        /* A sensor known to be sound is judged otherwise, in the past too. */
        if ((change->verdict == VERDICT_SOUND) != (node->verdict == VERDICT_SOUND))
            tracking_outdate(session, REBUILD_AFRESH);
        node->policy = change->policy;
        node->disabled = change->disabled;
        node->forced = change->forced;
        node->verdict = change->verdict;
        if (change->disabled)
            lease_end(session, change->node);
    }
    session->health_changed = true;
    nodes_refresh_weights(session);
    session_invalidate(session);
}

static bool same_member(const struct settings *a, const struct settings *b, const char *name)
{
    g_autoptr(json_t) first = settings_to_json(a);
    g_autoptr(json_t) second = settings_to_json(b);
    return json_equal(json_object_get(first, name), json_object_get(second, name));
}

bool session_change_settings(struct session *session, json_t *patch, GError **error)
{
    g_autoptr(json_t) given = settings_patched(session->given_settings, patch);
    struct settings settings;
    if (!settings_read(given, &settings, error) ||
        !settings_suit_graph(&settings, session->graph, error) ||
        !rules_suit_graph(field_get(patch, "rules"), session->graph, error))
        return false;
    bool new_range = !same_member(&settings, &session->settings, "valid_range");
    bool new_model = !same_member(&settings, &session->settings, "model");
    bool rebuilds =
        new_model || settings.model.signed_values != session->settings.model.signed_values;
    if (new_model && !(session_require_stored(session, error) &&
                       tracking_reset(session, session->graph, &settings, error)))
        return false;

    g_autofree char *text = json_dumps(patch, JSON_COMPACT | JSON_ENSURE_ASCII);
    session_note(session, "settings_changed", "%.500s", text);
    session_take_settings(session, given, &settings);
    session_changes(session)->record = true;
    nodes_refresh_weights(session);
    session_invalidate(session);
    if (new_range)
        revise_by_range(session);
    if (rebuilds)
        tracking_outdate(session, new_model ? REBUILD_BLANK : REBUILD_AFRESH);
    return true;
}

static bool take_graph(struct session *session, struct graph *graph, const char *note,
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
    tracking_outdate(session, REBUILD_BLANK);
    return true;
}

bool session_replace_graph(struct session *session, struct graph *graph, const double *since,
                           const char *note, GError **error)
{
    /* What has been read so far was read at the old place. */
    double now = nextafter(session_now(session), INFINITY);
    g_autofree double *arrivals = g_new(double, graph->node_count);
    for (int i = 0; i < graph->node_count; i++) {
        arrivals[i] = since ? since[i] : NAN;
        if (isnan(arrivals[i]) && graph_node_moved(graph, i, session->graph))
            arrivals[i] =
                session->nodes[graph_find(session->graph, graph->nodes[i].id)].record.readings
                    ? now
                    : -INFINITY;
    }
    return graph_inherit_past(graph, session->graph, arrivals, error) &&
           take_graph(session, graph, note, error);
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
    return take_graph(session, graph, note, error);
}
