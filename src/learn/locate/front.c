/* An event that leaves a source at time t0 comes to a node at distance d at
 *     t0 + travel (d / mean d)^power + error,
 * where the power is 1 if it is carried and 2 if it diffuses, and the error has long tails and
 * grows with the journey. An arrival is known only to lie between two readings. */
#include "front.h"

#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"

enum {
    LEAST_ARRIVALS = 4,
    EARLY = 20, /* arrivals that are fitted; later ones say more of the wind than of the source */
    RINGS = 10,
    SHORTLIST = 48, /* candidates */
};

/* Wind and terrain move neighbours' arrivals together, so they count as this many at most. */
static const double INDEPENDENT_ARRIVALS = 10;
/* Against a node that the event reached at once, the odds of one that was read and stayed quiet: it
 * can only be the nearest node, upstream of the source. */
static const double QUIET_ODDS = 0.15;

struct front {
    const struct event *event;
    int count;                      /* of early arrivals */
    double after[EARLY], by[EARLY]; /* in spans from the onset to the last of them */
    double window;                  /* likewise */
    double *distance;               /* nodes x count, in typical edges */
};

/* In typical edges: straight distances where the edges came from them, else 1 / sqrt(weight). */
static double *edge_lengths(const struct graph *graph)
{
    size_t ends = 2 * (size_t)graph->edge_count;
    double *length = linalg_zeros(ends, 1);
    g_autofree double *points = graph->edges_derived ? graph_points(graph) : NULL;
    for (size_t i = 0; i < (size_t)graph->node_count; i++) {
        for (int e = graph->first[i]; e < graph->first[i + 1]; e++) {
            double square = points ? DBL_MIN : 1 / graph->neighbour_weight[e];
            for (size_t axis = 0, j = graph->neighbour[e]; points && axis < 3; axis++)
                square += pow(points[3 * i + axis] - points[3 * j + axis], 2);
            length[e] = sqrt(square);
        }
    }
    g_autofree double *sorted = g_memdup2(length, ends * sizeof(double));
    double typical = linalg_quantile(ends, sorted, 0.5);
    for (size_t e = 0; e < ends; e++)
        length[e] /= typical;
    return length;
}

/* A source lies anywhere around its node, so no distance is below a third of an edge. Nodes with no
 * path between them are as far apart as any. */
static void distances_from(const struct graph *graph, const double *length, int node, double *out)
{
    g_autofree struct neighbour *paths = nearest_along_edges(graph, length, 1, &node, 1);
    double farthest = 0;
    for (int i = 0; i < graph->node_count; i++)
        farthest = paths[i].index < 0 ? farthest : fmax(farthest, paths[i].distance);
    for (int i = 0; i < graph->node_count; i++)
        out[i] = hypot(fmin(paths[i].distance, 2 * farthest), 1.0 / 3);
}

/* Student's t with two degrees of freedom. */
static double error_below(double z)
{
    return isinf(z) ? z > 0 : 0.5 + z / (2 * sqrt(2 + z * z));
}

/* log p(the early arrivals | that they were early), where they are due at start + travel x way. */
static double timing(const struct front *front, const double *way, double start, double travel,
                     double scatter)
{
    double product = 1;
    for (int k = 0; k < front->count; k++) {
        double due = start + travel * way[k];
        double scale = scatter * (travel * way[k] + 0.2) + 0.05 * front->window;
        double by = error_below((front->by[k] - due) / scale);
        product *= fmax(by - error_below((front->after[k] - due) / scale), 1e-12) /
                   fmax(error_below((1 - due) / scale), 0.5);
    }
    return log(product);
}

/* The mean of the tempered likelihood over the start, the speed and the scatter. */
static double mean_timing(const struct front *front, const double *way, double temper)
{
    static const double starts[] = {0, 0.07, 0.15, 0.25, 0.4, 0.7}; /* spans before the onset */
    double sum = 0;
    int terms = 0;
    for (size_t s = 0; s < G_N_ELEMENTS(starts); s++) {
        double start = -starts[s] - front->window / 2;
        for (int v = 0; v < 12; v++) {
            for (int e = 0; e < 4; e++, terms++)
                sum += exp(temper * timing(front, way, start, (1 - start) * 1.3 * pow(0.86, v),
                                           ldexp(0.05, e)));
        }
    }
    return sum / terms;
}

/* The Bayes factor for y falling as x grows, against neither telling of the other, from `worth`
 * independent pairs (Zellner's prior, with g = worth). Changes in y below 0.2 count for little. */
static double falling(int count, const double *x, const double *y, double worth)
{
    double mean_x = 0, mean_y = 0, xx = DBL_MIN, yy = count * 0.2 * 0.2, xy = 0;
    for (int k = 0; k < count; k++) {
        mean_x += x[k] / count;
        mean_y += y[k] / count;
    }
    for (int k = 0; k < count; k++) {
        xx += (x[k] - mean_x) * (x[k] - mean_x);
        yy += (y[k] - mean_y) * (y[k] - mean_y);
        xy += (x[k] - mean_x) * (y[k] - mean_y);
    }
    double r = fmin(xy / sqrt(xx) / sqrt(yy), 0);
    return pow(1 + worth, (worth - 2) / 2) * pow(1 + worth * (1 - r * r), -(worth - 1) / 2);
}

