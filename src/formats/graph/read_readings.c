/* The nodes that a table of readings names, with the coordinates that it gives them. */
#include "../sheet/heading.h"
#include "../table/reader.h"
#include "../text/text.h"
#include "node_list.h"

static const char *member(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static bool is_quantity_word(const char *heading)
{
    return text_find_heading(heading,
                             WORDS("temp", "temperature", "airtemp", "rh", "humidity",
                                   "relativehumidity", "pressure", "battery", "batt", "battv",
                                   "voltage", "dewpt", "dewpoint", "field1", "field2")) >= 0;
}

/* With no graph to say otherwise, the columns of one logger's file would pass for nodes. They are
 * given away by their differing units, or by their names. */
static bool check_columns_are_nodes(json_t *account, GError **error)
{
    const json_t *columns = json_object_get(account, "columns"), *first = NULL, *telling = NULL;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    for (size_t i = 0;
         g_str_equal(member(account, "shape"), "wide") && i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        const char *node = member(column, "node"), *name = NULL, *unit = NULL;
        if (!*node || *member(column, "quantity"))
            continue;
        heading_name_and_unit(node, strings, &name, &unit);
        /* A heading's brackets may hold anything, but a row of units holds units. */
        bool in_unit_row = !*unit && *member(column, "unit");
        if (!telling && (is_quantity_word(name) ||
                         (in_unit_row && first &&
                          g_ascii_strcasecmp(member(column, "unit"), member(first, "unit")))))
            telling = column;
        first = first || !in_unit_row ? first : column;
    }
    if (!telling)
        return true;
    json_object_set_new(account, "needs", json_pack("{sss[]}", "option", "node", "choices"));
    return fail(error, SONDE_ERROR_INVALID,
                "the columns, such as '%s', look like the quantities of one logger: set the option "
                "node to its name, or else list the nodes in a file of their own",
                EXCERPT(member(telling, "heading")));
}

static bool check_has_nodes(const struct table_nodes *nodes, const json_t *account, GError **error)
{
    const json_t *notes = json_object_get(account, "notes");
    const char *last = json_string_value(json_array_get(notes, json_array_size(notes) - 1));
    return nodes->ids->len > 0 || fail(error, SONDE_ERROR_INVALID, "no row gives a node%s%s",
                                       last ? "; " : "", last ? last : "");
}

static bool is_placed(const struct table_nodes *nodes, unsigned node)
{
    char *const *cells = (char **)nodes->cells->pdata + (size_t)node * AXIS_COUNT;
    return (cells[AXIS_LONGITUDE] && cells[AXIS_LATITUDE]) || (cells[AXIS_X] && cells[AXIS_Y]);
}

static bool list_nodes(struct draft *draft, const struct table_nodes *nodes, GError **error)
{
    g_auto(NodeList) list;
    node_list_init(&list, draft, "node");
    for (unsigned i = 0; i < nodes->ids->len; i++) {
        int row = node_list_add(&list, i + 1, error);
        if (row < 0)
            return false;
        node_list_set(&list, row, SLOT_KEY, nodes->ids->pdata[i]);
        for (int axis = 0; axis < AXIS_COUNT && is_placed(nodes, i); axis++)
            node_list_set(&list, row, SLOT_LONGITUDE + axis,
                          nodes->cells->pdata[i * AXIS_COUNT + axis]);
    }
    if (nodes->moved)
        draft_note(draft, "each node is where its first row puts it; rows that differ: %zu",
                   nodes->moved);
    return node_list_settle_decimal(&list, ',', error) && node_list_commit(&list, SLOT_KEY, error);
}

/* Bad rows are left for the import to list. */
bool read_nodes_of_readings(struct draft *draft, const char *text, size_t length, GError **error)
{
    struct graph_file *result = draft->result;
    struct table_options options = {0};
    if (draft->options->readings && !table_options_parse(&options, draft->options->readings, error))
        return false;
    g_autoptr(GTimeZone) zone = options.zone;
    options.words.encoding = NULL; /* the text is decoded already */
    if (result->table)
        return fail(error, SONDE_ERROR_INVALID, "only one table of readings can give the nodes");
    result->table = json_object();
    const char *wanted = draft->options->quantities;
    if (wanted && !(result->quantities = table_find_quantities(text, length, &options, wanted,
                                                               result->table, error)))
        return false;
    g_auto(GStrv) names = wanted ? table_quantity_names(result->quantities) : NULL;
    options.quantities = (const char *const *)names;
    g_auto(TableNodes) nodes = {.placed = true};
    if (table_examine(text, length, &options, result->table, &nodes, error))
        return check_has_nodes(&nodes, result->table, error) &&
               check_columns_are_nodes(result->table, error) && list_nodes(draft, &nodes, error);
    if (json_array_size(json_object_get(result->table, "quantities")) > 1 && error && !wanted) {
        g_autofree char *message = (*error)->message;
        (*error)->message =
            g_strconcat(message, ". To map several, set the option quantities", NULL);
    }
    return false;
}
