/* Second moments of a table with gaps: the test for noise, and filling the gaps. */
#include "methods.h"
#include "pairs.h"
#include "spectrum.h"

#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { FILL_ROUNDS = 8 };

/* Each node's correlation between one row and the next. */
static double *persistences(const struct problem *problem)
{
    int n = problem->n, m = problem->m;
    double *persistence = linalg_zeros(n, 1);
    for (int i = 0; i < n; i++) {
        const double *x = problem->x + i;
        persistence[i] =
            cblas_ddot(m - 1, x, n, x + n, n) / fmax(cblas_ddot(m, x, n, x, n), DBL_MIN);
    }
    return persistence;
}

/* For independent nodes, sum x_i x_j over the root of sum (x_i x_j)^2 has unit variance, whatever
 * their distributions and gaps. The sum of its squares is then about chi-squared. In a series, the
 * variance is greater by Bartlett's factor. */
bool problem_is_noise(const struct problem *problem, bool series)
{
    size_t n = problem->n, cells = n * problem->m;
    g_autofree double *squares = g_new(double, cells);
    for (size_t k = 0; k < cells; k++)
        squares[k] = problem->x[k] * problem->x[k];
    g_autofree double *products = second_moments(problem->n, problem->m, problem->x);
    g_autofree double *spreads = second_moments(problem->n, problem->m, squares);
    g_autofree double *persistence = series ? persistences(problem) : linalg_zeros(n, 1);

    double sum = 0, count = 0, largest = 0;
    FOR_PAIRS (n, i, j, p) {
        if (spreads[i * n + j] <= 0)
            continue;
        double z2 = problem->m * pow(products[i * n + j], 2) / spreads[i * n + j];
        double both = fmax(persistence[i] * persistence[j], 0);
        z2 *= (1 - both) / (1 + both);
        largest = fmax(largest, z2);
        sum += z2;
        count++;
    }
    return sum <= count + 3 * sqrt(2 * count) && largest < 2 * log(count + 1) + 10;
}

/* Each pair's covariance over the rows that have both, made positive definite. */
static double *pairwise_covariance(const struct problem *problem, GError **error)
{
    size_t n = problem->n, cells = n * problem->m;
    g_autofree double *present = g_new(double, cells);
    for (size_t k = 0; k < cells; k++)
        present[k] = !problem->gap[k];
    g_autofree double *shared = second_moments(problem->n, problem->m, present);
    g_autofree double *covariance = second_moments(problem->n, problem->m, problem->x);
    for (size_t k = 0; k < n * n; k++)
        covariance[k] /= shared[k] + 1.0 / problem->m;

    g_autoptr(Spectrum) spectrum = spectrum_new(problem->n);
    if (!spectrum_of_matrix(spectrum, covariance, error))
        return NULL;
    for (size_t a = 0; a < n; a++) /* the negative eigenvalues show the size of the errors */
        spectrum->gains[a] = fmax(spectrum->values[a], fabs(spectrum->values[0]) / 4);
    spectrum_compose(spectrum, spectrum->gains, covariance);
    return g_steal_pointer(&covariance);
}

/* With P the precision, the gaps g given the rest are N(-P_gg^-1 P_go x_o, P_gg^-1). */
static void draw_gaps(struct problem *problem, const double *precision, size_t t, double *scratch)
{
    size_t n = problem->n, count = 0;
    g_autofree size_t *gaps = g_new(size_t, n);
    double *x = problem->x + t * n, *draw = scratch, *block = scratch + n;
    for (size_t i = 0; i < n; i++) {
        if (problem->gap[t * n + i]) {
            gaps[count++] = i;
            x[i] = 0;
        }
    }
    for (size_t a = 0; a < count; a++) {
        draw[a] = -cblas_ddot((int)n, precision + gaps[a] * n, 1, x, 1);
        for (size_t b = a; b < count; b++)
            block[a * count + b] = precision[gaps[a] * n + gaps[b]];
    }
    int size = (int)count;
    if (size == 0 || !linalg_cholesky(size, block, size))
        return;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, size, block, size, draw, 1);
    for (size_t a = 0; a < count; a++)
        draw[a] += random_normal(problem->generator);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, size, block, size, draw, 1);
    for (size_t a = 0; a < count; a++)
        x[gaps[a]] = draw[a];
}

/* Stochastic EM. Draws, unlike expected values, leave the covariance unbiased. */
bool problem_fill_gaps(struct problem *problem, GError **error)
{
    size_t n = problem->n;
    g_autofree double *scratch = linalg_zeros(n, n + 1);
    for (int round = 0; round < FILL_ROUNDS; round++) {
        g_autofree double *matrix = round ? second_moments(problem->n, problem->m, problem->x)
                                          : pairwise_covariance(problem, error);
        if (!matrix)
            return false;
        double ridge = 0.01 * problem->n / problem->m;
        for (size_t i = 0; i < n; i++)
            matrix[i * n + i] += ridge * matrix[i * n + i] + 1e-9;
        if (!linalg_invert(problem->n, matrix, NULL))
            return fail(error, SONDE_ERROR_INTERNAL, "the covariance of the nodes is singular");
        for (int t = 0; t < problem->m; t++) {
            if (t % 256 == 0 && !monitor_report(problem->monitor, 0, error))
                return false;
            draw_gaps(problem, matrix, t, scratch);
        }
    }
    return true;
}
