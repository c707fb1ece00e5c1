/* Lists of nodes and lists of edges in delimited text. One may follow the other in a file. */
#include "../sheet/cells.h"
#include "../text/text.h"
#include "graph_table.h"
#include "node_list.h"

#include <math.h>

enum kind { KIND_AUTO, KIND_NODES, KIND_EDGES, KIND_MATRIX };

static const char *const source_names[] = {
    "source", "from",  "src", "sourceid", "sourcenode", "fromnode", "fromnodeid", "fromid",
    "node1",  "nodea", "id1", "origin",   "start",      "u",        "i",          NULL};
static const char *const target_names[] = {
    "target", "to",  "dst",         "targetid", "targetnode", "tonode", "tonodeid", "toid", "node2",
    "nodeb",  "id2", "destination", "dest",     "end",        "v",      "j",        NULL};

static bool heads_edges(const struct sheet *sheet)
{
    return sheet_find_heading(sheet, source_names) >= 0 &&
           sheet_find_heading(sheet, target_names) >= 0;
}

static bool has_slot(const struct sheet *sheet, const struct draft *draft, int slot)
{
    for (int column = 0; column < sheet->extent; column++)
        if (node_list_slot(draft, sheet_cell(sheet, column)) == slot)
            return true;
    return false;
}

static bool heads_coordinates(const struct sheet *sheet, const struct draft *draft)
{
    return has_slot(sheet, draft, SLOT_LONGITUDE) || has_slot(sheet, draft, SLOT_LATITUDE) ||
           (has_slot(sheet, draft, SLOT_X) && has_slot(sheet, draft, SLOT_Y)) ||
           sheet_find_heading(sheet, WORDS("wkt", "wktgeom", "geometry", "geom", "thegeom")) >= 0;
}

static bool heads_ids(const struct sheet *sheet, const struct draft *draft)
{
    return node_list_slot_is_id(node_list_slot(draft, sheet_cell(sheet, 0))) ||
           has_slot(sheet, draft, SLOT_CHOSEN);
}

static bool is_header(const struct sheet *sheet, const void *draft)
{
    return heads_edges(sheet) || heads_coordinates(sheet, draft);
}

static bool starts_nodes(const struct sheet *sheet, const struct draft *draft)
{
    return !g_ascii_strcasecmp(sheet_cell(sheet, 0), "id") && heads_coordinates(sheet, draft);
}

/* Nodes too may be called node1 and node2, or x and y. Their names come again, or have a number
 * beside them; a header's do not. Leaves the sheet on its row. */
static bool is_true_header(struct sheet *sheet, const struct draft *draft)
{
    double number = 0;
    if (!is_header(sheet, draft) ||
        (sheet->extent == 3 && number_parse(sheet_cell(sheet, 2), &number)))
        return false;
    struct sheet_place header = sheet->row;
    g_autofree char *first = g_strdup(sheet_cell(sheet, 0)),
                    *second = g_strdup(sheet_cell(sheet, 1));
    bool plain = !*first ||
                 (!g_ascii_strcasecmp(first, "from") && !g_ascii_strcasecmp(second, "to")) ||
                 graph_table_starts_edges(sheet) || starts_nodes(sheet, draft);
    bool again = false;
    sheet->next = sheet->start;
    for (int row = 0; row < SHEET_SAMPLE_ROWS && !plain && !again && sheet_next_data(sheet); row++)
        for (int column = 0; column < 2 && sheet->row.at != header.at; column++)
            again |= g_str_equal(sheet_cell(sheet, column), first) ||
                     g_str_equal(sheet_cell(sheet, column), second);
    sheet_return(sheet, header);
    return !again;
}

static bool read_headed_nodes(struct draft *draft, struct sheet *sheet, bool *more, GError **error)
{
    g_auto(GStrv) headings = g_new0(char *, sheet->extent + 1);
    for (int column = 0; column < sheet->extent; column++)
        headings[column] = g_strdup(sheet_cell(sheet, column));
    return read_node_table(draft, sheet, headings, more, error);
}

struct edge_columns {
    int source, target, value, width;
    bool headed;
};

/* What follows the ends in a list without a header: a number, a comment, or networkx's
 * {'weight': 0.5}. */
static const char *bare_value(const struct draft *draft, const struct sheet *sheet, char text[64])
{
    const char *cell = sheet_cell(sheet, 2), *name = draft->options->distance;
    if (*cell != '{')
        return *cell == '#' || draft_is_unweighted(draft) ? NULL : cell;
    name = name ? name : draft->options->weight ? draft->options->weight : "weight";
    g_autofree char *key = g_strdup_printf("'%s': ", name);
    g_autofree char *row = g_strndup(sheet->row.at, sheet->next.at - sheet->row.at);
    char *value = strstr(row, key);
    if (!value || draft_is_unweighted(draft))
        return NULL;
    value += strlen(key);
    value[strcspn(value, "),}")] = 0;
    const char *open = strchr(value, '('); /* np.float64(0.5) */
    g_strlcpy(text, open ? open + 1 : value, 64);
    return text;
}

