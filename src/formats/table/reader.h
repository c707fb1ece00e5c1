/* table_read, for a caller that also wants the table's own nodes. */
#pragma once

#include "../sheet/places.h"

/* Filled only without options->graph. */
struct table_nodes {
    GPtrArray *ids; /* in order of their index */
    /* If `placed` is set beforehand: each node's coordinates, as the first of its rows with any
     * spells them. AXIS_COUNT strings to a node, NULL where there is none. */
    bool placed;
    GPtrArray *cells;
    size_t moved; /* rows that put a node elsewhere */
};

void table_nodes_clear(struct table_nodes *nodes);
typedef struct table_nodes TableNodes;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableNodes, table_nodes_clear)

bool table_read_nodes(const char *text, size_t length, const struct table_options *options,
                      const struct table_sink *sink, struct table_nodes *nodes, GError **error);

/* The same, for the account and the nodes alone. */
bool table_examine(const char *text, size_t length, const struct table_options *options,
                   json_t *account, struct table_nodes *nodes, GError **error);
