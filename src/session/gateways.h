#pragma once

#include "changes.h"

void gateways_load(struct session *session, struct db *db); /* none if db is NULL */
void gateways_locate_reach(struct session *session);
/* Each finds or adds the gateway, whose name has passed session_check_gateway(). */
struct gateway *gateway_named(struct session *session, const char *name);
struct gateway *gateway_heard(struct session *session, const char *name);
