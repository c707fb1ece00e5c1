/* EM's fixed points are the stationary points in rho of
 *     cost = M log(y' (A + rho I)^-1 y) + log det(A + rho I),     A = Psi K Psi',
 * and there 1 / alpha is that quadratic form over M. Repeats at a node merge into one row, scaled
 * by the root of their count; what they scatter about their mean lies in A's null space. A is made
 * tridiagonal once, after which each rho costs O(nodes read). */
#include "paper.h"

#include "sonde/linalg.h"

#include <math.h>

struct reduced {
    int size;
    double *diagonal, *beside, *y;
    double readings, scatter;
};

static double quadratic_form(const struct reduced *r, double ratio, double *log_determinant)
{
    double pivot = 1, y = 0, sum = r->scatter / ratio;
    *log_determinant = (r->readings - r->size) * log(ratio);
    for (int k = 0; k < r->size; k++) {
        double beside = k > 0 ? r->beside[k - 1] : 0, multiplier = beside / pivot;
        pivot = r->diagonal[k] + ratio - multiplier * beside;
        y = r->y[k] - multiplier * y;
        sum += y * y / pivot;
        *log_determinant += log(pivot);
    }
    return sum;
}

static double cost(const struct reduced *r, double log_ratio)
{
    double log_determinant = 0, form = quadratic_form(r, exp(log_ratio), &log_determinant);
    return r->readings * log(form) + log_determinant;
}

/* A scan finds the best basin, and golden sections its floor. The bounds matter because the
 * evidence is unbounded when repeats agree exactly. */
static double best_log_ratio(const struct reduced *r, double start)
{
    enum { STEPS = 20, SECTIONS = 30 };
    const double reach = log(1e6), step = reach / STEPS, tie = 1e-9, golden = 0.6180339887498949;
    double best = start - 4 * step, least = cost(r, best); /* stays if the cost is flat */
    bool flat = true;
    for (int k = -STEPS; k <= STEPS; k++) {
        double here = cost(r, start + k * step);
        flat = flat && !(fabs(here - least) > tie);
        if (here < least - tie) {
            least = here;
            best = start + k * step;
        }
    }
    if (flat)
        return best;
    double low = fmax(best - step, start - reach), high = fmin(best + step, start + reach);
    double inner = low + golden * (high - low), inner_cost = cost(r, inner);
    for (int k = 0; k < SECTIONS; k++) { /* inner lies nearer to high; the ends may swap */
        double other = low + (1 - golden) * (high - low), other_cost = cost(r, other);
        if (other_cost < inner_cost) {
            high = inner;
            inner = other;
            inner_cost = other_cost;
        } else {
            low = high;
            high = other;
        }
    }
    return inner;
}

struct paper_fit paper_em(const struct kernel *kernel, const struct tally *tallies)
{
    size_t n = kernel->node_count, m = 0;
    g_autofree int *nodes = g_new(int, n);
    g_autofree double *work = linalg_zeros(n, 4);
    struct reduced r = {0, work, work + n, work + 2 * n};
    double *root = work + 3 * n, mean_diagonal = 0;
    for (size_t i = 0; i < n; i++) {
        mean_diagonal += kernel_diagonal(kernel, (int)i) / (double)n;
        if (tallies[i].count == 0)
            continue;
        r.readings += tallies[i].count;
        r.scatter += tallies[i].squares;
        root[m] = sqrt(tallies[i].count);
        r.y[m] = root[m] * tallies[i].mean;
        nodes[m++] = (int)i;
    }
    r.size = (int)m;
    g_autofree double *matrix = linalg_zeros(m, m);
    for (size_t b = 0; b < m; b++) {
        kernel_column(kernel, nodes[b], (int)(m - b), nodes + b, matrix + b * m + b);
        for (size_t a = b; a < m; a++)
            matrix[b * m + a] *= root[a] * root[b];
    }
    if (m == 0 || !linalg_tridiagonalise(r.size, matrix, r.y, r.diagonal, r.beside))
        return (struct paper_fit){mean_diagonal, 0};
    double ratio = exp(best_log_ratio(&r, log(mean_diagonal))), unused = 0;
    return (struct paper_fit){ratio, quadratic_form(&r, ratio, &unused) / r.readings};
}
