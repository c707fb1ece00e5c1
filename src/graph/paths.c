/* Dijkstra's search from many sources at once. Each node keeps the k best offers so far, of which
 * the first `settled` are final; the heap orders nodes by their best unsettled offer. */
#include "sonde/graph/nearest.h"

#include <math.h>

struct search {
    int k, size;
    struct neighbour *offers;
    int *settled;
    struct entry {
        double distance;
        int node;
    } * heap;
    int *place; /* of each node in the heap, or -1 */
};

static void put(struct search *s, int place, struct entry entry)
{
    s->heap[place] = entry;
    s->place[entry.node] = place;
}

static void rise(struct search *s, struct entry entry)
{
    int place = s->place[entry.node] < 0 ? s->size++ : s->place[entry.node];
    for (; place > 0 && s->heap[(place - 1) / 2].distance > entry.distance; place = (place - 1) / 2)
        put(s, place, s->heap[(place - 1) / 2]);
    put(s, place, entry);
}

static void replace_top(struct search *s, struct entry entry)
{
    int place = 0;
    for (int child = 1; child < s->size; place = child, child = 2 * child + 1) {
        child += child + 1 < s->size && s->heap[child + 1].distance < s->heap[child].distance;
        if (s->heap[child].distance >= entry.distance)
            break;
        put(s, place, s->heap[child]);
    }
    put(s, place, entry);
}

static void offer(struct search *s, int node, struct neighbour path)
{
    struct neighbour *offers = s->offers + (size_t)node * s->k;
    int place = 0;
    while (place < s->k - 1 && offers[place].index != path.index)
        place++;
    if (offers[place].distance <= path.distance)
        return;
    for (; place > 0 && offers[place - 1].distance > path.distance; place--)
        offers[place] = offers[place - 1];
    offers[place] = path;
    if (place == s->settled[node])
        rise(s, (struct entry){path.distance, node});
}

static struct neighbour settle_top(struct search *s)
{
    int node = s->heap[0].node;
    const struct neighbour *path = s->offers + (size_t)node * s->k + s->settled[node]++;
    if (s->settled[node] < s->k && path[1].index >= 0) {
        replace_top(s, (struct entry){path[1].distance, node});
    } else {
        s->size--;
        replace_top(s, s->heap[s->size]);
        s->place[node] = -1;
    }
    return *path;
}

struct neighbour *nearest_along_edges(const struct graph *graph, const double *length,
                                      int source_count, const int *sources, int k)
{
    size_t n = graph->node_count;
    g_autofree int *settled = g_new0(int, n);
    g_autofree int *place = g_new(int, n);
    g_autofree struct entry *heap = g_new0(struct entry, n);
    struct search s = {k, 0, g_new0(struct neighbour, n * k), settled, heap, place};
    for (size_t i = 0; i < n * k; i++)
        s.offers[i] = (struct neighbour){-1, INFINITY};
    memset(place, -1, n * sizeof *place);

    for (int j = 0; j < source_count; j++)
        offer(&s, sources[j], (struct neighbour){j, 0});
    while (s.size > 0) {
        int node = heap[0].node;
        struct neighbour path = settle_top(&s);
        for (int e = graph->first[node]; e < graph->first[node + 1]; e++)
            offer(&s, graph->neighbour[e],
                  (struct neighbour){path.index, path.distance + length[e]});
    }
    return s.offers;
}
