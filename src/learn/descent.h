/* The M step of the heat learner: lowers the expected misfit
 *     Q(w) = E |X - exp(-L(w)) H|^2 = |X|^2 - 2 tr(D A') + tr(D B D)    over w >= 0. */
#pragma once

#include "expansion.h"
#include "spectrum.h"

#include "sonde/learn/learn.h"

/* How far one weight moved in a step, and how much its gradient changed. */
struct secant {
    float move, change;
};

struct descent {
    int n;
    double *w;
    /* D is the expansion's where that is quicker, and otherwise the spectrum's. */
    struct expansion *expansion;
    struct spectrum *spectrum;
    bool expanded, decomposed; /* each is of w; whoever changes w clears the second */
    double tolerance;

    /* The caller sets these before each run. */
    double energy;         /* |X|^2 */
    double *cross, *power; /* A = E[X H'] and B = E[H H'] */

    double misfit, *gradient; /* at w, after a run */

    struct secant *secants; /* a ring of the last steps, kept from run to run */
    int steps_taken, *free; /* free: the pairs that the next step may move */
    double reach;           /* the inverse of Q's usual curvature */
    struct spectrum *other;
    double *trial, *trial_gradient, *direction, *square[2];
};

struct descent *descent_new(int n);
void descent_free(struct descent *descent);
typedef struct descent Descent;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descent, descent_free)

/* Makes D ready, for what follows; as a polynomial, to within the tolerance. */
bool descent_prepare(struct descent *descent, double tolerance, GError **error);

/* kernel = D, gram = D D, and applied = D x for x of n x columns. */
void descent_apply(struct descent *descent, double *kernel, double *gram, int columns,
                   const double *x, double *applied);

/* Q at the spectrum's weights, and its gradient. */
double descent_evaluate(struct descent *descent, struct spectrum *spectrum, double *gradient);

/* Spends up to `budget` trials, and reports `share` before each. */
bool descent_run(struct descent *descent, int budget, const struct monitor *monitor, double share,
                 GError **error);
