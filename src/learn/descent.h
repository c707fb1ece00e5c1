/* The M step of the heat learner: lowers the expected misfit
 *     Q(w) = E |X - exp(-L(w)) H|^2 = |X|^2 - 2 tr(D A') + tr(D B D)    over w >= 0. */
#pragma once

#include "spectrum.h"

#include "sonde/learn/learn.h"

/* How far one weight moved in a step, and how much its gradient changed. */
struct secant {
    float move, change;
};

struct descent {
    int n;
    double *w;
    struct spectrum *spectrum; /* of w */

    /* The caller sets these before each run. */
    double energy;         /* |X|^2 */
    double *cross, *power; /* A = E[X H'] and B = E[H H'] */

    double misfit, *gradient; /* at w, after a run */

    struct secant *secants; /* a ring of the last steps, kept from run to run */
    int steps_taken, *free; /* free: the pairs that the next step may move */
    struct spectrum *other;
    double *trial, *trial_gradient, *direction, *square[2];
};

struct descent *descent_new(int n);
void descent_free(struct descent *descent);
typedef struct descent Descent;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descent, descent_free)

/* Q at the spectrum's weights, and its gradient. */
double descent_evaluate(struct descent *descent, struct spectrum *spectrum, double *gradient);

/* Spends up to `budget` eigendecompositions, and reports `share` before each. */
bool descent_run(struct descent *descent, int budget, const struct monitor *monitor, double share,
                 GError **error);
