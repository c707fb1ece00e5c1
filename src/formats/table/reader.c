#include "reader.h"

#include "../text/text.h"
#include "account.h"
#include "choosing.h"

#include <math.h>

struct reader {
    const struct table_options *options;
    const struct table_sink *sink;
    struct walk walk;
    struct survey survey;
    struct account account;

    struct table_nodes *nodes; /* without a graph */
    GHashTable *index;
    int *value_nodes;    /* of each column of values, unless a column names them */
    GArray *left_out;    /* of int: the columns that have an excuse; -1 once it is given */
    GHashTable *excused; /* the excuses that were */

    /* The row's. */
    const char *quantity;
    char time_text[TIME_TEXT_SIZE], zone_text[TIME_TEXT_SIZE];
    double time;
    int repeat;
    double last_sure_time;     /* of the last row outside a repeated hour */
    GHashTable *repeated_hour; /* each series' last time within it */
};

static void reject(struct reader *reader, GError *fault)
{
    g_assert(fault);
    reader->sink->reject(reader->sink->context, reader->walk.sheet.row.line, fault->message);
    g_error_free(fault);
}

static int find_node(struct reader *reader, const char *name, GError **error)
{
    if (reader->options->graph)
        return node_names_find(&reader->walk.context.known, name, error);
    GPtrArray *ids = reader->nodes->ids;
    int index = GPOINTER_TO_INT(g_hash_table_lookup(reader->index, name)) - 1;
    if (index >= 0)
        return index;
    if (strlen(name) > GRAPH_MAX_ID_BYTES || ids->len == GRAPH_MAX_NODES) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE,
                    "node '%s' is past the limits of %d nodes and of %d bytes for an id",
                    EXCERPT(name), GRAPH_MAX_NODES, GRAPH_MAX_ID_BYTES);
        return -1;
    }
    char *id = g_strdup(name);
    g_ptr_array_add(ids, id);
    g_hash_table_insert(reader->index, id, GINT_TO_POINTER(ids->len));
    return (int)ids->len - 1;
}

static const char *node_id(const struct reader *reader, int index)
{
    const struct graph *graph = reader->options->graph;
    return graph ? graph->nodes[index].id : reader->nodes->ids->pdata[index];
}

/* A column that is left out is reported once, and only if it has a number to lose. */
static void report_left_out(struct reader *reader, bool by_sample)
{
    const struct layout *layout = reader->walk.layout;
    const struct sheet *sheet = &reader->walk.sheet;
    unsigned count =
        by_sample ? reader->left_out->len : MIN(reader->left_out->len, (unsigned)sheet->extent);
    for (int *index = (int *)reader->left_out->data; count-- > 0; index++) {
        if (*index < 0 ||
            (by_sample ? !layout->columns[*index].numbers
                       : !*sheet_cell(sheet, *index) || !cell_is_number(sheet_cell(sheet, *index))))
            continue;
        const char *excuse = layout->columns[*index].excuse;
        *index = -1;
        if (g_hash_table_contains(reader->excused, excuse))
            continue;
        if (g_hash_table_size(reader->excused) < GRAPH_MAX_NODES)
            g_hash_table_add(reader->excused, g_strdup(excuse));
        g_autofree char *reason = g_strconcat("a column is left out: ", excuse, NULL);
        reader->sink->reject(reader->sink->context, layout->line, reason);
    }
}

static void begin_header(struct reader *reader)
{
    const struct layout *layout = reader->walk.layout;
    account_describe_header(&reader->account, &reader->walk);
    *reader->time_text = 0;
    reader->time = NAN;
    reader->repeat = 0;
    g_array_set_size(reader->left_out, 0);
    for (int i = 0; i < layout->width; i++)
        if (layout->columns[i].excuse)
            g_array_append_val(reader->left_out, i);
    report_left_out(reader, true);
    reader->value_nodes = g_renew(int, reader->value_nodes, layout->values->len);
    for (unsigned i = 0; i < layout->values->len && layout->shape != SHAPE_LONG; i++) {
        const char *name = layout->columns[g_array_index(layout->values, int, i)].node;
        GError *fault = NULL;
        reader->value_nodes[i] =
            find_node(reader, name ? name : reader->options->words.node, &fault);
        if (fault) {
            reader->sink->reject(reader->sink->context, layout->line, fault->message);
            g_error_free(fault);
        }
    }
}

