/* The learners that need no model of the sources. */
#include "methods.h"
#include "pairs.h"
#include "spectrum.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>

bool logarithm_weights(const struct problem *problem, double *w, double *floor, GError **error)
{
    int n = problem->n;
    g_autofree double *matrix = second_moments(n, problem->m, problem->x);
    g_autoptr(Spectrum) spectrum = spectrum_new(n);
    if (!spectrum_of_matrix(spectrum, matrix, error))
        return false;

    /* With few signals the small eigenvalues are accidents, or zero. */
    const double *values = spectrum->values;
    *floor = fmax(values[MAX(0, n - 3 * problem->m / 4)], 1e-10 * values[n - 1]);
    for (int a = 0; a < n; a++)
        spectrum->gains[a] = log(fmax(values[a], *floor)) / 2;
    spectrum_compose(spectrum, spectrum->gains, matrix);
    FOR_PAIRS (n, i, j, p)
        w[p] = fmax(matrix[i * n + j], 0);
    return true;
}

bool learn_logarithm(struct problem *problem, struct fit *fit, GError **error)
{
    double floor = 0;
    if (!logarithm_weights(problem, fit->w, &floor, error))
        return false;
    fit->report->scale_count = 1;
    fit->report->tau[0] = pairs_normalise(problem->n, fit->w);
    return true;
}

/* ---- Kalofolias: min z.w - sum log degree + |w|^2 / 2, by Newton's method on its dual ---- */

/* Sets w_ij = max(0, u_i + u_j - z_ij) and returns |w|^2 / 2 - sum log u. */
static double smooth_dual(int n, const double *z, const double *u, double *w)
{
    double value = 0;
    for (int i = 0; i < n; i++)
        value -= u[i] > 0 ? log(u[i]) : -INFINITY;
    FOR_PAIRS (n, i, j, p) {
        w[p] = fmax(u[i] + u[j] - z[p], 0);
        value += w[p] * w[p] / 2;
    }
    return value;
}

/* Returns the Newton decrement; u - step is the full move. */
static double smooth_newton_step(int n, const double *u, const double *w, double *step)
{
    g_autofree double *hessian = linalg_zeros(n, n);
    g_autofree double *gradient = g_new0(double, n);
    for (size_t i = 0; i < (size_t)n; i++) {
        gradient[i] = -1 / u[i];
        hessian[i * n + i] = 1 / (u[i] * u[i]);
    }
    FOR_PAIRS (n, i, j, p) {
        if (w[p] <= 0)
            continue;
        gradient[i] += w[p];
        gradient[j] += w[p];
        hessian[i * n + j] = 1;
        hessian[i * n + i]++;
        hessian[j * n + j]++;
    }
    cblas_dcopy(n, gradient, 1, step, 1);
    return linalg_solve(n, hessian, 1, step) ? cblas_ddot(n, gradient, 1, step, 1) : 0;
}

bool smooth_weights(const struct problem *problem, double theta, int limit, double *w, int *done,
                    GError **error)
{
    int n = problem->n, pairs = (int)pair_count(n);
    g_autofree double *moments = second_moments(n, problem->m, problem->x);
    g_autofree double *z = g_new(double, pairs);
    pairs_adjoint(n, 1, moments, z); /* squared distances between nodes */
    cblas_dscal(pairs, or_default(theta, 5) * pairs / pairs_sum(n, z), z, 1);

    g_autofree double *u = linalg_zeros(n, 3);
    double *step = u + n, *trial = step + n;
    for (int i = 0; i < n; i++)
        u[i] = INFINITY;
    FOR_PAIRS (n, i, j, p) {
        u[i] = fmin(u[i], (1 + z[p]) / 2);
        u[j] = fmin(u[j], (1 + z[p]) / 2);
    }

    double value = smooth_dual(n, z, u, w);
    for (*done = 0; *done < (limit ? limit : 200); ++*done) {
        if (!monitor_report(problem->monitor, 1, error))
            return false;
        double decrement = smooth_newton_step(n, u, w, step), before = value;
        if (decrement < 1e-12)
            break;
        for (int halvings = 0; halvings < 40; halvings++) {
            double t = ldexp(1, -halvings);
            for (int i = 0; i < n; i++)
                trial[i] = u[i] - t * step[i];
            value = smooth_dual(n, z, trial, w);
            if (value <= before - 1e-4 * t * decrement)
                break;
        }
        cblas_dcopy(n, trial, 1, u, 1);
    }
    return true;
}

