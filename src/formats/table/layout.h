/* What each column under one header holds. A file may have several headers. */
#pragma once

#include "../sheet/cells.h"
#include "../sheet/places.h"
#include "../sheet/sheet.h"
#include "../text/node_names.h"

/* In the order of the names in account.c. The time's come first. */
enum role {
    ROLE_TIME,
    ROLE_CLOCK,
    ROLE_YEAR,
    ROLE_MONTH,
    ROLE_DAY,
    ROLE_DAY_OF_YEAR,
    ROLE_HOUR,
    ROLE_MINUTE,
    ROLE_SECOND,
    ROLE_ZONE,
    ROLE_NODE,
    ROLE_QUANTITY,
    ROLE_ID,
    ROLE_SINGLES, /* a header has at most one of each above */
    ROLE_VALUE = ROLE_SINGLES,
    ROLE_PLACE,
    ROLE_RECORD,
    ROLE_IGNORED,
};

struct column {
    const char *heading, *name, *unit; /* the unit may be "" */
    const char *example;               /* the first cell that is not missing, or "" */
    /* How many cells of the first rows are of each kind. A whole number is a number too. */
    uint8_t numbers, wholes, dates, texts, nodes, quantities;
    uint8_t with_clock, absolute; /* as in struct date_shape */
    bool filters;                 /* the option where names it */

    enum role role;
    const char *node;     /* of a wide table's values */
    const char *quantity; /* of its values, where the heading says */
    const char *excuse;   /* why a wide table's column is left out, if a number in it is a loss */
};

enum { LEADING_COLUMNS = 64 }; /* whose cells are examined closely, whatever their headings */
enum { LABELS_ABOVE = 3, LABELS_BELOW = 6, MAX_CONDITIONS = 64 };

struct layout {
    size_t line;
    int width;
    struct column *columns;
    /* The rows that may label the columns too: those just above the header, then those below. */
    GPtrArray *labels; /* each is `width` strings */
    int labels_above, preamble_rows;
    struct stated_zone noted_zone; /* in a note above */
    struct sheet_place body;
    int sampled_rows;
    bool counts; /* the first column goes up by one from row to row */
    GStringChunk *strings;

    enum { SHAPE_WIDE, SHAPE_LONG, SHAPE_ONE_NODE } shape;
    int column_of[ROLE_SINGLES], axis[AXIS_COUNT]; /* -1 for none */
    GArray *values;          /* of int: the columns that hold them, ascending */
    struct stated_zone zone; /* of the time's heading, or of the note */
    int zone_unit;           /* of a number in the zone's column, in seconds */
    int condition_count;
    struct condition {
        int column; /* -1 if this header lacks it */
        const char *heading, *value;
    } conditions[MAX_CONDITIONS];
};

/* What a refusal asks of the user. */
struct question {
    const char *option;
    json_t *choices;    /* values that the option could take */
    json_t *quantities; /* [{name, unit}], if the trouble is that there are several */
};

/* What stays the same from header to header. */
struct reading_context {
    const struct table_options *options;
    struct node_names known;
    struct question question;
    int claimed_width; /* of the widest header that memory was claimed for */
    size_t headers;    /* met so far */
};

static inline const char *layout_cell(const struct layout *layout, const struct sheet *sheet,
                                      enum role role)
{
    return sheet_cell(sheet, layout->column_of[role]);
}

/* How many of the columns of values the row reaches. A short row must cost little. */
static inline unsigned layout_values_in_row(const struct layout *layout, const struct sheet *sheet)
{
    return MIN(layout->values->len, (unsigned)sheet->extent);
}

static inline bool layout_is_timed(const struct layout *layout)
{
    return layout->column_of[ROLE_TIME] >= 0 || layout->column_of[ROLE_YEAR] >= 0;
}

static inline void layout_assign(struct layout *layout, int column, enum role role)
{
    if (column < 0)
        return;
    layout->columns[column].role = role;
    if (role < ROLE_SINGLES)
        layout->column_of[role] = column;
    else if (role == ROLE_VALUE)
        g_array_append_val(layout->values, column);
}
