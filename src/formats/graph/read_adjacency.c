/* A square matrix in delimited text, with labels above it, beside it, both or neither. */
#include "../sheet/cells.h"
#include "../text/text.h"
#include "draft.h"

struct shape {
    struct sheet_place top;
    int size;
    bool labels_above, labels_beside;
    int first_label; /* the column of the first label above */
    enum decimal_mark decimal;
};

static bool is_entry(const char *cell, double *value)
{
    *value = 0;
    return cell_is_missing(cell) || !g_ascii_strncasecmp(cell, "inf", 3) ||
           cell_number(cell, DECIMAL_POINT, value, NULL) ||
           cell_number(cell, DECIMAL_COMMA, value, NULL);
}

static bool holds_entries(const struct sheet *sheet, int from)
{
    double value = 0;
    for (int column = from; column < sheet->extent; column++)
        if (!is_entry(sheet_cell(sheet, column), &value))
            return false;
    return true;
}

/* How many of the top row's cells, from `first` on, also start a row below. */
static int count_shared_labels(struct sheet *sheet, struct sheet_place top, int first)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sheet_return(sheet, top);
    int shared = 0, rows = sheet->extent + 2;
    for (int column = first; column < sheet->extent; column++)
        g_hash_table_add(labels, g_utf8_casefold(sheet_cell(sheet, column), -1));
    while (rows-- > 0 && sheet_next_data(sheet)) {
        g_autofree char *label = g_utf8_casefold(sheet_cell(sheet, 0), -1);
        shared += g_hash_table_remove(labels, label);
    }
    return shared;
}

static bool find_shape(struct sheet *sheet, struct shape *shape)
{
    *shape = (struct shape){sheet->row};
    int top_width = sheet->extent, width = 0, rows = 1;
    double corner = 0;
    bool top_entries = holds_entries(sheet, 1);
    bool corner_entry = is_entry(sheet_cell(sheet, 0), &corner),
         corner_blank = !*sheet_cell(sheet, 0);
    int top_count = sheet->count;
    for (; sheet_next_data(sheet); rows++) {
        width = MAX(width, sheet->extent);
        if (rows > top_count || sheet->fault || (rows == 1 && !holds_entries(sheet, 1)))
            return false;
    }
    if (rows == top_width && width <= top_width && (corner_blank || !corner_entry) &&
        count_shared_labels(sheet, shape->top, 1) == rows - 1)
        *shape = (struct shape){shape->top, rows - 1, true, true, 1};
    else if (rows == top_width + 1 && width == top_width + 1 &&
             count_shared_labels(sheet, shape->top, 0) == rows - 1)
        *shape = (struct shape){shape->top, rows - 1, true, true, 0}; /* as R writes it */
    else if (rows == top_width + 1 && width <= top_width)
        *shape = (struct shape){shape->top, rows - 1, true};
    else if (top_entries && corner_entry && rows >= MAX(width, top_width) && rows <= top_count)
        *shape = (struct shape){shape->top, rows};
    else if (top_entries && rows + 1 >= MAX(width, top_width) && rows + 1 <= top_count)
        *shape = (struct shape){shape->top, rows, false, true};
    return shape->size > 0;
}

static void go_to_entries(struct sheet *sheet, const struct shape *shape)
{
    sheet->next = shape->top;
    if (shape->labels_above)
        sheet_next(sheet);
}

/* A list of a few edges has the shape of a matrix too. A matrix that small is taken for one only if
 * it is symmetric, or has labels twice. */
static bool may_be_edges(struct sheet *sheet, const struct shape *shape)
{
    enum { SMALL = 3 };
    if (shape->size + shape->labels_beside > SMALL || (shape->labels_above && shape->labels_beside))
        return false;
    sheet_return(sheet, shape->top);
    if (shape->size < SMALL && shape->labels_above && holds_entries(sheet, 0))
        return true; /* 0 1, 0 2, 1 2 is a triangle */
    double entries[SMALL][SMALL] = {{0}};
    go_to_entries(sheet, shape);
    for (int i = 0; i < shape->size && sheet_next_data(sheet); i++)
        for (int j = 0; j < shape->size; j++)
            if (!is_entry(sheet_cell(sheet, j + shape->labels_beside), &entries[i][j]) ||
                (j < i && entries[i][j] != entries[j][i]))
                return true;
    return shape->size < 2 || entries[0][0] != entries[1][1];
}

