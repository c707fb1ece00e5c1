/* What values the quantity can take, as far as its readings show: whether it stops at 0 or at 100,
 * and whether it wraps around as a direction does. */
#pragma once

#include "../prior/warp.h"
#include "../stream.h"
#include "sonde/model/tracker.h"

/* Counts are of the readings in the map, but for the jumps. */
struct support {
    double readings, negatives, at_100, over_100;
    double beyond_180, beyond_360; /* in size */
    double at_seam[2];             /* just after and just before a direction would wrap */
    double floor_evidence;         /* nats */
    double last, jumps[2]; /* from one arrival to the next: by 240 to 300, and by 300 to 360 */
    double wraps;          /* 1 once they have shown that */
    double heading;        /* the running mean of a direction, which does not wrap */
};

/* Every arrival, held or not. */
void support_watch(struct support *support, double value);
/* A reading enters the map (1) or leaves it (-1). */
void support_count(struct support *support, double value, int sign);
/* A prediction gave this chance to values below zero, and none came. */
void support_doubt_negatives(struct support *support, double chance);

/* 0 if the values do not wrap. */
double support_period(const struct support *support, const struct model_options *options);

/* An estimate lies from `lowest` to `highest`; a direction is wrapped into that range. */
struct bounds {
    double lowest, highest, period;
};
struct bounds support_bounds(const struct support *support, const struct model_options *options,
                             const struct warp *warp);
