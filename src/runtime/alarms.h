#pragma once

#include "state.h"

/* All with the lock held. */

/* Sets the session's alarm by its published status, or cancels it if there is none. */
void alarm_set(struct mailbox *mailbox);
/* Starts the reviews that are due, a few at a time. Returns the seconds until the next. */
double alarms_ring(struct runtime *runtime);
