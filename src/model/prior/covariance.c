/* With S the covariance of a row's observed part x, and a = S^-1 x, the EM step is
 *     C <- C + C (sum over rows of a a' - S^-1) C / rows,
 * so a row costs the cube of what it has, not of what it lacks. */
#include "covariance.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <glib.h>
#include <math.h>

enum { ITERATIONS = 5 };
static const double work_budget = 3e9; /* multiply-adds in one iteration */

static bool same_gaps(int n, const double *a, const double *b)
{
    for (int i = 0; i < n; i++)
        if (isnan(a[i]) != isnan(b[i]))
            return false;
    return true;
}

/* Adds the terms of `count` rows that have the same gaps, and returns the work done. */
static double add_rows(size_t n, int count, const double *rows, const double *covariance,
                       double *sum)
{
    g_autofree int *seen = g_new(int, n);
    int size = 0;
    for (size_t i = 0; i < n; i++)
        if (!isnan(rows[i]))
            seen[size++] = (int)i;
    if (size == 0)
        return 0;
    size_t m = size;
    g_autofree double *inverse = linalg_zeros(m, m);
    g_autofree double *values = linalg_zeros(m, count);
    g_autofree double *solved = linalg_zeros(m, count);
    for (size_t j = 0; j < m; j++) {
        for (size_t i = j; i < m; i++)
            inverse[j * m + i] = covariance[seen[j] * n + seen[i]];
        for (size_t r = 0; r < (size_t)count; r++)
            values[r * m + j] = rows[r * n + seen[j]];
    }
    if (!linalg_invert(size, inverse, NULL))
        return 0;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, size, count, size, 1, inverse, size,
                values, size, 0, solved, size);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, count, 1, solved, size, -count,
                inverse, size);
    for (size_t j = 0; j < m; j++)
        for (size_t i = j; i < m; i++)
            sum[seen[j] * n + seen[i]] += inverse[j * m + i];
    return (double)m * size * (size + 2.0 * count);
}

static void em_step(int n, int row_count, const double *rows, const double *guess,
                    double *covariance)
{
    size_t size = n;
    g_autofree double *sum = linalg_zeros(n, n);
    g_autofree double *half = linalg_zeros(n, n);
    int end = row_count;
    for (double work = 0; end > 0 && work < work_budget;) {
        int first = end - 1;
        while (first > 0 && same_gaps(n, rows + (first - 1) * size, rows + first * size))
            first--;
        work += add_rows(size, end - first, rows + first * size, covariance, sum);
        end = first;
    }
    double used = row_count - end, total = used + guess_rows;
    g_autofree double *old = g_memdup2(covariance, size * size * sizeof(double));
    cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, n, n, 1, sum, n, old, n, 0, half, n);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1 / total, old, n, half, n,
                used / total, covariance, n);
    cblas_daxpy(n * n, guess_rows / total, guess, 1, covariance, 1);
    linalg_mirror(n, covariance);
}

void covariance_with_gaps(int n, int row_count, const double *rows, const double *guess,
                          double *out)
{
    memcpy(out, guess, sizeof(double) * n * n);
    for (int k = 0; k < ITERATIONS; k++)
        em_step(n, row_count, rows, guess, out);
}
