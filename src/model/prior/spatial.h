/* The kernels that a graph offers to the prior. Immutable, and shared by reference. */
#pragma once

#include "kernel.h"
#include "sonde/model/tracker.h"

enum { DENSE_MAX_NODES = 800, DISTANCE_KERNELS = 3 };

enum spatial {
    SPATIAL_LEVEL,     /* all ones */
    SPATIAL_LOCAL,     /* identity */
    SPATIAL_ELEVATION, /* linear in it */
    SPATIAL_DISTANCE,  /* the first of DISTANCE_KERNELS */
    /* The first of FEATURE_LEVELS kernels of the graph, or of landmarks. */
    SPATIAL_SMOOTH = SPATIAL_DISTANCE + DISTANCE_KERNELS,
    /* The rest come from the climatology. */
    SPATIAL_HISTORY = SPATIAL_SMOOTH + FEATURE_LEVELS, /* covariance of departures over scale */
    SPATIAL_HISTORY_STEPS,                             /* that of their changes between rounds */
    SPATIAL_NEARBY,                                    /* the same two, tapered with distance */
    SPATIAL_NEARBY_STEPS,
    SPATIAL_DOUBT, /* the variance of each level's error */
    SPATIAL_COUNT,
};

struct spatial_kernels {
    int node_count;
    bool dense;
    struct kernel kernel[SPATIAL_HISTORY]; /* a diagonal of about 1, or zero where unused */
    int smooth_count;                      /* in use, from SPATIAL_DISTANCE on */
    struct features *knots, *levels[FEATURE_LEVELS];
    int levels_in_space; /* the first so many; the others follow the edges */
    struct modes *elevation;
    int *locality, *order; /* see landmarks_locality; and the node at each place */
    size_t bytes;
};

/* Dense among all nodes; or among knots, with sparse kernels for the finer scales. */
struct spatial_kernels *spatial_new(const struct graph *graph, bool dense);

/* Only SPATIAL_SMOOTH, which is the paper's H^-2. NULL for an improper filter. */
struct spatial_kernels *spatial_from_filter(const struct graph *graph, const struct filter *filter,
                                            GError **error);

struct spatial_kernels *spatial_ref(struct spatial_kernels *kernels);
void spatial_unref(struct spatial_kernels *kernels);
