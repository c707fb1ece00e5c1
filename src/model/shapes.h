/* The kernels that a graph offers to the prior. Immutable, and shared by reference. */
#pragma once

#include "kernel.h"
#include "sonde/model.h"

enum { DENSE_MAX_NODES = 800 };

enum shape {
    SHAPE_LEVEL,   /* all ones */
    SHAPE_LOCAL,   /* identity */
    SHAPE_SPATIAL, /* the first of FEATURE_LEVELS kernels of distance or of the graph */
    /* The rest come from the normals. */
    SHAPE_HISTORY = SHAPE_SPATIAL + FEATURE_LEVELS, /* covariance of departures over spread */
    SHAPE_HISTORY_STEPS,                            /* that of their changes between rounds */
    SHAPE_NEARBY,                                   /* the same two, tapered with distance */
    SHAPE_NEARBY_STEPS,
    SHAPE_DOUBT, /* the variance of each level's error */
    SHAPE_COUNT,
};

struct shapes {
    int node_count;
    struct kernel kernels[SHAPE_HISTORY]; /* unit diagonal, or zero where unused */
    struct features *levels[FEATURE_LEVELS];
    int *locality; /* see landmarks_locality */
    size_t bytes;
};

/* Dense kernels, or the sparse multiscale ones. */
struct shapes *shapes_new(const struct graph *graph, bool dense);

/* Only SHAPE_SPATIAL, which is the paper's H^-2. NULL for an improper filter. */
struct shapes *shapes_from_filter(const struct graph *graph, const struct filter *filter,
                                  GError **error);

struct shapes *shapes_ref(struct shapes *shapes);
void shapes_unref(struct shapes *shapes);
