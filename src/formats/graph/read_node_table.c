/* A list of nodes in delimited text, under its own header or under one that the user gives. */
#include "../sheet/cells.h"
#include "../text/text.h"
#include "graph_table.h"
#include "node_list.h"

#include <math.h>

struct node_columns {
    int width;
    int *slots;
    int point; /* the column of well-known text, or -1 */
    bool reversed[AXIS_COUNT];
    int srid;
    bool beyond_globe; /* some point is */
};

static int slot_axis(int slot)
{
    return slot >= SLOT_LONGITUDE && slot <= SLOT_ELEVATION ? slot - SLOT_LONGITUDE : -1;
}

/* Of two columns for one axis, such as lat_va and dec_lat_va, the plainer is taken. */
static bool find_slots(struct node_columns *columns, const struct draft *draft,
                       char *const *headings, GError **error)
{
    int owner[SLOT_COUNT], ranks[AXIS_COUNT] = {0};
    memset(owner, -1, sizeof owner);
    for (int column = 0; column < columns->width; column++) {
        int slot = node_list_slot(draft, headings[column]), axis = slot_axis(slot);
        struct axis_heading heading =
            axis < 0 ? (struct axis_heading){0} : heading_axis(headings[column]);
        columns->slots[column] = slot < 0 && column == 0 && *headings[0] ? SLOT_FIRST : -1;
        if (slot < 0 || (owner[slot] >= 0 && axis >= 0 &&
                         (heading.rank > ranks[axis] || axis == AXIS_ELEVATION)))
            continue;
        if (owner[slot] >= 0 && (axis < 0 || heading.rank == ranks[axis]))
            return fail(error, SONDE_ERROR_INVALID, "two columns are headed like '%s'",
                        EXCERPT(headings[column]));
        if (owner[slot] >= 0)
            columns->slots[owner[slot]] = -1;
        owner[slot] = column;
        columns->slots[column] = slot;
        if (axis >= 0) {
            ranks[axis] = heading.rank;
            columns->reversed[axis] = heading.reversed;
        }
    }
    return true;
}

/* Units or formats under the header: no number, and no id or a word for each coordinate. */
static bool is_label_row(const struct node_columns *columns, const struct sheet *sheet)
{
    int words = 0;
    bool has_id = false;
    for (int column = 0; column < MIN(sheet->extent, columns->width); column++) {
        const char *cell = sheet_cell(sheet, column);
        int axis = slot_axis(columns->slots[column]);
        bool format = cell_is_format(cell);
        if (cell_is_number(cell) || (axis >= 0 && !format && strpbrk(cell, "0123456789")))
            return false;
        has_id |= node_list_slot_is_id(columns->slots[column]) && *cell;
        words += axis >= 0 && axis != AXIS_ELEVATION && !cell_is_missing(cell);
    }
    return words >= 2 || (!has_id && !*sheet_cell(sheet, 0));
}

static void set_number(struct node_list *list, int row, int slot, double value)
{
    char text[NUMBER_SIZE];
    if (isfinite(value) && !node_list_get(list, row, slot)) {
        number_format(value, text);
        node_list_set(list, row, slot, text);
    }
}

static bool take_point(struct node_list *list, struct node_columns *columns, int row,
                       const char *cell, GError **error)
{
    struct point point;
    if (cell_is_missing(cell) || !g_ascii_strcasecmp(cell, "POINT EMPTY"))
        return true;
    if (!cell_point(cell, &point))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is not a point such as POINT (3.25 44.5)",
                    EXCERPT(cell));
    set_number(list, row, SLOT_X, point.x);
    set_number(list, row, SLOT_Y, point.y);
    set_number(list, row, SLOT_ELEVATION, point.z);
    columns->srid = point.srid ? point.srid : columns->srid;
    columns->beyond_globe |= fabs(point.x) > 180 || fabs(point.y) > 90;
    return true;
}

static bool take_row(struct node_list *list, struct node_columns *columns,
                     const struct sheet *sheet, GError **error)
{
    int row = graph_table_check_row(sheet, columns->width, error)
                  ? node_list_add(list, sheet->row.line, error)
                  : -1;
    for (int column = 0; row >= 0 && column < sheet->extent; column++) {
        const char *cell = sheet_text(sheet, column);
        int slot = columns->slots[column], axis = slot_axis(slot);
        bool flip = axis >= 0 && columns->reversed[axis] && g_ascii_isdigit(*cell) &&
                    !g_ascii_isalpha(cell[strlen(cell) - 1]);
        g_autofree char *flipped = flip ? g_strconcat("-", cell, NULL) : NULL;
        node_list_set(list, row, slot, flip ? flipped : cell);
    }
    return row >= 0 && (columns->point < 0 ||
                        take_point(list, columns, row, sheet_cell(sheet, columns->point), error));
}

