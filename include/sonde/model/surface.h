/* The field between the nodes at one time, kriged from a map of them. A surface shares nothing that
 * changes with its tracker, so the work can be done on another thread, one at a time. */
#pragma once

#include "sonde/model/tracker.h"

struct point {
    double x, y;      /* as a node's */
    double elevation; /* NAN if unknown */
};

struct surface;

/* Copies what it needs of the tracker, and of a map with mean, fresh_sd and stale at that time.
 * NULL if the nodes have no coordinates. */
struct surface *surface_new(struct tracker *tracker, double time, const struct map *map,
                            GError **error);
void surface_free(struct surface *surface); /* accepts NULL */
typedef struct surface Surface;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Surface, surface_free)

/* Fills a map with one number for each point. One that lies exactly at a node is that node. */
void surface_estimate(struct surface *surface, size_t count, const struct point *points,
                      const struct map *map);

/* The most memory that a surface takes, beside 64 bytes for each point of one estimate. */
size_t surface_footprint(int nodes);
