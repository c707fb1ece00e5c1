/* Learns how a small network moves: which nodes lead and which follow, what they share in a step,
 * and each one's noise. It is EM, from the prior's system and shrunk toward it. */
#pragma once

#include "kalman.h"

/* Sums over the courses that one iteration has smoothed. */
struct iteration {
    struct sums sums;
    double *pulled;              /* w r r' */
    struct misfit_sum *residual; /* of each member */
};

struct iteration iteration_new(const struct system *system, int steps);
void iteration_clear(struct iteration *iteration);

/* Smooths the course, with its marginals, adds it to the sums, and rescales it. */
void iteration_add(struct iteration *iteration, const struct system *system, struct course *course,
                   struct tape *tape);

/* The next system, or NULL if rounding leaves none. `start` is the prior's, with its step set. */
struct system *iteration_conclude(const struct iteration *iteration, const struct system *system,
                                  const struct system *start);
