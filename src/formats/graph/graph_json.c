#include "sonde/formats/graph_json.h"

#include "../text/text.h"

static bool check_keys(const json_t *json, const char *const *keys, const char *const *extra_keys,
                       GError **error)
{
    if (!json_is_object(json))
        return fail(error, SONDE_ERROR_INVALID, "it must be an object");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)json, key, value)
    {
        if (g_strv_contains(keys, key) || (extra_keys && g_strv_contains(extra_keys, key)))
            continue;
        g_autofree char *known = g_strjoinv(", ", (char **)keys);
        g_autofree char *extra = extra_keys ? g_strjoinv(", ", (char **)extra_keys) : NULL;
        return fail(error, SONDE_ERROR_INVALID, "'%s' is not one of the fields %s%s%s",
                    EXCERPT(key), known, extra ? ", " : "", extra ? extra : "");
    }
    return true;
}

static bool get_id(const json_t *json, const char *key, char **id, GError **error)
{
    *id = (char *)json_string_value(json_object_get(json, key));
    return *id || fail(error, SONDE_ERROR_INVALID, "'%s' %s", key,
                       json_object_get(json, key) ? "must be a string" : "is missing");
}

static bool get_number(const json_t *json, const char *key, double *number, GError **error)
{
    const json_t *value = json_object_get(json, key);
    *number = json_number_value(value);
    return json_is_number(value) || fail(error, SONDE_ERROR_INVALID, "'%s' %s", key,
                                         value ? "must be a number" : "is missing");
}

bool node_from_json(const json_t *json, const char *const *extra_keys, struct node *node,
                    GError **error)
{
    static const char *const keys[] = {"id", "lat", "lon", "x", "y", "elevation", NULL};
    *node = (struct node){0};
    if (!check_keys(json, keys, extra_keys, error) || !get_id(json, "id", &node->id, error))
        return false;
    const json_t *elevation = json_object_get(json, "elevation");
    node->has_elevation = elevation && !json_is_null(elevation);
    if (node->has_elevation && !get_number(json, "elevation", &node->elevation, error))
        return false;
    bool globe = json_object_get(json, "lat") || json_object_get(json, "lon");
    bool plane = json_object_get(json, "x") || json_object_get(json, "y");
    if (globe && plane)
        return fail(error, SONDE_ERROR_INVALID, "give lat and lon, or x and y, but not both");
    if (!globe && !plane)
        return true;
    node->coordinates = globe ? COORDINATES_GLOBE : COORDINATES_PLANE;
    return get_number(json, globe ? "lon" : "x", &node->x, error) &&
           get_number(json, globe ? "lat" : "y", &node->y, error);
}

static int find_end(struct graph_builder *builder, const json_t *edge, const char *key,
                    bool may_add, GError **error)
{
    struct node node = {0};
    if (!get_id(edge, key, &node.id, error))
        return -1;
    int index = graph_builder_find(builder, node.id);
    if (index < 0 && may_add)
        return graph_builder_add_node(builder, &node, error);
    if (index < 0)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "%s '%s' is not among the nodes", key,
                    EXCERPT(node.id));
    return index;
}

static bool add_edge(struct graph_builder *builder, const json_t *edge, bool may_add,
                     GError **error)
{
    static const char *const keys[] = {"source", "target", "weight", NULL};
    if (!check_keys(edge, keys, NULL, error))
        return false;
    int source = find_end(builder, edge, "source", may_add, error);
    int target = source < 0 ? -1 : find_end(builder, edge, "target", may_add, error);
    double weight = 1;
    return target >= 0 &&
           (!json_object_get(edge, "weight") || get_number(edge, "weight", &weight, error)) &&
           graph_builder_add_edge(builder, source, target, weight, error);
}

struct graph *graph_from_json(const json_t *body, const char *const *extra_keys, GError **error)
{
    const json_t *nodes = json_object_get(body, "nodes"), *edges = json_object_get(body, "edges");
    bool bad_edges = edges && !json_is_array(edges);
    if (bad_edges || (nodes ? !json_is_array(nodes) : !edges)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID, "'%s' must be an array of objects",
                    bad_edges ? "edges" : "nodes");
        return NULL;
    }
    g_autoptr(GraphBuilder) builder = graph_builder_new();
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        struct node node;
        if (!node_from_json(json_array_get(nodes, i), extra_keys, &node, error) ||
            graph_builder_add_node(builder, &node, error) < 0) {
            g_prefix_error(error, "nodes[%zu]: ", i);
            return NULL;
        }
    }
    for (size_t i = 0; i < json_array_size(edges); i++) {
        if (!add_edge(builder, json_array_get(edges, i), !nodes, error)) {
            g_prefix_error(error, "edges[%zu]: ", i);
            return NULL;
        }
    }
    return graph_builder_finish(builder, !edges, error);
}

static json_t *place_to_json(const struct node *node)
{
    if (node->coordinates == COORDINATES_GLOBE)
        return json_pack("{ss sf sf}", "id", node->id, "lat", node->y, "lon", node->x);
    if (node->coordinates == COORDINATES_PLANE)
        return json_pack("{ss sf sf}", "id", node->id, "x", node->x, "y", node->y);
    return json_pack("{ss}", "id", node->id);
}

json_t *node_to_json(const struct node *node)
{
    json_t *json = place_to_json(node);
    if (node->has_elevation)
        json_object_set_new(json, "elevation", json_real(node->elevation));
    return json;
}

json_t *graph_to_json(const struct graph *graph, bool with_derived_edges)
{
    json_t *nodes = json_array(), *body = json_pack("{so}", "nodes", nodes);
    for (int i = 0; i < graph->node_count; i++)
        json_array_append_new(nodes, node_to_json(&graph->nodes[i]));
    if (graph->edges_derived && !with_derived_edges)
        return body;
    json_t *edges = json_array();
    for (int e = 0; e < graph->edge_count; e++) {
        const struct edge *edge = &graph->edges[e];
        json_t *source = json_object_get(json_array_get(nodes, edge->source), "id");
        json_t *target = json_object_get(json_array_get(nodes, edge->target), "id");
        json_array_append_new(edges, json_pack("{sO sO sf}", "source", source, "target", target,
                                               "weight", edge->weight));
    }
    json_object_set_new(body, "edges", edges);
    return body;
}
