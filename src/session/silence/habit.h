/* Telling that a network reports on change although nobody has said so. */
#pragma once

#include "../changes.h"

/* At the end of a batch. Now and then, it sets the quantity's delta_seen from its latest readings.
 */
void habit_review(struct session *session, int quantity);
