/* A few nodes that stand for a large network. Kernels of distance are dense among them, and every
 * node is interpolated from the nearest: a predictive process with local weights. */
#pragma once

#include "kernel.h"

/* Writes the places of up to MOST_KNOTS of the points, all distinct, and returns how many. */
int knots_choose(int point_count, const double *points, double knots[3 * MOST_KNOTS]);

/* Each point's kriging weights on its nearest knots. The caller frees them with g_free. */
struct features *knots_interpolation(int knot_count, const double *knots, int point_count,
                                     const double *points);
