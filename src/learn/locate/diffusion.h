/* exp(-tau L) v by Chebyshev polynomials in the sparse L, scaled to trace N. A vector with few
 * non-zeros costs only the part of the graph that it reaches. */
#pragma once

#include "sonde/graph/graph.h"

/* About half a minute. Past it, diffusion_apply() does nothing, and the caller must give up. */
#define DIFFUSION_MOST_WORK 3e10

struct diffusion {
    const struct graph *graph;
    double work; /* nodes and edge ends visited so far */

    double half_range;      /* half a bound on L's eigenvalues */
    double *diagonal, unit; /* of L / half_range - I, and what scales the weights to it */
    GArray *coefficients;
    double *term[2];
    int *reached, reached_count;
    bool *is_reached;
};

struct diffusion *diffusion_new(const struct graph *graph); /* borrows the graph */
void diffusion_free(struct diffusion *diffusion);
typedef struct diffusion Diffusion;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diffusion, diffusion_free)

/* Returns the most work that one application can then take. */
double diffusion_set_scale(struct diffusion *diffusion, double tau);

/* v = exp(-tau L) v, to about 1e-12 of its size. */
void diffusion_apply(struct diffusion *diffusion, double *v);
