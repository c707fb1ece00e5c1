#include "marginal.h"

#include "../constants.h"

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

static void moments_of(const double values[POINTS], double unit, double *mean, double *sd)
{
    static const double weight[POINTS] = {0.011257411327720691, 0.22207592200561265, 8.0 / 15,
                                          0.22207592200561265, 0.011257411327720691};
    double first = 0, second = 0;
    for (int k = 0; k < POINTS; k++)
        first += weight[k] * values[k];
    for (int k = 0; k < POINTS; k++)
        second += weight[k] * ((values[k] - first) / unit) * ((values[k] - first) / unit);
    *mean = first;
    *sd = unit * sqrt(second);
}

/* By Gauss-Hermite quadrature. */
void marginal_moments(const struct marginal *m, double *mean, double *sd)
{
    static const double at[POINTS] = {-2.856970013872806, -1.355626179974266, 0, 1.355626179974266,
                                      2.856970013872806};
    const struct bounds *bounds = m->bounds;
    *mean = m->centre;
    *sd = m->deviation;
    if (bounds->period > 0) {
        *mean = bounds_confine(bounds, *mean);
        *sd = fmin(*sd, bounds->period / sqrt(12));
        return;
    }
    double values[POINTS];
    for (int k = 0; k < POINTS; k++)
        values[k] = warp_back(m->warp, m->centre + at[k] * m->deviation);
    *mean = values[POINTS / 2];
    if (m->warp->bend > 0 && m->deviation > 0)
        moments_of(values, m->deviation, mean, sd);
    if (values[0] >= bounds->lowest && values[POINTS - 1] <= bounds->highest)
        return;
    double uncut = *sd;
    for (int k = 0; k < POINTS; k++)
        values[k] = bounds_confine(bounds, values[k]);
    moments_of(values, m->deviation + DBL_MIN, mean, sd);
    *mean = bounds_confine(bounds, *mean);
    *sd = fmax(*sd, least_spread * uncut);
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
    double unused[2];
    if (map->mean || map->sd)
        marginal_moments(field, map->mean ? &map->mean[index] : &unused[0],
                         map->sd ? &map->sd[index] : &unused[1]);
    if (map->predictive_sd)
        marginal_moments(reading, unused, &map->predictive_sd[index]);
    if (map->lower)
        map->lower[index] = marginal_point(reading, -reach[0]);
    if (map->upper)
        map->upper[index] = marginal_point(reading, reach[1]);
    if (map->above)
        map->above[index] = marginal_above(reading, reach, map->limit);
}
