/* Not L-BFGS-B: Q changes every few steps, and the library must then forget its secants. On planted
 * graphs it found F = 0.8 in the same time, against 0.98, and needed 2 to 3 times as long to match.
 */
#include "descent.h"
#include "pairs.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum {
    MEMORY = 8,
    SPARE_PAIRS = 10,         /* for each node, that may have a weight beside the plain edges */
    LEAST_SPARE_PAIRS = 6000, /* so few cost little */
};

struct descent *descent_new(int n)
{
    size_t pairs = pair_count(n);
    struct descent *d = g_new(struct descent, 1);
    *d = (struct descent){
        .n = n,
        .secants = g_new0(struct secant, MEMORY * pairs),
        .free = g_new0(int, pairs),
        .expansion = expansion_new(n),
        .spectrum = spectrum_new(n),
        .other = spectrum_new(n),
        .w = g_new0(double, pairs),
        .gradient = g_new0(double, pairs),
        .trial = g_new0(double, pairs),
        .trial_gradient = g_new0(double, pairs),
        .direction = g_new0(double, pairs),
        .cross = linalg_zeros(n, n),
        .power = linalg_zeros(n, n),
        .square = {linalg_zeros(n, n), linalg_zeros(n, n)},
    };
    return d;
}

void descent_free(struct descent *d)
{
    double *arrays[] = {d->w,     d->gradient, d->trial,     d->trial_gradient, d->direction,
                        d->cross, d->power,    d->square[0], d->square[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
    g_free(d->secants);
    g_free(d->free);
    expansion_free(d->expansion);
    spectrum_free(d->spectrum);
    spectrum_free(d->other);
    g_free(d);
}

bool descent_prepare(struct descent *d, double tolerance, GError **error)
{
    d->tolerance = tolerance;
    d->expanded = expansion_set(d->expansion, d->w, tolerance);
    if (d->expanded || d->decomposed)
        return true;
    return d->decomposed = spectrum_of_weights(d->spectrum, d->w, error);
}

void descent_apply(struct descent *d, double *kernel, double *gram, int columns, const double *x,
                   double *applied)
{
    if (d->expanded) {
        expansion_apply(d->expansion, kernel, gram, columns, x, applied);
        return;
    }
    spectrum_kernel(d->spectrum, 1, kernel);
    spectrum_kernel(d->spectrum, 2, gram);
    multiply(PLAIN_PLAIN, d->n, columns, d->n, 1, kernel, x, 0, applied);
}

/* With e = exp(-lambda) and P = U'(A - D B) U: Q = |X|^2 - sum_a e_a (P_aa + (U'A U)_aa), and
 * dQ/dw = -2 adjoint(U (P .* Gamma) U'). It works on the transposes, whose columns are scaled. */
double descent_evaluate(struct descent *d, struct spectrum *spectrum, double *gradient)
{
    int n = d->n;
    double *left = d->square[0], *p = d->square[1], misfit = d->energy;
    multiply(TURNED_PLAIN, n, n, n, 1, d->cross, spectrum->vectors, 0, left);
    multiply(PLAIN_PLAIN, n, n, n, 1, d->power, spectrum->vectors, 0, p);
    for (size_t a = 0; a < (size_t)n; a++) {
        double e = exp(-fmin(spectrum->values[a], 100));
        const double *u = spectrum->vectors + a * n;
        misfit +=
            e * (e * cblas_ddot(n, p + a * n, 1, u, 1) - 2 * cblas_ddot(n, left + a * n, 1, u, 1));
        cblas_daxpy(n, -e, p + a * n, 1, left + a * n, 1);
    }
    multiply(TURNED_PLAIN, n, n, n, 1, spectrum->vectors, left, 0, p);
    spectrum_differentiate(spectrum, 1, p);
    spectrum_pull_back(spectrum, -2, p, left, gradient);
    return misfit;
}

#define SWAP(type, a, b)                                                                           \
    do {                                                                                           \
        type kept = a;                                                                             \
        (a) = b;                                                                                   \
        (b) = kept;                                                                                \
    } while (false)

static struct secant *secant_of_step(const struct descent *d, int step)
{
    return d->secants + step % MEMORY * pair_count(d->n);
}

/* How large a gradient step could make a weight, and for a new one a tenth of that, so that a wild
 * step pushes no edge out. It is a key that rises with that size: a float's exponent and first
 * bits. 0 for a weight that would stay at zero. */
enum { PROSPECTS = 1 << 13 };
static unsigned prospect(const struct descent *d, size_t p)
{
    double step = -d->reach * d->gradient[p];
    union {
        float value;
        uint32_t bits;
    } size = {(float)(d->w[p] > 0 ? d->w[p] + fabs(step) : step / 10)};
    return size.value > 0 ? MAX(size.bits >> 18, 1) : 0;
}

/* Frees the weights that are positive or would grow, and returns their count. In a large graph most
 * of those only fit the noise, and would make L dense: the least of them go to zero. */
static int choose_free(struct descent *d)
{
    size_t pairs = pair_count(d->n), edges = 0;
    g_autofree int *counts = g_new0(int, PROSPECTS);
    g_autofree guint16 *keys = g_new(guint16, pairs);
    double edge = 0.1 * pairs_typical(d->n, d->w);
    for (size_t p = 0; p < pairs; p++) {
        keys[p] = (guint16)prospect(d, p);
        edges += d->w[p] > edge;
    }
    for (size_t p = 0; p < pairs; p++)
        counts[keys[p]]++;
    unsigned least = PROSPECTS;
    for (int64_t room = (int64_t)edges + MAX(SPARE_PAIRS * d->n, LEAST_SPARE_PAIRS);
         least > 1 && room > 0;)
        room -= counts[--least];
    int count = 0;
    for (size_t p = 0; p < pairs; p++)
        if (keys[p] >= least)
            d->free[count++] = (int)p;
    return count;
}

/* Sets the limited-memory BFGS direction among the free weights, and returns their count. Q's
 * curvature changes little between E steps, so old secants still serve. */
static int find_direction(struct descent *d)
{
    d->reach = d->reach > 0 ? d->reach : 1 / d->energy;
    int count = choose_free(d), kept = CLAMP(d->steps_taken, 0, MEMORY), usable = 0,
        *free = d->free;
    double *q = d->direction, share[MEMORY] = {0}, reciprocal[MEMORY] = {0}, scale = 0;
    for (int f = 0; f < count; f++)
        q[f] = d->gradient[free[f]];
    for (int k = 0; k < kept; k++) {
        const struct secant *secant = secant_of_step(d, d->steps_taken - 1 - k);
        double ss = 0, sy = 0, yy = 0, sq = 0;
        for (int f = 0; f < count; f++) {
            double s = secant[free[f]].move, y = secant[free[f]].change;
            ss += s * s;
            sy += s * y;
            yy += y * y;
            sq += s * q[f];
        }
        bool convex = sy > 0.01 * sqrt(ss * yy);
        usable += convex;
        scale += convex ? sy / yy : 0;
        reciprocal[k] = convex ? 1 / sy : 0;
        share[k] = reciprocal[k] * sq;
        for (int f = 0; f < count; f++)
            q[f] -= share[k] * secant[free[f]].change;
    }
    d->reach = usable ? scale / usable : 1 / d->energy;
    cblas_dscal(count, d->reach, q, 1);
    for (int k = kept - 1; k >= 0; k--) {
        const struct secant *secant = secant_of_step(d, d->steps_taken - 1 - k);
        double yq = 0;
        for (int f = 0; f < count; f++)
            yq += secant[free[f]].change * q[f];
        for (int f = 0; f < count; f++)
            q[f] += (share[k] - reciprocal[k] * yq) * secant[free[f]].move;
    }
    return count;
}

static double evaluate(struct descent *d, struct spectrum *spectrum, double *gradient)
{
    return d->expanded ? d->energy + expansion_misfit(d->expansion, d->square[0], gradient)
                       : descent_evaluate(d, spectrum, gradient);
}

/* A step may climb, but never above the start. One that is refused still teaches the curvature. */
bool descent_run(struct descent *d, int budget, const struct monitor *monitor, double share,
                 GError **error)
{
    size_t pairs = pair_count(d->n);
    if (d->expanded)
        expansion_set_moments(d->expansion, d->cross, d->power);
    d->misfit = evaluate(d, d->spectrum, d->gradient);
    double length = 1, ceiling = d->misfit;
    for (int spent = 0; spent < budget; spent++) {
        int count = find_direction(d);
        for (size_t p = 0; p < pairs; p++) /* a short step takes only part of the others away */
            d->trial[p] = (1 - length) * d->w[p];
        for (int f = 0; f < count; f++)
            d->trial[d->free[f]] = MAX(d->w[d->free[f]] - length * d->direction[f], 0);
        d->expanded = d->expanded && expansion_set(d->expansion, d->trial, d->tolerance);
        if (!monitor_report(monitor, share, error) ||
            !(d->expanded || spectrum_of_weights(d->other, d->trial, error)))
            return false;
        double misfit = evaluate(d, d->other, d->trial_gradient);
        struct secant *secant = secant_of_step(d, d->steps_taken++);
        for (size_t p = 0; p < pairs; p++)
            secant[p] = (struct secant){(float)(d->trial[p] - d->w[p]),
                                        (float)(d->trial_gradient[p] - d->gradient[p])};
        length = misfit <= ceiling ? 1 : length / 3;
        if (length < 1)
            continue;
        d->misfit = misfit;
        d->decomposed = !d->expanded;
        SWAP(double *, d->w, d->trial);
        SWAP(double *, d->gradient, d->trial_gradient);
        SWAP(struct spectrum *, d->spectrum, d->other);
    }
    return true;
}
