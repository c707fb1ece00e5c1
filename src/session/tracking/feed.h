/* What the files that drive the trackers share. */
#pragma once

#include "../tracking.h"

/* Retires the quantity's tracker, with any work on it, for this one. */
void tracking_replace(struct session *session, int quantity, struct tracker *tracker);
/* The quantity whose tracker is still the one that a job began with, or -1. */
int tracking_find(const struct session *session, int64_t row, uint64_t generation);

/* A record of that quantity as its tracker sees it. Its node is -1 if it is not for the tracker:
 * set aside, disowned by an operator, or of a node that the graph lacks. */
struct reading tracked_reading(const struct session *session, int quantity,
                               const struct reading_record *record);

/* Stores the tracker's new verdicts on earlier readings, and empties the array. */
void apply_turned(struct session *session, int quantity, GArray *turned);

/* Brings the sensor's record in line with what the tracker makes of it. */
void follow_suspicion(struct session *session, int node, int quantity);

GArray *readings_new(void); /* of struct reading */
/* All of the quantity's readings; and those that are in the map, or held. */
struct reading_query quantity_query(const struct session *session, int quantity);
struct reading_query tracked_query(const struct session *session, int quantity);

bool tracking_rebuild_now(struct session *session, int quantity,
                          GError **error); /* after a reset */
