#include "prior.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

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

void parameters_add_term(struct parameters *parameters, int temporal, int spatial, double weight)
{
    parameters->terms[parameters->term_count++] = (struct term){temporal, spatial, weight};
}

double parameters_weight(const struct parameters *parameters, int temporal, int spatial)
{
    for (int k = 0; k < parameters->term_count; k++)
        if (parameters->terms[k].temporal == temporal && parameters->terms[k].spatial == spatial)
            return parameters->terms[k].weight;
    return 0;
}

void parameters_transfer(struct parameters *parameters, struct stream *stream)
{
    stream_index(stream, &parameters->term_count, MAX_TERMS + 1);
    for (int k = 0; k < parameters->term_count; k++) {
        stream_index(stream, &parameters->terms[k].temporal, TEMPORAL_COUNT);
        stream_index(stream, &parameters->terms[k].spatial, SPATIAL_COUNT);
        TRANSFER(stream, parameters->terms[k].weight);
    }
    TRANSFER(stream, parameters->noise);
    TRANSFER(stream, parameters->timescale);
    TRANSFER(stream, parameters->period);
    TRANSFER(stream, parameters->cadence);
    TRANSFER(stream, parameters->warp);
    TRANSFER(stream, parameters->centre);
    TRANSFER(stream, parameters->unit);
    TRANSFER(stream, parameters->staleness);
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
        for (int k = 0; k < parameters->term_count; k++) {
            const struct term *term = &parameters->terms[k];
            const struct kernel *spatial = spatial_kernel(kernels, climatology, term->spatial);
            if (spatial && term->temporal == t)
                kernel_add(&prior->kernel[t], term->weight, spatial);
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

struct prior *prior_with_noise(struct prior *prior, double noise)
{
    struct prior *copy = g_atomic_rc_box_dup(sizeof *prior, prior);
    copy->base = prior_ref(prior->base ? prior->base : prior);
    copy->parameters.noise = noise;
    return copy;
}

struct prior *prior_ref(struct prior *prior)
{
    return prior ? g_atomic_rc_box_acquire(prior) : NULL;
}

static void clear(void *data)
{
    struct prior *prior = data;
    if (prior->base) {
        prior_unref(prior->base);
        return;
    }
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
    for (int k = 0; k < parameters->term_count; k++) {
        int t = parameters->terms[k].temporal;
        rate += 2 * parameters->terms[k].weight /
                (t == TEMPORAL_CYCLE ? parameters->period / 8 : parameters->timescale[t]);
    }
    return parameters->noise / 4 / rate;
}

size_t prior_bytes(const struct prior *prior)
{
    size_t bytes = sizeof(double) * prior->node_count * (2 + TEMPORAL_COUNT);
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        bytes += kernel_bytes(&prior->kernel[t]);
    return bytes + prior->kernels->bytes +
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

void prior_normals(const struct prior *prior, double time, double *normal)
{
    for (int i = 0; i < prior->node_count; i++)
        normal[i] = prior->parameters.centre;
    if (prior->climatology)
        climatology_add(prior->climatology, time, 0, prior->node_count, normal);
}

double prior_normal(const struct prior *prior, int site, double time)
{
    double normal = prior->parameters.centre;
    if (prior->climatology)
        climatology_add(prior->climatology, time, site, 1, &normal);
    return normal;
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

void prior_change_factors(const struct prior *prior, double lag, double factor[TEMPORAL_COUNT])
{
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        factor[t] = t < prior->temporal_count
                        ? 2 * (1 - temporal_correlation(&prior->parameters, t, lag))
                        : 0;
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
