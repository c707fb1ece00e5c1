/* Keeps the intervals honest, by how each reading compares with what was predicted of it. */
#pragma once

#include "../stream.h"

enum { COVERAGE_WINDOW = 200 };

struct calibration {
    double factor;        /* on all variances */
    double reach[2];      /* deviations from the middle to the 2.5% and to the 97.5% point */
    double recent_square; /* the mean of the last few squared innovations */
    double wait;          /* seconds: how long the nodes that set the factor had gone unread */
    int scored;
    guint8 inside[COVERAGE_WINDOW]; /* a ring: did the reading fall between those points? */
};
#define CALIBRATION_AT_FIRST ((struct calibration){1, {1.96, 1.96}, 1})

struct score {
    double innovation; /* in deviations of the warped prediction, under the factor so far */
    int side;          /* -1 below the interval, 1 above it, otherwise 0 */
    bool near_mean;    /* within 1.96 deviations in the sensor's unit */
    double waited;     /* see log_waited() */
    double wait;       /* the same in seconds, but a round at least; 0 for a first reading */
};

void calibration_adjust(struct calibration *calibration, const struct score *score);
void calibration_count(struct calibration *calibration, const struct score *score);
/* The share of the last *count readings that fell inside; NAN if there were none. */
double calibration_coverage(const struct calibration *calibration, int *count);
void calibration_transfer(struct calibration *calibration, struct stream *stream);
