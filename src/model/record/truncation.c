#include "truncation.h"

#include "../constants.h"
#include "sonde/base/vectorised.h"

#include <cblas.h>

enum { SWEEPS = 2 };

struct normal {
    double mean, variance;
};

/* The moments of a normal that lies in the band, or with the chance `doubt` anywhere. */
static struct normal truncated(struct normal n, double low, double high, double doubt)
{
    const double narrowest = 1e-6; /* of the variance */
    double sd = sqrt(n.variance), a = (low - n.mean) / sd, b = (high - n.mean) / sd;
    double at_a = exp(-a * a / 2) / sqrt(2 * G_PI), at_b = exp(-b * b / 2) / sqrt(2 * G_PI);
    double inside = (erf(b / G_SQRT2) - erf(a / G_SQRT2)) / 2;
    double total = doubt + (1 - doubt) * inside, first = (1 - doubt) * (at_a - at_b) / total;
    double second = 1 + (1 - doubt) * (a * at_a - b * at_b) / total;
    return (struct normal){n.mean + sd * first,
                           n.variance * fmax(second - first * first, narrowest)};
}

/* The covariance, less gain u u' for each u so far. Only the columns asked for are worked out. */
struct downdates {
    int order, count;
    const double *covariance;
    double *columns, *gains, *weights;
};

/* Its column j, from the row `first` on. It becomes the next u if downdate() follows. */
static const double *column_of(const struct downdates *d, size_t j, size_t first)
{
    size_t m = d->order;
    double *column = d->columns + d->count * m;
    memcpy(column + first, d->covariance + j * m + first, (m - first) * sizeof(double));
    for (size_t k = 0; k < (size_t)d->count; k++)
        d->weights[k] = d->gains[k] * d->columns[k * m + j];
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)(m - first), d->count, -1, d->columns + first,
                d->order, d->weights, 1, 1, column + first, 1);
    return column;
}

/* Conditions on one more reading, whose variance may be negative to take one back. */
static void downdate(struct downdates *d, size_t first, double pull, double gain, double *mean)
{
    cblas_daxpy(d->order - (int)first, pull, d->columns + (size_t)d->count * d->order + first, 1,
                mean + first, 1);
    d->gains[d->count++] = gain;
}

void truncation_propagate(int count, struct evidence *evidence, double *mean,
                          const double *covariance, double loss)
{
    size_t m = count, most = SWEEPS * m;
    g_autofree double *numbers = g_new(double, most *(m + 2));
    struct downdates d = {count, 0, covariance, numbers + 2 * most, numbers, numbers + most};
    for (size_t j = 0; j < m; j++) {
        struct evidence *e = &evidence[j];
        *e = (struct evidence){e->low, e->high, (e->low + e->high) / 2,
                               e->low < e->high ? INFINITY : 0};
        double variance = e->variance == 0 ? column_of(&d, j, 0)[j] : 0;
        if (variance > 0)
            downdate(&d, 0, (e->value - mean[j]) / variance, 1 / variance, mean);
    }
    for (size_t k = 0; k < SWEEPS * m; k++) {
        size_t j = k % m, first = k / m == SWEEPS - 1 ? j : 0; /* the last sweep never looks back */
        struct evidence *e = &evidence[j];
        if (e->variance == 0)
            continue;
        double variance = column_of(&d, j, first)[j], before = 1 / e->variance;
        struct normal cavity = {.variance = 1 / (1 / variance - before)};
        if (!(cavity.variance > 0) || isinf(cavity.variance))
            continue;
        cavity.mean = cavity.variance * (mean[j] / variance - before * e->value);
        struct normal tilted =
            truncated(cavity, e->low, e->high, fmin(band_doubt + loss, most_loss));
        double precision =
            fmax(1 / tilted.variance - 1 / cavity.variance, least_band_say / cavity.variance);
        double value = tilted.mean + (tilted.mean - cavity.mean) / (precision * cavity.variance);
        double more = precision - before, share = 1 / (1 + more * variance);
        downdate(&d, first, share * (precision * (value - mean[j]) - before * (e->value - mean[j])),
                 share * more, mean);
        e->value = value;
        e->variance = 1 / precision;
    }
}

/* The distribution is a histogram over the band and over half its width on either side: after a
 * lost message the node is silent about one of its edges. */
enum { INSIDE = 16, BESIDE = INSIDE / 2, BINS = INSIDE + 2 * BESIDE, ASTRAY = BESIDE * 3 / 2 };

struct histogram {
    double start, width; /* in the sensor's unit */
    double share[BINS];
    double shown[BINS];    /* its middle, within the bounds */
    double possible[BINS]; /* 1 if that is where it was, and else 0 */
};

/* The upper tail of Student's distribution with four degrees of freedom, free of cancellation. */
static double student_tail(double x)
{
    double root = sqrt(x * x + 4), rest = x > 0 ? 4 / (root * (root + x)) : 1 - x / root;
    return rest * rest * (3 - rest) / 4;
}

