/* Changes to a running session: its settings, nodes and graph. */
#include "gateways.h"
#include "leases.h"
#include "lifecycle.h"
#include "nodes.h"
#include "quantities/layout.h"
#include "quantities/names.h"
#include "quantities/settings.h"
#include "quantities/tally.h"
#include "revisions/revisions.h"
#include "silence/bands.h"
#include "sonde/graph/moves.h"
#include "sonde/session/on_change.h"
#include "sonde/session/rules.h"
#include "tracking.h"

static void give_verdict(struct session *session, int node, int quantity, int verdict)
{
    struct sensor_record *sensor = sensor_edit(session, node, quantity);
    /* A sensor known to be sound is judged otherwise, in the past too. */
    if ((verdict == VERDICT_SOUND) != (sensor->verdict == VERDICT_SOUND))
        tracking_outdate(session, quantity, REBUILD_AFRESH);
    sensor->verdict = verdict;
}

static void give_on_change(struct session *session, int node, json_t *policy)
{
    node_edit(session, node);
    json_t *old = session->nodes[node].on_change;
    session->nodes[node].on_change = json_is_null(policy) ? NULL : json_incref(policy);
    json_decref(old);
}

static void follow_policies(struct session *session)
{
    session_changes(session)->policies = true;
    nodes_refresh_weights(session);
    bands_follow_terms(session);
    session_invalidate(session);
}

void session_change_nodes(struct session *session, const struct node_change *changes, size_t count)
{
    for (const struct node_change *change = changes; change < changes + count; change++) {
        struct node_record *node = node_edit(session, change->node);
        if (node->disabled && !change->disabled) /* presumably mended */
            node_answered(session, change->node);
        for (int q = 0; change->verdict >= 0 && q < quantity_count(session); q++)
            if (change->quantity == QUANTITY_ANY || change->quantity == q)
                give_verdict(session, change->node, q, change->verdict);
        node->policy = change->policy;
        if (change->on_change)
            give_on_change(session, change->node, change->on_change);
        node->disabled = change->disabled;
        node->forced = change->forced;
        if (change->disabled)
            lease_end(session, change->node);
    }
    session->health_changed = true;
    follow_policies(session);
}

/* ---- Settings ---- */

/* What new settings make of the quantities. */
struct succession {
    struct quantity *quantities;
    int count, known;
    struct tracker *trackers[SESSION_MAX_QUANTITIES]; /* for those that need a new one */
    int former[SESSION_MAX_QUANTITIES];               /* the index that each had, or -1 */
    uint32_t new_range, new_model, new_sign;          /* a bit for each */
    bool rearranged;
};

static void succession_clear(struct succession *next)
{
    g_free(next->quantities);
    for (int q = 0; q < next->count; q++)
        tracker_free(next->trackers[q]);
}
typedef struct succession Succession;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Succession, succession_clear)

static bool prepare(struct session *session, struct succession *next, GError **error)
{
    if (next->known > SESSION_KNOWN_QUANTITIES)
        return fail(error, SONDE_ERROR_TOO_LARGE,
                    "a session can have had at most %d quantities, with those that were dropped",
                    SESSION_KNOWN_QUANTITIES);
    next->rearranged = next->count != quantity_count(session);
    for (int q = 0; q < next->count; q++) {
        const struct quantity_settings *now = &next->quantities[q].settings;
        int former = next->former[q] =
            quantity_numbered(session, next->quantities[q].record.number);
        const struct quantity_settings *old = &session->quantities[MAX(former, 0)].settings;
        uint32_t bit = 1U << q;
        next->rearranged |= former != q;
        next->new_range |=
            former < 0 || !quantity_settings_agree(now, old, "valid_range") ? bit : 0;
        next->new_model |= former < 0 || !quantity_settings_agree(now, old, "model") ? bit : 0;
        next->new_sign |= now->model.signed_values != old->model.signed_values ? bit : 0;
    }
    if ((next->new_model || next->rearranged) && !session_require_stored(session, error))
        return false;
    for (int q = 0; q < next->count; q++)
        if (next->new_model & 1U << q &&
            !(next->trackers[q] =
                  tracker_new(session->graph, &next->quantities[q].settings.model, error)))
            return false;
    return true;
}