static double likelihood(const struct front *front, size_t nodes, int source)
{
    double worth = fmin(front->count, INDEPENDENT_ARRIVALS), mean = 0, sum = 0;
    double way[EARLY] = {0}, log_way[EARLY] = {0}, log_peak[EARLY] = {0};
    for (int k = 0; k < front->count; k++)
        mean += front->distance[k * nodes + source] / front->count;
    for (int power = 1; power <= 2; power++) {
        for (int k = 0; k < front->count; k++)
            way[k] = pow(front->distance[k * nodes + source] / mean, power);
        sum += mean_timing(front, way, worth / front->count);
    }
    for (int k = 0; k < front->count; k++) {
        log_way[k] = log(front->distance[k * nodes + source]);
        log_peak[k] = log(front->event->arrivals[k].peak);
    }
    return sum * falling(front->count, log_way, log_peak, worth);
}

static int compare_neighbours(const void *a, const void *b)
{
    const struct neighbour *x = a, *y = b;
    return x->distance != y->distance ? (x->distance < y->distance ? -1 : 1) : x->index - y->index;
}

/* All nodes, by how near they are to one of the earliest arrivals. */
static struct neighbour *rank_candidates(const struct front *front, size_t nodes)
{
    struct neighbour *ranked = g_new0(struct neighbour, nodes);
    for (size_t i = 0; i < nodes; i++) {
        ranked[i] = (struct neighbour){(int)i, INFINITY};
        for (int k = 0; k < front->count; k++)
            ranked[i].distance = fmin(ranked[i].distance, front->distance[k * nodes + i] + k / 4.0);
    }
    qsort(ranked, nodes, sizeof *ranked, compare_neighbours);
    return ranked;
}

/* The Bayes factor for the highest peaks falling with distance. A plume's edges are faint at any
 * distance, so only the highest in each ring of nodes counts. */
static double weakening(const struct event *event, const double *distance)
{
    g_autofree struct neighbour *outwards = g_new0(struct neighbour, event->count);
    for (int k = 0; k < event->count; k++)
        outwards[k] = (struct neighbour){k, distance[event->arrivals[k].node]};
    qsort(outwards, event->count, sizeof *outwards, compare_neighbours);
    int rings = MIN(event->count, RINGS);
    double log_way[RINGS] = {0}, log_peak[RINGS] = {0};
    for (int k = 0, last = -1; k < event->count; k++) {
        int ring = k * rings / event->count;
        double height = log(event->arrivals[outwards[k].index].peak);
        if (ring != last || height > log_peak[ring]) {
            log_way[ring] = log(outwards[k].distance);
            log_peak[ring] = height;
        }
        last = ring;
    }
    return falling(rings, log_way, log_peak, rings);
}

/* What leaves a source comes later and weaker the farther it goes. Weather that crosses the network
 * does not weaken, and patches that come and go by chance keep no order. Each must be believed. */
static double credibility(const struct event *event, const double *distance)
{
    g_autofree double *way = linalg_zeros(event->count, 2);
    double *earliness = way + event->count;
    for (int k = 0; k < event->count; k++) {
        const struct arrival *arrival = &event->arrivals[k];
        way[k] = distance[arrival->node];
        earliness[k] = k > 0 && arrival->by == arrival[-1].by ? earliness[k - 1] : -k;
    }
    /* The source was chosen to fit the times, which makes their order worth a tenth. */
    double later = falling(event->count, way, earliness, fmin(event->count, 30)) / 10;
    double weaker = weakening(event, distance);
    return later / (1 + later) * weaker / (1 + weaker);
}

struct location *front_locate(const struct graph *graph, const struct event *event, double window)
{
    size_t nodes = graph->node_count;
    struct front front = {event, MIN(event->count, EARLY)};
    if (event->count < LEAST_ARRIVALS || event->arrivals[event->count - 1].by == event->onset)
        return NULL;
    g_autofree double *length = edge_lengths(graph);
    g_autofree double *distance = linalg_zeros(nodes, front.count);
    double span = fmax(event->arrivals[front.count - 1].by - event->onset, window), peak = 0;
    front.distance = distance;
    front.window = window / span;
    for (int k = 0; k < front.count; k++) {
        const struct arrival *arrival = &event->arrivals[k];
        front.after[k] = (arrival->after - event->onset) / span;
        front.by[k] = (arrival->by - event->onset) / span;
        peak = fmax(peak, arrival->peak);
        distances_from(graph, length, arrival->node, distance + k * nodes);
    }

    g_autofree struct neighbour *ranked = rank_candidates(&front, nodes);
    int count = MIN(graph->node_count, SHORTLIST), best = 0;
    struct suspect *suspects = g_new0(struct suspect, count);
    double total = DBL_MIN;
    for (int c = 0; c < count; c++) {
        int node = ranked[c].index;
        double chance = likelihood(&front, nodes, node) * (event->quiet[node] ? QUIET_ODDS : 1);
        suspects[c] = (struct suspect){node, chance, event->sign * peak};
        best = chance > suspects[best].probability ? c : best;
        total += chance;
    }
    distances_from(graph, length, suspects[best].node, distance);
    struct location found = {count, suspects,     credibility(event, distance),
                             1,     event->onset, event->count};
    for (int c = 0; c < count; c++)
        suspects[c].probability *= found.credibility / total;
    return g_memdup2(&found, sizeof found);
}
