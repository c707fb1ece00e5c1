/* LearnHeat (Thanou, Dong, Kressner and Frossard):
 *     min |X - sum_s exp(-tau_s L) H_s|^2 + alpha |H|_1 + beta |L|^2,  tr L = N,
 * by PALM as published, and by an inertial solver for one fixed scale. */
#include "methods.h"
#include "pairs.h"
#include "spectrum.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>

static const double SAFETY = 1.1; /* steps stay this far inside each Lipschitz bound */

typedef struct solver {
    int n, m, scales, pairs;
    size_t cells; /* n m */
    const double *x;
    double alpha, beta, *tau;
    double curvature; /* of the fit in w, found by backtracking */

    /* The point last visited. */
    struct spectrum *spectrum;
    double *laplacian, *kernels; /* n x n; one such for each scale */
    double *sources;             /* n x m for each scale */
    double *residual;            /* n x m */

    double *gradient, *trial, *linear; /* over the pairs */
    double *square[3], *wide[2];       /* scratch, n x n and n x m */
} Solver;

static void solver_clear(struct solver *s)
{
    spectrum_free(s->spectrum);
    g_free(s->laplacian);
    g_free(s->residual);
    g_free(s->gradient);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solver, solver_clear)

static struct solver solver_make(const struct problem *problem, struct learned *report,
                                 double alpha, double beta)
{
    size_t n = problem->n, cells = n * problem->m, pairs = pair_count(n);
    struct solver s = {
        problem->n,
        problem->m,
        report->scale_count,
        (int)pairs,
        cells,
        problem->x,
        .alpha = alpha,
        .beta = beta,
        .tau = report->tau,
        .curvature = 1,
        .spectrum = spectrum_new(problem->n),
        .laplacian = linalg_zeros(n * n, 4 + report->scale_count),
        .residual = linalg_zeros(cells, 3 + report->scale_count),
        .gradient = linalg_zeros(pairs, 3),
    };
    for (size_t k = 0; k < 3; k++)
        s.square[k] = s.laplacian + (k + 1) * n * n;
    s.kernels = s.laplacian + 4 * n * n;
    s.wide[0] = s.residual + cells;
    s.wide[1] = s.residual + 2 * cells;
    s.sources = s.residual + 3 * cells;
    s.trial = s.gradient + pairs;
    s.linear = s.trial + pairs;
    return s;
}

static double *kernel(const struct solver *s, size_t scale)
{
    return s->kernels + scale * s->n * s->n;
}

static double *sources(const struct solver *s, size_t scale)
{
    return s->sources + scale * s->cells;
}

static double squared_norm(size_t count, const double *values)
{
    return cblas_ddot((int)count, values, 1, values, 1);
}

static void set_kernels(struct solver *s)
{
    for (int k = 0; k < s->scales; k++)
        spectrum_kernel(s->spectrum, s->tau[k], kernel(s, k));
}

static bool visit(struct solver *s, const double *w, GError **error)
{
    pairs_laplacian(s->n, w, s->laplacian);
    if (!spectrum_of_matrix(s->spectrum, s->laplacian, error))
        return false;
    set_kernels(s);
    return true;
}

/* Sets R = X - D H and returns |R|^2. */
static double misfit(struct solver *s)
{
    memcpy(s->residual, s->x, s->cells * sizeof(double));
    for (int k = 0; k < s->scales; k++)
        multiply(PLAIN_PLAIN, s->n, s->m, s->n, -1, kernel(s, k), sources(s, k), 1, s->residual);
    return squared_norm(s->cells, s->residual);
}

static double ridge(const struct solver *s)
{
    return s->beta * squared_norm((size_t)s->n * s->n, s->laplacian);
}

static double sparsity(const struct solver *s)
{
    return s->alpha * cblas_dasum((int)s->cells * s->scales, s->sources, 1);
}

/* H = soft(H + 2 D'R / c, alpha / c). */
static void step_sources(struct solver *s, double c)
{
    for (int k = 0; k < s->scales; k++)
        multiply(PLAIN_PLAIN, s->n, s->m, s->n, 2 / c, kernel(s, k), s->residual, 1, sources(s, k));
    double shrink = s->alpha / c;
    for (size_t i = 0; i < s->cells * s->scales; i++)
        s->sources[i] -= CLAMP(s->sources[i], -shrink, shrink);
}

