/* The prior at a few sites, its members, as a linear system:
 *     x(t + lag) = A x(t) + disturbance         field = H x         reading = field + noise
 * The state has a layer for each of the fast, slow and still terms, with one entry for each member.
 * The cycle's lesser patterns may have one too. Shared states follow: the flat level, and the
 * harmonics of the cycle's leading patterns. H adds a member's layers to its loadings on those.
 * Matrices are column-major. */
#pragma once

#include "../prior/prior.h"

enum { SYSTEM_PATTERNS = 2 }; /* of the cycle, that get states of their own */

struct system {
    int members, layers, shared, size; /* size = members layers + shared */
    double *loading;                   /* members x shared */
    double *noise;                     /* of each member */
    double *timescale, *frequency;     /* of each state; a pair that turns has + and - of it */
    double *stationary;                /* the covariance of x */
    /* Over a lag the disturbance has the covariance D drive D, with D^2 = 1 - decay^2. */
    double *drive;
    double *coupling, step;        /* what history adds to A over `step` seconds; or NULL */
    struct eigenbasis *eigenbasis; /* of that A; may be NULL */
};

/* With a full A, carrying a covariance over a step costs size^3. For z, where x = vectors z, each
 * state only fades, or turns with its partner, and that costs size^2. One block holds it all. */
struct eigenbasis {
    double *keep, *turn; /* over `step` seconds; see struct transition */
    double *vectors, *inverse;
    double *loading, *stationary; /* H vectors, and the covariance of z */
    double numbers[];
};

/* covariance[temporal] is members x members, without the flat level, and level[] what that adds
 * to each member; NULL leaves it out. Takes over the noise. */
struct system *system_new(const struct prior *prior, int members, double *const *covariance,
                          const double *level, double *noise);
int system_size(const struct prior *prior, int members); /* at most */
struct system *system_copy(const struct system *system); /* without its eigenbasis */
void system_free(struct system *system);                 /* accepts NULL */
typedef struct system System;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(System, system_free)

/* D of one state. */
double system_renewal(const struct system *system, size_t state, double lag);
