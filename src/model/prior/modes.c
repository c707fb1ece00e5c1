/* Factor analysis by variational Bayes. A cell is u_i' z_t plus noise of variance own_i, with
 * z_t ~ N(0, I) and u_i ~ N(0, diag strength). Both keep their posterior covariance, so that a thin
 * row or node is not overfitted, and the strength of a mode that is only noise falls to nothing. */
#include "modes.h"

#include "../constants.h"
#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { POWER_STEPS = 4, SWEEPS = 12, MOST_MOMENTS = MOST_MODES * MOST_MODES };

struct analysis {
    size_t n, row_count;
    int rank;
    const double *rows;
    double *filled;            /* the rows, with zeros in the gaps */
    double *scores, *loadings; /* E z_t and E u_i: `rank` numbers for each */
    double *moments;           /* E z_t z_t' for each row, then their sum */
    double *precisions;        /* what each row learns of z_t, then what all of them do */
    double *own, *doubt;       /* of each node: its noise, and the trace of cov u_i */
    double strength[MOST_MODES], typical_own;
    double spread[MOST_MOMENTS]; /* of the loadings, of which strength is the diagonal form */
};

/* Rotates the scores to their principal axes, the strongest first, with unit variance. Returns the
 * rank that is left. */
static int whiten_scores(struct analysis *a)
{
    int r = a->rank, rows = (int)a->row_count, kept = 0;
    double gram[MOST_MOMENTS], values[MOST_MODES], turn[MOST_MOMENTS];
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, r, rows, 1.0 / rows, a->scores, r, 0, gram,
                r);
    if (!linalg_eigen(r, gram, values))
        return 0;
    for (; kept < r && values[r - 1 - kept] > 1e-13 * values[r - 1]; kept++)
        for (int k = 0; k < r; k++)
            turn[kept * r + k] = gram[(r - 1 - kept) * r + k] / sqrt(values[r - 1 - kept]);
    g_autofree double *before = g_memdup2(a->scores, sizeof(double) * r * rows);
    if (kept > 0)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, kept, rows, r, 1, turn, r, before, r,
                    0, a->scores, kept);
    return kept;
}

/* loadings_i = sum over t of scores_t cell(t, i) */
static void sum_by_node(const struct analysis *a)
{
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, a->rank, (int)a->n, (int)a->row_count, 1,
                a->scores, a->rank, a->filled, (int)a->n, 0, a->loadings, a->rank);
}

/* scores_t = sum over i of by_node_i cell(t, i) */
static void sum_by_row(const struct analysis *a, const double *by_node)
{
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, a->rank, (int)a->row_count, (int)a->n, 1,
                by_node, a->rank, a->filled, (int)a->n, 0, a->scores, a->rank);
}

/* Subspace iteration finds the scores to start from. */
static void start(struct analysis *a)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    for (size_t k = 0; k < a->row_count * a->rank; k++)
        a->scores[k] = random_normal(generator);
    for (int step = 0; step < POWER_STEPS && a->rank > 0; step++) {
        sum_by_node(a);
        sum_by_row(a, a->loadings);
        a->rank = whiten_scores(a);
    }
    size_t size = (size_t)a->rank * a->rank;
    for (size_t t = 0; t < a->row_count && a->rank > 0; t++) {
        const double *z = a->scores + t * a->rank;
        cblas_dger(CblasColMajor, a->rank, a->rank, 1, z, 1, z, 1, a->moments + t * size, a->rank);
    }
    for (int k = 0; k < a->rank; k++)
        a->strength[k] = 1.0 / (k + 2);
}

/* Adds `by` times a matrix of each of the node's rows to one matrix, or the reverse. A node with
 * few gaps takes the last matrix, which stands for all rows, less those of its gaps. */
