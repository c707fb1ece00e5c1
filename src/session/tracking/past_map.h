#pragma once

#include "../state.h"

/* Fills in an estimate that has its time and room. The first call in a task fails, and leaves the
 * smoothing as its errand; the task then runs again. */
bool past_map(struct session *session, int quantity, struct estimate *estimate, GError **error);
