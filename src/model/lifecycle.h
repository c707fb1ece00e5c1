#pragma once

#include "state.h"

/* Back to how tracker_new() made it. */
void tracker_forget(struct tracker *tracker);

/* A tracker with this one's parameters, conditioned on at most `kept` of the samples, which run
 * from the least wanted to the most. Those left out correct their own nodes. */
struct tracker *tracker_fork(struct tracker *tracker, struct series samples, int kept);
