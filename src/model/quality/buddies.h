/* The buddy check: what a node should read, going by the latest readings of its neighbours alone.
 *     value = the node's usual offset + the network's level + an anomaly that neighbours share
 * It is made of medians and needs no fit, so it costs the same for each of a million imported
 * readings, and no sensor can bend the yardstick by which it is judged. */
#pragma once

#include "../stream.h"
#include "sonde/graph/graph.h"

enum { MOST_BUDDIES = 8 };

/* All in the sensor's unit. */
struct departure {
    double residual; /* from the median of what the buddies predict */
    double excess;   /* beyond the nearest prediction; 0 if it lies among them */
    double beyond;   /* outside the range of all that the network has read; >= 0 */
    double range;    /* that range's width */
    double reach;    /* from their mean to its end on this side */
    double spread;   /* the standard deviation of all those values */
    double usual;    /* the mean size of this node's residuals */
    double tail;     /* an excess as large as this node, or one node in ten, has had */
    double run;      /* likewise, a CUSUM of residuals as large as has come and gone */
    double highest;  /* that range's upper end */
    double extreme;  /* 1 if it is the lowest or the highest value so far, else 0 */
    double familiar; /* 1 if other nodes read as much at present, else 0 */
    double homing;   /* 1 if it has leapt from far outside the others' values to among them */
    double readings; /* that those three were learned from, at this node */
    double buddies;  /* how many; if none, the node's own last value stood in */
};

struct buddies;

struct buddies *buddies_new(const struct graph *graph);
void buddies_free(struct buddies *buddies);
size_t buddies_bytes(const struct buddies *buddies);
void buddies_reset(struct buddies *buddies);
void buddies_transfer(struct buddies *buddies, struct stream *stream);

/* The node's closest neighbours, closest first; ends with -1. */
const int *buddies_of(const struct buddies *buddies, int node);

/* Each reading, believed or not, is one turn. Returns whether it ended a sweep of the network. */
bool buddies_advance(struct buddies *buddies);

struct departure buddies_compare(const struct buddies *buddies, int node, double value);

/* The value becomes the node's word in checking others, until it is withdrawn. */
void buddies_note(struct buddies *buddies, int node, double value);
void buddies_withdraw(struct buddies *buddies, int node);

/* Learns the node's habits from a reading that proved sound. */
void buddies_learn(struct buddies *buddies, int node, double value,
                   const struct departure *departure);

/* The node's readings have moved by this much for good. */
void buddies_shift(struct buddies *buddies, int node, double change);

/* Learns from a CUSUM that has fallen back to zero from this peak. */
void buddies_learn_run(struct buddies *buddies, int node, double peak);
