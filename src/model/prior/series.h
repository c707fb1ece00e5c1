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

static inline struct sample sample_of(const struct reading *reading)
{
    return (struct sample){reading->time, reading->value, reading->node};
}

#define DAY 86400.0
#define YEAR (365.2425 * DAY)

/* By time; equal times in a scattered order of the nodes, so that any tail is spread over the
 * graph. The result does not depend on the order given. */
int sample_order(const void *a, const void *b);
void series_sort(struct sample *samples, size_t count);

/* Sorts an array of samples and views it. */
struct series series_of(GArray *samples);

/* The usual seconds between rounds of readings. Readings in one burst belong to one round. */
double series_cadence(struct series series);

/* Seconds from first to last, in which no outage counts for more than a day or 50 cadences. */
double series_span(struct series series, double cadence);

/* The latest samples: at least `rounds` cadences and `count` samples of them, if there are. */
struct series series_tail(struct series series, double cadence, int rounds, size_t count);

/* Those after the time. */
struct series series_after(struct series series, double time);
