#include "system.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

static const enum temporal layer_term[] = {TEMPORAL_FAST, TEMPORAL_SLOW, TEMPORAL_STILL};

static void add_block(struct system *system, int layer, const double *covariance)
{
    size_t n = system->members, size = system->size;
    for (size_t j = 0; j < n; j++)
        cblas_daxpy((int)n, 1, covariance + j * n, 1,
                    system->stationary + (layer * n + j) * size + layer * n, 1);
}

/* Gives the leading patterns their states, and leaves the others in the covariance. A state is
 * scaled to vary as much as a member does by its pattern. */
static void add_cycle(struct system *system, const struct parameters *parameters, int patterns,
                      double *covariance)
{
    size_t n = system->members, size = system->size, layered = n * system->layers, column = 0;
    g_autofree double *vectors = g_memdup2(covariance, n * n * sizeof(double));
    g_autofree double *values = linalg_zeros(n, 1);
    bool found = linalg_eigen((int)n, vectors, values);
    for (size_t p = n - patterns; p < n; p++) {
        double variance = found ? fmax(values[p], 0) : 0;
        if (found)
            cblas_dger(CblasColMajor, (int)n, (int)n, -variance, vectors + p * n, 1,
                       vectors + p * n, 1, covariance, (int)n);
        for (int h = 0; h < CYCLE_HARMONICS; h++, column += 2) {
            if (found)
                cblas_daxpy((int)n, sqrt((double)n), vectors + p * n, 1,
                            system->loading + column * n, 1);
            for (size_t c = layered + column; c < layered + column + 2; c++) {
                system->timescale[c] = cycle_memory * parameters->period;
                system->frequency[c] =
                    (c == layered + column ? 2 : -2) * G_PI * (h + 1) / parameters->period;
                system->stationary[c * size + c] = harmonic_share[h] * variance / (double)n;
            }
        }
    }
}

/* A climatology leaves little that is still. That joins the slow layer, at half the cost. */
static int term_layers(const struct prior *prior)
{
    return prior->climatology ? 2 : 3;
}

/* The rest of the cycle turns in about this time. */
static double cycle_timescale(const struct parameters *parameters)
{
    return parameters->period / 4;
}

/* It joins the layer of the nearer timescale. One that outlasts a whole period would hold it still,
 * so then it has a layer of its own, after the others. */
static int layer_of_cycle(const struct prior *prior)
{
    const double *timescale = prior->parameters.timescale;
    double own = cycle_timescale(&prior->parameters);
    int nearer =
        fabs(log(timescale[TEMPORAL_SLOW] / own)) < fabs(log(timescale[TEMPORAL_FAST] / own));
    return timescale[layer_term[nearer]] <= prior->parameters.period ? nearer : term_layers(prior);
}

static int patterns_of(const struct prior *prior, int members)
{
    return prior->temporal_count > TEMPORAL_CYCLE ? MIN(SYSTEM_PATTERNS, members) : 0;
}

static int layers_of(const struct prior *prior)
{
    return MAX(term_layers(prior), patterns_of(prior, 1) > 0 ? layer_of_cycle(prior) + 1 : 0);
}

int system_size(const struct prior *prior, int members)
{
    return members * layers_of(prior) + 2 * CYCLE_HARMONICS * patterns_of(prior, members) + 1;
}

struct system *system_new(const struct prior *prior, int members, double *const *covariance,
                          const double *level, double *noise)
{
    const struct parameters *parameters = &prior->parameters;
    int patterns = patterns_of(prior, members), layers = layers_of(prior);
    int shared = system_size(prior, members) - members * layers - (level == NULL);
    size_t n = members, size = n * layers + shared;
    struct system *system = g_new(struct system, 1);
    *system = (struct system){members,
                              layers,
                              shared,
                              (int)size,
                              linalg_zeros(n, shared),
                              noise,
                              linalg_zeros(size, 1),
                              linalg_zeros(size, 1),
                              linalg_zeros(size, size)};
    for (size_t c = 0; c < n * layers; c++)
        system->timescale[c] = c < n * term_layers(prior) ? parameters->timescale[layer_term[c / n]]
                                                          : cycle_timescale(parameters);
    for (int l = 0; l < (int)G_N_ELEMENTS(layer_term); l++)
        add_block(system, MIN(l, term_layers(prior) - 1), covariance[layer_term[l]]);
    if (patterns > 0) {
        add_cycle(system, parameters, patterns, covariance[TEMPORAL_CYCLE]);
        add_block(system, layer_of_cycle(prior), covariance[TEMPORAL_CYCLE]);
    }
    if (level) {
        memcpy(system->loading + (shared - 1) * n, level, n * sizeof(double));
        system->timescale[size - 1] = INFINITY;
        system->stationary[size * size - 1] = prior->kernel[TEMPORAL_STILL].constant;
    }
    system->drive = g_memdup2(system->stationary, size * size * sizeof(double));
    return system;
}

struct system *system_copy(const struct system *system)
{
    size_t n = system->members * sizeof(double), size = system->size * sizeof(double);
    struct system *copy = g_memdup2(system, sizeof *system);
    copy->loading = g_memdup2(system->loading, n * system->shared);
    copy->noise = g_memdup2(system->noise, n);
    copy->timescale = g_memdup2(system->timescale, size);
    copy->frequency = g_memdup2(system->frequency, size);
    copy->stationary = g_memdup2(system->stationary, size * system->size);
    copy->drive = g_memdup2(system->drive, size * system->size);
    copy->coupling = g_memdup2(system->coupling, size * system->size);
    copy->eigenbasis = NULL;
    return copy;
}

void system_free(struct system *s)
{
    if (!s)
        return;
    void *owned[] = {s->loading,   s->noise,      s->timescale,
                     s->frequency, s->stationary, s->drive,
                     s->coupling,  s->eigenbasis, s};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

double system_renewal(const struct system *system, size_t state, double lag)
{
    double timescale = system->timescale[state];
    return isinf(timescale) ? 0 : sqrt(-expm1(-2 * lag / timescale));
}
