/* The gateways of a session, and the nodes that each can reach. */
#include "gateways.h"
#include "leases.h"
#include "watch/contacts.h"

static void free_gateway(void *data)
{
    struct gateway *gateway = data;
    json_decref(gateway->reach);
    g_clear_pointer(&gateway->reach_nodes, g_array_unref);
    g_free((char *)gateway->record.name);
    g_free(gateway);
}

static struct gateway *add_gateway(struct session *session, const struct gateway_record *record)
{
    struct gateway *gateway = g_new0(struct gateway, 1);
    char *name = g_strdup(record->name);
    gateway->record = *record;
    gateway->record.name = name;
    g_hash_table_insert(session->gateways, name, gateway);
    return gateway;
}

static void locate_reach(void *name, void *item, void *data)
{
    (void)name;
    struct gateway *gateway = item;
    const struct session *session = data;
    g_clear_pointer(&gateway->reach_nodes, g_array_unref);
    if (gateway->reach)
        gateway->reach_nodes = g_array_new(false, false, sizeof(int));
    for (size_t i = 0; i < json_array_size(gateway->reach); i++) {
        const char *id = json_string_value(json_array_get(gateway->reach, i));
        int node = id ? graph_find(session->graph, id) : -1;
        if (node >= 0)
            g_array_append_val(gateway->reach_nodes, node);
    }
}

void gateways_locate_reach(struct session *session)
{
    g_hash_table_foreach(session->gateways, locate_reach, session);
}

struct loading {
    struct session *session;
    struct db *db;
};

static bool add_stored(const struct gateway_record *record, void *data)
{
    struct loading *loading = data;
    g_autofree char *reach = db_read_reach(loading->db, record->session, record->name);
    add_gateway(loading->session, record)->reach = reach ? json_loads(reach, 0, NULL) : NULL;
    return true;
}

void gateways_load(struct session *session, struct db *db)
{
    session->gateways = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_gateway);
    if (db)
        db_each_gateway(db, session->record.session, add_stored, &(struct loading){session, db});
    gateways_locate_reach(session);
}

bool session_check_gateway(const struct session *session, const char *name, GError **error)
{
    if (!*name || strlen(name) > GATEWAY_MAX_NAME)
        return fail(error, SONDE_ERROR_INVALID, "a gateway's name has 1 to %d bytes",
                    GATEWAY_MAX_NAME);
    if (g_hash_table_size(session->gateways) >= SESSION_MAX_GATEWAYS &&
        !g_hash_table_contains(session->gateways, name))
        return fail(error, SONDE_ERROR_TOO_LARGE, "a session has at most %d gateways",
                    SESSION_MAX_GATEWAYS);
    return true;
}

struct gateway *gateway_named(struct session *session, const char *name)
{
    struct gateway *gateway = g_hash_table_lookup(session->gateways, name);
    if (!gateway) {
        gateway =
            add_gateway(session, &(struct gateway_record){session->record.session, name,
                                                          .last_contact = NAN, .expected = NAN});
        gateway_edit(session, gateway);
    }
    return gateway;
}

struct gateway *gateway_heard(struct session *session, const char *name)
{
    struct gateway *gateway = gateway_named(session, name);
    contact_from_gateway(session, gateway);
    gateway_edit(session, gateway)->last_contact = session->wall_time;
    return gateway;
}

/* Ends the gateway's leases on nodes that are not among `kept`. */
static void end_leases(struct session *session, const struct gateway *gateway, const GArray *kept)
{
    g_autofree bool *keep = g_new0(bool, session->graph->node_count);
    for (unsigned i = 0; kept && i < kept->len; i++)
        keep[g_array_index(kept, int, i)] = true;
    for (unsigned i = session->leased->len; i-- > 0;) {
        int node = g_array_index(session->leased, int, i);
        if (session->nodes[node].record.lease_gateway == gateway->record.name && !keep[node])
            lease_end(session, node);
    }
    session_invalidate(session);
}

static void write_reach(struct db *db, void *data)
{
    const struct gateway *gateway = data;
    g_autofree char *nodes = gateway->reach ? json_dumps(gateway->reach, JSON_COMPACT) : NULL;
    db_save_reach(db, gateway->record.session, gateway->record.name, nodes);
}

bool session_set_reach(struct session *session, const char *name, json_t *nodes, GError **error)
{
    g_autofree bool *checked = NULL;
    if (!session_check_gateway(session, name, error) ||
        (nodes && !(checked = session_node_mask(session, nodes, "reach", error))))
        return false;
    struct gateway *gateway = gateway_named(session, name);
    json_decref(gateway->reach);
    gateway->reach = json_incref(nodes);
    locate_reach(NULL, gateway, session);
    if (nodes)
        end_leases(session, gateway, gateway->reach_nodes);
    session_invalidate(session);
    session_write(session, write_reach, gateway, NULL);
    session_note(session, "reach_changed", "gateway '%s' reaches %u nodes", name,
                 nodes ? gateway->reach_nodes->len : (unsigned)session->graph->node_count);
    return true;
}

static void write_removal(struct db *db, void *data)
{
    const struct gateway *gateway = data;
    db_delete_gateway(db, gateway->record.session, gateway->record.name);
}

bool session_forget_gateway(struct session *session, const char *name, GError **error)
{
    struct gateway *gateway = g_hash_table_lookup(session->gateways, name);
    if (!gateway)
        return fail(error, SONDE_ERROR_NOT_FOUND, "there is no gateway '%s'", name);
    end_leases(session, gateway, NULL);
    session_write(session, write_removal, gateway, free_gateway);
    session->changes->ends_batch = true; /* or one of the same name would be removed with it */
    session_note(session, "gateway_removed", "gateway '%s'", name);
    session->progress.watch.roll_call_due = session->wall_time;
    g_hash_table_steal(session->gateways, name);
    return true;
}

bool *session_node_mask(const struct session *session, json_t *ids, const char *name,
                        GError **error)
{
    g_autofree bool *mask = g_new0(bool, session->graph->node_count);
    bool ok = json_is_array(ids);
    for (size_t i = 0; ok && i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        int node = id ? session_find_node(session, id) : -1;
        ok = id;
        if (id && node < 0) {
            g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "%s: there is no node '%s'", name,
                        id);
            return NULL;
        }
        if (node >= 0 && node < session->graph->node_count)
            mask[node] = true;
    }
    if (ok)
        return g_steal_pointer(&mask);
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "%s must be an array of node ids", name);
    return NULL;
}
