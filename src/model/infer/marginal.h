/* One node's distribution in the sensor's unit: a normal one, taken back through the warp and cut
 * off at the bounds, or wrapped if it is a direction. */
#pragma once

#include "../quality/support.h"

struct marginal {
    const struct warp *warp;
    const struct bounds *bounds;
    double centre, deviation; /* warped */
    /* The deviation before staleness widened it, or 0. Through a warp or at a bound, a wider
     * distribution has another mean, but doubt alone is no reason to expect another value. */
    double fresh;
};

double bounds_confine(const struct bounds *bounds, double value);

void marginal_moments(const struct marginal *marginal, double *mean, double *sd);

/* The same for up to this many under one warp, several times faster, and as if none were widened.
 */
enum { MOST_MARGINALS = 64 };
void marginals_moments(const struct marginal *marginals, int count, double *means, double *sds);

/* The point that many deviations from the centre. */
double marginal_point(const struct marginal *marginal, double deviations);

/* The probability of a value above the limit. Each half of the normal is stretched so that its
 * 2.5% lie beyond reach[] deviations. */
double marginal_above(const struct marginal *marginal, const double reach[2], double limit);

/* Fills one place of a map, from the distributions of the field and of a new reading there. */
void marginal_write(const struct marginal *field, const struct marginal *reading,
                    const double reach[2], const struct map *map, size_t index);
