#include "node_list.h"

#include "../sheet/cells.h"
#include "../text/text.h"

#include "sonde/formats/number.h"
#include "sonde/graph/crs.h"

/* Best first. A table's first column ranks above those from "name" on. */
static const char *const id_names[] = {
    "id",     "node",    "nodeid",        "sensorid",    "stationid", "deviceid",    "siteid",
    "sensor", "station", "stationnumber", "stationcode", "siteno",    "sitecode",    "locationid",
    "device", "site",    "code",          "ref",         "name",      "stationname", "label",
    NULL};
enum {
    SLOT_SETTINGS = SLOT_NAMES + G_N_ELEMENTS(id_names) - 1,
    SLOT_FIRST_WORDY = SLOT_SETTINGS - 3,
};

void node_list_init(struct node_list *list, struct draft *draft, const char *unit)
{
    *list = (struct node_list){.draft = draft,
                               .unit = unit,
                               .places = g_array_new(false, false, sizeof(size_t)),
                               .strings = g_string_chunk_new(1 << 14),
                               .decimal = DECIMAL_POINT};
}

void node_list_clear(struct node_list *list)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        g_clear_pointer(&list->slots[slot], g_ptr_array_unref);
    g_array_unref(list->places);
    g_string_chunk_free(list->strings);
}

int node_list_slot(const struct draft *draft, const char *attribute)
{
    const struct graph_file_options *options = draft->options;
    if (options->id && g_ascii_strcasecmp(attribute, options->id) == 0)
        return SLOT_CHOSEN;
    int axis = heading_axis(attribute).axis;
    if (axis >= 0)
        return SLOT_LONGITUDE + axis;
    for (int i = 0; options->settings && options->settings[i] && SLOT_SETTINGS + i < SLOT_COUNT;
         i++)
        if (g_ascii_strcasecmp(attribute, options->settings[i]) == 0)
            return SLOT_SETTINGS + i;
    int rank = text_find_heading(attribute, id_names);
    return rank < 0 ? -1 : SLOT_NAMES + rank;
}

bool node_list_slot_is_id(int slot)
{
    return slot == SLOT_CHOSEN || (slot >= SLOT_NAMES && slot < SLOT_SETTINGS);
}

int node_list_add(struct node_list *list, size_t place, GError **error)
{
    if (list->places->len == GRAPH_MAX_NODES) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE, "a graph has at most %d nodes",
                    GRAPH_MAX_NODES);
        return -1;
    }
    g_array_append_val(list->places, place);
    return (int)list->places->len - 1;
}

void node_list_set(struct node_list *list, int row, int slot, const char *text)
{
    if (slot < 0 || !text || !*text)
        return;
    GPtrArray *column = list->slots[slot] ? list->slots[slot] : g_ptr_array_new();
    list->slots[slot] = column;
    g_ptr_array_set_size(column, MAX((int)column->len, row + 1));
    column->pdata[row] = g_string_chunk_insert(list->strings, text);
}

void node_list_set_json(struct node_list *list, int row, int slot, const json_t *value)
{
    char buffer[NUMBER_SIZE];
    node_list_set(list, row, slot, text_of_json(value, buffer));
}

void node_list_set_members(struct node_list *list, int row, const json_t *object)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, name, value)
        node_list_set_json(list, row, node_list_slot(list->draft, name), value);
}

const char *node_list_get(const struct node_list *list, int row, int slot)
{
    const GPtrArray *column = list->slots[slot];
    return column && (unsigned)row < column->len ? column->pdata[row] : NULL;
}

/* A file may repeat the name, and PROJ takes milliseconds, so it is looked up once, at the commit.
 */
void node_list_set_crs(struct node_list *list, const char *name)
{
    list->crs = g_string_chunk_insert(list->strings, EXCERPT(name));
    list->xy = g_regex_match_simple("\\b(4326|4979|crs84|longlat)\\b", name,
                                    G_REGEX_CASELESS | G_REGEX_RAW, 0)
                   ? XY_GLOBE
                   : XY_PLANE;
}

static void look_up_crs(struct node_list *list)
{
    g_autoptr(Crs) crs = crs_new(list->crs, NULL);
    if (!crs)
        draft_note(list->draft, "the crs '%s' is not known, so x and y are taken as flat",
                   list->crs);
    else if (crs_is_projected(crs))
        list->draft->result->crs = crs_code(list->crs);
    else
        list->xy = XY_GLOBE;
}

bool node_list_settle_decimal(struct node_list *list, char separator, GError **error)
{
    struct decimal_survey decimals = {list->draft->decimal};
    for (int row = 0; row < (int)list->places->len; row++)
        for (int slot = SLOT_LONGITUDE; slot < SLOT_COUNT; slot++)
            if (!node_list_slot_is_id(slot) && node_list_get(list, row, slot))
                decimal_survey_add(&decimals, node_list_get(list, row, slot),
                                   g_array_index(list->places, size_t, row));
    if (!decimals.mark && list->slots[SLOT_LATITUDE] &&
        decimals.doubt_line) /* no degrees by thousands */
        decimals.mark = strchr(decimals.doubt, ',') ? DECIMAL_COMMA : DECIMAL_POINT;
    bool settled = decimal_survey_settle(&decimals, separator, error);
    list->decimal = decimals.mark;
    return settled;
}

static bool all_differ(const struct node_list *list, int slot)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned row = 0; row < list->places->len; row++) {
        const char *id = node_list_get(list, (int)row, slot);
        if (!id || strlen(id) > GRAPH_MAX_ID_BYTES || !g_hash_table_add(seen, (char *)id))
            return false;
    }
    return true;
}

