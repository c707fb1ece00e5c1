/* What a refit fits: the recent readings, or all of history and a climatology. */
#pragma once

#include "fit.h"

/* Each takes a request without windows, and returns NULL if the evidence cannot be computed. */
struct prior *fit_history(struct fit_request request, struct series all);
struct prior *fit_recent(struct fit_request request, struct series recent);
