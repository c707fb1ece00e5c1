#pragma once

#include "changes.h"

/* These leave the model's summary at that time in the quantity's tracking. */
enum session_state quantity_state_at(struct session *session, int quantity, double time);
enum session_state session_state_at(struct session *session, double time); /* of all */

/* Puts the present summaries and states into the records. Returns a bit for each quantity that has
 * just stopped. */
uint32_t summaries_store(struct session *session);
void snapshot_if_due(struct session *session, int quantity, bool stops);
