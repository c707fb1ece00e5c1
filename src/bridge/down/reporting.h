#pragma once

#include <math.h>

/* How a node reports: at least every `interval` seconds and, with a delta, whenever a sample is
 * that far from what it last sent. NAN for what is not set, or not known. */
struct reporting {
    double interval, delta, sample_interval;
};
#define REPORTING_UNKNOWN ((struct reporting){NAN, NAN, NAN})
