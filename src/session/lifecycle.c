/* Creating, deleting, loading and unloading a session. */
#include "lifecycle.h"
#include "estimate.h"
#include "gateways.h"
#include "nodes.h"
#include "quantities/layout.h"
#include "sonde/base/log.h"
#include "sonde/base/memory.h"
#include "sonde/graph/crs.h"
#include "sonde/session/footprint.h"
#include "sonde/session/on_change.h"
#include "sonde/session/rules.h"
#include "sonde/session/waiting.h"
#include "tracking.h"
#include "watch/alerts.h"

struct session *session_new(struct store *store, const char *name)
{
    struct session *session = g_new0(struct session, 1);
    session->store = store;
    g_strlcpy(session->name, name, sizeof session->name);
    return session;
}

void session_free(struct session *session)
{
    session_unload(session);
    json_decref(session->given_settings);
    g_free(session->quantities);
    g_free(session);
}

void session_take_settings(struct session *session, json_t *given, const struct settings *settings,
                           struct quantity *quantities, int known)
{
    json_incref(given);
    json_decref(session->given_settings);
    session->given_settings = given;
    session->settings = *settings;
    g_free(session->quantities);
    session->quantities = quantities;
    session->known_quantities = known;
}

bool session_adopt(struct session *session, const struct session_record *record,
                   const struct progress *progress, const GArray *quantities, GError **error)
{
    g_strlcpy(session->digest, record->digest, sizeof session->digest);
    session->record = *record;
    session->record.name = session->name;
    session->record.digest = session->digest;
    session->record.settings = NULL;
    session->progress = *progress;

    g_autoptr(json_t) given = json_loads(record->settings, 0, NULL);
    struct settings settings;
    bool usable = settings_read(given, &settings, error);
    if (!usable) { /* say, a time zone that this machine lacks: its readings must stay in reach */
        settings_read(NULL, &settings, NULL);
        settings.paused = true;
    }
    int known = 0;
    struct quantity *all = quantities_lay_out(&settings, (struct quantity_record *)quantities->data,
                                              (int)quantities->len, &known);
    session_take_settings(session, given, &settings, all, known);
    return usable;
}

void session_unload(struct session *session)
{
    g_clear_pointer(&session->changes, changes_free);
    tracking_drop(session);
    nodes_free(session);
    waiting_unload(session);
    g_clear_pointer(&session->gateways, g_hash_table_unref);
    g_clear_pointer(&session->alerts, g_ptr_array_unref);
    session->borrowed = session->forecast_wanted = false;
}

void session_revert(struct session *session, const struct session_status *status)
{
    session_unload(session);
    session->record.session = status ? status->session : 0;
    if (!status)
        return;
    session->record.graph_version = status->graph_version;
    session->record.node_count = status->node_count;
    session->record.edge_count = status->edge_count;
    session->progress = status->progress;
    session_take_settings(
        session, status->given_settings, &status->settings,
        g_memdup2(status->quantities, status->known_quantities * sizeof *status->quantities),
        status->known_quantities);
}

static bool load_network(struct session *session, GError **error)
{
    struct settings checked;
    if (!settings_read(session->given_settings, &checked, error))
        return false;
    struct db *db = store_begin_read(session->store);
    g_autoptr(Graph) graph =
        db_read_graph(db, session->record.session, session->record.graph_version);
    if (graph) {
        nodes_arrange(session, graph);
        gateways_load(session, db);
        nodes_load(session, db);
        alerts_load(session, db);
    }
    if (!store_end_read(db, error))
        return false;
    return graph || fail(error, SONDE_ERROR_INTERNAL, "its graph is missing");
}

static bool fail_to_load(struct session *session, GError **error)
{
    g_prefix_error(error, "session '%s' cannot be loaded: ", session->name);
    if ((*error)->code != SONDE_ERROR_UNAVAILABLE)
        (*error)->code = SONDE_ERROR_INTERNAL; /* whatever it is, it is not the caller's doing */
    return session_fail(session, error);
}

