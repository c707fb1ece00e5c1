/* The node-link JSON of networkx and D3. The body that creates a session is a case of it. */
#include "../text/text.h"
#include "node_list.h"

static const char *const end_names[] = {"source", "target"};

/* networkx writes a node that is a tuple as an array. The caller frees the text. */
static char *key_text(const json_t *key)
{
    char buffer[NUMBER_SIZE];
    return json_is_array(key) ? json_dumps(key, JSON_COMPACT) : g_strdup(text_of_json(key, buffer));
}

static bool list_nodes(struct node_list *list, const json_t *nodes, GError **error)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i), *position = json_object_get(node, "pos");
        int row = node_list_add(list, i, error);
        if (row < 0)
            return false;
        g_autofree char *key = key_text(json_is_object(node) ? json_object_get(node, "id") : node);
        node_list_set(list, row, SLOT_KEY, key);
        node_list_set_json(list, row, SLOT_X, json_array_get(position, 0));
        node_list_set_json(list, row, SLOT_Y, json_array_get(position, 1));
        node_list_set_members(list, row, node);
    }
    int named = list->slots[SLOT_KEY] ? SLOT_KEY : node_list_find_ids(list, true);
    for (int row = 0; named > SLOT_KEY && row < (int)list->places->len; row++)
        node_list_set(list, row, SLOT_KEY, node_list_get(list, row, named));
    return node_list_commit(list, named, error);
}

/* networkx 1 and old D3 give positions in `nodes`; later ones give ids, in the ids' own type. */
static bool ends_are_positions(const json_t *nodes, const json_t *links, GHashTable *ids)
{
    bool all_ids = json_is_integer(json_object_get(json_array_get(nodes, 0), "id")) ||
                   json_is_integer(json_array_get(nodes, 0)) ||
                   json_is_real(json_object_get(json_array_get(nodes, 0), "id"));
    for (size_t i = 0; i < 2 * json_array_size(links); i++) {
        const json_t *end = json_object_get(json_array_get(links, i / 2), end_names[i % 2]);
        char buffer[NUMBER_SIZE];
        if (!json_is_integer(end) || (size_t)json_integer_value(end) >= json_array_size(nodes))
            return false;
        all_ids = all_ids && g_hash_table_contains(ids, text_of_json(end, buffer));
    }
    return !all_ids;
}

static bool choose_value(struct draft *draft, const json_t *links, const char **name,
                         GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_hash_table_add(seen, "source");
    g_hash_table_add(seen, "target");
    g_hash_table_add(seen, "key"); /* of a multigraph's edge */
    for (size_t i = 0; i < json_array_size(links); i++) {
        const char *key = NULL;
        const json_t *value = NULL;
        json_object_foreach(json_array_get(links, i), key,
                            value) if (!g_hash_table_contains(seen, key) &&
                                       g_hash_table_add(seen, (char *)key))
            g_ptr_array_add(names, (char *)key);
    }
    int chosen = -1;
    if (!draft_choose_value(draft, (const char **)names->pdata, (int)names->len, &chosen, error))
        return false;
    *name = chosen < 0 ? NULL : names->pdata[chosen];
    return true;
}

static bool add_link(struct node_list *list, GHashTable *ids, const json_t *link,
                     const char *value_name, GError **error)
{
    g_autofree char *source = key_text(json_object_get(link, "source"));
    g_autofree char *target = key_text(json_object_get(link, "target"));
    const char *ends[] = {source, target};
    for (int side = 0; side < 2; side++) {
        if (!ends[side])
            return fail(error, SONDE_ERROR_INVALID, "it has no %s", end_names[side]);
        const char *id =
            ids ? g_hash_table_lookup(ids, ends[side])
                : node_list_id(list,
                               (int)json_integer_value(json_object_get(link, end_names[side])));
        ends[side] = id ? id : ends[side];
    }
    char buffer[NUMBER_SIZE];
    const json_t *value = value_name ? json_object_get(link, value_name) : NULL;
    const char *text = text_of_json(value, buffer);
    if (value && !text && !json_is_null(value))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is not a number", EXCERPT(value_name));
    return draft_add_edge(list->draft, ends[0], ends[1], text, DECIMAL_POINT, error);
}

bool read_node_link(struct draft *draft, const json_t *json, GError **error)
{
    const char *links_name = json_object_get(json, "links") ? "links" : "edges", *value = NULL;
    const json_t *nodes = json_object_get(json, "nodes"),
                 *links = json_object_get(json, links_name);
    if ((!nodes && !links) || (nodes && !json_is_array(nodes)) ||
        (links && !json_is_array(links)) || json_object_get(json, "adjacency"))
        return fail(error, SONDE_ERROR_INVALID,
                    "the JSON is neither node-link data, with arrays 'nodes' and 'links' or "
                    "'edges', nor GeoJSON");
    g_auto(NodeList) list;
    node_list_init(&list, draft, "node");
    const char *crs = json_string_value(json_object_get(json_object_get(json, "graph"), "crs"));
    if (crs)
        node_list_set_crs(&list, crs);
    if (!list_nodes(&list, nodes, error) ||
        (json_array_size(links) > 0 && !choose_value(draft, links, &value, error)))
        return false;
    g_autoptr(GHashTable) ids = node_list_ids_by_key(&list);
    bool positions = ends_are_positions(nodes, links, ids);
    for (size_t i = 0; i < json_array_size(links); i++) {
        if (!add_link(&list, positions ? NULL : ids, json_array_get(links, i), value, error)) {
            g_prefix_error(error, "%s[%zu]: ", links_name, i);
            return false;
        }
    }
    return true;
}
