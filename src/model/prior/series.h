/* Readings in time order, and what can be told from their times alone. */
#pragma once

#include "sonde/model/tracker.h"

struct sample {
    double time, value;
    int node;
};

/* A view of samples sorted by series_sort. */
struct series {
    const struct sample *samples;
    size_t count;
};

/* A new array of the readings as samples, each at the site where its node then was. */
GArray *samples_of(const struct graph *graph, const struct reading *readings, size_t count);

#define DAY 86400.0
#define YEAR (365.2425 * DAY)

/* By time; equal times in a scattered order of the nodes, so that any tail is spread over the
 * graph. The result does not depend on the order given. */
int sample_order(const void *a, const void *b);
void series_sort(struct sample *samples, size_t count);

/* Sorts an array of samples and views it. */
struct series series_of(GArray *samples);

/* The turn of an angle that is nearest the heading, which then moves toward it. */
double unwrap(double angle, double period, double *heading);

/* Sorts an array of angles and unwraps it, so that it ends within half a turn of the heading (any,
 * if that is NAN). Returns the heading there. */
double series_unwrap(GArray *samples, double period, double heading);

/* The usual seconds between rounds of readings. Readings in one burst belong to one round, and so
 * do those that are staggered but leave long pauses as often as each node is read. */
double series_cadence(struct series series);

/* Seconds from first to last, in which no outage counts for more than a day or 50 cadences. */
double series_span(struct series series, double cadence);

/* The latest samples: at least `rounds` cadences and `count` samples of them, if there are. */
struct series series_tail(struct series series, double cadence, int rounds, size_t count);

/* Those after the time. */
struct series series_after(struct series series, double time);
