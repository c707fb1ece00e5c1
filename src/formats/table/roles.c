#include "roles.h"

#include "../sheet/heading.h"
#include "../text/text.h"
#include "choosing.h"
#include "times.h"
#include "wide.h"

static const char *const record_names[] = {
    "record", "recordno", "recno", "no",    "nr",       "entryid",  "index", "row",
    "line",   "seq",      "scan",  "table", "unnamed0", "objectid", "",      NULL};

bool heading_names_quantities(const char *heading)
{
    return text_find_heading(heading, WORDS("variable", "parameter", "quantity", "metric", "field",
                                            "measurement", "pollutant")) >= 0;
}

/* A semicolon parts conditions only if another equals sign follows. */
static bool read_conditions(struct layout *layout, struct reading_context *context, bool required,
                            GError **error)
{
    const char *where = context->options->words.where;
    for (char *at = where ? g_string_chunk_insert(layout->strings, where) : NULL; at;) {
        if (layout->condition_count == MAX_CONDITIONS)
            return fail(error, SONDE_ERROR_TOO_LARGE, "the option where takes at most %d values",
                        MAX_CONDITIONS);
        char *value = strchr(at, '='), *later = strchr(value, ';');
        later = later ? strchr(later, '=') : NULL;
        char *end = later ? memrchr(value, ';', later - value) : NULL;
        *value++ = 0;
        if (end)
            *end = 0;
        int column = column_by_option(layout, context, "where", g_strstrip(at), false,
                                      required ? error : NULL);
        if (column < 0 && required) {
            question_ask(&context->question, "where");
            return false;
        }
        if (column >= 0)
            layout->columns[column].filters = true;
        layout->conditions[layout->condition_count++] =
            (struct condition){column, at, g_strstrip(value)};
        at = end ? end + 1 : NULL;
    }
    return true;
}

/* An unnamed first column is the row numbers that pandas and R write. */
static void find_record_numbers(struct layout *layout, struct reading_context *context)
{
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        bool named = text_find_heading(column->heading, record_names) >= 0 &&
                     strcspn(column->heading, "([") > 0 && !g_str_equal(column->heading, "NO") &&
                     column->wholes == layout->sampled_rows;
        /* Before the time, a column that counts the rows needs no such name. */
        named |= i == 0 && layout->counts && layout->sampled_rows > 1 && layout_is_timed(layout) &&
                 column->wholes == layout->sampled_rows &&
                 text_find_heading(column->name, value_headings) < 0 &&
                 (layout->shape != SHAPE_LONG || text_find_heading(column->name, id_headings) < 0);
        if (column->role == ROLE_IGNORED && !context_has_node(context, column->heading) &&
            !context_find_quantity(context, column->name) &&
            (named || (i == 0 && !*column->heading)))
            layout_assign(layout, i, ROLE_RECORD);
    }
}

/* One coordinate alone is a measurement. */
static void find_places(struct layout *layout)
{
    int ranks[AXIS_COUNT] = {0}, *axis = layout->axis;
    for (int i = 0; i < layout->width; i++) {
        struct axis_heading found = heading_axis(layout->columns[i].heading);
        if (found.axis >= 0 && layout->columns[i].role == ROLE_IGNORED &&
            (axis[found.axis] < 0 || found.rank < ranks[found.axis])) {
            axis[found.axis] = i;
            ranks[found.axis] = found.rank;
        }
    }
    for (int first = AXIS_LONGITUDE; first <= AXIS_X; first += 2)
        if (axis[first] < 0 || axis[first + 1] < 0)
            axis[first] = axis[first + 1] = -1;
    if (axis[AXIS_LONGITUDE] < 0 && axis[AXIS_X] < 0)
        axis[AXIS_ELEVATION] = -1;
    for (int i = 0; i < AXIS_COUNT; i++)
        layout_assign(layout, axis[i], ROLE_PLACE);
}

static bool heads_a_node(const struct layout *layout, struct reading_context *context)
{
    for (int i = 0; i < layout->width; i++)
        if (layout->columns[i].role == ROLE_IGNORED && !column_is_text(&layout->columns[i]) &&
            context_has_node(context, layout->columns[i].name))
            return true;
    return false;
}

