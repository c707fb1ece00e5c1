#include "knots.h"

#include "../constants.h"
#include "sonde/base/random.h"
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"

static int farthest(const double *gap, int count, const int *among)
{
    int best = among[0];
    for (int k = 1; k < count; k++)
        best = gap[among[k]] > gap[best] ? among[k] : best;
    return best;
}

/* Each is the point farthest from those before it: in turn of all points, which reaches every
 * outpost, and of a small sample, which follows the crowds. */
int knots_choose(int point_count, const double *points, double knots[3 * MOST_KNOTS])
{
    size_t n = point_count;
    int sample = MIN(point_count, 2 * MOST_KNOTS), count = 0;
    g_autofree int *order = g_new(int, n);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    random_permutation(generator, point_count, order);
    g_autofree double *gap = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        gap[i] = INFINITY;
    for (int turn = 0; turn < MOST_KNOTS; turn++) {
        size_t next = farthest(gap, turn % 2 ? sample : point_count, order);
        if (gap[next] == 0)
            continue;
        double *knot = memcpy(knots + 3 * (size_t)count++, points + 3 * next, 3 * sizeof(double));
        for (size_t i = 0; i < n; i++)
            gap[i] = MIN(gap[i], distance_between(knot, points + 3 * i));
    }
    return count;
}

/* The 1 added to the correlation lets the weights sum to nearly 1. */
static void krige(const double *knots, const struct neighbour *near, int count,
                  struct feature_row *row)
{
    double gram[FEATURE_WIDTH * FEATURE_WIDTH], weight[FEATURE_WIDTH];
    double range = knot_range * near[count - 1].distance + DBL_MIN;
    for (int j = 0; j < count; j++) {
        const double *knot = knots + 3 * (size_t)near[j].index;
        weight[j] = 1 + matern(2, near[j].distance / range);
        gram[j * count + j] = 2 + knot_slack;
        for (int i = j + 1; i < count; i++)
            gram[j * count + i] =
                1 + matern(2, distance_between(knot, knots + 3 * (size_t)near[i].index) / range);
    }
    bool solved = linalg_solve(count, gram, 1, weight);
    for (int k = 0; k < count; k++) {
        row->landmark[k] = near[k].index;
        row->weight[k] = (float)(solved ? weight[k] : k == 0);
    }
}

struct features *knots_interpolation(int knot_count, const double *knots, int point_count,
                                     const double *points)
{
    size_t n = point_count;
    int width = MIN(knot_count, FEATURE_WIDTH);
    g_autofree struct neighbour *near =
        nearest_in_space(knot_count, knots, point_count, points, width);
    struct features *features = g_malloc0(sizeof *features + n * sizeof(struct feature_row));
    features->landmark_count = knot_count;
    for (size_t i = 0; i < n; i++)
        krige(knots, near + i * width, width, &features->rows[i]);
    return features;
}
