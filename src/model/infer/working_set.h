/* Which of the recent readings the posterior is conditioned on. */
#pragma once

#include "posterior.h"

/* A posterior on at most `kept` observations: each node's latest reading, for up to half of them,
 * then the latest of all. Repeats that the field had no time to move between are merged.
 * The samples may also be in another order, with the most wanted last. One whose value is NAN
 * is yet to come, and its place is left free. */
struct posterior *working_set_condition(const struct prior *prior, struct series recent, int kept);
