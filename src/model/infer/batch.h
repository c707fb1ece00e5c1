/* Keeps the posterior ready for the readings that tracker_expect has announced. */
#pragma once

#include "../state.h"

/* Before and after each reading, announced or not. The first leaves the tracker conditioned. */
void batch_prepare(struct tracker *tracker, const struct reading *reading);
void batch_advance(struct tracker *tracker, bool held);
