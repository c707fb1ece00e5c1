/* The Gaussian process before any reading. For standardised values,
 *     cov((i,t), (j,s)) = sum over tempo and shape of
 *                         weight K_shape(i,j) T_tempo(t - s) spread_i spread_j,
 * where still terms carry no spread. Immutable, and shared by reference. */
#pragma once

#include "normals.h"
#include "shapes.h"

enum tempo {
    TEMPO_STILL, /* T = 1 */
    TEMPO_SLOW,  /* T = exp(-|lag| / timescale), as is the next */
    TEMPO_FAST,
    TEMPO_CYCLE, /* T = sum of share_h cos(2 pi h lag / period) */
    TEMPO_COUNT,
};

/* From the latest reading on, T(t - s) = sum over channels of ahead(t) behind(s). Each tempo is
 * one channel, but for the cycle, which has a cosine and a sine for each harmonic. */
enum { HARMONICS = 3, MAX_CHANNELS = TEMPO_CYCLE + 2 * HARMONICS };

struct parameters {
    double weight[TEMPO_COUNT][SHAPE_COUNT];
    double noise;                  /* variance, times spread^2 */
    double timescale[TEMPO_CYCLE]; /* seconds; INFINITY for still */
    double period;                 /* seconds; 0 for no cycle */
    /* standardised = (warp(value) - normal - centre) / unit */
    struct warp warp;
    double centre, unit;
};

struct prior {
    struct parameters parameters;
    struct shapes *shapes;
    struct normals *normals; /* may be NULL */
    int node_count;
    double *spread;
    double *loading;                /* undoes the spread, which the level does not carry */
    int tempo_count, channel_count; /* in use, from the first */
    struct kernel kernel[TEMPO_COUNT];
    double *variances; /* for each node, each tempo's */
};

/* Takes references, and copies spread, which is NULL for all ones. */
struct prior *prior_new(struct shapes *shapes, struct normals *normals,
                        const struct parameters *parameters, const double *spread);
struct prior *prior_ref(struct prior *prior); /* both accept NULL */
void prior_unref(struct prior *prior);
size_t prior_bytes(const struct prior *prior);

/* NULL if the shape is unused. */
const struct kernel *shape_kernel(const struct shapes *shapes, const struct normals *normals,
                                  int shape);

double standardise(const struct parameters *parameters, const struct normals *normals,
                   const struct sample *sample);

/* The shorter or the longer of the two; INFINITY for a still field. */
double prior_timescale(const struct prior *prior, bool shorter);

/* Seconds in which the field moves by less than half the noise's standard deviation. */
double prior_still_for(const struct prior *prior);

/* T(lag) */
double tempo_correlation(const struct parameters *parameters, enum tempo tempo, double lag);

/* The factors of T for a time `age` seconds from the reference, before or after it. */
void channel_factors(const struct parameters *parameters, double time, double age,
                     double factor[MAX_CHANNELS]);

static inline double prior_spread(const struct prior *prior, int tempo, int node)
{
    return tempo == TEMPO_STILL ? 1 : prior->spread[node];
}

static inline double prior_noise(const struct prior *prior, int node)
{
    return prior->parameters.noise * prior->spread[node] * prior->spread[node];
}

/* The node's variance, each tempo's part multiplied by its factor; NULL for all ones. */
static inline double prior_variance(const struct prior *prior, int node, const double *factor)
{
    double sum = 0;
    for (int t = 0; t < TEMPO_COUNT; t++)
        sum += (factor ? factor[t] : 1) * prior->variances[node * TEMPO_COUNT + t];
    return sum;
}