bool session_load_network(struct session *session, GError **error)
{
    enum { A_NODE = 400, A_SENSOR = 120, AN_EDGE = 100 }; /* bytes, packed and unpacked */
    size_t nodes = session->record.node_count, edges = session->record.edge_count;
    return session->graph ||
           (memory_claim(nodes * (A_NODE + A_SENSOR * quantity_count(session)) + edges * AN_EDGE,
                         error) &&
            (load_network(session, error) || fail_to_load(session, error)));
}

bool session_load(struct session *session, GError **error)
{
    if (session->tracking)
        return true;
    const struct session_record *record = &session->record;
    if (!memory_claim(
            session_footprint(&session->settings, record->node_count, record->edge_count, 0),
            error))
        return false;
    return session_require_stored(session, error) && session_load_network(session, error) &&
           (tracking_load(session, error) || fail_to_load(session, error)) &&
           memory_claim(session_silence_footprint(session), error);
}

static bool crs_suits_graph(const char *name, const struct graph *graph, GError **error)
{
    g_autoptr(Crs) crs = crs_new(name, error);
    if (!crs) {
        g_prefix_error(error, "crs: ");
        return false;
    }
    return crs_is_projected(crs) || graph->coordinates != COORDINATES_PLANE ||
           fail(error, SONDE_ERROR_INVALID,
                "crs: EPSG:%d is in degrees, so give the nodes lat and lon, not x and y",
                crs_code(name));
}

bool settings_suit_graph(const struct settings *settings, const struct graph *graph, GError **error)
{
    bool dense = settings->strategy == STRATEGY_LOCAL_UNCERTAINTY ||
                 settings->strategy == STRATEGY_SPECTRAL_PROXY;
    if (dense && graph->node_count > MODEL_PAPER_MAX_NODES)
        return fail(error, SONDE_ERROR_TOO_LARGE, "strategy '%s' takes at most %d nodes",
                    strategy_names[settings->strategy], MODEL_PAPER_MAX_NODES);
    if (settings->crs && !crs_suits_graph(settings->crs, graph, error))
        return false;
    return memory_claim(session_footprint(settings, graph->node_count, graph->edge_count, 0),
                        error);
}

void session_add_graph_version(struct session *session, const char *note)
{
    struct changes *changes = session_changes(session);
    changes->record = true;
    changes->graph = graph_pack(session->graph);
    changes->graph_note = changes_keep(session, note);
    session->record.graph_version++;
    session->record.node_count = session->graph->node_count;
    session->record.edge_count = session->graph->edge_count;
}

/* The same for any two bodies that mean the same session. */
static char *digest_of(const struct session_spec *spec, const struct settings *settings)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GBytes) packed = graph_pack(spec->graph);
    g_checksum_update(checksum, g_bytes_get_data(packed, NULL), (gssize)g_bytes_get_size(packed));
    g_autoptr(json_t) filled = settings_to_json(settings);
    g_autofree char *text = json_dumps(filled, JSON_COMPACT | JSON_SORT_KEYS);
    g_checksum_update(checksum, (const unsigned char *)text, -1);
    if (spec->policies)
        g_checksum_update(checksum, (const unsigned char *)spec->policies,
                          (gssize)(spec->graph->node_count * sizeof *spec->policies));
    g_autofree char *own = json_object_size(spec->on_change)
                               ? json_dumps(spec->on_change, JSON_COMPACT | JSON_SORT_KEYS)
                               : NULL;
    if (own)
        g_checksum_update(checksum, (const unsigned char *)own, -1);
    return g_strdup(g_checksum_get_string(checksum));
}