static bool read_time(struct reader *reader, GError **error)
{
    const struct layout *layout = reader->walk.layout;
    const struct sheet *sheet = &reader->walk.sheet;
    char joined[TIME_TEXT_SIZE];
    const char *text = row_time_text(layout, sheet, reader->survey.clock, joined);
    const char *zone_text = layout_cell(layout, sheet, ROLE_ZONE);
    if (!*text)
        return fail(error, SONDE_ERROR_INVALID, "the time is missing");
    if (g_str_equal(text, reader->time_text) && g_str_equal(zone_text, reader->zone_text))
        return true;
    *reader->time_text = 0;
    struct stated_zone zone = {0};
    enum dates dates = layout->column_of[ROLE_YEAR] >= 0 ? DATES_YMD : reader->survey.dates;
    if (((!*zone_text || !cell_date_shape(text).absolute) &&
         !row_zone(layout, sheet, &zone, error)) ||
        !cell_time(text, dates, &reader->survey.zones, &zone, &reader->time, &reader->repeat,
                   error))
        return false;
    if (strlen(text) < TIME_TEXT_SIZE)
        g_strlcpy(reader->time_text, text, TIME_TEXT_SIZE);
    g_strlcpy(reader->zone_text, zone_text, TIME_TEXT_SIZE);
    if (!reader->repeat) {
        reader->last_sure_time = reader->time;
        if (g_hash_table_size(reader->repeated_hour))
            g_hash_table_remove_all(reader->repeated_hour);
    }
    return true;
}

/* When clocks go back an hour passes twice, and only the order of the rows tells which pass a
 * reading is from: the one that keeps its node's times running the way the table's do. */
static double time_in_repeated_hour(struct reader *reader, const struct raw_reading *reading)
{
    char *series =
        g_strdup_printf("%d %s", reading->index, reading->quantity ? reading->quantity : "");
    double first = reader->time, second = first + reader->repeat;
    double *last = g_hash_table_lookup(reader->repeated_hour, series);
    bool backwards = reader->last_sure_time > second;
    double time = backwards ? (last && *last <= second ? first : second)
                            : (last && *last >= first ? second : first);
    g_hash_table_insert(reader->repeated_hour, series, g_memdup2(&time, sizeof time));
    return time;
}

/* 950 W and 1.2 kW do not belong in one column. Zero is the same on any such scale. */
static bool read_number(const struct reader *reader, int column, double *value, const char **unit,
                        GError **error)
{
    char figure[FIGURE_SIZE];
    const char *cell = sheet_cell(&reader->walk.sheet, column),
               *number = cell_figure(cell, figure, unit);
    const char *usual =
        reader->survey.has_units ? table_survey_unit(&reader->survey, &reader->walk, column) : "";
    if (!cell_number(*unit[0] && !*usual ? cell : number, reader->survey.decimal, value, error))
        return false;
    if (*usual && !g_str_equal(*unit, usual) && (*value != 0 || **unit))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is not in '%s', as most of its column is",
                    EXCERPT(cell), usual);
    return fabs(*value) <= largest_value ||
           fail(error, SONDE_ERROR_INVALID, "%g is beyond ±1e100", *value);
}

static bool read_value(struct reader *reader, int index, int node, GError **error)
{
    const struct layout *layout = reader->walk.layout;
    const struct column *column = &layout->columns[index];
    const struct sheet *sheet = &reader->walk.sheet;
    struct raw_reading reading = {
        (int64_t)sheet->row.line, node_id(reader, node), .time = reader->time, .index = node,
        .quantity = reader->quantity ? reader->quantity : column->quantity};
    if (reader->repeat)
        reading.time = time_in_repeated_hour(reader, &reading);
    if (cell_is_missing(sheet_cell(sheet, index)))
        return true;
    GError *fault = NULL;
    const char *unit = NULL, *id = sheet_text(sheet, layout->column_of[ROLE_ID]);
    if (!read_number(reader, index, &reading.value, &unit, &fault)) {
        g_prefix_error(&fault, "node '%s': ", EXCERPT(reading.node));
        reject(reader, fault);
        return true;
    }
    reading.id = *id ? id : NULL;
    account_add_reading(&reader->account, &reading, *unit ? unit : column->unit);
    return reader->sink->reading(reader->sink->context, &reading, error);
}

static bool check_row(struct reader *reader, int *node, GError **error)
{
    const struct sheet *sheet = &reader->walk.sheet;
    const struct layout *layout = reader->walk.layout;
    if (sheet->fault)
        return fail(error, SONDE_ERROR_SYNTAX, "%s", sheet->fault);
    if (sheet->extent > layout->width)
        return fail(error, SONDE_ERROR_INVALID, "the row has %d cells but the header has %d",
                    sheet->extent, layout->width);
    if (layout_is_timed(layout) && !read_time(reader, error))
        return false;
    const char *named = layout_cell(layout, sheet, ROLE_QUANTITY);
    reader->quantity = reader->options->words.quantity;
    if (layout->column_of[ROLE_QUANTITY] >= 0 &&
        !(reader->quantity = context_find_quantity(&reader->walk.context, named)))
        return fail(error, SONDE_ERROR_INVALID, "there is no quantity '%s'", EXCERPT(named));
    if (layout->shape != SHAPE_LONG)
        return true;
    if (sheet->count <= g_array_index(layout->values, int, 0))
        return fail(error, SONDE_ERROR_INVALID, "the row ends before its value");
    const char *name = sheet_text(sheet, layout->column_of[ROLE_NODE]);
    if (!*name)
        return fail(error, SONDE_ERROR_INVALID, "the node is missing");
    return (*node = find_node(reader, name, error)) >= 0;
}

