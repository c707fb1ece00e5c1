/* table_read, for a caller that also wants the names of the nodes. */
#pragma once

#include "sonde/formats/table.h"

/* Without options->graph, appends to `nodes`, which frees them, the ids in order of their index. */
bool table_read_nodes(const char *text, size_t length, const struct table_options *options,
                      const struct table_sink *sink, GPtrArray *nodes, GError **error);
