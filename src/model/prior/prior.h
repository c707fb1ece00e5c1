/* The Gaussian process before any reading. For standardised values,
 *     cov((i,t), (j,s)) = sum over terms of weight K(i,j) T(t - s) scale_i scale_j,
 * where K is a spatial kernel, T a temporal one, and still terms carry no scale. Immutable, and
 * shared by reference. */
#pragma once

#include "../staleness.h"
#include "climatology.h"
#include "product.h"
#include "spatial.h"

enum temporal {
    TEMPORAL_STILL, /* T = 1 */
    TEMPORAL_SLOW,  /* T = exp(-|lag| / timescale), as is the next */
    TEMPORAL_FAST,
    TEMPORAL_CYCLE, /* T = sum of share_h cos(2 pi h lag / period) */
    TEMPORAL_COUNT,
};

/* From the latest reading on, T(t - s) = sum over states of ahead(t) behind(s). Each temporal
 * kernel is one state, but for the cycle, which has a cosine and a sine for each harmonic. */
enum { CYCLE_HARMONICS = 3, MAX_STATES = TEMPORAL_CYCLE + 2 * CYCLE_HARMONICS };

static const double harmonic_share[CYCLE_HARMONICS] = {0.55, 0.3, 0.15};

struct term {
    int temporal, spatial; /* enum temporal, enum spatial */
    double weight;
};
enum { MAX_TERMS = TEMPORAL_COUNT * SPATIAL_COUNT };

struct parameters {
    int term_count;
    struct term terms[MAX_TERMS];
    double noise;                     /* variance, times scale^2 */
    double timescale[TEMPORAL_CYCLE]; /* seconds; INFINITY for still */
    double period;                    /* seconds; 0 for no cycle */
    double cadence;                   /* seconds between the rounds that it was fitted to */
    /* standardised = (warp(value) - normal - centre) / unit */
    struct warp warp;
    double centre, unit;
    struct staleness staleness;
};

void parameters_add_term(struct parameters *parameters, int temporal, int spatial, double weight);
/* 0 if there is no such term. */
double parameters_weight(const struct parameters *parameters, int temporal, int spatial);
void parameters_transfer(struct parameters *parameters, struct stream *stream);

struct prior {
    struct parameters parameters;
    struct spatial_kernels *kernels;
    struct climatology *climatology; /* may be NULL */
    int node_count;
    double *node_scale;
    double *loading;                 /* undoes the scale, which the level does not carry */
    int temporal_count, state_count; /* in use, from the first */
    struct kernel kernel[TEMPORAL_COUNT];
    double *variances;  /* for each node, each temporal kernel's */
    struct prior *base; /* which owns all those, if this one differs only in its noise */
};

/* Takes references, and copies node_scale, which is NULL for all ones. */
struct prior *prior_new(struct spatial_kernels *kernels, struct climatology *climatology,
                        const struct parameters *parameters, const double *node_scale);
struct prior *prior_with_noise(struct prior *prior, double noise);
struct prior *prior_ref(struct prior *prior); /* both accept NULL */
void prior_unref(struct prior *prior);
size_t prior_bytes(const struct prior *prior);

/* NULL if the spatial kernel is unused. */
const struct kernel *spatial_kernel(const struct spatial_kernels *kernels,
                                    const struct climatology *climatology, int which);

double standardise(const struct parameters *parameters, const struct climatology *climatology,
                   const struct sample *sample);

/* What standardising subtracts from each site's warped value at that time. */
void prior_normals(const struct prior *prior, double time, double *normal);
double prior_normal(const struct prior *prior, int site, double time);

/* The shorter or the longer of the two; INFINITY for a still field. */
double prior_timescale(const struct prior *prior, bool shorter);

/* Seconds in which the field moves by less than half the noise's standard deviation. */
double prior_still_for(const struct prior *prior);

/* T(lag) */
double temporal_correlation(const struct parameters *parameters, enum temporal temporal,
                            double lag);

/* 2 (1 - T(lag)) of each temporal kernel. With these, prior_variance() is that of the field's
 * change over the lag. */
void prior_change_factors(const struct prior *prior, double lag, double factor[TEMPORAL_COUNT]);

/* The factors of T for a time `age` seconds from the reference, before or after it. */
void state_factors(const struct parameters *parameters, double time, double age,
                   double factor[MAX_STATES]);

static inline double prior_node_scale(const struct prior *prior, int temporal, int node)
{
    return temporal == TEMPORAL_STILL ? 1 : prior->node_scale[node];
}

/* A temporal kernel's spatial part, less the flat level if it has that. It borrows everything. */
static inline struct kernel prior_kernel_without_level(const struct prior *prior, int temporal)
{
    struct kernel kernel = prior->kernel[temporal];
    kernel.constant *= temporal != TEMPORAL_STILL;
    return kernel;
}

static inline double prior_noise(const struct prior *prior, int node)
{
    return prior->parameters.noise * prior->node_scale[node] * prior->node_scale[node];
}

/* The node's variance, each temporal kernel's part multiplied by its factor; NULL for all ones. */
static inline double prior_variance(const struct prior *prior, int node, const double *factor)
{
    double sum = 0;
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        sum += (factor ? factor[t] : 1) * prior->variances[node * TEMPORAL_COUNT + t];
    return sum;
}