static void note_place(struct reader *reader, int node)
{
    GPtrArray *all = reader->nodes->cells;
    g_ptr_array_set_size(all, (int)reader->nodes->ids->len * AXIS_COUNT);
    char **cells = (char **)all->pdata + (size_t)node * AXIS_COUNT;
    bool moved = false;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        const char *cell = sheet_cell(&reader->walk.sheet, reader->walk.layout->axis[axis]);
        if (!cell_is_missing(cell) && !cells[axis])
            cells[axis] = g_strdup(EXCERPT(cell));
        moved |=
            !cell_is_missing(cell) && axis != AXIS_ELEVATION && !g_str_equal(cell, cells[axis]);
    }
    reader->nodes->moved += moved;
}

static bool read_row(struct reader *reader, GError **error)
{
    const struct layout *layout = reader->walk.layout;
    GError *fault = NULL;
    int node = -1;
    reader->account.rows++;
    if (!check_row(reader, &node, &fault)) {
        reject(reader, fault);
        return true;
    }
    unsigned count =
        reader->repeat ? layout->values->len : layout_values_in_row(layout, &reader->walk.sheet);
    for (unsigned i = 0; i < count; i++) {
        node = layout->shape == SHAPE_LONG ? node : reader->value_nodes[i];
        if (node >= 0 && !read_value(reader, g_array_index(layout->values, int, i), node, error))
            return false;
    }
    if (reader->nodes->placed && node >= 0 && layout->shape != SHAPE_WIDE)
        note_place(reader, node);
    if (reader->left_out->len > 0)
        report_left_out(reader, false);
    return true;
}

static bool read_rows(struct reader *reader, GError **error)
{
    enum step step = walk_start(&reader->walk, error);
    for (; step <= STEP_HEADER; step = walk_next(&reader->walk, error)) {
        if (step == STEP_HEADER)
            begin_header(reader);
        else if (!read_row(reader, error))
            return false;
    }
    return step == STEP_END;
}

static bool open_text(struct reader *reader, const char *text, size_t length, char **decoded,
                      GError **error)
{
    const struct table_options *options = reader->options;
    const struct table_words *words = &options->words;
    g_autoptr(GError) fault = NULL;
    if (words->encoding)
        text = *decoded = text_decode(text, &length, words->encoding, &fault);
    if (walk_open(&reader->walk, fault ? "" : text, fault ? 0 : length, options,
                  fault ? NULL : &fault) &&
        !fault)
        return !words->node || !options->graph || find_node(reader, words->node, error) >= 0;
    if (strstr(fault->message, "encoding")) {
        question_ask(&reader->walk.context.question, "encoding");
        question_offer(&reader->walk.context.question, "windows-1252");
        question_offer(&reader->walk.context.question, "utf-16");
    }
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

bool table_read_nodes(const char *text, size_t length, const struct table_options *options,
                      const struct table_sink *sink, struct table_nodes *nodes, GError **error)
{
    g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal),
                          excused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          repeated_hour =
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) left_out = g_array_new(false, false, sizeof(int));
    g_autofree char *decoded = NULL;
    nodes->ids = g_ptr_array_new_with_free_func(g_free);
    nodes->cells = g_ptr_array_new_with_free_func(g_free);
    struct reader reader = {.options = options,
                            .sink = sink,
                            .nodes = nodes,
                            .index = index,
                            .left_out = left_out,
                            .excused = excused,
                            .last_sure_time = NAN,
                            .repeated_hour = repeated_hour};
    account_begin(&reader.account, sink->account);
    bool understood = open_text(&reader, text, length, &decoded, error) &&
                      table_survey_run(&reader.survey, &reader.walk, error);
    bool ok = understood && read_rows(&reader, error);
    account_end(&reader.account, &reader.walk, understood ? &reader.survey : NULL);
    g_ptr_array_set_size(nodes->cells, nodes->placed ? (int)nodes->ids->len * AXIS_COUNT : 0);
    table_survey_clear(&reader.survey);
    walk_clear(&reader.walk);
    g_free(reader.value_nodes);
    return ok;
}

void table_nodes_clear(struct table_nodes *nodes)
{
    g_clear_pointer(&nodes->ids, g_ptr_array_unref);
    g_clear_pointer(&nodes->cells, g_ptr_array_unref);
}

bool table_read(const char *text, size_t length, const struct table_options *options,
                const struct table_sink *sink, GError **error)
{
    g_auto(TableNodes) nodes = {0};
    return table_read_nodes(text, length, options, sink, &nodes, error);
}
