/* How a sensor's episode of unusual readings turns out. `entry` is its latest reading, not yet
 * filed. Each function appends the readings whose verdict it turns to `changes`. */
#pragma once

#include "docket.h"

/* The sensor has become suspect: names the fault, and takes the episode out of the map. */
void episode_accuse(struct docket *docket, const struct entry *entry, GArray *changes);

/* It reads as usual again. `was` is what it was suspected of until now. */
void episode_end(struct docket *docket, const struct entry *entry, enum suspicion was,
                 double run_peak, GArray *changes);

/* If the episode shows a repair, ends it, and compares the entry anew. */
void episode_notice_repair(struct docket *docket, struct entry *entry, GArray *changes);
