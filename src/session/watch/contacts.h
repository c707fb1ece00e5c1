/* What hearing from a node or a gateway says of when it will be heard from next. */
#pragma once

#include "../changes.h"

/* Each comes before the change to the node's lease, or to the gateway's last contact. */
void contact_from_node(struct session *session, int node);
void contact_from_gateway(struct session *session, struct gateway *gateway);

/* It has shown that it calls at its own pace, whenever it is told to come back. */
bool gateway_is_restless(const struct gateway_record *gateway);

void roll_call_soon(struct session *session); /* something has changed who is to blame */
