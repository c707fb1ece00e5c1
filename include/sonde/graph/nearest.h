/* Nearest neighbours, in space and along edges. */
#pragma once

#include "sonde/graph/graph.h"

#include <math.h>

static inline double distance_between(const double a[3], const double b[3])
{
    double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return sqrt(x * x + y * y + z * z);
}

struct neighbour {
    int index; /* -1 where fewer than k exist */
    double distance;
};

struct kdtree;                                              /* free it with g_free */
struct kdtree *kdtree_new(int count, const double *points); /* copies points[3 count] */
void kdtree_nearest(const struct kdtree *tree, const double query[3], int k,
                    struct neighbour *nearest); /* k of them, nearest first */

/* For each of queries[3 query_count], its k nearest of points[3 point_count], nearest first.
 * The caller frees the query_count x k result. O((points + k queries) log points). */
struct neighbour *nearest_in_space(int point_count, const double *points, int query_count,
                                   const double *queries, int k);

/* For each node, its k nearest of the nodes sources[source_count] by shortest path, as indices
 * into sources. length[] parallels graph->neighbour. O(k edges log). */
struct neighbour *nearest_along_edges(const struct graph *graph, const double *length,
                                      int source_count, const int *sources, int k);
