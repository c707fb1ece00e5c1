#include "forecast.h"

#include <math.h>

/* Its index, or the count if there is none. */
static int fading_like(const struct fadings *fadings, double timescale, double frequency)
{
    int k = 0;
    while (k < fadings->count &&
           (fadings->timescale[k] != timescale || fadings->frequency[k] != frequency))
        k++;
    return k;
}

struct fadings fadings_of(const struct system *system)
{
    struct fadings fadings = {0};
    for (int c = 0; c < system->size; c++) {
        int k = fading_like(&fadings, system->timescale[c], system->frequency[c]);
        g_assert(k < MOST_FADINGS);
        fadings.timescale[k] = system->timescale[c];
        fadings.frequency[k] = system->frequency[c];
        fadings.count = MAX(fadings.count, k + 1);
    }
    return fadings;
}

/* A state's weight in the row of one fading. */
struct entry {
    size_t state;
    int fading;
    double weight;
};

struct forecast forecast_of(const struct system *system, const struct fadings *fadings,
                            const double *state, int member)
{
    size_t n = system->members, size = system->size, layers = system->layers, count = 0;
    g_autofree struct entry *entries = g_new(struct entry, layers + 2 * (size_t)system->shared);
    struct forecast forecast = {0};
    for (size_t k = 0; k < layers + system->shared; k++) {
        size_t c = k < layers ? k * n + member : layers * n + k - layers;
        double weight = k < layers ? 1 : system->loading[(k - layers) * n + member];
        double timescale = system->timescale[c], frequency = system->frequency[c];
        int own = fading_like(fadings, timescale, fabs(frequency));
        entries[count++] = (struct entry){c, own, weight};
        forecast.stationary[own] += weight * weight * system->stationary[c * size + c];
        if (frequency != 0)
            entries[count++] = (struct entry){frequency > 0 ? c + 1 : c - 1,
                                              fading_like(fadings, timescale, -fabs(frequency)),
                                              frequency > 0 ? weight : -weight};
    }
    for (const struct entry *a = entries; a < entries + count; a++) {
        forecast.mean[a->fading] += a->weight * state[a->state];
        for (const struct entry *b = entries; b < entries + count; b++)
            if (b->fading <= a->fading)
                forecast.covariance[a->fading * (a->fading + 1) / 2 + b->fading] +=
                    a->weight * b->weight * state[size + a->state * size + b->state];
    }
    return forecast;
}

struct lead lead_of(const struct fadings *fadings, double lag, double scale)
{
    struct lead lead = {fadings->count};
    for (int k = 0; k < fadings->count; k++) {
        double age = lag / fadings->timescale[k], angle = fadings->frequency[k] * lag;
        lead.factor[k] = exp(-age) * (fadings->frequency[k] < 0 ? -sin(angle) : cos(angle));
        lead.renewal[k] = -scale * expm1(-2 * age);
    }
    return lead;
}

void forecast_moments(const struct forecast *forecast, const struct lead *lead, double *mean,
                      double *variance)
{
    const double *covariance = forecast->covariance;
    *mean = *variance = 0;
    for (int k = 0; k < lead->count; k++) {
        *mean += lead->factor[k] * forecast->mean[k];
        *variance += lead->renewal[k] * forecast->stationary[k];
        for (int l = 0; l <= k; l++)
            *variance += (1 + (l < k)) * lead->factor[k] * lead->factor[l] * *covariance++;
    }
    *variance = fmax(*variance, 0);
}