static void each_row(const struct analysis *a, size_t node, size_t seen, double by, double *of_rows,
                     double *one, bool to_rows)
{
    int size = a->rank * a->rank;
    bool by_gaps = 2 * seen > a->row_count;
    for (size_t t = 0; t < a->row_count + by_gaps; t++)
        if (t == a->row_count || !isnan(a->rows[t * a->n + node]) != by_gaps) {
            double sign = by_gaps && t < a->row_count ? -1 : 1, *row = of_rows + t * size;
            cblas_daxpy(size, sign * by, to_rows ? one : row, 1, to_rows ? row : one, 1);
        }
}

struct evidence {
    double freedom[MOST_MODES]; /* how many of the loadings on each mode the cells determine */
    double residual, cells;
};

/* The node's loadings hold sum_by_node() on entry. */
static void update_node(struct analysis *a, size_t i, struct evidence *evidence)
{
    int r = a->rank;
    size_t seen = 0;
    double residual = 0, *u = a->loadings + i * r;
    for (size_t t = 0; t < a->row_count; t++) {
        seen += !isnan(a->rows[t * a->n + i]);
        residual += a->filled[t * a->n + i] * a->filled[t * a->n + i];
    }
    double gram[MOST_MOMENTS] = {0}, moment[MOST_MOMENTS] = {0}, pull[MOST_MODES];
    each_row(a, i, seen, 1, a->moments, gram, false);
    for (int e = 0; e < r * r; e++)
        moment[e] = gram[e] / a->own[i];
    for (int k = 0; k < r; k++) {
        moment[k * r + k] += 1 / a->strength[k];
        pull[k] = u[k];
        u[k] = 0;
    }
    if (!linalg_invert(r, moment, NULL))
        return;
    cblas_dgemv(CblasColMajor, CblasNoTrans, r, r, 1 / a->own[i], moment, r, pull, 1, 0, u, 1);
    a->doubt[i] = 0;
    for (int k = 0; k < r; k++) {
        a->doubt[i] += moment[k * r + k];
        evidence->freedom[k] += 1 - moment[k * r + k] / a->strength[k];
    }
    cblas_dger(CblasColMajor, r, r, 1, u, 1, u, 1, moment, r);
    residual += cblas_ddot(r * r, gram, 1, moment, 1) - 2 * cblas_ddot(r, u, 1, pull, 1);
    evidence->residual += residual;
    evidence->cells += (double)seen;
    a->own[i] = (residual + guess_rows * a->typical_own) / ((double)seen + guess_rows);
    a->own[i] = fmax(a->own[i], least_noise);
    each_row(a, i, seen, 1 / a->own[i], a->precisions, moment, true);
}

static const double *sum_moments(const struct analysis *a)
{
    size_t size = (size_t)a->rank * a->rank;
    double *all = memset(a->moments + a->row_count * size, 0, size * sizeof(double));
    for (size_t t = 0; t < a->row_count; t++)
        cblas_daxpy((int)size, 1, a->moments + t * size, 1, all, 1);
    return all;
}

static void update_nodes(struct analysis *a)
{
    size_t size = (size_t)a->rank * a->rank;
    sum_moments(a);
    memset(a->precisions, 0, (a->row_count + 1) * size * sizeof(double));
    struct evidence evidence = {0};
    sum_by_node(a);
    for (size_t i = 0; i < a->n; i++)
        update_node(a, i, &evidence);
    a->typical_own = evidence.residual / fmax(evidence.cells, 1);
    int r = a->rank;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, r, (int)a->n, 1, a->loadings, r, 0,
                a->spread, r);
    for (int j = 0; j < r; j++) /* MacKay's form, which converges faster than EM's */
        for (int k = j; k < r; k++)
            a->spread[j * r + k] /=
                sqrt(fmax(evidence.freedom[j], 1) * fmax(evidence.freedom[k], 1));
    linalg_mirror(r, a->spread);
}

