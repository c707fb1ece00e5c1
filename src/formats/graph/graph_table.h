/* What the readers of node lists and of edge lists share. */
#pragma once

#include "draft.h"

/* Only these plain words begin a second table. */
static inline bool graph_table_starts_edges(const struct sheet *sheet)
{
    return !g_ascii_strcasecmp(sheet_cell(sheet, 0), "source") &&
           !g_ascii_strcasecmp(sheet_cell(sheet, 1), "target");
}

static inline bool graph_table_check_row(const struct sheet *sheet, int width, GError **error)
{
    if (sheet->fault)
        return fail(error, SONDE_ERROR_SYNTAX, "%s", sheet->fault);
    return sheet->extent <= width ||
           fail(error, SONDE_ERROR_INVALID, "the row has %d cells but the header has %d",
                sheet->extent, width);
}

/* Reads the rows from the sheet's next on. Leaves the sheet on the row after the table, and *more
 * true if there is one. */
bool read_node_table(struct draft *draft, struct sheet *sheet, char *const *headings, bool *more,
                     GError **error);