/* After quantities have come or gone. */
static bool follow_quantities(struct session *session, GError **error)
{
    struct db *db = store_begin_read(session->store);
    sensors_load(session, db);
    if (!store_end_read(db, error))
        return session_fail(session, error);
    for (int i = 0; i < session->known_nodes; i++)
        tally_node(session, i);
    bool amended = session->progress.outdated;
    tally_session(session);
    if (amended && !session->progress.outdated) /* a rebuild must still write that into the rows */
        tracking_outdate(session, 0, REBUILD_AFRESH);
    session->health_changed = true;
    return true;
}

/* In the nodes' own policies, before the session takes the new names. */
static void rename_deltas(struct session *session, const struct succession *next)
{
    for (int q = 0; q < quantity_count(session); q++) {
        const struct quantity_record *old = &session->quantities[q].record;
        const struct quantity *now = next->quantities;
        while (now->record.number != old->number)
            now++;
        bool changes = g_strcmp0(session->quantities[q].settings.name, now->record.name) != 0
                           ? next->quantities->settings.name != NULL
                           : next->rearranged;
        for (int i = 0; changes && i < session->known_nodes; i++) {
            json_t *own = session->nodes[i].on_change;
            g_autoptr(json_t) renamed = now < next->quantities + next->count
                                            ? on_change_renamed(own, old->name, now->record.name)
                                            : on_change_without(own, old->name);
            if (renamed && !json_equal(renamed, own))
                give_on_change(session, i, renamed);
        }
    }
}

static void rebuild_changed(struct session *session, const struct succession *next)
{
    for (int q = 0; q < next->count; q++) {
        uint32_t bit = 1U << q;
        session->tracking[q].checkpoint_wanted |= next->former[q] < 0;
        if (next->former[q] < 0 && !session->quantities[q].record.stored)
            continue;
        if (next->new_range & bit)
            revise_by_range(session, q);
        if ((next->new_model | next->new_sign) & bit)
            tracking_outdate(session, q, next->new_model & bit ? REBUILD_BLANK : REBUILD_AFRESH);
    }
}

bool session_change_settings(struct session *session, json_t *patch, GError **error)
{
    int known = session->known_quantities;
    g_autofree struct quantity_record *records = g_new(struct quantity_record, known);
    for (int q = 0; q < known; q++)
        records[q] = session->quantities[q].record;
    g_autoptr(json_t) given =
        quantities_patched(session->given_settings, patch, records, known, error);
    struct settings settings;
    if (!given || !settings_read(given, &settings, error) ||
        !settings_suit_graph(&settings, session->graph, error) ||
        !rules_suit_graph(field_get(patch, "rules"), session->graph, error))
        return false;
    g_auto(Succession) next = {.count = settings.quantity_count};
    next.quantities = quantities_lay_out(&settings, records, known, &next.known);
    bool declares = field_get(field_get(patch, "node_defaults"), ON_CHANGE);
    if ((declares && !on_change_suits(settings.on_change, NULL, next.quantities, next.count,
                                      "node_defaults.", error)) ||
        !prepare(session, &next, error))
        return false;

    g_autofree char *text = json_dumps(patch, JSON_COMPACT | JSON_ENSURE_ASCII);
    session_note(session, "settings_changed", "%.500s", text);
    rename_deltas(session, &next);
    tracking_rearrange(session, next.count, next.former, next.trackers);
    session_take_settings(session, given, &settings, g_steal_pointer(&next.quantities), next.known);
    session->changes->record = session->changes->quantities = true;
    if (next.rearranged && !follow_quantities(session, error))
        return false;
    for (int q = 0; q < next.count; q++)
        if (next.new_model & 1U << q && !bands_load(session, q, error))
            return false;
    follow_policies(session);
    rebuild_changed(session, &next);
    return true;
}

/* ---- The graph ---- */

static bool take_graph(struct session *session, struct graph *graph, const char *note,
                       GError **error)
{
    if (!settings_suit_graph(&session->settings, graph, error) ||
        !session_require_stored(session, error) || !tracking_reset(session, graph, error))
        return false;
    nodes_arrange(session, graph);
    nodes_refresh_weights(session);
    gateways_locate_reach(session);
    session->health_changed = true;
    session_add_graph_version(session, note);
    session_note(session, "graph_changed", "version %d, with %d nodes and %d edges: %s",
                 session->record.graph_version, graph->node_count, graph->edge_count, note);
    for (int q = 0; q < quantity_count(session); q++) {
        tracking_outdate(session, q, REBUILD_BLANK);
        if (!bands_load(session, q, error))
            return false;
    }
    bands_follow_terms(session);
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
