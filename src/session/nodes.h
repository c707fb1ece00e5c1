#pragma once

#include "changes.h"

/* Lays the nodes out for `graph`, keeping the state of those already known. Takes a reference. */
void nodes_arrange(struct session *session, struct graph *graph);
void nodes_load(struct session *session, struct db *db);
/* Gives a session that has none a copy of another's graph and nodes, without leases. */
void nodes_copy(struct session *copy, const struct session *session);
void nodes_free(struct session *session);
void nodes_refresh_weights(struct session *session);

/* Adds a reading to the counts of its node and session. */
void tally_reading(struct session *session, int node, const struct reading_record *reading);
/* Takes one off, for another of its node and time. */
void tally_withdrawal(struct session *session, int node, const struct reading_record *reading);
void tally_reset(struct session *session); /* to what has expired */
void tally_adopt(struct session *session, const struct session *copy);
void tally_health(struct session *session);