/* d|R|^2/dw = -2 adjoint(U [sum_s (U' R H_s' U) .* Gamma(tau_s)] U'). */
static void set_gradient(struct solver *s)
{
    int n = s->n;
    double *sum = s->square[0], *term = s->square[1], *half = s->square[2];
    memset(sum, 0, sizeof(double) * n * n);
    for (int k = 0; k < s->scales; k++) {
        multiply(PLAIN_TURNED, n, n, s->m, 1, s->residual, sources(s, k), 0, term);
        multiply(TURNED_PLAIN, n, n, n, 1, s->spectrum->vectors, term, 0, half);
        multiply(PLAIN_PLAIN, n, n, n, 1, half, s->spectrum->vectors, 0, term);
        spectrum_differentiate(s->spectrum, s->tau[k], term);
        cblas_daxpy(n * n, 1, term, 1, sum, 1);
    }
    spectrum_pull_back(s->spectrum, -2, sum, half, s->gradient);
}

/* gradient . (to - from) */
static double slope(const struct solver *s, const double *from, const double *to)
{
    return cblas_ddot(s->pairs, s->gradient, 1, to, 1) -
           cblas_ddot(s->pairs, s->gradient, 1, from, 1);
}

/* ---- As published ---- */

/* The Frobenius norm of 2 D'D. */
static double source_bound(const struct solver *s)
{
    double sum = 0;
    for (int a = 0; a < s->n; a++) {
        double q = 0;
        for (int k = 0; k < s->scales; k++)
            q += exp(-2 * s->tau[k] * s->spectrum->values[a]);
        sum += q * q;
    }
    return 2 * sqrt(sum);
}

/* The proximal step in L's Frobenius norm, doubling the curvature until it bounds the fit. */
static bool step_laplacian(struct solver *s, double *w, GError **error)
{
    int n = s->n;
    double before = misfit(s), *start = s->square[0], *move = s->square[1];
    set_gradient(s);
    cblas_dcopy(n * n, s->laplacian, 1, start, 1);
    s->curvature = fmax(s->curvature / 1.2, 0.01);
    for (int tries = 0; tries < 60; tries++) {
        double d = SAFETY * s->curvature;
        pairs_adjoint(n, d / (d + 2 * s->beta), start, s->linear);
        cblas_daxpy(s->pairs, -1 / (d + 2 * s->beta), s->gradient, 1, s->linear, 1);
        cblas_dcopy(s->pairs, w, 1, s->trial, 1);
        pairs_project_laplacian(n, s->linear, s->trial);
        if (!visit(s, s->trial, error))
            return false;
        cblas_dcopy(n * n, s->laplacian, 1, move, 1);
        cblas_daxpy(n * n, -1, start, 1, move, 1);
        double bound = slope(s, w, s->trial) + s->curvature / 2 * squared_norm((size_t)n * n, move);
        if (misfit(s) <= before * (1 + 1e-12) + bound)
            break;
        s->curvature *= 2;
    }
    cblas_dcopy(s->pairs, s->trial, 1, w, 1);
    return true;
}

/* One projected step, under the row-sum bound on the Hessian in tau. */
static void step_scales(struct solver *s)
{
    double largest = 0, total = 0, top = s->spectrum->values[s->n - 1];
    for (int k = 0; k < s->scales; k++) {
        double size = sqrt(squared_norm(s->cells, sources(s, k)));
        largest = fmax(largest, size);
        total += size;
    }
    double bound = top * top * largest * (2 * sqrt(squared_norm(s->cells, s->x)) + 4 * total);
    if (bound <= 0)
        return;
    multiply(PLAIN_PLAIN, s->n, s->m, s->n, 1, s->laplacian, s->residual, 0, s->wide[0]);
    for (int k = 0; k < s->scales; k++) {
        multiply(PLAIN_PLAIN, s->n, s->m, s->n, 1, kernel(s, k), sources(s, k), 0, s->wide[1]);
        double gradient = 2 * cblas_ddot((int)s->cells, s->wide[0], 1, s->wide[1], 1);
        s->tau[k] = fmax(s->tau[k] - gradient / (SAFETY * bound), 0);
    }
    set_kernels(s);
    misfit(s);
}

