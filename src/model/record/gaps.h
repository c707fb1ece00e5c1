/* How far intervals must reach in each kind of gap. A model that is right beside a reading may be
 * too sure deep in an outage, where a sensor has had time to go its own way. */
#pragma once

#include "../staleness.h"
#include "course.h"

enum gap { GAP_EDGE, GAP_SHORT, GAP_LONG, GAP_DEEP, GAP_BLACKOUT, GAP_KINDS };

struct depth {
    enum gap gap;
    struct remoteness remoteness;
};

/* For each step, each target's. The caller frees them. */
struct depth *depths_of(const struct course *course);

struct gap_calibration {
    double stretch;  /* on the smoothed deviation */
    double reach[2]; /* see struct calibration */
};

/* The error at a hidden reading, in the deviations stated for it. */
struct gap_error {
    double deviations;
    enum gap gap;
};

/* False, with nothing done, if the errors are too few. Those deep in a gap are too small by the
 * share `optimism`. */
bool gaps_calibrate(const GArray *errors, double optimism,
                    struct gap_calibration calibration[GAP_KINDS]);
