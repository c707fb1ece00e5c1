/* Rows of cells from delimited text, on libcsv. Finds the separator, counts lines, and skips empty
 * rows. */
#pragma once

#include "sonde/base/error.h"

#include <csv.h>

enum {
    SHEET_SAMPLE_ROWS = 64, /* the separator and the header are sought among this many */
    SHEET_MAX_ROW_BYTES = 64 << 20,
    SHEET_MAX_ROW_LINES = 20, /* also bounds the work that an unclosed quotation mark makes */
    SHEET_MAX_CELLS = 500000,
};

struct sheet_place {
    const char *at;
    size_t line; /* that starts there */
};

struct sheet {
    char separator; /* ' ' stands for any run of spaces and tabs */
    struct sheet_place start, next;
    const char *end;

    /* The row last read. */
    struct sheet_place row;
    const char *fault; /* why it has no cells, or NULL */
    int count;         /* of cells */
    int extent;        /* the same without the empty ones at its end */

    struct csv_parser parser;
    char *cells; /* each ends with a NUL */
    size_t cells_used, cells_room;
    size_t *offsets;
    int offsets_room;
    bool row_ended;
    bool plain; /* its lines are short and end with LF, so far */
};

/* Borrows the text. False if it is not UTF-8. Clear the sheet in either case. */
bool sheet_open(struct sheet *sheet, const char *text, size_t length, GError **error);
void sheet_clear(struct sheet *sheet);
typedef struct sheet Sheet;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)

/* Overrules the separator that was found, and goes back to the start. */
void sheet_use_separator(struct sheet *sheet, char separator);

/* Reads the next row that is not empty; false at the end. */
bool sheet_next(struct sheet *sheet);

/* Whether the row starts with # or %. */
bool sheet_is_comment(const struct sheet *sheet);

/* sheet_next, passing comments. */
static inline bool sheet_next_data(struct sheet *sheet)
{
    bool more = false;
    while ((more = sheet_next(sheet)) && sheet_is_comment(sheet))
        ;
    return more;
}

/* Reads the row at `place` again. */
static inline void sheet_return(struct sheet *sheet, struct sheet_place place)
{
    sheet->next = place;
    sheet_next(sheet);
}

/* Puts the row's line before the error's message, and is false. */
static inline bool sheet_blame(const struct sheet *sheet, GError **error)
{
    g_prefix_error(error, "line %zu: ", sheet->row.line);
    return false;
}

/* "" for a column that the row does not have, or for -1. */
static inline const char *sheet_cell(const struct sheet *sheet, int column)
{
    return column >= 0 && column < sheet->count ? sheet->cells + sheet->offsets[column] : "";
}

/* A cell that holds a name, without the apostrophe that write_csv_text may have put first. */
const char *sheet_text(const struct sheet *sheet, int column);

/* The column of the row that bears the earliest of names (see text_find_heading), or -1. */
int sheet_find_heading(const struct sheet *sheet, const char *const *names);

/* Reads the row that heads the table, passing titles and comments: the first that is as wide as
 * most rows and, if any such row does, satisfies is_header. False if there is none. */
bool sheet_find_header(struct sheet *sheet, bool (*is_header)(const struct sheet *, const void *),
                       const void *context);

/* Whether a spreadsheet would run the text as a formula, or take its first character for the
 * apostrophe that prevents that. */
bool sheet_needs_apostrophe(const char *text);
