/* An undirected weighted graph with string ids and optional coordinates. A finished graph never
 * changes, and threads share it by reference. */
#pragma once

#include "sonde/base/error.h"

enum { GRAPH_MAX_NODES = 250000, GRAPH_MAX_EDGES = 5000000, GRAPH_MAX_ID_BYTES = 256 };
enum { GRAPH_MAX_FORMER_PLACES = 10000 };

enum coordinates { COORDINATES_NONE, COORDINATES_PLANE, COORDINATES_GLOBE };

struct node {
    char *id;
    enum coordinates coordinates;
    double x, y; /* on the globe, longitude and latitude in degrees */
    bool has_elevation;
    double elevation; /* in any one unit */
};

struct edge {
    int source, target; /* source < target */
    double weight;      /* a similarity, above zero */
};

/* A node was at (x, y) before the time `until`. */
struct former_place {
    int node, padding;
    double until, x, y;
};

struct graph {
    int node_count;
    struct node *nodes;
    enum coordinates coordinates; /* NONE unless every node has them */

    int edge_count;
    struct edge *edges; /* each once, sorted */
    bool edges_derived; /* joined from the coordinates, because none were given */

    /* Node i's neighbours are neighbour[first[i] .. first[i + 1] - 1]. */
    int *first, *neighbour;
    double *neighbour_weight;

    int component_count;
    int *component; /* of each node */

    int former_count;
    struct former_place *former; /* by node, then time */

    int self_loops_dropped, edges_merged; /* what the builder tidied */
    GHashTable *index;
};

struct graph *graph_ref(struct graph *graph);
void graph_unref(struct graph *graph); /* accepts NULL */
typedef struct graph Graph;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_unref)

/* The node's index, or -1. */
int graph_find(const struct graph *graph, const char *id);

/* The space in which a graph's distances are taken. Both need coordinates. */
struct embedding {
    enum coordinates coordinates;
    double x, y, extent;
    double east[3], north[3]; /* unit vectors, in the middle of the nodes */
};
struct embedding graph_embedding(const struct graph *graph);

/* Three numbers whose straight distances follow the true ones, at a scale of their own. */
void graph_point(const struct embedding *embedding, double x, double y, double point[3]);

/* Those of each node. The caller frees them. */
double *graph_points(const struct graph *graph);

/* The standard deviation and the mean of the elevations that nodes have; 0 if under three do. */
double graph_elevation_spread(const struct graph *graph, double *mean);

/* L = D - W, or I - D^-1/2 W D^-1/2 with zero rows for isolated nodes. The caller frees it. */
double *graph_laplacian(const struct graph *graph, bool normalised);

struct graph_builder;
struct graph_builder *graph_builder_new(void);
void graph_builder_free(struct graph_builder *builder); /* accepts NULL */
typedef struct graph_builder GraphBuilder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GraphBuilder, graph_builder_free)

/* Copies the node and returns its index, or -1 for a repeated or bad id, bad coordinates, or
 * too many nodes. */
int graph_builder_add_node(struct graph_builder *builder, const struct node *node, GError **error);
int graph_builder_find(const struct graph_builder *builder, const char *id);

/* Refuses negative and non-finite weights. Self-loops and zero weights are dropped; repeated and
 * opposite edges merge to the larger weight. */
bool graph_builder_add_edge(struct graph_builder *builder, int source, int target, double weight,
                            GError **error);

/* Empties the builder into a graph; NULL if it has no node. With derive_edges, a graph that has
 * coordinates and was given no edge joins each node to its nearest neighbours. */
struct graph *graph_builder_finish(struct graph_builder *builder, bool derive_edges,
                                   GError **error);
