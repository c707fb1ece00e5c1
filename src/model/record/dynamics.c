#include "dynamics.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"
#include "transition.h"

#include <cblas.h>
#include <math.h>

struct iteration iteration_new(const struct system *system, int steps)
{
    const double enough_steps = 2000;
    size_t size = system->size;
    return (struct iteration){{linalg_zeros(size, size), linalg_zeros(size, size),
                               linalg_zeros(size, size), .share = fmin(enough_steps / steps, 1)},
                              linalg_zeros(size, size),
                              g_new0(struct misfit_sum, (unsigned)system->members)};
}

void iteration_clear(struct iteration *iteration)
{
    g_free(iteration->sums.states);
    g_free(iteration->sums.slopes);
    g_free(iteration->sums.information);
    g_free(iteration->pulled);
    g_free(iteration->residual);
}

/* Squares are taken under the new scales, or scales and covariances would both correct the same
 * misfit, and swing about it. */
void iteration_add(struct iteration *iteration, const struct system *system, struct course *course,
                   struct tape *tape)
{
    size_t size = system->size, n = system->members;
    g_autofree double *pulls = iteration->sums.pulls = linalg_zeros(size, course->steps);
    g_autofree double *change = linalg_zeros(course->steps, 1);
    kalman_smooth(system, course, tape, true, &iteration->sums);
    course_rescale(course, change);
    for (size_t t = 0; t < (size_t)course->steps; t++) {
        cblas_dscal((int)size, change[t] * sqrt(course->scale[t]), pulls + t * size, 1);
        for (size_t i = 0; i < n; i++) {
            iteration->residual[i].squares += change[t] * course->residual[t * n + i].squares;
            iteration->residual[i].freedom += course->residual[t * n + i].freedom;
        }
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, (int)size, (int)size, course->steps, 1,
                pulls, (int)size, pulls, (int)size, 1, iteration->pulled, (int)size);
}

/* A new a' b, or a b. */
static double *product(int n, bool flip, const double *a, const double *b)
{
    double *out = linalg_zeros(n, n);
    cblas_dgemm(CblasColMajor, flip ? CblasTrans : CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b,
                n, 0, out, n);
    return out;
}

/* A new a' middle a. */
static double *congruent(int n, const double *a, const double *middle)
{
    g_autofree double *half = product(n, false, middle, a);
    return product(n, true, a, half);
}

/* With Q = L L', the information and the squares in the disturbance's own units are
 *     M = L' (sum w N) L + doubt I,    Z = L' (sum w r r') L + doubt L^-1 Q0 L^-T,
 * and the next Q is L M^-1/2 Z M^-1/2 L'. Unlike EM's step, this does not crawl along directions
 * that each step's readings say little about. */
static double *next_disturbance(int size, const struct iteration *iteration, const double *now,
                                const double *start)
{
    const double jitter = 1e-9;
    size_t n = size;
    g_autofree double *factor = g_memdup2(now, n * n * sizeof(double));
    double largest = fabs(now[cblas_idamax(size * size, now, 1)]);
    for (size_t j = 0; j < n; j++) {
        factor[j * n + j] += jitter * largest;
        memset(factor + j * n, 0, j * sizeof(double));
    }
    if (!linalg_cholesky(size, factor, size))
        return NULL;
    g_autofree double *information = congruent(size, factor, iteration->sums.information);
    g_autofree double *squares = congruent(size, factor, iteration->pulled);
    g_autofree double *prior = g_memdup2(start, n * n * sizeof(double));
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, size, size, 1,
                factor, size, prior, size);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size, size, 1,
                factor, size, prior, size);
    cblas_daxpy(size * size, disturbance_doubt, prior, 1, squares, 1);

    g_autofree double *gains = linalg_zeros(n, 1), *root = linalg_zeros(n, n);
    if (!linalg_eigen(size, information, gains))
        return NULL;
    for (size_t k = 0; k < n; k++)
        gains[k] = 1 / sqrt(fmax(gains[k], 0) + disturbance_doubt);
    linalg_compose(size, information, gains, root);
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, size, size, 1,
                factor, size, root, size);
    return congruent(size, root, squares);
}

/* The ridge regression of each state on those before it:
 *     coupling' = (S + ridge)^-1 (coupling S + Q sum r x')',  S = sum x x' / w */
static double *next_coupling(const struct system *system, const struct iteration *iteration,
                             const double *disturbance)
{
    int size = system->size;
    size_t n = size;
    g_autofree double *states = g_memdup2(iteration->sums.states, n * n * sizeof(double));
    double *coupling = product(size, true, iteration->sums.slopes, disturbance);
    if (system->coupling)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, size, size, size, 1, states, size,
                    system->coupling, size, 1, coupling, size);
    for (size_t c = 0; c < n; c++)
        states[c * n + c] +=
            coupling_doubt * system->members * disturbance[c * n + c] + DBL_EPSILON;
    if (!linalg_solve(size, states, size, coupling))
        g_clear_pointer(&coupling, g_free);
    else
        cblas_dimatcopy(CblasColMajor, CblasTrans, size, size, 1, coupling, size, size);
    return coupling;
}

/* A field left alone must settle. If A would let it grow, or fade more slowly than in
 * `longest_memory` steps, all of A is scaled down by as much. */
static bool make_stable(struct system *system)
{
    int entries = system->size * system->size;
    g_auto(Transitions) transitions = transitions_new(system, NULL);
    double norm[2];
    for (int k = 0; k < 2; k++)
        norm[k] = cblas_dnrm2(
            entries, transition_over(&transitions, (k + 1) * longest_memory * system->step)->matrix,
            1);
    double growth = norm[0] > 0 ? pow(G_E * norm[1] / norm[0], 1 / longest_memory) : 0;
    if (growth > 1)
        cblas_daxpy(entries, 1 / growth - 1, transition_over(&transitions, system->step)->matrix, 1,
                    system->coupling, 1);
    return isfinite(growth) && isfinite(norm[0]);
}

struct system *iteration_conclude(const struct iteration *iteration, const struct system *system,
                                  const struct system *start)
{
    size_t size = system->size;
    g_auto(Transitions) now = transitions_new(system, NULL), first = transitions_new(start, NULL);
    const double *disturbance = transition_over(&now, system->step)->disturbance;
    g_autofree double *next_q = next_disturbance(system->size, iteration, disturbance,
                                                 transition_over(&first, start->step)->disturbance);
    g_autoptr(System) next = system_copy(system);
    g_free(next->coupling);
    if (!(next->coupling = next_coupling(system, iteration, disturbance)) || !next_q)
        return NULL;
    for (size_t j = 0; j < size; j++)
        for (size_t i = 0; i < size; i++)
            next->drive[j * size + i] = next_q[j * size + i] /
                                        system_renewal(system, i, system->step) /
                                        system_renewal(system, j, system->step);
    for (int i = 0; i < system->members; i++)
        next->noise[i] =
            (system->noise[i] * iteration->residual[i].squares + noise_doubt * start->noise[i]) /
            (iteration->residual[i].freedom + noise_doubt);
    if (!make_stable(next))
        return NULL;
    transition_diagonalise(next);
    return g_steal_pointer(&next);
}
