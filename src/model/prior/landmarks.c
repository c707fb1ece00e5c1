#include "landmarks.h"

#include "sonde/base/random.h"
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { FEWEST_LANDMARKS = 16, NODES_PER_FINEST_LANDMARK = 2 };

double graph_median_degree(const struct graph *graph)
{
    g_autofree double *degrees = linalg_zeros(graph->node_count, 1);
    size_t count = 0;
    for (int i = 0; i < graph->node_count; i++) {
        for (int e = graph->first[i]; e < graph->first[i + 1]; e++)
            degrees[count] += graph->neighbour_weight[e];
        count += degrees[count] > 0;
    }
    return count ? linalg_quantile(count, degrees, 0.5) : 1;
}

double *graph_edge_lengths(const struct graph *graph)
{
    double degree = graph_median_degree(graph), *length = linalg_zeros(2, graph->edge_count);
    for (int e = 0; e < 2 * graph->edge_count; e++)
        length[e] = fmin(sqrt(degree / graph->neighbour_weight[e]), 1e6);
    return length;
}

/* A fixed shuffle of the nodes, whose prefixes are the landmarks. With by_component it starts
 * with one node of each component. */
static int *shuffled_nodes(const struct graph *graph, bool by_component)
{
    int *order = g_new(int, (unsigned)graph->node_count);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    random_permutation(generator, graph->node_count, order);
    g_autofree bool *seen = g_new0(bool, (unsigned)graph->component_count);
    for (int k = 0, placed = 0; by_component && k < graph->node_count; k++) {
        int node = order[k];
        if (!seen[graph->component[node]]) {
            seen[graph->component[node]] = true;
            order[k] = order[placed];
            order[placed++] = node;
        }
    }
    return order;
}

/* weight = (1 - (distance / radius)^2)^3. The radius just passes the first landmark left out, so
 * that weights fade as a landmark leaves the list. */
static void fill_row(const struct neighbour near[FEATURE_WIDTH + 1], struct feature_row *row)
{
    int found = 0;
    while (found <= FEATURE_WIDTH && near[found].index >= 0)
        found++;
    double radius = near[found - 1].distance * (found > FEATURE_WIDTH ? 1.1 : 2) + DBL_MIN;
    double weight[FEATURE_WIDTH] = {0}, squares = 0;
    for (int k = 0; k < MIN(found, FEATURE_WIDTH); k++) {
        double inside = 1 - (near[k].distance / radius) * (near[k].distance / radius);
        weight[k] = inside * inside * inside;
        squares += weight[k] * weight[k];
    }
    for (int k = 0; k < FEATURE_WIDTH; k++) {
        row->landmark[k] = MAX(near[k].index, 0);
        /* Rounded toward zero, so that a row's length never passes 1. */
        row->weight[k] = nextafterf((float)(weight[k] / sqrt(squares)), 0);
    }
}

/* Takes over near. */
static struct features *features_from(size_t node_count, int landmark_count, struct neighbour *near)
{
    struct features *level = g_malloc(sizeof *level + node_count * sizeof(struct feature_row));
    level->landmark_count = landmark_count;
    for (size_t i = 0; i < node_count; i++)
        fill_row(near + i * (FEATURE_WIDTH + 1), &level->rows[i]);
    g_free(near);
    return level;
}

void landmarks_along_edges(const struct graph *graph, int count, struct features **levels)
{
    int n = graph->node_count;
    g_autofree int *order = shuffled_nodes(graph, true);
    g_autofree double *length = graph_edge_lengths(graph);
    double span = (double)n / NODES_PER_FINEST_LANDMARK / FEWEST_LANDMARKS;
    for (int l = 0; l < count; l++) {
        int landmarks = (int)(FEWEST_LANDMARKS * pow(span, l / (count - 1.0)));
        landmarks = MIN(n, landmarks + graph->component_count);
        levels[l] = features_from(
            n, landmarks, nearest_along_edges(graph, length, landmarks, order, FEATURE_WIDTH + 1));
    }
}

int landmarks_in_space(const struct graph *graph, const double *points, int most,
                       struct features **levels)
{
    const double resolved = MOST_KNOTS / 2.0, widest_step = 8; /* landmarks, and their ratio */
    int n = graph->node_count;
    g_autofree int *order = shuffled_nodes(graph, false);
    g_autofree double *shuffled = linalg_zeros(3, n);
    for (size_t k = 0; k < (size_t)n; k++)
        memcpy(shuffled + 3 * k, points + 3 * (size_t)order[k], 3 * sizeof(double));
    double span = (double)n / NODES_PER_FINEST_LANDMARK / resolved;
    int count = CLAMP((int)ceil(log(span) / log(widest_step)), 1, most);
    for (int l = 0; l < count; l++) {
        int landmarks = MAX((int)(resolved * pow(span, (l + 1.0) / count)), 1);
        levels[l] = features_from(
            n, landmarks, nearest_in_space(landmarks, shuffled, n, points, FEATURE_WIDTH + 1));
    }
    return count;
}

static int by_cell(const void *a, const void *b, void *cells)
{
    const struct neighbour *cell = cells;
    return cell[*(const int *)a].index - cell[*(const int *)b].index;
}

/* Stable sorts by the nearest landmark, from the finest cells to the coarsest. */
int *landmarks_locality(const struct graph *graph)
{
    int n = graph->node_count;
    g_autofree int *landmarks = shuffled_nodes(graph, true);
    g_autofree int *order = g_memdup2(landmarks, n * sizeof(int));
    g_autofree double *length = graph_edge_lengths(graph);
    for (int count = n / 4; count > 1; count /= 4) {
        g_autofree struct neighbour *cell = nearest_along_edges(
            graph, length, MIN(n, count + graph->component_count), landmarks, 1);
        g_qsort_with_data(order, n, sizeof(int), by_cell, cell);
    }
    int *place = g_new(int, (unsigned)n);
    for (int k = 0; k < n; k++)
        place[order[k]] = k;
    return place;
}
