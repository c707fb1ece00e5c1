/* EM's fixed points are the stationary points in rho of
 *     cost = M log(y' (A + rho I)^-1 y) + log det(A + rho I),     A = Psi K Psi',
 * and there 1 / alpha is that quadratic form over M. Repeats at a node merge into one row, scaled
 * by the root of their count; what they scatter about their mean lies in A's null space. A is made
 * tridiagonal once, after which each rho costs O(nodes read). */
#include "paper.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

struct reduced {
    int size;
    double *diagonal, *beside, *y;
    double readings, scatter;
};

enum { LANES = 48, PIVOTS_FOR_A_LOG = 12 };

struct scan {
    int count;
    double log_ratio[LANES], form[LANES], cost[LANES];
};

/* L D L' of the tridiagonal matrix, for many ratios side by side. */
VECTORISED static void evaluate(const struct reduced *r, struct scan *restrict scan)
{
    double ratio[LANES], pivot[LANES], y[LANES], product[LANES];
    int count = scan->count;
    for (int l = 0; l < count; l++) {
        ratio[l] = exp(scan->log_ratio[l]);
        pivot[l] = product[l] = 1;
        y[l] = 0;
        scan->form[l] = r->scatter / ratio[l];
        scan->cost[l] = (r->readings - r->size) * scan->log_ratio[l];
    }
    for (int k = 0; k < r->size; k++) {
        double beside = k > 0 ? r->beside[k - 1] : 0, diagonal = r->diagonal[k], value = r->y[k];
        for (int l = 0; l < count; l++) {
            double multiplier = beside / pivot[l];
            pivot[l] = diagonal + ratio[l] - multiplier * beside;
            y[l] = value - multiplier * y[l];
            scan->form[l] += y[l] * y[l] / pivot[l];
            product[l] *= pivot[l];
        }
        for (int l = 0; l < count && (r->size - 1 - k) % PIVOTS_FOR_A_LOG == 0; l++) {
            scan->cost[l] += log(product[l]);
            product[l] = 1;
        }
    }
    for (int l = 0; l < count; l++)
        scan->cost[l] += r->readings * log(scan->form[l]);
}

/* A wide scan finds the best basin, and ever narrower ones its floor. The bounds matter because
 * the evidence is unbounded when repeats agree exactly. */
static struct paper_fit best_fit(const struct reduced *r)
{
    enum { NARROW_LANES = 12, SCANS = 9, IF_FLAT = LANES * 3 / 8 };
    const double tie = 1e-9;
    double high = log(1e6), low = -high;
    struct scan scan = {0};
    int best = 0;
    for (int round = 0; round < SCANS; round++) {
        scan.count = round == 0 ? LANES : NARROW_LANES;
        for (int l = 0; l < scan.count; l++)
            scan.log_ratio[l] = low + (high - low) * l / (scan.count - 1);
        evaluate(r, &scan);
        double most = -INFINITY;
        best = 0;
        for (int l = 0; l < scan.count; l++) {
            best = scan.cost[l] < scan.cost[best] ? l : best;
            most = fmax(most, scan.cost[l]);
        }
        if (round == 0 && !(most - scan.cost[best] > tie)) { /* as with one reading */
            best = IF_FLAT;
            break;
        }
        low = scan.log_ratio[MAX(best - 1, 0)];
        high = scan.log_ratio[MIN(best + 1, scan.count - 1)];
    }
    return (struct paper_fit){exp(scan.log_ratio[best]), scan.form[best] / r->readings};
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
        kernel_column(kernel, nodes[b], (int)(m - b), nodes + b, NULL, matrix + b * m + b);
        for (size_t a = b; a < m; a++)
            matrix[b * m + a] *= root[a] * root[b] / mean_diagonal;
    }
    if (m == 0 || !linalg_tridiagonalise(r.size, matrix, r.y, r.diagonal, r.beside))
        return (struct paper_fit){mean_diagonal, 0};
    struct paper_fit fit = best_fit(&r);
    return (struct paper_fit){fit.ratio * mean_diagonal, fit.scale / mean_diagonal};
}
