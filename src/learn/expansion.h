/* D = exp(-L(w)) as a polynomial in a sparse L. It does a spectrum's work in time n^2 degree rather
 * than n^3, to a stated tolerance and in single precision. Matrices are n x n and column-major. */
#pragma once

#include <stdbool.h>

struct expansion;

struct expansion *expansion_new(int n);
void expansion_free(struct expansion *expansion); /* accepts NULL */

/* False, and of no use until the next call, if a spectrum of these weights would be quicker. */
bool expansion_set(struct expansion *expansion, const double *w, double tolerance);

/* kernel = D, gram = D D, and applied = D x for x of n x columns. */
void expansion_apply(struct expansion *expansion, double *kernel, double *gram, int columns,
                     const double *x, double *applied);

/* Takes the A, and the sparse and symmetric B, of descent.h. */
void expansion_set_moments(struct expansion *expansion, const double *cross, const double *power);

/* Returns tr(D B D) - 2 tr(D A'), and its gradient over all pairs. Overwrites the matrix. */
double expansion_misfit(struct expansion *expansion, double *matrix, double *gradient);
