/* The columns that make up a row's time, and its zone. */
#pragma once

#include "layout.h"

/* Whether it is a usual heading for a time or a date, with or without a zone; or for a year. */
bool heading_is_of_time(const char *heading);
bool heading_is_of_year(const char *heading);

/* Gives those columns their roles. A table may have none. */
bool times_find(struct layout *layout, struct reading_context *context, GError **error);