static void update_rows(struct analysis *a)
{
    int r = a->rank;
    size_t size = (size_t)r * r;
    for (size_t i = 0; i < a->n; i++)
        cblas_dscal(r, 1 / a->own[i], a->loadings + i * r, 1);
    sum_by_row(a, a->loadings);
    for (size_t t = 0; t < a->row_count; t++) {
        double *moment = a->moments + t * size, *z = a->scores + t * r, pull[MOST_MODES];
        for (size_t e = 0; e < size; e++)
            moment[e] = a->precisions[t * size + e] + a->precisions[a->row_count * size + e] +
                        (e % (r + 1) == 0);
        memcpy(pull, z, r * sizeof(double));
        if (!linalg_invert(r, moment, NULL))
            memset(moment, 0, size * sizeof(double));
        cblas_dgemv(CblasColMajor, CblasNoTrans, r, r, 1, moment, r, pull, 1, 0, z, 1);
        cblas_dger(CblasColMajor, r, r, 1, z, 1, z, 1, moment, r);
    }
}

/* Turns the scores so that they are white and the loadings uncorrelated, which sweeps alone do only
 * slowly, and drops the modes that have faded. */
static void realign(struct analysis *a)
{
    int r = a->rank, faded = 0;
    double root[MOST_MOMENTS] = {0}, half[MOST_MOMENTS], values[MOST_MODES], *turn = a->spread;
    cblas_daxpy(r * r, 1 / (double)a->row_count, sum_moments(a), 1, root, 1);
    a->rank = 0;
    if (!linalg_cholesky(r, root, r))
        return;
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, r, r, 1, root, r,
                turn, r);
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, r, r, 1, root, r,
                turn, r);
    if (!linalg_eigen(r, turn, values))
        return;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, r, r, 1, root, r,
                turn, r);
    while (faded < r && values[faded] < least_mode)
        faded++;
    int kept = a->rank = r - faded;
    turn += (size_t)faded * r;
    memcpy(a->strength, values + faded, kept * sizeof(double));
    for (size_t t = 0; t < a->row_count && kept > 0; t++) {
        cblas_dgemv(CblasColMajor, CblasTrans, r, kept, 1, turn, r, a->scores + t * r, 1, 0, half,
                    1);
        memcpy(a->scores + t * kept, half, kept * sizeof(double));
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, r, kept, r, 1,
                    a->moments + t * r * r, r, turn, r, 0, half, r);
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, kept, kept, r, 1, turn, r, half, r, 0,
                    a->moments + t * kept * kept, kept);
    }
}

struct modes *modes_with_gaps(int n, int row_count, const double *rows, double *own)
{
    int rank = MIN(MOST_MODES, MIN(row_count, n) / 2);
    size_t size = (size_t)rank * rank;
    struct analysis a = {.n = n,
                         .row_count = row_count,
                         .rank = rank,
                         .rows = rows,
                         .filled = linalg_zeros(n, row_count),
                         .scores = linalg_zeros(rank, row_count),
                         .loadings = linalg_zeros(rank, n),
                         .moments = linalg_zeros(size, row_count + 1),
                         .precisions = linalg_zeros(size, row_count + 1),
                         .own = own,
                         .doubt = linalg_zeros(n, 1)};
    for (size_t k = 0; k < a.n * a.row_count; k++)
        a.filled[k] = isnan(rows[k]) ? 0 : rows[k];
    start(&a);
    for (int i = 0; i < n; i++)
        own[i] = a.typical_own = typical_noise;
    for (int sweep = 1; a.rank > 0; sweep++) {
        update_nodes(&a);
        if (sweep == SWEEPS)
            break;
        update_rows(&a);
        realign(&a);
    }
    struct modes *modes = modes_new(n, a.rank);
    for (size_t k = 0; k < a.n * a.rank; k++)
        modes->values[k] = a.loadings[k];
    for (int i = 0; i < n; i++) /* what is unknown of a node's loadings is its own too */
        own[i] = a.rank > 0 ? own[i] + a.doubt[i] : 1;
    void *owned[] = {a.filled, a.scores, a.loadings, a.moments, a.precisions, a.doubt};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
    return modes;
}
