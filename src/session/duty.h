/* When a node may be read, when it must be, and what a reading of it is good for. */
#pragma once

#include "state.h"

/* When its back-off, minimum interval and daily budget next let it be read. */
double ready_time(const struct session *session, const struct node_record *node,
                  const struct node_policy *policy, double now);
/* When it will have been silent for too long. */
double overdue_time(const struct session *session, const struct node_record *node,
                    const struct node_policy *policy);

/* Not if the node lacks it, nor if it is broken: its tracker would ask for it for ever. */
bool node_supplies(const struct session *session, int node, int quantity);

/* Each quantity's say in a pick or a plan, from its summary: its squared error over its target. */
void weigh_quantities(const struct session *session, double *weights);
