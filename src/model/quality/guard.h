/* Keeps suspected glitches out of the map until they are confirmed. Plain data: it is saved as is.
 */
#pragma once

#include "sonde/model/tracker.h"

enum { GUARD_EARLY = 32, GUARD_HOLDS = 16, GUARD_MEMORY = 6 };

struct guard {
    int64_t arrivals;
    /* The first readings are too few to trust a prediction, so each is judged, and judged again,
     * against the range of the others. */
    struct early_reading {
        struct reading reading;
        bool held;
    } early[GUARD_EARLY];
    int hold_count;
    struct hold { /* awaiting a second reading of its node */
        struct reading reading;
        int64_t arrival;
        int direction;
        bool ask_again; /* not twice in a row: a broken sensor would take every turn */
    } holds[GUARD_HOLDS];
    double peak;                  /* the largest surprise let through lately */
    int directions[GUARD_MEMORY]; /* of the last arrivals: +1 or -1 for a surprise, else 0 */
};

/* What the model expected of a reading. */
struct expectation {
    double value;
    double surprise;   /* signed, in predictive standard deviations */
    double last_value; /* used at this node; NAN if none */
};

struct ruling {
    bool held;
    int change_count;
    struct early_reading changes[MODEL_MAX_VERDICTS]; /* to earlier readings */
};

void guard_judge(struct guard *guard, const struct reading *reading,
                 const struct expectation *expectation, struct ruling *ruling);

/* Readings have come in unjudged, so the early phase is over. */
void guard_skip(struct guard *guard, size_t count);
