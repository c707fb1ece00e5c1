/* The time of a row, put together from its columns. */
#pragma once

#include "layout.h"

enum { TIME_TEXT_SIZE = 128 };

/* How a time of day is written when it is a bare number, which only the whole file can show. */
enum bare_clock { CLOCK_HOURS, CLOCK_HHMM, CLOCK_HHMMSS, CLOCK_FORMS };

/* The form that the row's own time of day suggests, or -1 if it is not a bare number. */
int row_clock_form(const struct layout *layout, const struct sheet *sheet);

/* The row's date and time as one text, in `joined` if it spans columns. "" if it has no date. */
const char *row_time_text(const struct layout *layout, const struct sheet *sheet,
                          enum bare_clock form, char joined[TIME_TEXT_SIZE]);

/* The zone in the row's own column, or else in the header. */
bool row_zone(const struct layout *layout, const struct sheet *sheet, struct stated_zone *zone,
              GError **error);
