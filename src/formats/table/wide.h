/* The node, and perhaps the quantity, that each column of a wide table belongs to. */
#pragma once

#include "layout.h"

bool wide_find_nodes(struct layout *layout, struct reading_context *context, GError **error);
