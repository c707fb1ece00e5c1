/* What is known of each node beside the model: its policy, and the tally of its readings. */
#include "nodes.h"
#include "leases.h"

static const struct node_record unknown_node = {
    .policy = NODE_POLICY_UNSET,
    .last_time = NAN,
    .last_value = NAN,
    .latest_stored = NAN,
    .day = NAN,
    .retry_time = NAN,
    .lease_expires = NAN,
    .lease_gain = NAN,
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
    }
    session->nodes[node] = (struct node_state){*record};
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
        session->nodes[i] = (struct node_state){unknown_node};
        session->nodes[i].record.id = graph->nodes[i].id;
    }
    for (int i = 0; i < old_count; i++) {
        int node = place(session, &old[i].record);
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
    place(session, &record);
    return true;
}

void nodes_load(struct session *session, struct db *db)
{
    db_each_node(db, session->record.session, place_stored, session);
    g_array_sort_with_data(session->leased, by_lease_order, session->nodes);
    nodes_refresh_weights(session);
}

void nodes_copy(struct session *copy, const struct session *session)
{
    nodes_arrange(copy, session->graph);
    for (int i = 0; i < session->known_nodes; i++) {
        struct node_record record = session->nodes[i].record;
        record.lease_gateway = NULL;
        place(copy, &record);
    }
}

void nodes_free(struct session *session)
{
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

/* Even an unusable reading has cost its node the energy. */
static double day_of(const struct reading_record *reading)
{
    return floor((reading->status == READING_WRONG_CLOCK ? reading->received : reading->time) /
                 DAY_SECONDS);
}

void tally_reading(struct session *session, int index, const struct reading_record *reading)
{
    struct progress *progress = &session->progress;
    struct node_record *node = node_edit(session, index);
    progress->readings++;
    progress->held += reading->status != READING_IN_MAP;
    node->readings++;

    double day = day_of(reading);
    if (!(day <= node->day)) {
        node->day = day;
        node->day_readings = 0;
    }
    node->day_readings += day == node->day;

    if (reading->status > READING_HELD)
        return;
    progress->first_time = fmin(progress->first_time, reading->time);
    progress->last_time = fmax(progress->last_time, reading->time);
    if (reading->time < node->last_time)
        return;
    node->last_time = reading->time;
    node->last_value = reading->value;
    node->last_held = reading->status == READING_HELD;
}

void tally_withdrawal(struct session *session, int index, const struct reading_record *reading)
{
    struct node_record *node = node_edit(session, index);
    session->progress.readings--;
    session->progress.held -= reading->status != READING_IN_MAP;
    node->readings--;
    node->day_readings -= node->day_readings > 0 && day_of(reading) == node->day;
}

void tally_reset(struct session *session)
{
    struct progress *progress = &session->progress;
    progress->readings = progress->expired;
    progress->held = 0;
    progress->first_time = progress->expired ? progress->first_time : NAN;
    progress->last_time = NAN;
    for (int i = 0; i < session->known_nodes; i++) {
        struct node_record *node = &session->nodes[i].record;
        node->readings = node->expired;
        node->last_held = node->day_readings = 0;
        node->last_time = node->last_value = node->day = NAN;
    }
}

static bool is_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

void tally_adopt(struct session *session, const struct session *copy)
{
    struct progress *progress = &session->progress;
    progress->readings = copy->progress.readings;
    progress->held = copy->progress.held;
    progress->first_time = copy->progress.first_time;
    progress->last_time = copy->progress.last_time;
    for (int i = 0; i < session->known_nodes; i++) {
        const struct node_record *now = &copy->nodes[i].record, *old = &session->nodes[i].record;
        if (now->readings == old->readings && now->last_held == old->last_held &&
            now->day_readings == old->day_readings && is_same(now->day, old->day) &&
            is_same(now->last_time, old->last_time) && is_same(now->last_value, old->last_value))
            continue; /* a large graph need not be written whole */
        /* A reading that it was lately struck for counts after all. */
        if (old->failures > 0 &&
            now->last_time > fmax(old->last_time, old->retry_time - DAY_SECONDS))
            node_answered(session, i);
        struct node_record *node = node_edit(session, i);
        node->readings = now->readings;
        node->last_time = now->last_time;
        node->last_value = now->last_value;
        node->last_held = now->last_held;
        node->day = now->day;
        node->day_readings = now->day_readings;
    }
    session->health_changed = true;
}

const char *node_suspect(const struct node_record *node)
{
    static const char *const names[SUSPICION_COUNT] = {NULL,     "stuck", "error_code",
                                                       "offset", "drift", "erratic"};
    return node->verdict == VERDICT_BROKEN ? "operator" : names[node->suspicion];
}

void tally_health(struct session *session)
{
    struct progress *progress = &session->progress;
    progress->dead_nodes = progress->stuck_nodes = progress->suspect_nodes = 0;
    for (int i = 0; i < session->graph->node_count; i++) {
        const struct node_record *node = &session->nodes[i].record;
        progress->dead_nodes += !node->disabled && node_is_dead(node);
        bool stuck = node->suspicion == SUSPECT_STUCK;
        progress->stuck_nodes += !node->disabled && stuck;
        progress->suspect_nodes += !node->disabled && !stuck && node_suspect(node);
    }
    session->health_changed = false;
}
