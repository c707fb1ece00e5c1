/* The graph and its versions. Every change, a rollback too, makes a new version. */
#include "handlers.h"
#include "sonde/formats/graph_json.h"
#include "sonde/graph/moves.h"

enum { MAX_NOTE_BYTES = 400, BYTES_A_ROW = 72 };

static const char *const node_members[] = {NODE_POLICY_NAMES, ON_CHANGE, "since", NULL};

static void append_place(GString *out, const struct node *node, double x, double y)
{
    bool globe = node->coordinates == COORDINATES_GLOBE;
    text_string(out, "id", node->id);
    if (node->coordinates != COORDINATES_NONE) {
        text_number(out, globe ? "lon" : "x", x);
        text_number(out, globe ? "lat" : "y", y);
    }
}

static void append_former_places(GString *out, const struct graph *graph)
{
    text_open(out, "former_places", '[');
    for (int k = 0; k < graph->former_count; k++) {
        const struct former_place *place = &graph->former[k];
        text_open(out, NULL, '{');
        append_place(out, &graph->nodes[place->node], place->x, place->y);
        text_time(out, "until", place->until);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void append_nodes(GString *out, const struct graph *graph)
{
    text_open(out, "nodes", '[');
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        text_open(out, NULL, '{');
        append_place(out, node, node->x, node->y);
        if (node->has_elevation)
            text_number(out, "elevation", node->elevation);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void append_edges(GString *out, const struct graph *graph)
{
    text_open(out, "edges", '[');
    for (const struct edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++) {
        text_open(out, NULL, '{');
        text_string(out, "source", graph->nodes[edge->source].id);
        text_string(out, "target", graph->nodes[edge->target].id);
        text_number(out, "weight", edge->weight);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

GString *get_graph(const struct lookup *lookup, GError **error)
{
    gint64 version = lookup->session->graph_version;
    if (!http_query_integer(lookup->request, "version", 1, INT_MAX, &version, error))
        return NULL;
    g_autoptr(Graph) graph = db_read_graph(lookup->db, lookup->session->session, (int)version);
    if (!graph) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND, "there is no graph version %d",
                    (int)version);
        return NULL;
    }
    GString *out = text_begin(JSON_OBJECT_OF({"version", json_integer(version)},
                                             {"edges_derived", json_boolean(graph->edges_derived)},
                                             NUMBER_MEMBER(graph, component_count)),
                              (size_t)(graph->node_count + graph->edge_count) * BYTES_A_ROW);
    append_nodes(out, graph);
    append_edges(out, graph);
    if (graph->former_count)
        append_former_places(out, graph);
    return g_string_append_c(out, '}');
}

static bool add_version(const struct graph_record *graph, void *list)
{
    json_array_append_new(list, JSON_OBJECT_OF(NUMBER_MEMBER(graph, version),
                                               {"created", timestamp_to_json(graph->created)},
                                               {"note", json_string(graph->note)},
                                               NUMBER_MEMBER(graph, node_count),
                                               NUMBER_MEMBER(graph, edge_count)));
    return true;
}

GString *list_graph_versions(const struct lookup *lookup, GError **error)
{
    (void)error;
    json_t *list = json_array();
    db_each_graph(lookup->db, lookup->session->session, add_version, list);
    return text_of_tree(JSON_OBJECT_OF({"versions", list}), KIB);
}

static bool reply_with_version(struct call *call)
{
    const struct graph *graph = session_graph(call->session);
    call->json = JSON_OBJECT_OF({"version", json_integer(session_graph_version(call->session))},
                                NUMBER_MEMBER(graph, node_count), NUMBER_MEMBER(graph, edge_count),
                                NUMBER_MEMBER(graph, component_count));
    return true;
}

/* Absent leaves *since alone, and null is for all time. */
static bool read_since(const struct call *call, json_t *object, double *since, GError **error)
{
    *since = json_is_null(json_object_get(object, "since")) ? -INFINITY : *since;
    return api_field_time(object, session_settings(call->session), "since", since, error);
}

/* When each node that the body places came there: by its own `since`, or the body's. */
static double *read_arrivals(const struct call *call, const struct graph *graph, json_t *body,
                             GError **error)
{
    g_autofree double *since = g_new(double, graph->node_count);
    for (int i = 0; i < graph->node_count; i++)
        since[i] = NAN;
    double shared = NAN;
    if (!read_since(call, body, &shared, error))
        return NULL;
    json_t *nodes = field_get(body, "nodes");
    for (size_t k = 0; k < json_array_size(nodes); k++) {
        json_t *json = json_array_get(nodes, k);
        const char *id = json_string_value(json_object_get(json, "id"));
        int node = id ? graph_find(graph, id) : -1;
        if (node < 0)
            continue;
        since[node] = graph_node_moved(graph, node, session_graph(call->session)) ? shared : NAN;
        if (!read_since(call, json, &since[node], error))
            return NULL;
    }
    return g_steal_pointer(&since);
}

/* `whole` is the new graph; `body` is what was sent, with the note and any policies. */
static bool replace(struct call *call, json_t *whole, json_t *body, const char *note,
                    GError **error)
{
    g_autofree struct node_policy *checked = NULL;
    g_autoptr(Graph) graph = graph_from_json(whole, node_members, error);
    g_autofree double *since = graph ? read_arrivals(call, graph, body, error) : NULL;
    if (!since || !field_text(body, "", "note", MAX_NOTE_BYTES, &note, error) ||
        !read_policies(field_get(body, "nodes"), &checked, error) ||
        !check_on_change(call->session, field_get(body, "nodes"), error) ||
        !session_replace_graph(call->session, graph, since, note, error))
        return false;
    apply_policies(call->session, field_get(body, "nodes"));
    return reply_with_version(call);
}

bool put_graph(struct call *call, GError **error)
{
    g_autoptr(json_t) body = api_json_body(call->request, error);
    /* The last four are in what GET gives, so that it can be edited and sent back. */
    if (!body || !field_only(body, "",
                             NAMES("nodes", "edges", "note", "since", "version", "edges_derived",
                                   "component_count", "former_places"),
                             error))
        return false;
    if (!field_get(body, "nodes") && !field_get(body, "edges"))
        return fail(error, SONDE_ERROR_INVALID, "give nodes, edges or both");
    g_autoptr(json_t) whole = json_copy(body);
    if (!field_get(body, "nodes")) {
        const struct graph *graph = session_graph(call->session);
        json_t *nodes = json_array();
        for (int i = 0; i < graph->node_count; i++)
            json_array_append_new(nodes, node_to_json(&graph->nodes[i]));
        json_object_set_new(whole, "nodes", nodes);
    }
    return replace(call, whole, body, "replaced", error);
}

/* What the patch does not give stays, but for the elevation of a node that it moves. */
static json_t *patched_node(struct node node, json_t *patch)
{
    struct node given = {0};
    if (patch)
        node_from_json(patch, node_members, &given, NULL);
    bool moves = given.coordinates && (given.x != node.x || given.y != node.y);
    if (moves || json_object_get(patch, "elevation")) {
        node.has_elevation = given.has_elevation;
        node.elevation = given.elevation;
    }
    if (given.coordinates)
        node = (struct node){node.id, given.coordinates,  given.x,
                             given.y, node.has_elevation, node.elevation};
    return node_to_json(&node);
}

/* The nodes that stay, in their order and as the patch has changed them; then the new ones. */
static json_t *patched_nodes(const struct graph *graph, json_t *given, const bool *retired,
                             GError **error)
{
    g_autofree json_t **patches = g_new0(json_t *, graph->node_count);
    g_autoptr(json_t) added = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *json = json_array_get(given, i);
        struct node node;
        if (!node_from_json(json, node_members, &node, error))
            return NULL;
        int index = graph_find(graph, node.id);
        if (index >= 0 && retired[index]) {
            g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                        "node '%s' is both listed and retired", node.id);
            return NULL;
        }
        if (index < 0)
            json_array_append(added, json);
        else
            patches[index] = json;
    }
    json_t *nodes = json_array();
    for (int i = 0; i < graph->node_count; i++)
        if (!retired[i])
            json_array_append_new(nodes, patched_node(graph->nodes[i], patches[i]));
    json_array_extend(nodes, added);
    return nodes;
}

static int end_of(const struct graph *graph, json_t *edge, const char *side)
{
    const char *id = json_string_value(json_object_get(edge, side));
    return id ? graph_find(graph, id) : -1;
}

static void *pair_key(const struct graph *graph, int a, int b)
{
    return GSIZE_TO_POINTER((size_t)MIN(a, b) * graph->node_count + MAX(a, b));
}

/* The patch's edges first, so that a message counts them as the caller does; then those that stay.
 */
static json_t *patched_edges(const struct graph *graph, json_t *given, const bool *retired)
{
    g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
    json_t *edges = given ? json_copy(given) : json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        int source = end_of(graph, json_array_get(given, i), "source");
        int target = end_of(graph, json_array_get(given, i), "target");
        if (source >= 0 && target >= 0)
            g_hash_table_add(replaced, pair_key(graph, source, target));
    }
    for (const struct edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        if (!retired[edge->source] && !retired[edge->target] &&
            !g_hash_table_contains(replaced, pair_key(graph, edge->source, edge->target)))
            json_array_append_new(
                edges, json_pack("{sssssf}", "source", graph->nodes[edge->source].id, "target",
                                 graph->nodes[edge->target].id, "weight", edge->weight));
    return edges;
}

bool patch_graph(struct call *call, GError **error)
{
    const struct graph *graph = session_graph(call->session);
    g_autoptr(json_t) body = api_json_body(call->request, error);
    if (!body || !field_only(body, "", NAMES("nodes", "edges", "retire", "note", "since"), error))
        return false;
    json_t *nodes = field_get(body, "nodes"), *edges = field_get(body, "edges");
    json_t *retire = field_get(body, "retire");
    if (!nodes && !edges && !retire)
        return fail(error, SONDE_ERROR_INVALID, "give nodes, edges or retire");
    if ((nodes && !json_is_array(nodes)) || (edges && !json_is_array(edges)))
        return fail(error, SONDE_ERROR_INVALID, "nodes and edges must be arrays");
    g_autofree bool *retired = retire ? session_node_mask(call->session, retire, "retire", error)
                                      : g_new0(bool, graph->node_count);
    json_t *new_nodes = retired ? patched_nodes(graph, nodes, retired, error) : NULL;
    if (!new_nodes)
        return false;
    bool derive = graph->edges_derived && !edges;
    g_autoptr(json_t) whole = JSON_OBJECT_OF(
        {"nodes", new_nodes}, {"edges", derive ? NULL : patched_edges(graph, edges, retired)});
    return replace(call, whole, body, "edited", error);
}

bool post_rollback(struct call *call, GError **error)
{
    g_autoptr(json_t) body = api_json_body(call->request, error);
    double version = session_graph_version(call->session) - 1;
    if (!body || !field_only(body, "", NAMES("version"), error) ||
        !field_whole(body, "", "version", 1, INT_MAX, &version, error))
        return false;
    if (version < 1)
        return fail(error, SONDE_ERROR_CONFLICT, "the graph has no earlier version");
    return session_restore_graph(call->session, (int)version, error) && reply_with_version(call);
}
