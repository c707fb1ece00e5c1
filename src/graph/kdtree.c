/* An implicit k-d tree: the middle of each range splits it on its widest axis. */
#include "sonde/graph/nearest.h"

#include <math.h>

enum { LEAF = 8 };

struct site {
    double at[3];
    int index, axis;
};

static int widest_axis(const struct site *sites, int count)
{
    int widest = 0;
    double most = -1;
    for (int axis = 0; axis < 3; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int i = 0; i < count; i++) {
            low = MIN(low, sites[i].at[axis]);
            high = MAX(high, sites[i].at[axis]);
        }
        if (high - low > most) {
            most = high - low;
            widest = axis;
        }
    }
    return widest;
}

static int along_axis(const void *a, const void *b, void *axis)
{
    double x = ((const struct site *)a)->at[*(int *)axis];
    double y = ((const struct site *)b)->at[*(int *)axis];
    return (x > y) - (x < y);
}

static void build(struct site *sites, int count)
{
    if (count <= LEAF)
        return;
    int axis = widest_axis(sites, count), middle = count / 2;
    g_qsort_with_data(sites, count, sizeof *sites, along_axis, &axis);
    sites[middle].axis = axis;
    build(sites, middle);
    build(sites + middle + 1, count - middle - 1);
}

/* best[k] holds squared distances, ascending. */
static void offer(const struct site *site, const double *query, int k, struct neighbour *best)
{
    double squared = 0;
    for (int axis = 0; axis < 3; axis++)
        squared += (site->at[axis] - query[axis]) * (site->at[axis] - query[axis]);
    if (squared >= best[k - 1].distance)
        return;
    int place = k - 1;
    for (; place > 0 && best[place - 1].distance > squared; place--)
        best[place] = best[place - 1];
    best[place] = (struct neighbour){site->index, squared};
}

static void search(const struct site *sites, int count, const double *query, int k,
                   struct neighbour *best)
{
    if (count <= LEAF) {
        for (int i = 0; i < count; i++)
            offer(&sites[i], query, k, best);
        return;
    }
    int middle = count / 2;
    const struct site *split = &sites[middle];
    const struct site *half[] = {sites, split + 1};
    int size[] = {middle, count - middle - 1};
    double gap = query[split->axis] - split->at[split->axis];
    int near = gap > 0;
    search(half[near], size[near], query, k, best);
    offer(split, query, k, best);
    if (gap * gap < best[k - 1].distance)
        search(half[!near], size[!near], query, k, best);
}

struct kdtree {
    int count;
    struct site sites[];
};

struct kdtree *kdtree_new(int count, const double *points)
{
    struct kdtree *tree = g_malloc(sizeof *tree + count * sizeof(struct site));
    tree->count = count;
    for (size_t i = 0; i < (size_t)count; i++)
        tree->sites[i] =
            (struct site){{points[3 * i], points[3 * i + 1], points[3 * i + 2]}, (int)i, 0};
    build(tree->sites, count);
    return tree;
}

void kdtree_nearest(const struct kdtree *tree, const double query[3], int k,
                    struct neighbour *nearest)
{
    for (int j = 0; j < k; j++)
        nearest[j] = (struct neighbour){-1, INFINITY};
    search(tree->sites, tree->count, query, k, nearest);
    for (int j = 0; j < k; j++)
        nearest[j].distance = sqrt(nearest[j].distance);
}

struct neighbour *nearest_in_space(int point_count, const double *points, int query_count,
                                   const double *queries, int k)
{
    g_autofree struct kdtree *tree = kdtree_new(point_count, points);
    struct neighbour *found = g_new0(struct neighbour, (size_t)query_count * k);
    for (size_t q = 0; q < (size_t)query_count; q++)
        kdtree_nearest(tree, queries + 3 * q, k, found + q * k);
    return found;
}
