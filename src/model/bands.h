/* Each node's latest bands, and what they show of lost messages. */
#pragma once

#include "sonde/model/tracker.h"

/* A difference between two values, which wrap at the period unless that is 0. */
static inline double shortest_way(double difference, double period)
{
    return period > 0 ? remainder(difference, period) : difference;
}

struct bands {
    int node_count;
    struct band *kept; /* MODEL_BANDS_KEPT for each node, newest first; NULL until one is set */
    int ended[BAND_END_COUNT]; /* how many of them ended in each way */
    int doubled; /* how many more followed a jump of just over two deltas than of just under */
    double heard_until;
};

void bands_set(struct bands *bands, const struct band *band);
size_t bands_bytes(const struct bands *bands);

/* The node's band that is open at that time, unless a heartbeat is overdue; or NULL. */
const struct band *bands_open(const struct bands *bands, int node, double time);

/* Between the node's measurements, by its latest band; 0 if it has had none. */
double bands_interval(const struct bands *bands, int node);

/* Does a band say where its node's value lay? Not if a message within it is known to be lost. */
bool band_stands(const struct band *band, double now);

/* Appends those that stand. */
void bands_list(const struct bands *bands, double now, GArray *list);

/* The share of messages that do not arrive. */
double bands_loss(const struct bands *bands);