static void start_afresh(struct session *session, const struct session_spec *spec)
{
    session->record = (struct session_record){
        .name = session->name, .created = session->wall_time, .digest = session->digest};
    session->progress = (struct progress){.first_time = NAN,
                                          .last_time = NAN,
                                          .expired_until = NAN,
                                          .asked_time = NAN,
                                          .last_received = NAN,
                                          .last_rejected = NAN,
                                          .last_set_aside = NAN,
                                          .watch = WATCH_UNSET};
    nodes_arrange(session, spec->graph);
    gateways_load(session, NULL);
    alerts_load(session, NULL);
    for (int i = 0; spec->policies && i < spec->graph->node_count; i++)
        node_edit(session, i)->policy = spec->policies[i];
    for (void *at = json_object_iter(spec->on_change); at;
         at = json_object_iter_next(spec->on_change, at)) {
        int node = graph_find(spec->graph, json_object_iter_key(at));
        node_edit(session, node);
        session->nodes[node].on_change = json_incref(json_object_iter_value(at));
    }
    nodes_refresh_weights(session);
    session_add_graph_version(session, "created");
    for (int q = 0; q < quantity_count(session); q++)
        session->tracking[q].checkpoint_wanted = true;
    session_invalidate(session);
    session_note(session, "session_created", "%d nodes, %d edges", spec->graph->node_count,
                 spec->graph->edge_count);
}

static bool check_on_change(const struct session *session, json_t *by_node, GError **error)
{
    json_t *defaults = session->settings.on_change;
    int count = quantity_count(session);
    for (void *at = json_object_iter(by_node); at; at = json_object_iter_next(by_node, at))
        if (!on_change_suits(json_object_iter_value(at), defaults, session->quantities, count, "",
                             error)) {
            g_prefix_error(error, "node '%s': ", json_object_iter_key(at));
            return false;
        }
    return on_change_suits(defaults, NULL, session->quantities, count, "node_defaults.", error);
}

bool session_create(struct session *session, const struct session_spec *spec, bool *created,
                    GError **error)
{
    struct settings settings;
    if (!settings_read(spec->settings, &settings, error) ||
        !settings_suit_graph(&settings, spec->graph, error) ||
        !rules_suit_graph(settings.rules, spec->graph, error))
        return false;
    g_autofree char *digest = digest_of(spec, &settings);
    *created = !session->record.session;
    if (!*created)
        return g_str_equal(digest, session->record.digest) ||
               fail(error, SONDE_ERROR_CONFLICT,
                    "session '%s' exists, and was created from another body", session->name);

    g_autoptr(json_t) given = spec->settings ? json_incref(spec->settings) : json_object();
    int known = 0;
    struct quantity *quantities = quantities_lay_out(&settings, NULL, 0, &known);
    session_take_settings(session, given, &settings, quantities, known);
    if (!check_on_change(session, spec->on_change, error) ||
        !tracking_reset(session, spec->graph, error))
        return false;

    g_strlcpy(session->digest, digest, sizeof session->digest);
    start_afresh(session, spec);
    session->changes->ends_batch = true; /* later tasks need its row */
    summaries_store(session);
    return true;
}

static void write_deletion(struct db *db, void *data)
{
    db_delete_session(db, ((struct session *)data)->record.session);
}

bool session_delete(struct session *session, GError **error)
{
    if (!session_require_stored(session, error))
        return false;
    session_rewrite(session, write_deletion, session);
    log_info("session_deleted", "session", session->name, "actor", session->actor);
    return true;
}

static bool adopt_found(const struct session_record *record, const struct progress *progress,
                        const GArray *quantities, void *session)
{
    session_adopt(session, record, progress, quantities, NULL); /* loading reports bad settings */
    return false;
}

bool session_reread(struct session *session, GError **error)
{
    session_revert(session, NULL);
    session->frozen = false;
    struct db *db = store_begin_read(session->store);
    db_each_session(db, session->name, adopt_found, session);
    return store_end_read(db, error);
}

bool session_freeze(struct session *session, bool frozen, GError **error)
{
    if (!session_require_stored(session, error))
        return false;
    session->frozen = frozen;
    if (frozen)
        session_unload(session); /* so that no refit under way is adopted */
    return true;
}
