/* The counts of readings: each sensor's and quantity's, and from those each node's and the
 * session's. */
#pragma once

#include "../changes.h"

void tally_reading(struct session *session, int node, int quantity,
                   const struct reading_record *reading);
/* Takes one off, for another of its node and time. */
void tally_withdrawal(struct session *session, int node, int quantity,
                      const struct reading_record *reading);
/* Before a live reading is tallied: counts the visits that have not brought the other quantities.
 */
void tally_visit(struct session *session, int node, int quantity, double time);
void tally_reset(struct session *session, int quantity); /* to what has expired */
/* From a double of the session, which has only that quantity. */
void tally_adopt(struct session *session, int quantity, const struct session *twin);

void tally_node(struct session *session, int node); /* from its sensors */
void tally_session(struct session *session);        /* from its quantities */
void tally_health(struct session *session);
