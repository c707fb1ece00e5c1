/* Keeps a tracker's prior and posterior in step with its log. */
#pragma once

#include "../state.h"

/* Makes the prior and the posterior if they are missing. */
void tracker_condition(struct tracker *tracker);

/* Chooses the working set anew, as large as it may be without a refit to shed it. */
void tracker_condition_fully(struct tracker *tracker);

/* Sheds now what the working set would shed once these readings are in; or would, if they were
 * the newest. */
void tracker_make_room(struct tracker *tracker, const struct sample *coming, int count,
                       bool as_newest);

/* Takes a reference to the prior, and takes over the posterior. Either may be NULL. */
void tracker_install(struct tracker *tracker, struct prior *prior, struct posterior *posterior);

/* Adds a reading that the log has already. */
void tracker_observe(struct tracker *tracker, const struct sample *sample);

/* Too few readings, or too alike, to tell the scale. */
bool tracker_is_warming_up(const struct tracker *tracker);

/* Multiplies the posterior's variances: EM's 1 / alpha, corrected by the calibration. */
double tracker_scale(const struct tracker *tracker);
