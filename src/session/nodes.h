#pragma once

#include "changes.h"

/* Lays the nodes out for `graph`, keeping the state of those already known. Takes a reference. */
void nodes_arrange(struct session *session, struct graph *graph);
void nodes_load(struct session *session, struct db *db);
void sensors_load(struct session *session, struct db *db); /* afresh, for the present quantities */
/* Gives a session that has none a copy of another's graph and nodes, without leases, and with the
 * sensors of one quantity. */
void nodes_copy(struct session *copy, const struct session *session, int quantity);
void nodes_free(struct session *session);
void nodes_refresh_weights(struct session *session);
