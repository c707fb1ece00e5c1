/* Some members' rows of H, which is never written out: their layers are added up, and only their
 * loadings are multiplied. */
#pragma once

#include "system.h"

struct sight {
    int stride, layers, shared, size; /* as in the system, where the stride is its members */
    const double *all;                /* every member's loadings */
    int count;
    const int *members;
    double *loading; /* theirs; the caller gives it room for all */
};

/* Of x, or of z if it is given the system's eigenbasis. */
struct sight sight_of(const struct system *system, const struct eigenbasis *eigenbasis,
                      double *room);
void sight_choose(struct sight *sight, int count, const int *members);

/* out (size x count) = square H' */
void sight_observe(const struct sight *sight, const double *square, double *out);

/* out (count x columns) = H in */
void sight_project(const struct sight *sight, int columns, const double *in, double *out);

/* out (size x columns) += factor H' in */
void sight_lift(const struct sight *sight, int columns, double factor, const double *in,
                double *out);

/* square += factor in H, where `in` is size x count */
void sight_spread(const struct sight *sight, double factor, const double *in, double *square);