bool learn_palm(struct problem *problem, struct fit *fit, GError **error)
{
    const struct learn_options *options = problem->options;
    struct learned *report = fit->report;
    static const double published[] = {2.5, 4};
    report->scale_count = options->scale_count ? options->scale_count : 2;
    cblas_dcopy(report->scale_count, options->scale_count ? options->tau : published, 1,
                report->tau, 1);

    /* The solver sees unit data, so penalties in the table's unit are scaled to match. */
    double unit = problem->unit;
    g_auto(Solver) s = solver_make(problem, report, or_default(options->alpha / unit, 0.1),
                                   or_default(options->beta / unit / unit, 1));
    for (int p = 0; p < s.pairs; p++)
        fit->w[p] = g_rand_double(problem->generator);
    pairs_normalise(s.n, fit->w);
    if (!visit(&s, fit->w, error))
        return false;

    int limit = options->iterations ? options->iterations : 1000;
    double objective = misfit(&s), before = INFINITY;
    for (; report->iterations < limit && fabs(before - objective) > 1e-4; report->iterations++) {
        step_sources(&s, SAFETY * source_bound(&s));
        if (!monitor_report(problem->monitor, (double)report->iterations / limit, error) ||
            !step_laplacian(&s, fit->w, error))
            return false;
        if (options->learn_tau)
            step_scales(&s);
        before = objective;
        objective = squared_norm(s.cells, s.residual) + sparsity(&s) + ridge(&s);
    }
    report->objective = objective * unit * unit;
    fit->cut = 1e-4 / pairs_typical(s.n, fit->w);
    return true;
}

/* ---- Accelerated ---- */

/* (value, last) = (value + momentum (value - last), value) */
static void extrapolate(size_t count, double momentum, double *value, double *last)
{
    for (size_t i = 0; i < count; i++) {
        double now = value[i];
        value[i] += momentum * (now - last[i]);
        last[i] = now;
    }
}

/* Five FISTA steps from beyond the last H, with the exact Lipschitz constant. */
static void hasten_sources(struct solver *s, double momentum)
{
    double c = 2 * exp(-2 * s->tau[0] * s->spectrum->values[0]);
    extrapolate(s->cells, momentum, s->sources, s->wide[0]);
    memcpy(s->wide[1], s->sources, s->cells * sizeof(double));
    for (int r = 0; r < 5; r++) {
        misfit(s);
        step_sources(s, c);
        if (r < 4)
            extrapolate(s->cells, r / (r + 3.0), s->sources, s->wide[1]);
    }
}

/* A projected gradient step from w, the point last visited. */
static bool hasten_weights(struct solver *s, double *w, GError **error)
{
    double before = misfit(s) + ridge(s);
    set_gradient(s);
    pairs_adjoint(s->n, 2 * s->beta, s->laplacian, s->trial);
    cblas_daxpy(s->pairs, 1, s->trial, 1, s->gradient, 1);
    s->curvature /= 1.2;
    for (int tries = 0; tries < 60; tries++) {
        for (int p = 0; p < s->pairs; p++)
            s->trial[p] = w[p] - s->gradient[p] / s->curvature;
        pairs_project(s->n, s->trial);
        if (!visit(s, s->trial, error))
            return false;
        double bound = slope(s, w, s->trial);
        for (int p = 0; p < s->pairs; p++)
            bound += s->curvature / 2 * pow(s->trial[p] - w[p], 2);
        if (misfit(s) + ridge(s) <= before * (1 + 1e-12) + bound)
            break;
        s->curvature *= 2;
    }
    cblas_dcopy(s->pairs, s->trial, 1, w, 1);
    return true;
}

bool learn_accelerated(struct problem *problem, struct fit *fit, GError **error)
{
    const struct learn_options *options = problem->options;
    struct learned *report = fit->report;
    if (!learn_logarithm(problem, fit, error))
        return false;
    if (options->scale_count)
        report->tau[0] = options->tau[0];

    double unit = problem->unit;
    g_auto(Solver) s = solver_make(problem, report, or_default(options->alpha / unit, 0.1),
                                   or_default(options->beta / unit / unit, 3));
    int limit = options->iterations ? options->iterations : 100;
    double objective = INFINITY, *last = s.linear;
    for (int run = 0, calm = 0; report->iterations < limit && calm < 3; report->iterations++) {
        double momentum = run / (run + 3.0), before = objective;
        extrapolate(s.pairs, momentum, fit->w, last);
        if (!monitor_report(problem->monitor, (double)report->iterations / limit, error) ||
            !visit(&s, fit->w, error))
            return false;
        hasten_sources(&s, momentum);
        if (!hasten_weights(&s, fit->w, error))
            return false;
        objective = squared_norm(s.cells, s.residual) + sparsity(&s) + ridge(&s);
        run = objective > before ? 0 : run + 1;
        calm = fabs(before - objective) < 1e-5 * objective ? calm + 1 : 0;
    }
    report->objective = objective * unit * unit;
    return true;
}
