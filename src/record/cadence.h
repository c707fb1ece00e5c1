#pragma once

#include "sonde/model/tracker.h"

/* Readings usually come at phase + k * step. */
struct cadence {
    double step, phase; /* the step is INFINITY if no node was read twice */
};

/* readings[count] are in order of time. */
struct cadence cadence_of(int node_count, const struct reading *readings, size_t count);
