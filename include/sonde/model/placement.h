/* Where more sensors would tell most, and which tell least. Errors are root mean squares in the
 * sensor's unit, at a time when every sensor has just been read. A siting shares nothing that
 * changes with its tracker, so the work can be done on another thread. */
#pragma once

#include "sonde/model/surface.h"

/* Time grows with the cube of these. */
enum { PLACEMENT_MAX_SENSORS = 2000, PLACEMENT_MAX_POINTS = 1024 };

struct siting;
struct siting *siting_new(struct tracker *tracker);
void siting_free(struct siting *siting); /* accepts NULL */

size_t siting_footprint(int nodes, int sensors, int points); /* the most that a choice takes */

struct choice {
    int index;    /* of the candidate, or of the node */
    double error; /* after this choice and those before it */
};

/* The network as it is. */
struct sensors {
    int count;
    const int *nodes;
    const double *importance; /* of each of those */
};

struct additions {
    int target_count, candidate_count;
    const struct point *targets;    /* where the error counts */
    const struct point *candidates; /* if these are the targets, each is a site beside its target */
};

/* Fills choices[count], the best first, and *before. count is at most the candidates'. The nodes
 * need coordinates. */
bool siting_add(const struct siting *siting, const struct sensors *sensors,
                const struct additions *additions, int count, struct choice *choices,
                double *before, GError **error);

/* Fills choices[count], the least missed first, among the sensors that may_go. The error is of
 * what all the sensors would have read, so it starts at 0. One at least must stay. */
bool siting_remove(const struct siting *siting, const struct sensors *sensors, const bool *may_go,
                   int count, struct choice *choices, GError **error);