bool learn_smooth(struct problem *problem, struct fit *fit, GError **error)
{
    fit->cut = 0; /* its zeros are exact */
    return smooth_weights(problem, problem->options->theta, problem->options->iterations, fit->w,
                          &fit->report->iterations, error);
}

/* ---- Spectral templates: the sparsest L that shares the covariance's eigenvectors ---- */

/* The nearest non-increasing sequence, by pooling adjacent violators. */
static void fit_falling(int n, double *values)
{
    g_autofree int *size = g_new0(int, n);
    int pools = 0;
    for (int i = 0; i < n; i++) {
        values[pools] = values[i];
        size[pools++] = 1;
        for (; pools > 1 && values[pools - 2] < values[pools - 1]; pools--) {
            int a = size[pools - 2], b = size[pools - 1];
            values[pools - 2] = (a * values[pools - 2] + b * values[pools - 1]) / (a + b);
            size[pools - 2] = a + b;
        }
    }
    for (int i = n; pools-- > 0;)
        for (int k = 0; k < size[pools]; k++)
            values[--i] = values[pools];
}

/* The gradient of |L(w) - V diag(l) V'|^2 / 2, at the best l that falls as the covariance's
 * eigenvalues rise. scratch is 2 n x n. */
static void template_gradient(struct spectrum *templates, const double *w, double *scratch,
                              double *gradient)
{
    int n = templates->n;
    double *laplacian = scratch, *other = scratch + (size_t)n * n;
    pairs_laplacian(n, w, laplacian);
    multiply(PLAIN_PLAIN, n, n, n, 1, laplacian, templates->vectors, 0, other);
    for (size_t a = 0; a < (size_t)n; a++)
        templates->gains[a] = cblas_ddot(n, other + a * n, 1, templates->vectors + a * n, 1);
    fit_falling(n, templates->gains);
    spectrum_compose(templates, templates->gains, other);
    cblas_daxpy(n * n, -1, other, 1, laplacian, 1);
    pairs_adjoint(n, 1, laplacian, gradient);
}

bool learn_templates(struct problem *problem, struct fit *fit, GError **error)
{
    enum { ROUNDS = 4 }; /* of reweighted l1; a plain l1 is constant at a fixed trace */
    int n = problem->n, steps = problem->options->iterations ? problem->options->iterations : 150;
    size_t pairs = pair_count(n);
    g_autofree double *moments = second_moments(n, problem->m, problem->x);
    g_autoptr(Spectrum) templates = spectrum_new(n);
    if (!spectrum_of_matrix(templates, moments, error))
        return false;

    g_autofree double *scratch = linalg_zeros(n, 2 * (size_t)n);
    g_autofree double *penalty = linalg_zeros(pairs, 3);
    double *w = fit->w, *ahead = penalty + pairs, *next = ahead + pairs;
    for (int a = 0; a < n; a++)
        templates->gains[a] = -(double)a / n;
    spectrum_compose(templates, templates->gains, scratch);
    pairs_adjoint(n, 1, scratch, w);
    pairs_project(n, w);

    for (int done = 0; done < ROUNDS * steps; done++) {
        if (!monitor_report(problem->monitor, (double)done / (ROUNDS * steps), error))
            return false;
        int k = done % steps;
        for (size_t p = 0; k == 0 && p < pairs; p++) {
            penalty[p] = or_default(problem->options->eta, 0.01) / (w[p] + 1.0 / n);
            ahead[p] = w[p];
        }
        template_gradient(templates, ahead, scratch, next);
        for (size_t p = 0; p < pairs; p++)
            next[p] = ahead[p] - (next[p] + penalty[p]) / (2 * n);
        pairs_project(n, next);
        for (size_t p = 0; p < pairs; p++) {
            ahead[p] = next[p] + k / (k + 3.0) * (next[p] - w[p]);
            w[p] = next[p];
        }
    }
    fit->report->iterations = ROUNDS * steps;
    return true;
}