/* The column whose cells are the graph's nodes, if there is one; else by its heading. Numbers may
 * equal ids by chance, so they need a heading that suits. */
static int find_node_column(const struct layout *layout, struct reading_context *context)
{
    bool has_values = column_by_names(layout, context, value_headings) >= 0;
    int named = column_by_names(layout, context, node_headings), found = -1;
    if (named < 0 && (has_values || context->options->words.value_column))
        named = column_by_names(layout, context, WORDS("id"));
    if ((named >= 0 && layout->columns[named].nodes) || heads_a_node(layout, context))
        return named >= 0 && (has_values || layout->columns[named].nodes) ? named : -1;
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        bool suits = column_is_text(column) ||
                     text_find_heading(column->name, node_headings) >= 0 ||
                     heading_fit(column->name, "id", NULL) >= FIT_WORDS ||
                     heading_fit(column->name, "code", NULL) >= FIT_WORDS;
        if (column->role == ROLE_IGNORED && suits &&
            column->nodes > (found < 0 ? 0 : layout->columns[found].nodes))
            found = i;
    }
    return found < 0 ? named : found;
}

/* With the option quantity, only a column that plainly names quantities can overrule it. */
static void find_quantity_column(struct layout *layout, const struct reading_context *context)
{
    const struct table_words *words = &context->options->words;
    int found = -1, best = 0;
    for (int i = 0; context->options->quantities && i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        bool headed = heading_names_quantities(column->heading);
        bool coded =
            !column_is_text(column) && text_find_heading(column->name, value_headings) >= 0;
        int score = 2 * (coded ? 0 : column->quantities) +
                    (headed && !words->quantity && column_is_text(column));
        if (column->role == ROLE_IGNORED && score > best && !(words->quantity && column->filters)) {
            best = score;
            found = i;
        }
    }
    layout_assign(layout, found, ROLE_QUANTITY);
}

/* A column for each of the session's quantities, or for the one that was asked for. */
static void find_quantity_values(struct layout *layout, const struct reading_context *context)
{
    const char *only = context->options->words.quantity;
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (int i = 0; i < layout->width && layout->column_of[ROLE_QUANTITY] < 0; i++) {
        struct column *column = &layout->columns[i];
        const char *quantity = context_find_quantity(context, column->heading);
        quantity = quantity ? quantity : context_find_quantity(context, column->name);
        if (!context->options->quantities && only && heading_is_like(column->name, only))
            quantity = only;
        if (column->role != ROLE_IGNORED || !quantity || (only && !g_str_equal(only, quantity)))
            continue;
        if (g_ptr_array_find(seen, quantity, NULL)) { /* so the user must choose */
            for (unsigned k = 0; k < layout->values->len; k++)
                layout->columns[g_array_index(layout->values, int, k)].role = ROLE_IGNORED;
            g_array_set_size(layout->values, 0);
            return;
        }
        g_ptr_array_add(seen, (char *)quantity);
        column->quantity = quantity;
        layout_assign(layout, i, ROLE_VALUE);
    }
}

/* The one column that is left, or that has numbers. */
static bool find_sole_values(struct layout *layout, struct reading_context *context, GError **error)
{
    int found = -1, best = 0, ties = 0;
    question_ask(&context->question, "value_column");
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        if (column->role != ROLE_IGNORED || !*column->heading || column->filters ||
            text_find_heading(column->name, node_headings) >= 0)
            continue;
        int score = column_is_text(column) ? 1 : 2;
        if (score > best) {
            best = score;
            found = i;
            ties = 0;
        }
        ties += score == best;
        if (!column_is_text(column))
            question_offer(&context->question, column->heading);
        if (column->numbers)
            question_offer_quantity(&context->question, column->name, column->unit);
    }
    if (ties == 1) {
        layout_assign(layout, found, ROLE_VALUE);
        return true;
    }
    g_autofree char *list = question_list(&context->question);
    return fail(error, SONDE_ERROR_INVALID,
                "it is not clear which column holds the values: set the option value_column to %s",
                list);
}

