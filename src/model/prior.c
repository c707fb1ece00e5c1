#include "prior.h"

#include "sonde/linalg.h"

#include <math.h>

static const double harmonic_share[HARMONICS] = {0.55, 0.3, 0.15};

const struct kernel *shape_kernel(const struct shapes *shapes, const struct normals *normals,
                                  int shape)
{
    const struct kernel *kernel = NULL;
    if (shape < SHAPE_HISTORY)
        kernel = &shapes->kernels[shape];
    else if (normals)
        kernel = &normals->kernels[shape - SHAPE_HISTORY];
    return kernel && !kernel_is_zero(kernel) ? kernel : NULL;
}

struct prior *prior_new(struct shapes *shapes, struct normals *normals,
                        const struct parameters *parameters, const double *spread)
{
    int n = shapes->node_count;
    struct prior *prior = g_atomic_rc_box_new(struct prior);
    *prior = (struct prior){*parameters, shapes_ref(shapes), normals_ref(normals), n,
                            linalg_zeros(n, 1)};
    prior->variances = linalg_zeros(TEMPO_COUNT, n);
    prior->loading = linalg_zeros(n, 1);
    for (int i = 0; i < n; i++) {
        prior->spread[i] = spread ? spread[i] : 1;
        prior->loading[i] = 1 / prior->spread[i];
    }
    for (int t = 0; t < TEMPO_COUNT; t++) {
        prior->kernel[t].node_count = n;
        prior->kernel[t].loading = t == TEMPO_STILL ? NULL : prior->loading;
        for (int s = 0; s < SHAPE_COUNT; s++) {
            const struct kernel *term = shape_kernel(shapes, normals, s);
            if (term)
                kernel_add(&prior->kernel[t], parameters->weight[t][s], term);
        }
        for (int i = 0; i < n; i++)
            prior->variances[i * TEMPO_COUNT + t] = kernel_diagonal(&prior->kernel[t], i) *
                                                    prior_spread(prior, t, i) *
                                                    prior_spread(prior, t, i);
        if (!kernel_is_zero(&prior->kernel[t]))
            prior->tempo_count = t + 1;
    }
    prior->channel_count = prior->tempo_count == TEMPO_COUNT ? MAX_CHANNELS : prior->tempo_count;
    return prior;
}

struct prior *prior_ref(struct prior *prior)
{
    return prior ? g_atomic_rc_box_acquire(prior) : NULL;
}

static void clear(void *data)
{
    struct prior *prior = data;
    for (int t = 0; t < TEMPO_COUNT; t++)
        kernel_clear(&prior->kernel[t]);
    shapes_unref(prior->shapes);
    normals_unref(prior->normals);
    g_free(prior->spread);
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
    return (shorter ? fmin : fmax)(timescale[TEMPO_SLOW], timescale[TEMPO_FAST]);
}

double prior_still_for(const struct prior *prior)
{
    const struct parameters *parameters = &prior->parameters;
    double rate = 0; /* at which the variance of the change grows */
    for (int t = TEMPO_SLOW; t < TEMPO_COUNT; t++)
        for (int s = 0; s < SHAPE_COUNT; s++)
            if (parameters->weight[t][s] > 0)
                rate += 2 * parameters->weight[t][s] /
                        (t == TEMPO_CYCLE ? parameters->period / 8 : parameters->timescale[t]);
    return parameters->noise / 4 / rate;
}

size_t prior_bytes(const struct prior *prior)
{
    size_t n = prior->node_count, numbers = n * (2 + TEMPO_COUNT);
    for (int t = 0; t < TEMPO_COUNT; t++)
        numbers += prior->kernel[t].dense ? n * n : 0;
    return numbers * sizeof(double) + prior->shapes->bytes +
           (prior->normals ? normals_bytes(prior->normals) : 0);
}

double standardise(const struct parameters *parameters, const struct normals *normals,
                   const struct sample *sample)
{
    double normal = parameters->centre;
    if (normals)
        normals_add(normals, sample->time, sample->node, 1, &normal);
    double z = (warp_forward(&parameters->warp, sample->value) - normal) / parameters->unit;
    return CLAMP(z, -1e120, 1e120); /* its square stays finite */
}

double tempo_correlation(const struct parameters *parameters, enum tempo tempo, double lag)
{
    if (tempo != TEMPO_CYCLE)
        return tempo == TEMPO_STILL ? 1 : exp(-fabs(lag) / parameters->timescale[tempo]);
    /* cos(h x) by Chebyshev's recurrence */
    double first = cos(2 * G_PI * lag / parameters->period), before = 1, now = first, sum = 0;
    for (int h = 0; h < HARMONICS; h++) {
        sum += harmonic_share[h] * now;
        double next = 2 * first * now - before;
        before = now;
        now = next;
    }
    return sum;
}

void channel_factors(const struct parameters *parameters, double time, double age,
                     double factor[MAX_CHANNELS])
{
    for (int t = 0; t < TEMPO_CYCLE; t++)
        factor[t] = tempo_correlation(parameters, t, age);
    if (parameters->period == 0)
        return;
    double phase = 2 * G_PI * fmod(time, parameters->period) / parameters->period;
    for (int h = 0; h < HARMONICS; h++) {
        factor[TEMPO_CYCLE + 2 * h] = sqrt(harmonic_share[h]) * cos((h + 1) * phase);
        factor[TEMPO_CYCLE + 2 * h + 1] = sqrt(harmonic_share[h]) * sin((h + 1) * phase);
    }
}
