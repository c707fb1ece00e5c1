/* Matrix Market, in coordinate or array form. Its nodes are 1 to n. */
#include "../text/text.h"
#include "draft.h"

struct banner {
    bool array, pattern, triangle;
    gint64 size, entries;
};

static bool cell_is(const struct sheet *sheet, int column, const char *word)
{
    return g_ascii_strcasecmp(sheet_cell(sheet, column), word) == 0;
}

static bool read_whole(const struct sheet *sheet, int column, const char *what, gint64 least,
                       gint64 most, gint64 *number, GError **error)
{
    return g_ascii_string_to_signed(sheet_cell(sheet, column), 10, least, most, number, NULL) ||
           fail(error, SONDE_ERROR_INVALID,
                "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                ", not '%s'",
                what, least, most, EXCERPT(sheet_cell(sheet, column)));
}

static bool read_banner(struct sheet *sheet, struct banner *banner, GError **error)
{
    sheet_next(sheet);
    banner->array = cell_is(sheet, 2, "array");
    banner->pattern = cell_is(sheet, 3, "pattern") && !banner->array;
    banner->triangle = cell_is(sheet, 4, "symmetric");
    if (cell_is(sheet, 4, "skew-symmetric"))
        return fail(error, SONDE_ERROR_INVALID, "a skew-symmetric matrix has negative weights");
    if (cell_is(sheet, 3, "complex"))
        return fail(error, SONDE_ERROR_INVALID, "weights cannot be complex");
    if (!banner->array && !cell_is(sheet, 2, "coordinate"))
        return fail(error, SONDE_ERROR_SYNTAX,
                    "the banner must say 'matrix coordinate' or 'matrix array'");
    if (!sheet_next_data(sheet))
        return fail(error, SONDE_ERROR_SYNTAX, "the line of sizes is missing");
    gint64 n = 0, columns = 0;
    if (!read_whole(sheet, 0, "the number of rows", 1, GRAPH_MAX_NODES, &n, error) ||
        !read_whole(sheet, 1, "the number of columns", 1, G_MAXINT, &columns, error))
        return false;
    if (n != columns)
        return fail(error, SONDE_ERROR_INVALID, "the matrix is %d by %d, and a graph's is square",
                    (int)n, (int)columns);
    banner->size = n;
    banner->entries = banner->triangle ? n * (n + 1) / 2 : n * n;
    return banner->array ||
           read_whole(sheet, 2, "the number of entries", 0, G_MAXINT, &banner->entries, error);
}

static bool read_coordinate(struct draft *draft, const struct sheet *sheet,
                            const struct banner *banner, GError **error)
{
    gint64 row = 0, column = 0;
    if (!read_whole(sheet, 0, "the row", 1, banner->size, &row, error) ||
        !read_whole(sheet, 1, "the column", 1, banner->size, &column, error))
        return false;
    if (!banner->pattern && sheet->extent < 3)
        return fail(error, SONDE_ERROR_INVALID, "the entry has no value");
    return draft_add_entry(draft, (int)row - 1, (int)column - 1,
                           banner->pattern ? "1" : sheet_cell(sheet, 2), DECIMAL_POINT, error);
}

bool read_matrix_market(struct draft *draft, const char *text, size_t length, GError **error)
{
    g_auto(Sheet) sheet = {0};
    struct banner banner = {0};
    if (!sheet_open(&sheet, text, length, error))
        return false;
    sheet_use_separator(&sheet, ' ');
    if (!read_banner(&sheet, &banner, error) || !draft_number_ends(draft, banner.size, 1, error))
        return sheet_blame(&sheet, error);
    gint64 count = 0;
    for (int row = 0, column = 0; sheet_next_data(&sheet); count++) {
        if (count >= banner.entries)
            continue;
        if (banner.array
                ? !draft_add_entry(draft, row, column, sheet_cell(&sheet, 0), DECIMAL_POINT, error)
                : !read_coordinate(draft, &sheet, &banner, error))
            return sheet_blame(&sheet, error);
        if (++row == banner.size) { /* an array runs down its columns */
            column++;
            row = banner.triangle && banner.array ? column : 0;
        }
    }
    return count == banner.entries ||
           fail(error, SONDE_ERROR_INVALID,
                "the file declares %" G_GINT64_FORMAT " entries but has %" G_GINT64_FORMAT,
                banner.entries, count);
}
