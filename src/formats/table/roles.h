/* Which columns hold the nodes, the quantities and the values. */
#pragma once

#include "layout.h"

/* Gives every column of a sampled header its role, or refuses the table. */
bool roles_assign(struct layout *layout, struct reading_context *context, GError **error);

/* Whether the heading is a usual one for a column that names quantities. */
bool heading_names_quantities(const char *heading);