static double mass_between(double a, double b)
{
    return a > 0 ? student_tail(a) - student_tail(b) : student_tail(-b) - student_tail(-a);
}

/* Adds a part of that weight in proportion to shape[BINS], within the bounds if it is confined. */
static inline void add_part(struct histogram *h, bool confined, double weight,
                            double *restrict shape)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < BINS; k++)
        sum += shape[k] *= confined ? h->possible[k] : 1;
    if (sum > 0)
        for (int k = 0; k < BINS; k++)
            h->share[k] += weight * (shape[k] / sum);
}

/* A mixture. Mostly the node lies where the other readings put it. It may instead wander about its
 * last reading; and since the prior has no momentum, where changes tend to go on the same way it
 * may lie anywhere on that side. The band may also be broken, the more likely the harder the others
 * push the node out of it. */
VECTORISED static struct histogram histogram_of(const struct marginal *others,
                                                const struct silence *silence)
{
    double low = silence->low, high = silence->high, drift = silence->drift;
    double bottom = warp_back(others->warp, low), top = warp_back(others->warp, high);
    struct histogram h = {.width = (top - bottom) / INSIDE};
    h.start = bottom - BESIDE * h.width;
    const struct bounds *bounds = others->bounds;
    bool clear = h.start >= bounds->lowest && h.start + BINS * h.width < bounds->highest;
    for (int k = 0; k < BINS; k++) {
        double middle = h.start + (k + 0.5) * h.width;
        h.shown[k] = clear ? middle : bounds_confine(bounds, middle);
        h.possible[k] = bounds->period > 0 || h.shown[k] == middle;
    }
    double spread = hypot(cavity_stretch * others->deviation, cavity_floor * (high - low));
    double first = (low - others->centre) / spread, edge = first, inside = 0;
    double told[BINS] = {0}, wandering[BINS] = {0}, drifting[BINS] = {0};
    for (int k = 0; k < INSIDE; k++) {
        double next =
            (warp_forward(others->warp, bottom + (k + 1) * h.width) - others->centre) / spread;
        inside += told[BESIDE + k] = mass_between(edge, next) + DBL_MIN;
        wandering[BESIDE + k] = MIN(k + 0.5, INSIDE - 0.5 - k);
        drifting[BESIDE + k] = (2 * k >= INSIDE) == (drift > 0);
        edge = next;
    }
    add_part(&h, false, (1 - drift * drift) * (1 - holding_say), told);
    add_part(&h, true, (1 - drift * drift) * holding_say, wandering);
    add_part(&h, true, drift * drift, drifting);
    for (int way = -1; way <= 1; way += 2) {
        double astray[BINS] = {0}, push = student_tail(way > 0 ? edge : -first) / inside;
        for (int k = 0; k < ASTRAY; k++)
            astray[way > 0 ? BINS - 1 - k : k] = 1;
        add_part(&h, true,
                 silence->loss * (1 + way * drift) *
                     fmin(unseen_break / 2 + pushed_break * push, most_break),
                 astray);
    }
    cblas_dscal(BINS, 1 / cblas_dasum(BINS, h.share, 1), h.share, 1);
    return h;
}

static double quantile(const struct histogram *h, double share)
{
    int k = 0;
    for (; k < BINS - 1 && share > h->share[k]; k++)
        share -= h->share[k];
    return h->start + h->width * (k + share / fmax(h->share[k], share));
}

void truncation_write(const struct marginal *others, const struct silence *silence,
                      const struct map *map, size_t index)
{
    const struct bounds *bounds = others->bounds;
    struct histogram h = histogram_of(others, silence);
    double mean = 0, squares = 0, above = 0;
    for (int k = 0; k < BINS; k++) {
        double bins = h.possible[k] > 0 ? k + 0.5 : (h.shown[k] - h.start) / h.width;
        mean += h.share[k] * bins;
        squares += h.share[k] * bins * bins;
    }
    for (int k = 0; k < BINS && map->above; k++)
        above += h.share[k] * CLAMP((h.shown[k] - map->limit) / h.width + 0.5, 0, 1);
    double sd = h.width * sqrt(fmax(squares - mean * mean, 0) + 1.0 / 12);
    const double values[] = {bounds_confine(bounds, h.start + h.width * mean),
                             sd,
                             sd,
                             bounds_confine(bounds, quantile(&h, 0.025)),
                             bounds_confine(bounds, quantile(&h, 0.975)),
                             fmin(above, 1),
                             sd,
                             0};
    double *const columns[] = {map->mean,  map->sd,    map->predictive_sd, map->lower,
                               map->upper, map->above, map->fresh_sd,      map->stale};
    for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
        if (columns[c])
            columns[c][index] = values[c];
}