static bool next_edge(const struct draft *draft, struct sheet *sheet,
                      const struct edge_columns *columns, bool *more)
{
    while ((*more = sheet_next(sheet)) && sheet_is_comment(sheet) &&
           (!columns->headed || sheet->extent != columns->width || sheet->separator == ' ' ||
            strchr(sheet_cell(sheet, 0), ' ')))
        ;
    return *more && !starts_nodes(sheet, draft);
}

static bool read_edges(struct draft *draft, struct sheet *sheet, const struct edge_columns *columns,
                       bool *more, GError **error)
{
    struct sheet_place first = sheet->next;
    struct decimal_survey decimals = {draft->decimal};
    while (columns->value >= 0 && !decimals.mark && next_edge(draft, sheet, columns, more))
        decimal_survey_add(&decimals, sheet_cell(sheet, columns->value), sheet->row.line);
    if (!decimal_survey_settle(&decimals, sheet->separator, error))
        return false;
    for (sheet->next = first; next_edge(draft, sheet, columns, more);) {
        char text[64];
        const char *value =
            columns->headed ? sheet_cell(sheet, columns->value) : bare_value(draft, sheet, text);
        if (!graph_table_check_row(sheet, columns->width, error) ||
            !draft_add_edge(draft, sheet_text(sheet, columns->source),
                            sheet_text(sheet, columns->target), value, decimals.mark, error))
            return sheet_blame(sheet, error);
    }
    return true;
}

static bool read_headed_edges(struct draft *draft, struct sheet *sheet, bool *more, GError **error)
{
    struct edge_columns columns = {0, 1, -1, sheet->extent, true};
    if (heads_edges(sheet)) {
        columns.source = sheet_find_heading(sheet, source_names);
        columns.target = sheet_find_heading(sheet, target_names);
    }
    g_autofree const char **attributes = g_new(const char *, columns.width);
    g_autofree int *places = g_new(int, columns.width);
    int count = 0, chosen = -1;
    for (int column = 0; column < columns.width; column++) {
        if (column != columns.source && column != columns.target && *sheet_cell(sheet, column)) {
            attributes[count] = sheet_cell(sheet, column);
            places[count++] = column;
        }
    }
    if (!draft_choose_value(draft, attributes, count, &chosen, error))
        return false;
    columns.value = chosen < 0 ? -1 : places[chosen];
    return read_edges(draft, sheet, &columns, more, error);
}

static bool has_numbers(const struct sheet *sheet, int first, int last)
{
    for (int column = first; column <= last; column++)
        if (!cell_is_number(sheet_cell(sheet, column)))
            return false;
    return true;
}

/* Such as station_a and station_b, or Character 1 and Character 2, where neither comes again. */
static bool names_a_pair(struct sheet *sheet)
{
    struct sheet_place row = sheet->row;
    g_autofree char *first = g_strdup(sheet_cell(sheet, 0)),
                    *second = g_strdup(sheet_cell(sheet, 1));
    size_t stem = strlen(first) - 1;
    if (!*first || stem < 4 || strlen(second) != stem + 1 || strncmp(first, second, stem) != 0 ||
        !strchr("1aA", first[stem]) || second[stem] != first[stem] + 1)
        return false;
    bool again = false;
    while (!again && sheet_next_data(sheet))
        again = !strncmp(sheet_cell(sheet, 0), first, stem) ||
                !strncmp(sheet_cell(sheet, 1), first, stem);
    bool alone = sheet->row.at == row.at;
    sheet_return(sheet, row);
    return !again && !alone;
}

/* With no known headings, a first row is still a header if it has words where the rows below have
 * numbers. Leaves the sheet on the last such row, or on the first row. */
static bool find_unknown_header(struct sheet *sheet)
{
    struct sheet_place first = sheet->row, header = first;
    bool worded_value =
        sheet->extent > 2 && !has_numbers(sheet, 2, 2) && !strchr("{#", *sheet_cell(sheet, 2));
    int words = 0, numbers = 0, values = 0, rows = 0;
    do {
        bool worded = !has_numbers(sheet, 0, 0) && !has_numbers(sheet, 1, 1);
        if (worded && words == rows) {
            header = sheet->row;
            words++;
        }
        numbers += has_numbers(sheet, 0, 1);
        values += has_numbers(sheet, 2, 2);
    } while (++rows < SHEET_SAMPLE_ROWS && sheet_next_data(sheet));
    bool above_numbers = words > 0 && words <= 4 && numbers > 0 && words + numbers == rows;
    sheet_return(sheet, above_numbers ? header : first);
    return above_numbers || (worded_value && rows > 1 && values == rows - 1) || names_a_pair(sheet);
}

