/* Nodes that have moved. A reading belongs to a site: the place where its node was at the time.
 * Sites are numbered as the nodes, then as the graph's former places. */
#pragma once

#include "sonde/graph/graph.h"

/* Does the node lie elsewhere than the one with its id in `before`? */
bool graph_node_moved(const struct graph *graph, int node, const struct graph *before);

/* Gives a graph that is not shared yet the former places of the one it follows. Node i has been at
 * its present place since[i]: -INFINITY is always, and NAN, or no array, as long as it had in
 * `before`. */
bool graph_inherit_past(struct graph *graph, const struct graph *before, const double *since,
                        GError **error);

int graph_site_at(const struct graph *graph, int node, double time);
int graph_node_of_site(const struct graph *graph, int site);

/* A graph with a node for each site. A former place has its node's edges, or finds its own if they
 * came from coordinates. */
struct graph *graph_of_sites(struct graph *graph, GError **error);
