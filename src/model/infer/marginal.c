#include "marginal.h"

#include "../constants.h"
#include "sonde/base/vectorised.h"

static const double normal_reach = 1.959964;

double bounds_confine(const struct bounds *bounds, double value)
{
    if (bounds->period == 0)
        return CLAMP(value, bounds->lowest, bounds->highest);
    return value - bounds->period * floor((value - bounds->lowest) / bounds->period);
}

double marginal_point(const struct marginal *m, double deviations)
{
    double step = deviations * m->deviation, half_turn = 0.4999 * m->bounds->period;
    if (half_turn > 0)
        step = CLAMP(step, -half_turn, half_turn);
    return bounds_confine(m->bounds, warp_back(m->warp, m->centre + step));
}

enum { POINTS = 5 };

/* Gauss-Hermite quadrature, in deviations. */
static const double abscissa[POINTS] = {-2.856970013872806, -1.355626179974266, 0,
                                        1.355626179974266, 2.856970013872806};
static const double weight[POINTS] = {0.011257411327720691, 0.22207592200561265, 8.0 / 15,
                                      0.22207592200561265, 0.011257411327720691};

static inline void moments_of(const double values[POINTS], double unit, double *mean, double *sd)
{
    double first = 0, second = 0, scale = 1 / unit;
    for (int k = 0; k < POINTS; k++)
        first += weight[k] * values[k];
    for (int k = 0; k < POINTS; k++)
        second += weight[k] * ((values[k] - first) * scale) * ((values[k] - first) * scale);
    *mean = first;
    *sd = unit * sqrt(second);
}

/* From the quadrature's points, taken back through the warp. */
static inline void moments_from(const struct marginal *m, double values[POINTS], double *mean,
                                double *sd)
{
    const struct bounds *bounds = m->bounds;
    if (bounds->period > 0) {
        *mean = bounds_confine(bounds, m->centre);
        *sd = fmin(m->deviation, bounds->period / sqrt(12));
        return;
    }
    *mean = values[POINTS / 2];
    *sd = m->deviation;
    if (m->warp->bend > 0 && m->deviation > DBL_MIN)
        moments_of(values, m->deviation, mean, sd);
    if (values[0] >= bounds->lowest && values[POINTS - 1] <= bounds->highest)
        return;
    double least = least_spread * *sd;
    for (int k = 0; k < POINTS; k++)
        values[k] = bounds_confine(bounds, values[k]);
    moments_of(values, m->deviation + DBL_MIN, mean, sd);
    *mean = bounds_confine(bounds, *mean);
    *sd = MAX(*sd, least);
}

VECTORISED void marginals_moments(const struct marginal *marginals, int count, double *means,
                                  double *sds)
{
    double values[MOST_MARGINALS * POINTS];
    for (int i = 0; i < count; i++)
        for (int k = 0; k < POINTS; k++)
            values[i * POINTS + k] = marginals[i].centre + abscissa[k] * marginals[i].deviation;
    warp_back_all(marginals->warp, count * POINTS, values);
    for (size_t i = 0; i < (size_t)count; i++)
        moments_from(&marginals[i], values + i * POINTS, &means[i], &sds[i]);
}

struct summary {
    double mean, sd, fresh_sd, stale; /* as in a map */
};

static struct summary summarise(const struct marginal *m)
{
    struct marginal both[] = {*m, {m->warp, m->bounds, m->centre, m->fresh}};
    double means[2], sds[2];
    bool widened = m->fresh > 0 && m->fresh < m->deviation;
    marginals_moments(both, 1 + widened, means, sds);
    double stale = widened ? m->deviation * sqrt(1 - pow(m->fresh / m->deviation, 2)) : 0;
    return (struct summary){means[widened], sds[0], sds[widened], stale};
}

void marginal_moments(const struct marginal *m, double *mean, double *sd)
{
    struct summary summary = summarise(m);
    *mean = summary.mean;
    *sd = summary.sd;
}

static double beyond(const struct marginal *m, const double reach[2], double warped)
{
    double deviations = (warped - m->centre) / m->deviation;
    return erfc(deviations * normal_reach / reach[deviations > 0] / G_SQRT2) / 2;
}

double marginal_above(const struct marginal *m, const double reach[2], double limit)
{
    const struct bounds *bounds = m->bounds;
    if (limit < bounds->lowest || limit >= bounds->highest)
        return limit < bounds->lowest;
    if (bounds->period == 0)
        return beyond(m, reach, warp_forward(m->warp, limit));
    enum { TURNS = 3 };
    double nearest = m->centre - bounds_confine(bounds, m->centre), sum = 0, all = 0;
    for (int k = -TURNS; k <= TURNS; k++) {
        double shift = nearest + k * bounds->period,
               top = beyond(m, reach, bounds->highest + shift);
        sum += beyond(m, reach, limit + shift) - top;
        all += beyond(m, reach, bounds->lowest + shift) - top;
    }
    return all > 0 ? sum / all : 0.5;
}

void marginal_write(const struct marginal *field, const struct marginal *reading,
                    const double reach[2], const struct map *map, size_t index)
{
    struct summary summary =
        map->mean || map->sd || map->stale ? summarise(field) : (struct summary){0};
    if (map->mean)
        map->mean[index] = summary.mean;
    if (map->sd)
        map->sd[index] = summary.sd;
    if (map->stale) {
        map->fresh_sd[index] = summary.fresh_sd;
        map->stale[index] = summary.stale;
    }
    if (map->predictive_sd)
        map->predictive_sd[index] = summarise(reading).sd;
    if (map->lower)
        map->lower[index] = marginal_point(reading, -reach[0]);
    if (map->upper)
        map->upper[index] = marginal_point(reading, reach[1]);
    if (map->above)
        map->above[index] = marginal_above(reading, reach, map->limit);
}
