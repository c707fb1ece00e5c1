#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <glib.h>
#include <lapacke.h>
#include <math.h>

double *linalg_zeros(size_t rows, size_t columns)
{
    return g_malloc0_n(rows * columns, sizeof(double));
}

/* LAPACK reports success on some inputs that hold NaN, so results are checked here. */
static bool all_finite(int count, const double *values, size_t step)
{
    for (int i = 0; i < count; i++)
        if (!isfinite(values[i * step]))
            return false;
    return true;
}

bool linalg_cholesky(int n, double *a, int stride)
{
    return n == 0 || (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, a, stride) == 0 &&
                      all_finite(n, a, (size_t)stride + 1));
}

/* [A 0; B C]^-1 = [A^-1 0; -C^-1 B A^-1 C^-1], in ever larger blocks. Left to itself, OpenBLAS
 * inverts blocks of up to 256 by level 2, and takes two or three times as long. */
void linalg_invert_triangle(int n, double *l, int stride)
{
    enum { LEAF = 16 };
    size_t step = (size_t)stride + 1;
    for (int first = 0; first < n; first += LEAF)
        LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', MIN(LEAF, n - first), l + first * step,
                            stride);
    for (int size = LEAF; size < n; size *= 2)
        for (int first = 0; first + size < n; first += 2 * size) {
            int rows = MIN(size, n - first - size);
            double *a = l + first * step, *b = a + size, *c = a + size * step;
            cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, rows,
                        size, -1, a, stride, b, stride);
            cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, rows,
                        size, 1, c, stride, b, stride);
        }
}

bool linalg_invert(int n, double *a, double *log_determinant)
{
    if (!linalg_cholesky(n, a, n))
        return false;
    if (log_determinant) {
        *log_determinant = 0;
        for (size_t i = 0; i < (size_t)n; i++)
            *log_determinant += 2 * log(a[i * n + i]);
    }
    linalg_invert_factored(n, a);
    return true;
}

void linalg_invert_factored(int n, double *l)
{
    linalg_invert_triangle(n, l, n);
    if (n > 0)
        LAPACKE_dlauum_work(LAPACK_COL_MAJOR, 'L', n, l, n);
    linalg_mirror(n, l);
}

bool linalg_solve(int n, double *a, int columns, double *b)
{
    return linalg_cholesky(n, a, n) &&
           (n == 0 || LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', n, columns, a, n, b, n) == 0);
}

bool linalg_eigen(int n, double *a, double *values)
{
    return LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, a, n, values) == 0 &&
           all_finite(n, values, 1);
}

bool linalg_diagonalise(int n, double *a, double *real, double *imaginary, double *vectors,
                        double *inverse)
{
    g_autofree int *pivots = g_new(int, n);
    if (!all_finite(n * n, a, 1) ||
        LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'V', n, a, n, real, imaginary, NULL, 1, vectors, n))
        return false;
    memcpy(inverse, vectors, sizeof(double) * n * n);
    return LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, inverse, n, pivots) == 0 &&
           LAPACKE_dgetri(LAPACK_COL_MAJOR, n, inverse, n, pivots) == 0 &&
           all_finite(n * n, inverse, 1);
}

void linalg_compose(int n, const double *vectors, const double *gains, double *out)
{
    g_autofree double *scaled = g_memdup2(vectors, sizeof(double) * n * n);
    for (size_t k = 0; k < (size_t)n; k++)
        cblas_dscal(n, sqrt(gains[k]), scaled + k * n, 1);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, scaled, n, 0, out, n);
    linalg_mirror(n, out);
}

bool linalg_tridiagonalise(int n, double *a, double *y, double *diagonal, double *beside)
{
    g_autofree double *reflectors = g_new(double, n);
    double work = 0; /* one word selects the unblocked code, the quickest for one vector */
    return LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'L', n, a, n, diagonal, beside, reflectors) == 0 &&
           LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'L', 'T', n, 1, a, n, reflectors, y, n, &work,
                               1) == 0 &&
           all_finite(n, diagonal, 1);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double linalg_quantile(size_t count, double *values, double q)
{
    qsort(values, count, sizeof(double), ascending);
    double position = q * (double)(count - 1);
    size_t below = (size_t)position, above = MIN(below + 1, count - 1);
    return values[below] + (position - (double)below) * (values[above] - values[below]);
}

/* Moves the values under the pivot, and those equal to it if asked, to the front. */
static size_t partition(double *values, size_t low, size_t high, double pivot, bool equal_too)
{
    for (size_t k = low; k < high; k++) {
        double value = values[k];
        values[k] = values[low];
        values[low] = value;
        low += (value < pivot) | (equal_too & (value == pivot));
    }
    return low;
}

double linalg_select(size_t count, double *values, double q)
{
    enum { MOST_ROUNDS = 64 }; /* before unlucky pivots give way to a sort */
    double position = q * (double)(count - 1);
    size_t below = (size_t)position, low = 0, high = count;
    for (int round = 0; high - low > 1; round++) {
        if (round == MOST_ROUNDS)
            return linalg_quantile(count, values, q);
        double pivot = values[low + (high - low) / 2];
        size_t less = partition(values, low, high, pivot, false);
        if (below < less)
            high = less;
        else if ((low = partition(values, less, high, pivot, true)) > below)
            break;
    }
    double above = values[MIN(below + 1, count - 1)];
    for (size_t k = below + 2; k < count; k++)
        above = MIN(above, values[k]);
    return values[below] + (position - (double)below) * (above - values[below]);
}