static bool has_point(const struct sheet *sheet)
{
    struct point point;
    for (int column = 0; column < sheet->extent; column++)
        if (cell_point(sheet_cell(sheet, column), &point))
            return true;
    return false;
}

static bool has_fraction(const char *cell)
{
    double number = 0;
    return (cell_number(cell, DECIMAL_POINT, &number, NULL) ||
            cell_number(cell, DECIMAL_COMMA, &number, NULL)) &&
           number != floor(number);
}

/* From the sheet's row on. The far end of an edge is no fraction, and edges meet: rows that each
 * bring a new name and two numbers, the first of which is never a name, place nodes. */
static bool looks_like_places(struct sheet *sheet)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          seconds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool apart = true, fraction = false;
    unsigned rows = 0;
    do {
        const char *first = sheet_cell(sheet, 0), *second = sheet_cell(sheet, 1);
        fraction |= has_fraction(second);
        g_hash_table_add(seconds, g_strdup(second));
        apart = apart && has_numbers(sheet, 1, 2) && g_hash_table_add(names, g_strdup(first)) &&
                !g_hash_table_contains(names, second) && !g_hash_table_contains(seconds, first);
    } while ((++rows < SHEET_SAMPLE_ROWS || apart) && rows <= GRAPH_MAX_NODES &&
             sheet_next_data(sheet));
    return fraction || (apart && rows >= 3 && g_hash_table_size(seconds) > 1);
}

/* The header is the option columns, or else id,x,y. A first row of words makes way for it. */
static bool read_bare_nodes(struct draft *draft, struct sheet *sheet, bool *more, GError **error)
{
    const char *given = draft->options->columns;
    g_auto(GStrv) headings = g_strsplit(given                ? given
                                        : sheet->extent == 1 ? "id"
                                                             : "id,x,y",
                                        ",", -1);
    bool numbers = false;
    for (int column = 0; column < sheet->extent; column++) {
        double degrees = 0;
        numbers |=
            cell_degrees(sheet_cell(sheet, column), AXIS_LATITUDE, DECIMAL_POINT, &degrees, NULL) &&
            g_ascii_isdigit(*sheet_cell(sheet, column));
        numbers |= has_numbers(sheet, column, column);
    }
    if (!given && sheet->extent > 1 && !(sheet->extent == 3 && has_numbers(sheet, 1, 2)))
        return fail(error, SONDE_ERROR_INVALID,
                    "line %zu: the nodes' columns are not known: name them with the option "
                    "columns, such as id,lat,lon",
                    sheet->row.line);
    if (!given && sheet->extent > 1)
        draft_note(draft, "there is no header, so the columns are taken as id,x,y; the option "
                          "columns names others, such as id,lat,lon");
    if (numbers || has_point(sheet) || (sheet->extent == 1 && !heads_ids(sheet, draft)))
        sheet->next = sheet->row;
    return read_node_table(draft, sheet, headings, more, error);
}

/* A row of words above rows that have other things in them, in a file said to list nodes. */
static bool read_given_nodes(struct draft *draft, struct sheet *sheet, bool headed, bool *more,
                             GError **error)
{
    bool numbers = has_point(sheet);
    for (int column = 1; column < sheet->extent; column++)
        numbers |= has_numbers(sheet, column, column);
    bool known = headed || (!numbers && (sheet->extent > 1 || heads_ids(sheet, draft)));
    return known && !draft->options->columns ? read_headed_nodes(draft, sheet, more, error)
                                             : read_bare_nodes(draft, sheet, more, error);
}

