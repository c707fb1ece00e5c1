/* The field's difference from its value at the first node is regressed on the other nodes'. */
#include "kriging.h"

#include "sonde/base/vectorised.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

int kriging_reach(int node_count)
{
    enum { LEAST = 16 };
    const double work = 2000.0 * KRIGING_MOST * KRIGING_MOST; /* values of the variogram */
    return MIN(node_count, CLAMP((int)sqrt(work / node_count), LEAST, KRIGING_MOST));
}

void kriging_prepare(struct kriging *kriging, const struct variogram *variogram,
                     const struct place *places, int count, const int *nodes)
{
    int m = count - 1;
    kriging->variogram = variogram;
    kriging->count = count;
    memcpy(kriging->nodes, nodes, count * sizeof(int));
    for (int k = 0; k < count; k++)
        kriging->places[k] = places[nodes[k]];
    const struct place *others = kriging->places + 1;
    variogram_table(variogram, m, others, 1, kriging->places, kriging->from_first);
    variogram_table(variogram, m, others, m, others, kriging->factor);
    for (int j = 0; j < m; j++)
        for (int i = j; i < m; i++)
            kriging->factor[j * m + i] = kriging->from_first[i] + kriging->from_first[j] -
                                         (i > j ? kriging->factor[j * m + i] : 0);
    kriging->rank = linalg_cholesky(m, kriging->factor, m) ? m : 0;
}

/* rows <- rows L^-T, or rows L^-1. A single one is not worth packing the factor for. */
static void solve(const struct kriging *kriging, bool transposed, int count, double *rows)
{
    int m = kriging->rank;
    if (m > 0 && count == 1)
        cblas_dtrsv(CblasColMajor, CblasLower, transposed ? CblasNoTrans : CblasTrans, CblasNonUnit,
                    m, kriging->factor, m, rows, 1);
    else if (m > 0)
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, transposed ? CblasTrans : CblasNoTrans,
                    CblasNonUnit, count, m, 1, kriging->factor, m, rows, count);
}

VECTORISED void kriging_weights(const struct kriging *kriging, int count,
                                const struct place *places, double *restrict weights,
                                double *restrict variances)
{
    size_t n = count, m = kriging->rank;
    double *others = weights + n;
    if (count == 1)
        variogram_table(kriging->variogram, m + 1, kriging->places, 1, places, weights);
    else
        variogram_table(kriging->variogram, n, places, m + 1, kriging->places, weights);
    memset(others + m * n, 0, (kriging->count - 1 - m) * n * sizeof(double));
    for (size_t j = 0; j < m; j++)
        for (size_t p = 0; p < n; p++)
            others[j * n + p] = weights[p] + kriging->from_first[j] - others[j * n + p];
    solve(kriging, true, count, others);
    for (size_t p = 0; p < n; p++) {
        variances[p] = 2 * weights[p];
        weights[p] = 1;
    }
    for (size_t j = 0; j < m; j++)
        for (size_t p = 0; p < n; p++)
            variances[p] -= others[j * n + p] * others[j * n + p];
    solve(kriging, false, count, others);
    for (size_t j = 0; j < m; j++)
        for (size_t p = 0; p < n; p++)
            weights[p] -= others[j * n + p];
    for (size_t p = 0; p < n; p++)
        variances[p] = variances[p] > 0 ? variances[p] : 0;
}
