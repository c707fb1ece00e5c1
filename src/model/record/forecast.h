/* One member's future under a prior's system, in a few numbers. Its states fade or turn in only a
 * few ways, so H A over any lag is a sum of that many fixed rows, each times a factor. */
#pragma once

#include "system.h"

enum { MOST_FADINGS = 4 + 2 * CYCLE_HARMONICS };

/* The factors are exp(-lag / timescale), times the cosine of a frequency that is not negative, or
 * else the sine of its size. */
struct fadings {
    int count;
    double timescale[MOST_FADINGS], frequency[MOST_FADINGS];
};
struct fadings fadings_of(const struct system *system);

struct forecast {
    double mean[MOST_FADINGS],
        covariance[MOST_FADINGS * (MOST_FADINGS + 1) / 2]; /* of those rows */
    double stationary[MOST_FADINGS]; /* the variance that the disturbance renews */
};

/* state has x, and then P. */
struct forecast forecast_of(const struct system *system, const struct fadings *fadings,
                            const double *state, int member);

struct lead {
    int count;
    double factor[MOST_FADINGS], renewal[MOST_FADINGS];
};
/* The scale is that of the disturbance over the lag. */
struct lead lead_of(const struct fadings *fadings, double lag, double scale);

/* Of the field. */
void forecast_moments(const struct forecast *forecast, const struct lead *lead, double *mean,
                      double *variance);
