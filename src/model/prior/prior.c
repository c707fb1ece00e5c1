#include "prior.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

static const double harmonic_share[CYCLE_HARMONICS] = {0.55, 0.3, 0.15};

const struct kernel *spatial_kernel(const struct spatial_kernels *kernels,
                                    const struct climatology *climatology, int which)
{
    const struct kernel *kernel = NULL;
    if (which < SPATIAL_HISTORY)
        kernel = &kernels->kernel[which];
    else if (climatology)
        kernel = &climatology->kernels[which - SPATIAL_HISTORY];
    return kernel && !kernel_is_zero(kernel) ? kernel : NULL;
}

struct prior *prior_new(struct spatial_kernels *kernels, struct climatology *climatology,
                        const struct parameters *parameters, const double *node_scale)
{
    int n = kernels->node_count;
    struct prior *prior = g_atomic_rc_box_new(struct prior);
    *prior = (struct prior){*parameters, spatial_ref(kernels), climatology_ref(climatology), n,
                            linalg_zeros(n, 1)};
    prior->variances = linalg_zeros(TEMPORAL_COUNT, n);
    prior->loading = linalg_zeros(n, 1);
    for (int i = 0; i < n; i++) {
        prior->node_scale[i] = node_scale ? node_scale[i] : 1;
        prior->loading[i] = 1 / prior->node_scale[i];
    }
    for (int t = 0; t < TEMPORAL_COUNT; t++) {
        prior->kernel[t].node_count = n;
        prior->kernel[t].loading = t == TEMPORAL_STILL ? NULL : prior->loading;
        for (int s = 0; s < SPATIAL_COUNT; s++) {
            const struct kernel *term = spatial_kernel(kernels, climatology, s);
            if (term)
                kernel_add(&prior->kernel[t], parameters->weight[t][s], term);
        }
        for (int i = 0; i < n; i++)
            prior->variances[i * TEMPORAL_COUNT + t] = kernel_diagonal(&prior->kernel[t], i) *
                                                       prior_node_scale(prior, t, i) *
                                                       prior_node_scale(prior, t, i);
        if (!kernel_is_zero(&prior->kernel[t]))
            prior->temporal_count = t + 1;
    }
    prior->state_count =
        prior->temporal_count == TEMPORAL_COUNT ? MAX_STATES : prior->temporal_count;
    return prior;
}

struct prior *prior_ref(struct prior *prior)
{
    return prior ? g_atomic_rc_box_acquire(prior) : NULL;
}

static void clear(void *data)
{
    struct prior *prior = data;
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        kernel_clear(&prior->kernel[t]);
    spatial_unref(prior->kernels);
    climatology_unref(prior->climatology);
    g_free(prior->node_scale);
    g_free(prior->variances);
    g_free(prior->loading);
}

void prior_unref(struct prior *prior)
{
    if (prior)
        g_atomic_rc_box_release_full(prior, clear);
}

double prior_timescale(const struct prior *prior, bool shorter)
{
    const double *timescale = prior->parameters.timescale;
    return (shorter ? fmin : fmax)(timescale[TEMPORAL_SLOW], timescale[TEMPORAL_FAST]);
}

double prior_still_for(const struct prior *prior)
{
    const struct parameters *parameters = &prior->parameters;
    double rate = 0; /* at which the variance of the change grows */
    for (int t = TEMPORAL_SLOW; t < TEMPORAL_COUNT; t++)
        for (int s = 0; s < SPATIAL_COUNT; s++)
            if (parameters->weight[t][s] > 0)
                rate += 2 * parameters->weight[t][s] /
                        (t == TEMPORAL_CYCLE ? parameters->period / 8 : parameters->timescale[t]);
    return parameters->noise / 4 / rate;
}

size_t prior_bytes(const struct prior *prior)
{
    size_t n = prior->node_count, numbers = n * (2 + TEMPORAL_COUNT);
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        numbers += prior->kernel[t].dense ? n * n : 0;
    return numbers * sizeof(double) + prior->kernels->bytes +
           (prior->climatology ? climatology_bytes(prior->climatology) : 0);
}

double standardise(const struct parameters *parameters, const struct climatology *climatology,
                   const struct sample *sample)
{
    double normal = parameters->centre;
    if (climatology)
        climatology_add(climatology, sample->time, sample->node, 1, &normal);
    double z = (warp_forward(&parameters->warp, sample->value) - normal) / parameters->unit;
    return CLAMP(z, -1e120, 1e120); /* its square stays finite */
}

double temporal_correlation(const struct parameters *parameters, enum temporal temporal, double lag)
{
    if (temporal != TEMPORAL_CYCLE)
        return temporal == TEMPORAL_STILL ? 1 : exp(-fabs(lag) / parameters->timescale[temporal]);
    /* cos(h x) by Chebyshev's recurrence */
    double first = cos(2 * G_PI * lag / parameters->period), before = 1, now = first, sum = 0;
    for (int h = 0; h < CYCLE_HARMONICS; h++) {
        sum += harmonic_share[h] * now;
        double next = 2 * first * now - before;
        before = now;
        now = next;
    }
    return sum;
}

void state_factors(const struct parameters *parameters, double time, double age,
                   double factor[MAX_STATES])
{
    for (int t = 0; t < TEMPORAL_CYCLE; t++)
        factor[t] = temporal_correlation(parameters, t, age);
    if (parameters->period == 0)
        return;
    double phase = 2 * G_PI * fmod(time, parameters->period) / parameters->period;
    for (int h = 0; h < CYCLE_HARMONICS; h++) {
        factor[TEMPORAL_CYCLE + 2 * h] = sqrt(harmonic_share[h]) * cos((h + 1) * phase);
        factor[TEMPORAL_CYCLE + 2 * h + 1] = sqrt(harmonic_share[h]) * sin((h + 1) * phase);
    }
}
