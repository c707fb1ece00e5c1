/* The evidence for a prior from one block of readings, and its derivatives. With a = G^-1 z,
 *     cost = (z'a + log det G) / 2,     d cost / d x = (tr(G^-1 G_x) - a' G_x a) / 2,
 * and the curvature is the average information (G_x a)' G^-1 (G_y a) / 2. */
#pragma once

#include "../prior/prior.h"

/* Unknowns, each as its logarithm: these, then each term's weight. */
enum {
    UNKNOWN_NOISE,
    UNKNOWN_SLOW_TIMESCALE,
    UNKNOWN_FAST_TIMESCALE,
    UNKNOWN_WEIGHTS,
    UNKNOWN_COUNT = UNKNOWN_WEIGHTS + MAX_TERMS,
};

double *evidence_unknown(struct parameters *parameters, int x);

struct slopes {
    double gradient[UNKNOWN_COUNT], curvature[UNKNOWN_COUNT][UNKNOWN_COUNT];
};

struct block;

/* Copies the samples, which are in time order, and borrows the rest. climatology may be NULL. */
struct block *block_new(const struct sample *samples, int count,
                        const struct spatial_kernels *kernels,
                        const struct climatology *climatology);
void block_free(struct block *block);
int block_count(const struct block *block);

/* INFINITY if G cannot be factored. The block keeps G's factor for the calls below. */
double block_cost(struct block *block, const struct parameters *parameters,
                  const double *node_scale);

/* Adds to the slopes at the last block_cost. Uses the factor up. */
void block_add_slopes(struct block *block, const struct parameters *parameters,
                      struct slopes *slopes);

/* Adds each reading's squared leave-one-out residual, and 1, at its node. Uses the factor up. */
void block_add_residuals(struct block *block, double *squares, double *counts);

struct misfit {
    double count;
    double quadratic; /* z' G^-1 z */
    double log_slope; /* sum of log dz/dy */
    double error;     /* sum of absolute errors in predicting each reading from those before it */
};

/* Adds to the misfit, for the readings standardised by other parameters. */
void block_add_misfit(const struct block *block, const struct parameters *parameters,
                      struct misfit *misfit);
