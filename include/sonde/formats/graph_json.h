/* The `nodes` and `edges` of the body that creates a session. */
#pragma once

#include "sonde/graph/graph.h"

#include <jansson.h>

/* Reads body.nodes and body.edges, and ignores the body's other keys. Node i of the graph is
 * nodes[i]. Without `nodes` the edges name them; without `edges` they come from the coordinates.
 * extra_keys (NULL-terminated, or NULL) may also stand in a node, for the caller to read. */
struct graph *graph_from_json(const json_t *body, const char *const *extra_keys, GError **error);

/* One element of `nodes`. The id is borrowed from json. */
bool node_from_json(const json_t *json, const char *const *extra_keys, struct node *node,
                    GError **error);

/* {id, lat, lon}, {id, x, y} or {id} */
json_t *node_to_json(const struct node *node);

/* {nodes, edges}, which graph_from_json turns into the same graph. Edges that came from the
 * coordinates are left out unless with_derived_edges. */
json_t *graph_to_json(const struct graph *graph, bool with_derived_edges);
