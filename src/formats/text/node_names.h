/* Finds the node that a file or a sender means: by its id, or else by the one id that differs from
 * the name in letter case or Unicode form alone. */
#pragma once

#include "sonde/graph/graph.h"

struct node_names {
    const struct graph *graph;
    GHashTable *folded, *unpadded; /* made on the first miss */
};

void node_names_clear(struct node_names *names);
typedef struct node_names NodeNames;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NodeNames, node_names_clear)

/* The node's index, or -1. */
int node_names_find(struct node_names *names, const char *name, GError **error);
