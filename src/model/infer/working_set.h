/* Which of the recent readings the posterior is conditioned on. */
#pragma once

#include "posterior.h"

struct working_limits {
    int kept;    /* after shedding */
    int crowded; /* from here a refit sheds in the background */
    int full;    /* from here the model sheds at once */
};

/* A posterior on at most `kept` observations: each node's latest reading, for up to half of them,
 * then the latest of all. Repeats that the field had no time to move between are merged.
 * *complete_from rises to the latest time left out. */
struct posterior *working_set_condition(const struct prior *prior, struct series recent, int kept,
                                        double *complete_from);
