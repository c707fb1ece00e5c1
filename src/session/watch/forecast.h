/* How the error will grow, and when the rest will end, if nothing more is read. */
#pragma once

#include "../changes.h"

/* After the model has changed: drops the forecast, and has a new one made at the next lull. */
void forecast_outdate(struct session *session);
bool forecast_is_needed(const struct session *session); /* some error grows by the wall clock */
void forecast_make(struct session *session);            /* with the tracker loaded */
double forecast_error_at(const struct forecast *forecast, double time);
