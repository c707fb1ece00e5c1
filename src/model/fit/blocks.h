/* Which readings a fit looks at. */
#pragma once

#include "fit.h"
#include "likelihood.h"

/* Cuts the readings into a few blocks of bounded size, whose evidence is summed. Each spans all
 * the rounds of a window, or no timescale could be seen. */
GPtrArray *blocks_choose(const struct fit_request *request);
