/* The points of a GeoJSON feature collection (RFC 7946). */
#include "node_list.h"

/* The position of a Point, or of a MultiPoint that has one; else NULL. */
static const json_t *find_position(const json_t *feature)
{
    const json_t *geometry = json_object_get(feature, "geometry");
    const json_t *coordinates = json_object_get(geometry, "coordinates");
    const char *type = json_string_value(json_object_get(geometry, "type"));
    if (g_strcmp0(type, "MultiPoint") == 0 && json_array_size(coordinates) == 1)
        return json_array_get(coordinates, 0);
    return g_strcmp0(type, "Point") == 0 && json_array_size(coordinates) > 0 ? coordinates : NULL;
}

/* Files from before the RFC may name another system. */
static const char *find_crs(const json_t *json)
{
    const json_t *properties = json_object_get(json_object_get(json, "crs"), "properties");
    return json_string_value(json_object_get(properties, "name"));
}

bool read_geojson(struct draft *draft, const json_t *json, GError **error)
{
    const json_t *features = json_object_get(json, "features");
    size_t count = features ? json_array_size(features) : 1;
    g_auto(NodeList) list;
    node_list_init(&list, draft, "feature");
    list.xy = XY_GLOBE;
    if (find_crs(json))
        node_list_set_crs(&list, find_crs(json));
    for (size_t i = 0; i < count; i++) {
        const json_t *feature = features ? json_array_get(features, i) : json;
        const json_t *position = find_position(feature);
        if (!position)
            continue;
        if (!json_array_get(position, 1) || json_is_null(json_array_get(position, 0)))
            return fail(error, SONDE_ERROR_INVALID, "feature %zu: a point needs two numbers", i);
        int row = node_list_add(&list, i, error);
        if (row < 0)
            return false;
        node_list_set_json(&list, row, node_list_slot(draft, "id"), json_object_get(feature, "id"));
        node_list_set_json(&list, row, SLOT_ELEVATION, json_array_get(position, 2));
        node_list_set_members(&list, row, json_object_get(feature, "properties"));
        node_list_set_json(&list, row, SLOT_X, json_array_get(position, 0));
        node_list_set_json(&list, row, SLOT_Y, json_array_get(position, 1));
    }
    if (list.places->len == 0)
        return fail(error, SONDE_ERROR_INVALID, "the GeoJSON has no Point features");
    if (list.places->len < count)
        draft_note(draft, "features left out, as they are not points: %zu",
                   count - list.places->len);
    return node_list_commit(&list, node_list_find_ids(&list, true), error);
}
