/* Checked wrappers of LAPACK. Matrices are column-major; symmetric ones are read from the lower
 * triangle. False means not finite, not positive definite or not converged. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A matrix of zeros, which the caller frees with g_free. */
double *linalg_zeros(size_t rows, size_t columns);

/* Overwrites a's lower triangle with L, where a = L L'. */
bool linalg_cholesky(int n, double *a, int stride);

/* Overwrites the lower triangular l with its inverse. */
void linalg_invert_triangle(int n, double *l, int stride);

/* Overwrites the positive definite a (n x n) with its inverse, in both triangles.
 * log_determinant, of a, may be NULL. */
bool linalg_invert(int n, double *a, double *log_determinant);

/* The same from a's Cholesky factor. */
void linalg_invert_factored(int n, double *l);

/* Overwrites b (n x columns) with a^-1 b, and the positive definite a with its factor. */
bool linalg_solve(int n, double *a, int columns, double *b);

/* Overwrites the symmetric a with its eigenvectors; values[n] ascend. */
bool linalg_eigen(int n, double *a, double *values);

/* For any square a, which is destroyed: a = vectors B inverse, where B has real[n] on its diagonal.
 * A pair with imaginary[k] = -imaginary[k + 1] > 0 adds those as B(k, k + 1) and B(k + 1, k). */
bool linalg_diagonalise(int n, double *a, double *real, double *imaginary, double *vectors,
                        double *inverse);

/* out = vectors diag(gains) vectors', n x n in both triangles, for gains >= 0. */
void linalg_compose(int n, const double *vectors, const double *gains, double *out);

/* Reduces the symmetric a to T = Q' a Q and overwrites y with Q' y. T has diagonal[n] and
 * beside[n - 1]; a is destroyed. */
bool linalg_tridiagonalise(int n, double *a, double *y, double *diagonal, double *beside);

/* Copies the lower triangle to the upper. */
void linalg_mirror(int n, double *a);

/* a = (a + a') / 2 */
void linalg_symmetrise(int n, double *a);

/* The value below which a share q of values[count > 0] lies. Sorts values. */
double linalg_quantile(size_t count, double *values, double q);
/* The same quantile in linear time, leaving the values in no useful order. */
double linalg_select(size_t count, double *values, double q);
