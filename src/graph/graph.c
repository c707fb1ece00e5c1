#include "sonde/graph/graph.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

struct graph *graph_ref(struct graph *graph)
{
    return g_atomic_rc_box_acquire(graph);
}

static void clear(void *data)
{
    struct graph *graph = data;
    for (int i = 0; i < graph->node_count; i++)
        g_free(graph->nodes[i].id);
    g_free(graph->nodes);
    g_free(graph->edges);
    g_free(graph->first);
    g_free(graph->neighbour);
    g_free(graph->neighbour_weight);
    g_free(graph->component);
    g_free(graph->former);
    g_hash_table_unref(graph->index);
}

void graph_unref(struct graph *graph)
{
    if (graph)
        g_atomic_rc_box_release_full(graph, clear);
}

int graph_find(const struct graph *graph, const char *id)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(graph->index, id)) - 1;
}

void graph_point(const struct embedding *embedding, double x, double y, double point[3])
{
    if (embedding->coordinates == COORDINATES_GLOBE) { /* chords: no seam, no poles */
        double lon = x * G_PI / 180, lat = y * G_PI / 180;
        point[0] = cos(lat) * cos(lon) / embedding->extent;
        point[1] = cos(lat) * sin(lon) / embedding->extent;
        point[2] = sin(lat) / embedding->extent;
    } else {
        point[0] = (x - embedding->x) / embedding->extent;
        point[1] = (y - embedding->y) / embedding->extent;
        point[2] = 0;
    }
}

struct embedding graph_embedding(const struct graph *graph)
{
    struct embedding embedding = {graph->coordinates, graph->nodes[0].x, graph->nodes[0].y, 1,
                                  {1, 0, 0},          {0, 1, 0}};
    double extent = 0, sum[3] = {0};
    for (int i = 0; i < graph->node_count; i++) {
        double point[3];
        graph_point(&embedding, graph->nodes[i].x, graph->nodes[i].y, point);
        extent = fmax(extent, fabs(point[0]) + fabs(point[1]) + fabs(point[2]));
        for (int k = 0; k < 3; k++)
            sum[k] += point[k];
    }
    embedding.extent = extent > 0 ? fmax(extent, DBL_MIN) : 1;
    if (embedding.coordinates == COORDINATES_GLOBE) {
        double lon = atan2(sum[1], sum[0]), lat = atan2(sum[2], hypot(sum[0], sum[1]));
        memcpy(embedding.east, (double[]){-sin(lon), cos(lon), 0}, sizeof embedding.east);
        memcpy(embedding.north, (double[]){-sin(lat) * cos(lon), -sin(lat) * sin(lon), cos(lat)},
               sizeof embedding.north);
    }
    return embedding;
}

double *graph_points(const struct graph *graph)
{
    struct embedding embedding = graph_embedding(graph);
    double *points = linalg_zeros(3, graph->node_count);
    for (size_t i = 0; i < (size_t)graph->node_count; i++)
        graph_point(&embedding, graph->nodes[i].x, graph->nodes[i].y, points + 3 * i);
    return points;
}

double graph_elevation_spread(const struct graph *graph, double *mean)
{
    double count = 0, squares = 0;
    *mean = 0;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->has_elevation) { /* Welford */
            double step = node->elevation - *mean;
            *mean += step / ++count;
            squares += step * (node->elevation - *mean);
        }
    return count < 3 ? 0 : sqrt(squares / count);
}

double *graph_laplacian(const struct graph *graph, bool normalised)
{
    size_t n = graph->node_count;
    double *laplacian = linalg_zeros(n, n);
    g_autofree double *scale = g_new(double, n);
    for (size_t i = 0; i < n; i++) {
        for (int e = graph->first[i]; e < graph->first[i + 1]; e++) {
            laplacian[i * n + graph->neighbour[e]] = -graph->neighbour_weight[e];
            laplacian[i * n + i] += graph->neighbour_weight[e];
        }
        scale[i] = laplacian[i * n + i] > 0 ? 1 / sqrt(laplacian[i * n + i]) : 0;
    }
    for (size_t i = 0; normalised && i < n; i++)
        for (size_t j = 0; j < n; j++)
            laplacian[i * n + j] = laplacian[i * n + j] * scale[i] * scale[j];
    return laplacian;
}
