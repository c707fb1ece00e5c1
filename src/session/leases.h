#pragma once

#include "changes.h"

enum { BACKOFF_MOST = 1440 }; /* times a node's first back-off: a day, by default */

void lease_grant(struct session *session, struct gateway *gateway, struct assignment *assignment);
void lease_end(struct session *session, int node);
void leases_expire(struct session *session);
int node_strikes(const struct node_record *node);
/* The node gave a usable reading; or it gave none, and is backed off. */
void node_answered(struct session *session, int node);
void node_failed(struct session *session, int node, struct gateway *gateway, const char *cause);