int node_list_find_ids(const struct node_list *list, bool distinct)
{
    for (int slot = SLOT_NAMES; slot < SLOT_SETTINGS; slot++) {
        if (slot == SLOT_FIRST_WORDY && list->slots[SLOT_FIRST] && all_differ(list, SLOT_FIRST))
            return SLOT_FIRST;
        if (list->slots[slot] && (!distinct || all_differ(list, slot)))
            return slot;
    }
    return list->slots[SLOT_FIRST] && !distinct ? SLOT_FIRST : -1;
}

const char *node_list_id(const struct node_list *list, int row)
{
    return node_list_get(list, row, list->id_slot);
}

static const char *number_cell(const struct node_list *list, int row, int slot)
{
    const char *cell = node_list_get(list, row, slot);
    return cell && !cell_is_missing(cell) ? cell : NULL;
}

static bool read_coordinates(const struct node_list *list, int row, struct node *node,
                             GError **error)
{
    bool globe = list->slots[SLOT_LONGITUDE] && list->slots[SLOT_LATITUDE] && list->xy != XY_GLOBE;
    if (!globe && (list->xy == XY_DRAWING || !list->slots[SLOT_X] || !list->slots[SLOT_Y]))
        return true;
    const char *x = number_cell(list, row, globe ? SLOT_LONGITUDE : SLOT_X);
    const char *y = number_cell(list, row, globe ? SLOT_LATITUDE : SLOT_Y);
    if (!x && !y)
        return true;
    if (!x || !y)
        return fail(error, SONDE_ERROR_INVALID, "node '%s' has one coordinate but not the other",
                    EXCERPT(node->id));
    node->coordinates = globe || list->xy == XY_GLOBE ? COORDINATES_GLOBE : COORDINATES_PLANE;
    const char *height = number_cell(list, row, SLOT_ELEVATION);
    node->has_elevation = height && cell_metres(height, list->decimal, &node->elevation, NULL);
    if (node->coordinates == COORDINATES_GLOBE)
        return cell_degrees(x, AXIS_LONGITUDE, list->decimal, &node->x, error) &&
               cell_degrees(y, AXIS_LATITUDE, list->decimal, &node->y, error);
    return cell_metres(x, list->decimal, &node->x, error) &&
           cell_metres(y, list->decimal, &node->y, error);
}

static bool read_settings(const struct node_list *list, int row, const char *id, GError **error)
{
    json_t *all = list->draft->result->settings;
    for (int slot = SLOT_SETTINGS; slot < SLOT_COUNT; slot++) {
        const char *cell = number_cell(list, row, slot);
        double value = 0;
        if (!cell)
            continue;
        const char *name = list->draft->options->settings[slot - SLOT_SETTINGS];
        if (!cell_number(cell, list->decimal, &value, error)) {
            g_prefix_error(error, "%s: ", name);
            return false;
        }
        if (!json_object_get(all, id))
            json_object_set_new(all, id, json_object());
        json_object_set_new(json_object_get(all, id), name, json_real(value));
    }
    return true;
}

static bool commit_node(struct node_list *list, int row, GError **error)
{
    struct node node = {(char *)node_list_id(list, row)};
    if (!node.id)
        return fail(error, SONDE_ERROR_INVALID, "the node has no id");
    list->draft->listed++;
    return read_coordinates(list, row, &node, error) &&
           graph_builder_add_node(list->draft->builder, &node, error) >= 0 &&
           read_settings(list, row, node.id, error);
}

bool node_list_commit(struct node_list *list, int id_slot, GError **error)
{
    const char *chosen = list->draft->options->id;
    int count = (int)list->places->len;
    if (count == 0)
        return true;
    if (chosen && !list->slots[SLOT_CHOSEN])
        return fail(error, SONDE_ERROR_INVALID, "the nodes have no attribute '%s'",
                    EXCERPT(chosen));
    if (!list->slots[SLOT_LONGITUDE] != !list->slots[SLOT_LATITUDE] && !list->slots[SLOT_X])
        return fail(error, SONDE_ERROR_INVALID,
                    "the nodes have one of lat and lon but not the other");
    if (list->crs && list->xy == XY_PLANE)
        look_up_crs(list);
    list->id_slot = chosen ? SLOT_CHOSEN : id_slot < 0 ? SLOT_FIRST : id_slot;
    if (!chosen && id_slot < 0) {
        draft_note(list->draft, "the nodes are numbered from 0; to use one of their attributes, "
                                "name it with the option id");
        for (int row = 0; row < count; row++) {
            char number[NUMBER_SIZE];
            number_format(row, number);
            node_list_set(list, row, SLOT_FIRST, number);
        }
    } else if (list->id_slot > SLOT_NAMES) {
        draft_note(list->draft, "the ids are the nodes' %s; the option id names another attribute",
                   id_names[id_slot - SLOT_NAMES]);
    }
    for (int slot = SLOT_SETTINGS; slot < SLOT_COUNT; slot++)
        if (list->slots[slot])
            draft_note(list->draft, "the nodes' %s is taken as the setting of that name",
                       list->draft->options->settings[slot - SLOT_SETTINGS]);
    for (int row = 0; row < count; row++) {
        if (!commit_node(list, row, error)) {
            g_prefix_error(error, "%s %zu: ", list->unit, g_array_index(list->places, size_t, row));
            return false;
        }
    }
    return true;
}

GHashTable *node_list_ids_by_key(const struct node_list *list)
{
    GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (int row = 0; row < (int)list->places->len; row++)
        if (node_list_get(list, row, SLOT_KEY))
            g_hash_table_insert(ids, (char *)node_list_get(list, row, SLOT_KEY),
                                (char *)node_list_id(list, row));
    return ids;
}
