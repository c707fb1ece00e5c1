#include "pairs.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <glib.h>
#include <math.h>

void pairs_laplacian(int n, const double *w, double *laplacian)
{
    size_t size = n;
    for (size_t i = 0; i < size; i++)
        laplacian[i * size + i] = 0;
    FOR_PAIRS (n, i, j, p) {
        laplacian[i * size + j] = laplacian[j * size + i] = -w[p];
        laplacian[i * size + i] += w[p];
        laplacian[j * size + j] += w[p];
    }
}

void pairs_adjoint(int n, double scale, const double *g, double *out)
{
    size_t size = n;
    FOR_PAIRS (n, i, j, p)
        out[p] = scale * (g[i * size + i] + g[j * size + j] - g[i * size + j] - g[j * size + i]);
}

double pairs_sum(int n, const double *w)
{
    return cblas_dasum((int)pair_count(n), w, 1);
}

double pairs_typical(int n, const double *w)
{
    double sum = pairs_sum(n, w);
    return sum > 0 ? cblas_ddot((int)pair_count(n), w, 1, w, 1) / sum : 0;
}

size_t pairs_cut(int n, double *w, double limit)
{
    size_t left = 0;
    for (size_t p = 0; p < pair_count(n); p++) {
        w[p] = w[p] > limit ? w[p] : 0;
        left += w[p] > 0;
    }
    return left;
}

double pairs_normalise(int n, double *w)
{
    double tau = 2 * pairs_sum(n, w) / n;
    if (tau > 0)
        cblas_dscal((int)pair_count(n), 1 / tau, w, 1);
    return tau;
}

/* Michelot's method: the shift rises to its value in a few passes, with no sorting. */
void pairs_project(int n, double *w)
{
    size_t count = pair_count(n), before = count + 1;
    double shift = -INFINITY;
    for (;;) {
        size_t above = 0;
        double sum = 0;
        for (size_t p = 0; p < count; p++) {
            above += w[p] > shift;
            sum += w[p] > shift ? w[p] : 0;
        }
        if (above >= before || above == 0)
            break;
        before = above;
        shift = (sum - n / 2.0) / (double)above;
    }
    for (size_t p = 0; p < count; p++)
        w[p] = fmax(w[p] - shift, 0);
}

/* At the optimum w_ij = max(0, (b_ij + mu - d_i - d_j) / 2), with d its own degrees. Taking w's
 * edges as the positive ones makes that linear in (d, mu), which go to unknowns[n + 1]. */
static bool solve_degrees(int n, const double *b, const double *w, double *unknowns)
{
    size_t size = (size_t)n + 1, mu = n;
    g_autofree double *system = linalg_zeros(size, size);
    for (size_t i = 0; i < mu; i++) {
        system[i * size + i] = 2;
        unknowns[i] = 0;
    }
    unknowns[mu] = n;
    FOR_PAIRS (n, i, j, p) {
        if (w[p] <= 0)
            continue;
        system[i * size + j] = 1;
        system[i * size + i]++;
        system[j * size + j]++;
        system[i * size + mu]--;
        system[j * size + mu]--;
        system[mu * size + mu]++;
        unknowns[i] += b[p];
        unknowns[j] += b[p];
        unknowns[mu] -= b[p];
    }
    return linalg_solve(n + 1, system, 1, unknowns);
}

void pairs_project_laplacian(int n, const double *b, double *w)
{
    g_autofree double *d = g_new(double, n + 1);
    for (int round = 0; round < 50 && solve_degrees(n, b, w, d); round++) {
        bool changed = false;
        FOR_PAIRS (n, i, j, p) {
            double next = (b[p] + d[n] - d[i] - d[j]) / 2;
            changed |= (next > 0) != (w[p] > 0);
            w[p] = fmax(next, 0);
        }
        if (!changed)
            return;
    }
    pairs_project(n, w); /* the edge set cycles: settle for a feasible point near the answer */
}

void multiply(enum transpose transpose, int rows, int columns, int inner, double alpha,
              const double *a, const double *b, double beta, double *c)
{
    bool turn_a = transpose == TURNED_PLAIN, turn_b = transpose == PLAIN_TURNED;
    cblas_dgemm(CblasColMajor, turn_a ? CblasTrans : CblasNoTrans,
                turn_b ? CblasTrans : CblasNoTrans, rows, columns, inner, alpha, a,
                turn_a ? inner : rows, b, turn_b ? columns : inner, beta, c, rows);
}

double *second_moments(int n, int count, const double *x)
{
    double *moments = linalg_zeros(n, n);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, count, 1.0 / count, x, n, 0, moments,
                n);
    linalg_mirror(n, moments);
    return moments;
}
