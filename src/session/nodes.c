/* What is known of each node beside the model: its policy, and its sensors. */
#include "nodes.h"
#include "leases.h"
#include "quantities/names.h"
#include "sonde/session/on_change.h"

static const struct node_record unknown_node = {
    .policy = NODE_POLICY_UNSET,
    .last_time = NAN,
    .day = NAN,
    .retry_time = NAN,
    .lease_expires = NAN,
    .lease_gain = NAN,
    .schedule = {NAN, NAN, NAN, NAN, NAN},
};

int session_find_node(const struct session *session, const char *id)
{
    int node = graph_find(session->graph, id);
    return node >= 0 ? node : GPOINTER_TO_INT(g_hash_table_lookup(session->retired, id)) - 1;
}

int session_require_node(const struct session *session, const char *id, GError **error)
{
    int node = graph_find(session->graph, id);
    if (node < 0)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "there is no node '%s'", id);
    return node;
}

static struct sensor_record *sensors_new(const struct session *session)
{
    struct sensor_record *sensors = g_new(struct sensor_record, quantity_count(session));
    for (int q = 0; q < quantity_count(session); q++)
        sensors[q] = (struct sensor_record){
            .last_time = NAN, .last_value = NAN, .latest_stored = NAN, .day = NAN};
    return sensors;
}

/* Puts a record in its node's place, or after the graph's nodes if the graph lacks it. */
static int place(struct session *session, const struct node_record *record)
{
    int node = graph_find(session->graph, record->id),
        retired = session->known_nodes - session->graph->node_count;
    char *id = node >= 0 ? session->graph->nodes[node].id : g_strdup(record->id);
    if (node < 0) {
        if ((retired & (retired - 1)) == 0) /* none, or a power of two: the room is used up */
            session->nodes =
                g_renew(struct node_state, session->nodes, session->known_nodes + MAX(retired, 1));
        node = session->known_nodes++;
        g_hash_table_insert(session->retired, id, GINT_TO_POINTER(node + 1));
        session->nodes[node] = (struct node_state){.sensors = sensors_new(session)};
    }
    session->nodes[node].record = *record;
    session->nodes[node].record.id = id;
    if (record->lease_gateway)
        g_array_append_val(session->leased, node);
    return node;
}

static int by_lease_order(const void *a, const void *b, void *nodes)
{
    int64_t x = ((struct node_state *)nodes)[*(const int *)a].record.lease_order;
    int64_t y = ((struct node_state *)nodes)[*(const int *)b].record.lease_order;
    return (x > y) - (x < y);
}

void nodes_arrange(struct session *session, struct graph *graph)
{
    /* The old ids belong to these two. */
    g_autoptr(Graph) old_graph = session->graph;
    g_autoptr(GHashTable) old_retired = session->retired;
    g_autofree struct node_state *old = session->nodes;
    int old_count = session->known_nodes;

    session->graph = graph_ref(graph);
    session->retired = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_clear_pointer(&session->leased, g_array_unref);
    session->leased = g_array_new(false, false, sizeof(int));
    session->nodes = g_new(struct node_state, graph->node_count);
    session->known_nodes = graph->node_count;
    for (int i = 0; i < graph->node_count; i++) {
        session->nodes[i] = (struct node_state){unknown_node, sensors_new(session)};
        session->nodes[i].record.id = graph->nodes[i].id;
    }
    for (int i = 0; i < old_count; i++) {
        int node = place(session, &old[i].record);
        g_free(session->nodes[node].sensors);
        session->nodes[node].sensors = old[i].sensors;
        session->nodes[node].on_change = old[i].on_change;
        if (node < graph->node_count || !old_graph || i >= old_graph->node_count)
            continue;
        node_edit(session, node); /* it needs a row, or a reading still on its way would be lost */
        lease_end(session, node);
    }
    g_array_sort_with_data(session->leased, by_lease_order, session->nodes);
}

static bool place_stored(const struct node_record *stored, void *data)
{
    struct session *session = data;
    struct node_record record = *stored;
    struct gateway *gateway =
        record.lease_gateway ? g_hash_table_lookup(session->gateways, record.lease_gateway) : NULL;
    record.lease_gateway = gateway ? gateway->record.name : NULL;
    session->lease_count = MAX(session->lease_count, record.lease_order);
    record.on_change = NULL;
    int node = place(session, &record);
    g_autoptr(json_t) on_change =
        stored->on_change ? json_loads(stored->on_change, JSON_DECODE_ANY, NULL) : NULL;
    if (on_change && on_change_check(on_change, "", NULL))
        session->nodes[node].on_change = g_steal_pointer(&on_change);
    return true;
}

static bool place_sensor(const struct sensor_record *stored, void *data)
{
    struct session *session = data;
    int node = session_find_node(session, stored->node);
    int quantity = quantity_numbered(session, stored->quantity);
    if (node >= 0 && quantity >= 0) {
        session->nodes[node].sensors[quantity] = *stored;
        session->nodes[node].sensors[quantity].node = NULL; /* it does not last */
    }
    return true;
}

void sensors_load(struct session *session, struct db *db)
{
    for (int i = 0; i < session->known_nodes; i++) {
        g_free(session->nodes[i].sensors);
        session->nodes[i].sensors = sensors_new(session);
    }
    db_each_sensor(db, session->record.session, place_sensor, session);
}

void nodes_load(struct session *session, struct db *db)
{
    db_each_node(db, session->record.session, place_stored, session);
    sensors_load(session, db);
    g_array_sort_with_data(session->leased, by_lease_order, session->nodes);
    nodes_refresh_weights(session);
}

void nodes_copy(struct session *copy, const struct session *session, int quantity)
{
    nodes_arrange(copy, session->graph);
    for (int i = 0; i < session->known_nodes; i++) {
        struct node_record record = session->nodes[i].record;
        record.lease_gateway = NULL;
        int node = place(copy, &record);
        *copy->nodes[node].sensors = session->nodes[i].sensors[quantity];
    }
}

void nodes_free(struct session *session)
{
    for (int i = 0; i < session->known_nodes; i++) {
        g_free(session->nodes[i].sensors);
        json_decref(session->nodes[i].on_change);
    }
    g_clear_pointer(&session->nodes, g_free);
    g_clear_pointer(&session->cost, g_free);
    g_clear_pointer(&session->importance, g_free);
    g_clear_pointer(&session->leased, g_array_unref);
    g_clear_pointer(&session->retired, g_hash_table_unref);
    g_clear_pointer(&session->graph, graph_unref);
    session->known_nodes = 0;
}

void nodes_refresh_weights(struct session *session)
{
    int count = session->graph->node_count;
    session->cost = g_renew(double, session->cost, count);
    session->importance = g_renew(double, session->importance, count);
    bool costs_differ = false, importances_differ = false;
    for (int i = 0; i < count; i++) {
        struct node_policy policy = session_policy(session, i);
        session->cost[i] = policy.cost;
        session->importance[i] = policy.importance;
        costs_differ |= policy.cost != session->cost[0];
        importances_differ |= policy.importance != session->importance[0];
    }
    if (!costs_differ)
        g_clear_pointer(&session->cost, g_free);
    if (!importances_differ)
        g_clear_pointer(&session->importance, g_free);
}
