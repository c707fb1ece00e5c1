/* Which nodes and gateways have been silent for too long. Hearing from one costs the same at any
 * size: all are looked at only when the earliest deadline comes. */
#pragma once

#include "problems.h"

/* Brings the deadline of the next roll call forward for those that this batch has touched. */
void roll_call_plan(struct session *session, double since);
void roll_call(struct session *session, double since);

/* {"nodes": [...]} or {"gateways": [...]} with the first few to blame, or {}. */
json_t *roll_call_evidence(const struct session *session, struct problem problem);
