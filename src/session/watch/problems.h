#pragma once

#include "../state.h"
#include "sonde/session/watch.h"

enum { HOUR_SECONDS = 3600 };

/* When silence began to count. INFINITY while none does: under the data clock, in a pause, and
 * once the last allowed reading is in. */
double watched_since(const struct session_status *session);
/* The later of that and a time at which something was heard. A time that is still to come was
 * taken from a clock that has since been set back, and is passed over. */
double silent_since(double heard, double since, double now);

int problem_count(const struct session_status *session, struct problem problem); /* at least 1 */
/* It no longer holds, but only just: no cause to resolve its alert. */
bool problem_lingers(const struct session_status *session, struct problem problem);
/* The first time after `now` at which one begins or ends by time alone. */
double problems_next_change(const struct session_status *session, double now);

/* Such as "40 minutes". The caller frees it. */
char *duration_in_words(double seconds);
