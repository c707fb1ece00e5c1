/* The Kalman filter, and the smoother in the form of Bryson and Frazier, which inverts no state
 * covariance. With the filter's x and P, it carries r and N back such that
 *     the smoothed x is x + P r, and its covariance P - P N P. */
#pragma once

#include "course.h"

/* What the way forward leaves for the way back. It only grows, to be used again. */
struct tape {
    double *numbers;
    size_t size;
};

static inline void tape_clear(struct tape *tape)
{
    g_free(tape->numbers);
}
typedef struct tape Tape;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tape, tape_clear)

/* Numbers for each step, at most. */
size_t tape_step_size(int members, int size, bool with_sums);

/* For learning a system: sums over the steps that are about system->step long, where x is the state
 * before the step, w its scale, and the smoothed disturbance is w Q r. */
struct sums {
    double *states;      /* E[x x'] / w */
    double *slopes;      /* E[r x'] */
    double *information; /* w N */
    double *pulls;       /* for each step of the course, r; zero if it is not counted */
    double share; /* of the steps that stand for all in the covariances, which are costly and vary
                     little */
};

/* Fills the course's misfits; or its marginals, and then its misfits only from the first row on.
 * Adds to the sums, unless they are NULL. */
void kalman_smooth(const struct system *system, struct course *course, struct tape *tape,
                   bool marginals, struct sums *sums);
