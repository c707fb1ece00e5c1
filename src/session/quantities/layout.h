/* Which stored quantity each of the settings' is. */
#pragma once

#include "../state.h"

/* The quantities of `settings` in their order, each with the record of its name or a new one, and
 * then the records that are left over. *known is their count. The caller frees them. */
struct quantity *quantities_lay_out(const struct settings *settings,
                                    const struct quantity_record *records, int record_count,
                                    int *known);

/* settings_patched(), which also follows a patch's `was` in the settings and in the records' names.
 * A session that first names quantities keeps the one that it had, with the settings that it had.
 */
json_t *quantities_patched(json_t *given, json_t *patch, struct quantity_record *records,
                           int record_count, GError **error);
