#pragma once

#include "changes.h"

/* The time to ask the tracker about: now, but not before a reading from a slightly fast clock. */
enum session_state session_state_at(struct session *session, double time,
                                    struct model_summary *summary);
void snapshot_if_due(struct session *session, bool stops);
