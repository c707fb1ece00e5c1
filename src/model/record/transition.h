/* A system's A, and the covariance of its disturbance, over a given lag. */
#pragma once

#include "system.h"

struct transition {
    int size;
    double lag;
    bool full;
    double *matrix;        /* A, if it is full; and otherwise */
    double *keep, *turn;   /* (A x)_c = keep_c x_c + turn_c x_partner */
    const double *pairing; /* above 0 where the partner is the next state, below where the last */
    double *disturbance;
};

/* Keeps those that were costly to make. */
struct transitions {
    const struct system *system;
    const struct eigenbasis *eigenbasis; /* the system's, if they are those of z; or NULL */
    struct transition *last;
    GHashTable *powers; /* of the coupled step, by their count */
};

struct transitions transitions_new(const struct system *system,
                                   const struct eigenbasis *eigenbasis);
void transitions_clear(struct transitions *transitions);
typedef struct transitions Transitions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transitions, transitions_clear)

/* Valid until the next call. The lag may be infinite. */
const struct transition *transition_over(struct transitions *transitions, double lag);

/* Does the lag count as a whole number of the system's steps? Others leave A full in any basis. */
bool transition_is_whole(const struct system *system, double lag);

/* Gives a coupled system its eigenbasis, unless rounding would spoil what is done in it. */
void transition_diagonalise(struct system *system);

/* out = in A' if forward, else in A; both are rows x size. */
void transition_apply(const struct transition *transition, bool forward, int rows, const double *in,
                      double *out);

/* out = A square A' + scale Q if forward, else A' square A. The square is symmetric, and is
 * destroyed. */
void transition_carry(const struct transition *transition, bool forward, double scale,
                      double *square, double *out);

/* square <- op(left) square op(right)', where op transposes if it is asked to; all size x size. */
void change_basis(int size, const double *left, bool flip_left, double *square, const double *right,
                  bool flip_right);
