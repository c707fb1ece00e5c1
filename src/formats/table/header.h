/* A header with the rows around it that label its columns, and a sample of the rows below. */
#pragma once

#include "layout.h"

/* Whether the row could head a table of readings. */
bool header_is_likely(const struct sheet *sheet, const struct table_options *options);

/* Reads the file's first header. False if it has no rows. */
bool header_find(struct sheet *sheet, const struct table_options *options);

/* Takes the sheet's row as a header, whose notes begin at `preamble`. No column has a role yet.
 * Leaves the sheet before the first row of readings. */
struct layout *header_read(struct sheet *sheet, struct sheet_place preamble,
                           struct reading_context *context, GError **error);

/* Whether two headers and their labels say the same. */
bool header_equals(const struct layout *one, const struct layout *other);

/* Counts the kinds of cell in the first rows. */
void header_sample(struct layout *layout, struct sheet *sheet, struct reading_context *context);

void layout_free(struct layout *layout); /* accepts NULL */
