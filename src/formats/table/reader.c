#include "reader.h"

#include "../text/node_names.h"
#include "../text/text.h"
#include "layout.h"

#include "sonde/formats/timestamp.h"

#include <math.h>

enum { NO_NODE = -1, NO_HEADING = -2 };

struct reader {
    const struct table_options *options;
    const struct table_sink *sink;
    struct sheet sheet;
    struct layout layout;

    struct node_names known; /* with a graph */
    GPtrArray *nodes;        /* without one */
    GHashTable *index;
    int *column_node; /* of a wide table */

    /* The row's time. */
    char time_text[TIME_TEXT_SIZE];
    double time;
    int repeat;
    double last_sure_time;     /* of the last row outside a repeated hour */
    GHashTable *repeated_hour; /* each node's last time within it */
};

static void reject(struct reader *reader, GError *fault)
{
    g_assert(fault);
    reader->sink->reject(reader->sink->context, reader->sheet.row.line, fault->message);
    g_error_free(fault);
}

static int find_node(struct reader *reader, const char *name, GError **error)
{
    if (reader->options->graph)
        return node_names_find(&reader->known, name, error);
    int index = GPOINTER_TO_INT(g_hash_table_lookup(reader->index, name)) - 1;
    if (index >= 0)
        return index;
    if (strlen(name) > GRAPH_MAX_ID_BYTES || reader->nodes->len == GRAPH_MAX_NODES) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE,
                    "node '%s' is past the limits of %d nodes and of %d bytes for an id",
                    EXCERPT(name), GRAPH_MAX_NODES, GRAPH_MAX_ID_BYTES);
        return NO_NODE;
    }
    char *id = g_strdup(name);
    g_ptr_array_add(reader->nodes, id);
    g_hash_table_insert(reader->index, id, GINT_TO_POINTER(reader->nodes->len));
    return (int)reader->nodes->len - 1;
}

static const char *node_id(const struct reader *reader, int index)
{
    const struct graph *graph = reader->options->graph;
    return graph ? graph->nodes[index].id : reader->nodes->pdata[index];
}

/* A heading may give the unit after the node: "barn (°C)". */
static int find_heading_node(struct reader *reader, const char *heading, GError **error)
{
    size_t length = strcspn(heading, "([");
    if (!reader->options->graph || !heading[length] || find_node(reader, heading, NULL) >= 0)
        return find_node(reader, heading, error);
    g_autofree char *name = g_strchomp(g_strndup(heading, length));
    return find_node(reader, name, error);
}

/* An unnamed first column is the row numbers that pandas and R write. */
static bool map_columns(struct reader *reader, GError **error)
{
    const struct layout *layout = &reader->layout;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    reader->column_node = g_new(int, layout->width);
    for (int column = 0; column < layout->width; column++) {
        const char *name = sheet_text(&reader->sheet, column);
        int *node = &reader->column_node[column];
        GError *fault = NULL;
        if (!layout_holds_values(layout, column) || !*name)
            *node = column > 0 && layout_holds_values(layout, column) ? NO_HEADING : NO_NODE;
        else if ((*node = find_heading_node(reader, name, &fault)) < 0)
            g_ptr_array_add(faults, fault);
        else if (!g_hash_table_add(seen, GINT_TO_POINTER(*node + 1)))
            return fail(error, SONDE_ERROR_INVALID, "line %zu: node '%s' heads two columns",
                        layout->header.line, EXCERPT(name));
        if (faults->len > GRAPH_MAX_NODES)
            break;
    }
    if (g_hash_table_size(seen) == 0 || faults->len > GRAPH_MAX_NODES)
        return fail(error, SONDE_ERROR_INVALID, "line %zu: the columns are not nodes: %s",
                    layout->header.line,
                    faults->len ? ((GError *)faults->pdata[0])->message : "there is only a time");
    for (unsigned i = 0; i < faults->len; i++) {
        GError *fault = g_error_copy(faults->pdata[i]);
        g_prefix_error(&fault, "a column is left out: ");
        reject(reader, fault);
    }
    return true;
}

static bool read_time(struct reader *reader, GError **error)
{
    char joined[TIME_TEXT_SIZE];
    const char *text = layout_time_text(&reader->layout, &reader->sheet, joined);
    if (!*text)
        return fail(error, SONDE_ERROR_INVALID, "the time is missing");
    if (g_str_equal(text, reader->time_text))
        return true;
    *reader->time_text = 0;
    if (!cell_time(text, reader->layout.dates, reader->options->zone, &reader->time,
                   &reader->repeat, error))
        return false;
    if (strlen(text) < TIME_TEXT_SIZE)
        g_strlcpy(reader->time_text, text, TIME_TEXT_SIZE);
    if (!reader->repeat) {
        reader->last_sure_time = reader->time;
        if (g_hash_table_size(reader->repeated_hour))
            g_hash_table_remove_all(reader->repeated_hour);
    }
    return true;
}

/* When clocks go back an hour passes twice, and only the order of the rows tells which pass a
 * reading is from: the one that keeps its node's times running the way the table's do. */
static double time_in_repeated_hour(struct reader *reader, int node)
{
    double first = reader->time, second = first + reader->repeat;
    double *last = g_hash_table_lookup(reader->repeated_hour, GINT_TO_POINTER(node + 1));
    bool backwards = reader->last_sure_time > second;
    double time = backwards ? (last && *last <= second ? first : second)
                            : (last && *last >= first ? second : first);
    g_hash_table_insert(reader->repeated_hour, GINT_TO_POINTER(node + 1),
                        g_memdup2(&time, sizeof time));
    return time;
}

