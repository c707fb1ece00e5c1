/* What each column of a table of readings holds, and how its cells are spelt. */
#pragma once

#include "../sheet/cells.h"
#include "../sheet/sheet.h"

/* A column that the table lacks is -1. A wide table lacks `node`. */
struct layout {
    struct sheet_place header;
    int width;
    int time, clock; /* clock: the time of day, where it has its own column */
    int node, value, id;
    enum dates dates;
    enum decimal_mark decimal;
};

/* Leaves the sheet on the header. */
bool layout_find(struct layout *layout, struct sheet *sheet, const struct table_options *options,
                 GError **error);

static inline bool layout_holds_values(const struct layout *layout, int column)
{
    return layout->node >= 0 ? column == layout->value
                             : column != layout->time && column != layout->clock;
}

/* The text of the row's time, put together in `joined` if it spans two columns. */
enum { TIME_TEXT_SIZE = 96 };
const char *layout_time_text(const struct layout *layout, const struct sheet *sheet,
                             char joined[TIME_TEXT_SIZE]);
