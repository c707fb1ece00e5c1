/* A system's A, and the covariance of its disturbance, over a given lag. */
#pragma once

#include "system.h"

struct transition {
    int size;
    double lag;
    double *keep, *turn; /* (A x)_c = keep_c x_c + turn_c x_partner, without a coupling */
    const double *frequency;
    double *matrix; /* A, with one */
    double *disturbance;
};

/* Keeps those that were costly to make. */
struct transitions {
    const struct system *system;
    struct transition *last;
    GHashTable *powers; /* of the coupled step, by their count */
};

struct transitions transitions_new(const struct system *system);
void transitions_clear(struct transitions *transitions);
typedef struct transitions Transitions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transitions, transitions_clear)

/* Valid until the next call. The lag may be infinite. */
const struct transition *transition_over(struct transitions *transitions, double lag);

/* out = in A' if forward, else in A; both are rows x size. */
void transition_apply(const struct transition *transition, bool forward, int rows, const double *in,
                      double *out);

/* square <- A square A' if forward, else A' square A. It is symmetric. half gets square A', or
 * square A. */
void transition_sandwich(const struct transition *transition, bool forward, double *square,
                         double *half);