static bool read_value(struct reader *reader, int column, int node, GError **error)
{
    const struct sheet *sheet = &reader->sheet;
    const char *cell = sheet_cell(sheet, column), *id = sheet_text(sheet, reader->layout.id);
    struct raw_reading reading = {(int64_t)sheet->row.line, node_id(reader, node),
                                  .time = reader->time, .index = node};
    if (reader->repeat)
        reading.time = time_in_repeated_hour(reader, node);
    if (cell_is_missing(cell))
        return true;
    GError *fault = NULL;
    if (cell_number(cell, reader->layout.decimal, &reading.value, &fault) &&
        fabs(reading.value) > largest_value)
        g_set_error(&fault, SONDE_ERROR, SONDE_ERROR_INVALID, "%g is beyond ±1e100", reading.value);
    if (fault) {
        g_prefix_error(&fault, "node '%s': ", EXCERPT(reading.node));
        reject(reader, fault);
        return true;
    }
    reading.id = *id && reader->layout.node >= 0 ? id : NULL;
    return reader->sink->reading(reader->sink->context, &reading, error);
}

static bool has_values(const struct reader *reader)
{
    for (int column = 0; column < reader->sheet.extent; column++)
        if (layout_holds_values(&reader->layout, column) &&
            !cell_is_missing(sheet_cell(&reader->sheet, column)))
            return true;
    return false;
}

static bool check_row(struct reader *reader, int *node, GError **error)
{
    const struct sheet *sheet = &reader->sheet;
    const struct layout *layout = &reader->layout;
    if (sheet->fault)
        return fail(error, SONDE_ERROR_SYNTAX, "%s", sheet->fault);
    if (sheet->extent > layout->width)
        return fail(error, SONDE_ERROR_INVALID, "the row has %d cells but the header has %d",
                    sheet->extent, layout->width);
    if (layout->time >= 0 && !read_time(reader, error))
        return false;
    if (layout->node < 0)
        return true;
    if (sheet->count <= layout->value)
        return fail(error, SONDE_ERROR_INVALID, "the row ends before its value");
    if (!*sheet_cell(sheet, layout->node))
        return fail(error, SONDE_ERROR_INVALID, "the node is missing");
    return (*node = find_node(reader, sheet_text(sheet, layout->node), error)) >= 0;
}

static bool read_row(struct reader *reader, GError **error)
{
    const struct sheet *sheet = &reader->sheet;
    GError *fault = NULL;
    int node = NO_NODE;
    if (!check_row(reader, &node, &fault)) {
        if (*sheet->row.at == '#' && !has_values(reader))
            g_error_free(fault);
        else
            reject(reader, fault);
        return true;
    }
    if (reader->layout.node >= 0)
        return read_value(reader, reader->layout.value, node, error);
    for (int column = 0; column < (reader->repeat ? reader->layout.width : sheet->extent);
         column++) {
        node = reader->column_node[column];
        if (node >= 0 && !read_value(reader, column, node, error))
            return false;
        if (node == NO_HEADING && *sheet_cell(sheet, column)) {
            reader->column_node[column] = NO_NODE;
            reject(reader, g_error_new(SONDE_ERROR, SONDE_ERROR_INVALID,
                                       "column %d is left out: it has no heading", column + 1));
        }
    }
    return true;
}

bool table_read_nodes(const char *text, size_t length, const struct table_options *options,
                      const struct table_sink *sink, GPtrArray *nodes, GError **error)
{
    g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) repeated_hour = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct reader reader = {.options = options,
                            .sink = sink,
                            .known = {options->graph},
                            .nodes = nodes,
                            .index = index,
                            .time = NAN,
                            .last_sure_time = NAN,
                            .repeated_hour = repeated_hour};
    bool ok = sheet_open(&reader.sheet, text, length, error) &&
              layout_find(&reader.layout, &reader.sheet, options, error) &&
              (reader.layout.node >= 0 || map_columns(&reader, error));
    while (ok && sheet_next(&reader.sheet))
        ok = read_row(&reader, error);
    sheet_clear(&reader.sheet);
    node_names_clear(&reader.known);
    g_free(reader.column_node);
    return ok;
}

bool table_read(const char *text, size_t length, const struct table_options *options,
                const struct table_sink *sink, GError **error)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(g_free);
    return table_read_nodes(text, length, options, sink, nodes, error);
}

static bool choose(const char *option, const char *word, const char *const *names, int *choice,
                   GError **error)
{
    if (!word || (*choice = text_find_heading(word, names)) >= 0)
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return fail(error, SONDE_ERROR_INVALID, "%s must be one of %s, not '%s'", option, list,
                EXCERPT(word));
}

bool table_options_parse(struct table_options *options, const struct table_words *words,
                         GError **error)
{
    static const char *const orders[] = {"auto", "dmy", "mdy", "ymd", "unix", "serial", NULL};
    static const char *const marks[] = {"auto", "point", "comma", NULL};
    int dates = options->dates, decimal = options->decimal;
    if (!choose("dates", words->dates, orders, &dates, error) ||
        !choose("decimal", words->decimal, marks, &decimal, error))
        return false;
    options->dates = dates;
    options->decimal = decimal;
    options->time_column = words->time_column;
    options->node_column = words->node_column;
    options->value_column = words->value_column;
    return !words->zone || (options->zone = timestamp_zone(words->zone, error));
}
