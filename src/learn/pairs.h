/* A graph as the learners see it: a vector w >= 0 over the pairs i < j, in the order (0,1), (0,2),
 * ..., (1,2), ... Matrices are n x n and column-major. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

static inline size_t pair_count(size_t n)
{
    return n * (n - 1) / 2;
}

/* Runs over the pairs (i, j), with p their place in w. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names being declared
#define FOR_PAIRS(n, i, j, p)                                                                      \
    for (size_t i = 0, p = 0; i < (size_t)(n); i++)                                                \
        for (size_t j = i + 1; j < (size_t)(n); j++, p++)
// NOLINTEND(bugprone-macro-parentheses)

void pairs_laplacian(int n, const double *w, double *laplacian);

/* out_ij = scale (G_ii + G_jj - G_ij - G_ji): turns a gradient in L into one in w. */
void pairs_adjoint(int n, double scale, const double *g, double *out);

double pairs_sum(int n, const double *w);

/* sum w^2 / sum w: the size of a typical edge, whatever the number of tiny ones. 0 for no edges. */
double pairs_typical(int n, const double *w);

/* Zeroes the weights up to the limit, and returns how many are left. */
size_t pairs_cut(int n, double *w, double limit);

/* Scales w to tr L = n, and returns the factor taken out: tau, if L was tau times that. */
double pairs_normalise(int n, double *w);

/* Replaces w by the nearest point with w >= 0 and tr L = n. */
void pairs_project(int n, double *w);

/* Minimises |L(w)|^2 / 2 - b.w over that same set, starting from the edges of w. */
void pairs_project_laplacian(int n, const double *b, double *w);

/* c = alpha op(a) op(b) + beta c, rows x columns, with `inner` the shared length. */
enum transpose { PLAIN_PLAIN, PLAIN_TURNED, TURNED_PLAIN };
void multiply(enum transpose transpose, int rows, int columns, int inner, double alpha,
              const double *a, const double *b, double beta, double *c);

/* x x' / count for x of n x count, in both triangles. The caller frees it. */
double *second_moments(int n, int count, const double *x);
