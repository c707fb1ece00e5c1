/* What the files that drive the tracker share. */
#pragma once

#include "../tracking.h"

/* The record as the tracker sees it. Its node is -1 if it is not for the tracker: set aside,
 * disowned by an operator, or of a node that the graph lacks. */
struct reading tracked_reading(const struct session *session, const struct reading_record *record);

/* Stores the tracker's new verdicts on earlier readings, and empties the array. */
void apply_turned(struct session *session, GArray *turned);

/* Brings the node's record in line with what the tracker makes of its sensor. */
void follow_suspicion(struct session *session, int node);

GArray *readings_new(void);                                        /* of struct reading */
struct reading_query tracked_query(const struct session *session); /* in the map, or held */

bool tracking_rebuild_now(struct session *session, GError **error); /* of one that was reset */