/* Of a table whose nodes are in a column, or that has one node. */
static bool find_values(struct layout *layout, struct reading_context *context, GError **error)
{
    const char *chosen = context->options->words.value_column;
    if (chosen) {
        int column = column_by_option(layout, context, "value_column", chosen, true, error);
        if (column < 0)
            return false;
        if (layout->columns[column].role < ROLE_SINGLES)
            return fail(error, SONDE_ERROR_INVALID,
                        "the option value_column names '%s', which holds the times or the nodes",
                        EXCERPT(layout->columns[column].heading));
        layout->columns[column].quantity =
            context_find_quantity(context, layout->columns[column].name);
        layout_assign(layout, column, ROLE_VALUE);
    }
    find_quantity_column(layout, context);
    if (!chosen)
        find_quantity_values(layout, context);
    find_places(layout);
    layout_assign(layout, column_by_names(layout, context, id_headings), ROLE_ID);
    if (layout->values->len > 0)
        return true;
    int named = column_by_names(layout, context, value_headings);
    if (named >= 0 && (!column_is_text(&layout->columns[named]) ||
                       !heading_names_quantities(layout->columns[named].heading))) {
        layout_assign(layout, named, ROLE_VALUE);
        return true;
    }
    return find_sole_values(layout, context, error);
}

static bool find_shape(struct layout *layout, struct reading_context *context, GError **error)
{
    const struct table_words *words = &context->options->words;
    int node = words->node_column ? column_by_option(layout, context, "node_column",
                                                     words->node_column, false, error)
               : words->node      ? -1
                                  : find_node_column(layout, context);
    if (node < 0 && words->node_column)
        return false;
    layout_assign(layout, node, ROLE_NODE);
    layout->shape = node >= 0 ? SHAPE_LONG : words->node ? SHAPE_ONE_NODE : SHAPE_WIDE;
    find_record_numbers(layout, context);
    if (layout->shape != SHAPE_WIDE)
        return find_values(layout, context, error);
    int values = column_by_names(layout, context, value_headings);
    if (values < 0 || column_is_text(&layout->columns[values]) || heads_a_node(layout, context)) {
        find_quantity_column(layout, context);
        return wide_find_nodes(layout, context, error);
    }
    question_ask(&context->question, "node_column");
    for (int i = 0; i < layout->width; i++)
        if (layout->columns[i].role == ROLE_IGNORED && i != values)
            question_offer(&context->question, layout->columns[i].heading);
    if (!json_array_size(context->question.choices))
        question_ask(&context->question, "node");
    return fail(error, SONDE_ERROR_INVALID,
                "no column says which node each value is from: name one with the option "
                "node_column, or give the file's one node as the option node");
}

/* A table without times is of now, so it must have nothing that could be a time. */
static bool check_timed(const struct layout *layout, struct reading_context *context,
                        GError **error)
{
    bool spare = layout->shape == SHAPE_WIDE;
    for (int i = 0; i < layout->width; i++)
        spare |= layout->columns[i].role == ROLE_IGNORED || layout->columns[i].role == ROLE_RECORD;
    if (layout_is_timed(layout) || context->options->allow_untimed || !spare)
        return true;
    question_ask(&context->question, "time_column");
    for (int i = 0; i < layout->width; i++)
        question_offer(&context->question, layout->columns[i].heading);
    return fail(error, SONDE_ERROR_INVALID,
                "the header has no time column: head one 'time', or name it with the option "
                "time_column");
}

bool roles_assign(struct layout *layout, struct reading_context *context, GError **error)
{
    if (cell_is_date(layout->columns[0].heading))
        return fail(error, SONDE_ERROR_INVALID,
                    "the table has no header: start it with time,node,value or with time and the "
                    "nodes' ids");
    if (!read_conditions(layout, context, context->headers == 1, error) ||
        !times_find(layout, context, error))
        return false;
    g_autoptr(GError) fault = NULL;
    bool shaped = find_shape(layout, context, &fault);
    if (!check_timed(layout, context, error))
        return false;
    if (!shaped)
        g_propagate_error(error, g_steal_pointer(&fault));
    else
        question_clear(&context->question);
    return shaped;
}