static bool read_unknown(struct draft *draft, struct sheet *sheet, enum kind kind, bool *more,
                         GError **error)
{
    static const char *const weight[] = {"weight", NULL};
    if (sheet->extent == 2 && sheet_find_heading(sheet, weight) >= 0)
        return fail(error, SONDE_ERROR_INVALID, "line %zu: edges need both a source and a target",
                    sheet->row.line);
    struct sheet_place top = sheet->row;
    bool points_below = !has_point(sheet) && sheet_next_data(sheet) && has_point(sheet);
    sheet_return(sheet, top);
    if (points_below && kind != KIND_EDGES)
        return read_headed_nodes(draft, sheet, more, error);
    bool headed = find_unknown_header(sheet);
    struct sheet_place first = sheet->row;
    if (!headed || sheet_next_data(sheet)) {
        if (sheet->extent < 2 ||
            (kind != KIND_EDGES &&
             (cell_is_date(sheet_cell(sheet, 0)) || cell_is_date(sheet_cell(sheet, 1)) ||
              has_point(sheet) || looks_like_places(sheet))))
            return fail(error, SONDE_ERROR_INVALID,
                        "line %zu: this is no graph that can be told by its header or its shape: "
                        "head nodes id,lat,lon or id,x,y, or give that as the option columns; head "
                        "edges source,target,weight, or set the option format to edges",
                        first.line);
    }
    sheet_return(sheet, first);
    if (headed && sheet->separator != ' ')
        return read_headed_edges(draft, sheet, more, error);
    if (!headed && sheet->separator != ' ' && !has_numbers(sheet, 0, 0) &&
        !has_numbers(sheet, 2, 2))
        draft_note(draft, "line %zu is read as an edge; if it is a header, make it source,target",
                   first.line);
    if (!headed)
        sheet->next = first;
    return read_edges(draft, sheet, &(struct edge_columns){0, 1, 2, INT_MAX}, more, error);
}

/* Whether some row has spaces between its ends, though others or later cells have tabs or commas.
 */
static bool is_spaced(struct sheet *sheet)
{
    g_autoptr(GRegex) spaced = g_regex_new("^\\d+ +\\d+( |$)|^\\S+ \\S+ \\{", G_REGEX_RAW, 0, NULL);
    int rows = sheet->separator == '\t' ? INT_MAX : sheet->separator == ' ' ? 0 : SHEET_SAMPLE_ROWS;
    while (rows-- > 0 && sheet_next_data(sheet))
        if (strchr(sheet_cell(sheet, 0), ' ') &&
            g_regex_match(spaced, sheet_cell(sheet, 0), 0, NULL))
            return true;
    return false;
}

static bool is_never_header(const struct sheet *sheet G_GNUC_UNUSED,
                            const void *context G_GNUC_UNUSED)
{
    return false;
}

static bool read_top(struct draft *draft, struct sheet *sheet, enum kind kind, bool headed,
                     GError **error)
{
    struct sheet_place top = sheet->row;
    if (kind == KIND_MATRIX || (kind == KIND_AUTO && !headed)) {
        enum adjacency matrix = read_adjacency(draft, sheet, kind == KIND_MATRIX, error);
        if (matrix != ADJACENCY_ABSENT)
            return matrix == ADJACENCY_READ;
        sheet_return(sheet, top);
    }
    bool ok = true;
    for (bool more = true; ok && more; kind = KIND_AUTO, headed = true) {
        if (headed && kind != KIND_NODES && heads_edges(sheet)) {
            ok = read_headed_edges(draft, sheet, &more, error);
        } else if (kind == KIND_NODES ||
                   (kind != KIND_EDGES && (headed || heads_ids(sheet, draft)))) {
            ok = read_given_nodes(draft, sheet, headed, &more, error);
        } else {
            sheet->next = sheet->start; /* a short first row is an edge too, unless it is a title */
            while (sheet_next_data(sheet) && sheet->extent < 2 && sheet->row.at < top.at)
                ;
            ok = read_unknown(draft, sheet, kind, &more, error);
        }
    }
    return ok;
}

bool read_graph_table(struct draft *draft, const char *text, size_t length, GError **error)
{
    static const char *const kinds[] = {"auto", "nodes", "edges", "matrix", NULL};
    const char *format = draft->options->format;
    int kind = format ? text_find_heading(format, kinds) : KIND_AUTO;
    if (kind < 0)
        return fail(error, SONDE_ERROR_INVALID, "format must be nodes, edges, matrix or readings");
    g_auto(Sheet) sheet = {0};
    if (!sheet_open(&sheet, text, length, error))
        return false;
    bool spaced = is_spaced(&sheet), more = sheet_find_header(&sheet, is_header, draft);
    if (spaced && (!more || sheet_is_comment(&sheet) || !is_header(&sheet, draft))) {
        sheet_use_separator(&sheet, ' ');
        more = sheet_next_data(&sheet);
    }
    if (!more)
        return fail(error, SONDE_ERROR_SYNTAX, "the file has no rows");

    if (draft->options->columns && !draft->listed && kind == KIND_AUTO && !heads_edges(&sheet))
        kind = KIND_NODES;
    if (is_true_header(&sheet, draft))
        return read_top(draft, &sheet, kind, true, error);
    if (!sheet_find_header(&sheet, is_never_header, NULL))
        return fail(error, SONDE_ERROR_SYNTAX, "the file has no rows");
    return read_top(draft, &sheet, kind, false, error);
}
