/* Measures a fit's staleness, by forecasting readings of the past across outages made for that. */
#pragma once

#include "../prior/prior.h"

/* `kept` is the size of the working set. */
struct staleness hindcast(const struct prior *prior, struct series readings, int kept);