static bool survey(const struct draft *draft, struct sheet *sheet, struct shape *shape,
                   GError **error)
{
    struct decimal_survey decimals = {draft->decimal};
    for (go_to_entries(sheet, shape); !decimals.mark && sheet_next_data(sheet);)
        for (int column = shape->labels_beside; column < sheet->extent; column++)
            decimal_survey_add(&decimals, sheet_cell(sheet, column), sheet->row.line);
    bool ok = decimal_survey_settle(&decimals, sheet->separator, error);
    shape->decimal = decimals.mark;
    return ok;
}

/* Fills ends[] with each column's end. Labels beside win over those above, which may have been
 * put in another letter case as headings are. */
static bool label_columns(struct draft *draft, struct sheet *sheet, const struct shape *shape,
                          int *ends, GError **error)
{
    if (!shape->labels_above && !shape->labels_beside) {
        for (int i = 0; i < shape->size; i++)
            ends[i] = i;
        return draft_number_ends(draft, shape->size, 0, error);
    }
    g_autoptr(GHashTable) beside = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    go_to_entries(sheet, shape);
    for (int i = 0; shape->labels_beside && i < shape->size && sheet_next_data(sheet); i++) {
        if ((ends[i] = draft_end(draft, sheet_text(sheet, 0), error)) < 0)
            return sheet_blame(sheet, error);
        g_hash_table_insert(beside, g_utf8_casefold(sheet_cell(sheet, 0), -1),
                            GINT_TO_POINTER(ends[i]));
    }
    sheet_return(sheet, shape->top);
    for (int i = 0; i < shape->size; i++) {
        g_autofree char *label = g_utf8_casefold(sheet_cell(sheet, shape->first_label + i), -1);
        if (shape->labels_above && shape->labels_beside)
            ends[i] = GPOINTER_TO_INT(g_hash_table_lookup(beside, label));
        else if (shape->labels_above &&
                 (ends[i] = draft_end(draft, sheet_text(sheet, i), error)) < 0)
            return sheet_blame(sheet, error);
        if (!g_hash_table_add(seen, GINT_TO_POINTER(ends[i] + 1)))
            return fail(
                error, SONDE_ERROR_INVALID,
                "the matrix has the label '%s' twice; if it has no labels, it is not square",
                EXCERPT(draft->ends->pdata[ends[i]]));
    }
    return true;
}

static bool read_entries(struct draft *draft, struct sheet *sheet, struct shape *shape,
                         GError **error)
{
    g_autofree int *ends = g_new0(int, shape->size);
    if (!survey(draft, sheet, shape, error) || !label_columns(draft, sheet, shape, ends, error))
        return false;
    go_to_entries(sheet, shape);
    for (int i = 0; i < shape->size && sheet_next_data(sheet); i++) {
        int row = shape->labels_beside ? draft_end(draft, sheet_text(sheet, 0), error) : ends[i];
        for (int j = 0; j < shape->size && j + shape->labels_beside < sheet->extent; j++)
            if (row < 0 ||
                !draft_add_entry(draft, row, ends[j], sheet_cell(sheet, j + shape->labels_beside),
                                 shape->decimal, error))
                return sheet_blame(sheet, error);
    }
    draft_note(draft, "read as an adjacency matrix");
    return true;
}

enum adjacency read_adjacency(struct draft *draft, struct sheet *sheet, bool must_be,
                              GError **error)
{
    enum { WIDEST_EDGE_LIST = 4 };
    struct shape shape;
    int width = sheet->extent;
    bool numeric = holds_entries(sheet, 1);
    struct sheet_place top = sheet->row;
    bool cornered = !*sheet_cell(sheet, 0);
    if (find_shape(sheet, &shape) && (must_be || !may_be_edges(sheet, &shape)))
        return read_entries(draft, sheet, &shape, error) ? ADJACENCY_READ : ADJACENCY_FAILED;
    bool labelled = cornered || (!numeric && count_shared_labels(sheet, top, 1) > 1);
    if (!must_be && !labelled && !(numeric && width > WIDEST_EDGE_LIST))
        return ADJACENCY_ABSENT;
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                "line %zu: this is not a square matrix of numbers with the same labels above and "
                "beside it, or none; for a list of edges, set the option format to edges",
                top.line);
    return ADJACENCY_FAILED;
}
