#include "walk.h"

#include "../text/text.h"
#include "choosing.h"
#include "header.h"
#include "roles.h"

bool walk_open(struct walk *walk, const char *text, size_t length,
               const struct table_options *options, GError **error)
{
    *walk = (struct walk){.context = {options, {options->graph}}};
    return sheet_open(&walk->sheet, text, length, error);
}

void walk_clear(struct walk *walk)
{
    sheet_clear(&walk->sheet);
    node_names_clear(&walk->context.known);
    question_clear(&walk->context.question);
    layout_free(walk->layout);
}

/* A header that repeats the last keeps its layout. */
static enum step take_header(struct walk *walk, struct sheet_place preamble, GError **error)
{
    struct layout *layout = header_read(&walk->sheet, preamble, &walk->context, error);
    if (!layout)
        return STEP_FAILED;
    walk->context.headers++;
    if (walk->layout && walk->layout->sampled_rows && header_equals(layout, walk->layout)) {
        layout_free(layout);
        return STEP_HEADER;
    }
    layout_free(walk->layout);
    walk->layout = layout;
    header_sample(layout, &walk->sheet, &walk->context);
    if (!roles_assign(layout, &walk->context, error)) {
        g_prefix_error(error, "line %zu: ", layout->line);
        return STEP_FAILED;
    }
    walk->probe = MAX(layout->column_of[ROLE_TIME], layout->column_of[ROLE_YEAR]);
    if (walk->probe < 0)
        walk->probe = g_array_index(layout->values, int, 0);
    return STEP_HEADER;
}

enum step walk_start(struct walk *walk, GError **error)
{
    g_clear_pointer(&walk->layout, layout_free);
    walk->context.headers = walk->filtered = 0;
    walk->looked_until = walk->sheet.start.at;
    if (!header_find(&walk->sheet, walk->context.options) || walk->sheet.fault) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_SYNTAX, "the table is empty");
        return STEP_FAILED;
    }
    enum step step = take_header(walk, walk->sheet.start, error);
    walk->preamble_rows = walk->layout ? walk->layout->preamble_rows : 0;
    return step;
}

/* Quickly true for nearly every row of readings. */
static bool has_time(const struct walk *walk)
{
    const char *cell = sheet_cell(&walk->sheet, walk->probe);
    return g_ascii_isdigit(*cell) || (*cell && cell_is_date(cell));
}

static bool is_header(const struct walk *walk)
{
    const struct sheet *sheet = &walk->sheet;
    const char *heading = walk->layout->columns[walk->probe].heading;
    bool again = false;
    for (int column = 0; column < sheet->extent; column++) {
        if (cell_is_date(sheet_cell(sheet, column)))
            return false;
        again |= *heading && !g_ascii_strcasecmp(sheet_cell(sheet, column), heading);
    }
    if (sheet->extent < 2 || again)
        return again && sheet->extent >= 2;
    if (!layout_is_timed(walk->layout) || sheet_is_comment(sheet))
        return false;
    for (int column = 0; column < sheet->extent; column++)
        if (cell_is_number(sheet_cell(sheet, column)) &&
            (!walk->context.options->graph ||
             graph_find(walk->context.options->graph, sheet_cell(sheet, column)) < 0))
            return false;
    /* pandas leaves the time's heading empty. */
    bool unnamed = !*heading && !*sheet_cell(sheet, walk->probe) &&
                   !cell_is_missing(sheet_cell(sheet, sheet->extent - 1));
    return unnamed || header_is_likely(sheet, walk->context.options);
}

/* Files that were joined have their notes above each header. Leaves the sheet on that header, or
 * else on its row. */
static bool find_next_header(struct walk *walk)
{
    struct sheet *sheet = &walk->sheet;
    struct sheet_place row = sheet->row;
    if (row.at < walk->looked_until)
        return is_header(walk);
    for (int notes = 0; !is_header(walk); notes += !sheet_is_comment(sheet)) {
        bool note =
            !has_time(walk) || sheet_is_comment(sheet) || sheet->extent != walk->layout->width;
        if (notes >= walk->preamble_rows || !note || !sheet_next(sheet)) {
            walk->looked_until = sheet->row.at;
            sheet_return(sheet, row);
            return false;
        }
    }
    return true;
}

static bool has_number(const struct walk *walk)
{
    const GArray *values = walk->layout->values;
    for (unsigned i = 0; i < layout_values_in_row(walk->layout, &walk->sheet); i++)
        if (cell_is_number(sheet_cell(&walk->sheet, g_array_index(values, int, i))))
            return true;
    return false;
}

static bool is_wanted(const struct walk *walk)
{
    const struct layout *layout = walk->layout;
    const struct condition *conditions = layout->conditions;
    for (int i = 0; i < layout->condition_count; i++) {
        bool met = false;
        for (int k = 0; k < layout->condition_count && !met; k++)
            met = conditions[k].column == conditions[i].column && conditions[k].column >= 0 &&
                  !g_ascii_strcasecmp(sheet_text(&walk->sheet, conditions[k].column),
                                      conditions[k].value);
        if (!met)
            return false;
    }
    const char *only = walk->context.options->words.quantity;
    return !only || layout->column_of[ROLE_QUANTITY] < 0 ||
           !g_strcmp0(context_find_quantity(&walk->context,
                                            layout_cell(layout, &walk->sheet, ROLE_QUANTITY)),
                      only);
}

enum step walk_next(struct walk *walk, GError **error)
{
    struct sheet *sheet = &walk->sheet;
    while (sheet_next(sheet)) {
        struct sheet_place row = sheet->row;
        if (sheet->fault)
            return STEP_ROW;
        if (!has_time(walk) || *row.at == '#') {
            if (find_next_header(walk))
                return take_header(walk, row, error);
            if (*row.at == '#' && !has_number(walk))
                continue;
        }
        if (is_wanted(walk))
            return STEP_ROW;
        walk->filtered++;
    }
    return STEP_END;
}