/* Columns of coordinates, if there are any, say more than well-known text does. */
static void find_points(struct node_columns *columns, const struct sheet *sheet)
{
    struct point point;
    for (int column = 0; column < columns->width; column++)
        if (columns->slots[column] == SLOT_LATITUDE || columns->slots[column] == SLOT_Y)
            return;
    for (int column = 0; column < MIN(sheet->extent, columns->width) && columns->point < 0;
         column++) {
        const char *cell = sheet_cell(sheet, column);
        if (cell_point(cell, &point) || strstr(cell, "LINESTRING") || strstr(cell, "POLYGON")) {
            columns->point = column;
            columns->slots[column] = -1;
        }
    }
}

static void place_points(struct node_list *list, const struct node_columns *columns)
{
    g_autofree char *crs = g_strdup_printf("EPSG:%d", columns->srid);
    if (columns->srid)
        node_list_set_crs(list, crs);
    else if (!columns->beyond_globe)
        draft_note(list->draft, "the points are taken as longitude and latitude");
    if (!columns->srid && !columns->beyond_globe)
        list->xy = XY_GLOBE;
}

static bool is_called_summary(const struct node_list *list, int row)
{
    static const char *const words[] = {"total", "totals",  "grandtotal", "sum",
                                        "mean",  "average", "count",      NULL};
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if ((slot == SLOT_FIRST || node_list_slot_is_id(slot)) && node_list_get(list, row, slot) &&
            text_find_heading(node_list_get(list, row, slot), words) >= 0)
            return true;
    return false;
}

/* Whether its cell is empty, or the sum, mean or count of those of the first `nodes` rows. */
static bool sums_up(const struct node_list *list, int nodes, int row, int slot)
{
    const double rounding = 5e-3;
    const char *cell = node_list_get(list, row, slot);
    double own = 0, value = 0, sum = 0, count = 0;
    if (!cell || cell_is_missing(cell))
        return true;
    if (!cell_number(cell, list->decimal, &own, NULL))
        return false;
    for (int i = 0; i < nodes; i++)
        if ((cell = node_list_get(list, i, slot)) &&
            cell_number(cell, list->decimal, &value, NULL)) {
            sum += value;
            count++;
        }
    return fabs(own - sum) <= rounding || fabs(own - sum / count) <= rounding || own == count;
}

/* A spreadsheet's totals. A node that only has such a name has a place of its own. */
static void drop_summary_rows(struct node_list *list)
{
    enum { MOST_SUMMARIES = 4 };
    int rows = (int)list->places->len, nodes = rows;
    while (nodes > MAX(1, rows - MOST_SUMMARIES) && is_called_summary(list, nodes - 1))
        nodes--;
    for (; rows > nodes; rows--) {
        for (int slot = SLOT_LONGITUDE; slot < SLOT_ELEVATION; slot++)
            if (!sums_up(list, nodes, rows - 1, slot))
                return;
        draft_note(list->draft, "line %zu is read as a summary, not a node",
                   g_array_index(list->places, size_t, rows - 1));
        g_array_set_size(list->places, rows - 1);
    }
}

bool read_node_table(struct draft *draft, struct sheet *sheet, char *const *headings, bool *more,
                     GError **error)
{
    g_auto(NodeList) list;
    node_list_init(&list, draft, "line");
    int width = (int)g_strv_length((char **)headings);
    g_autofree int *slots = g_new0(int, width);
    struct node_columns columns = {width, slots, -1};
    if (!find_slots(&columns, draft, headings, error))
        return sheet_blame(sheet, error);
    while ((*more = sheet_next(sheet)) && !graph_table_starts_edges(sheet)) {
        if (sheet_is_comment(sheet) && (sheet->extent != width || sheet->separator == ' '))
            continue;
        if (list.places->len == 0 && is_label_row(&columns, sheet)) {
            draft_note(draft, "line %zu is read as units or formats", sheet->row.line);
            continue;
        }
        if (columns.point < 0 && list.places->len < SHEET_SAMPLE_ROWS)
            find_points(&columns, sheet);
        if (!take_row(&list, &columns, sheet, error))
            return sheet_blame(sheet, error);
    }
    if (columns.point >= 0)
        place_points(&list, &columns);
    if (!node_list_settle_decimal(&list, columns.point < 0 ? sheet->separator : ',', error))
        return false;
    drop_summary_rows(&list);
    return node_list_commit(&list, node_list_find_ids(&list, false), error);
}
