/* The field's difference from its value at the first node is regressed on the other nodes'. */
#include "kriging.h"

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
    kriging->places = places;
    kriging->count = count;
    memcpy(kriging->nodes, nodes, count * sizeof(int));
    for (int j = 0; j < m; j++) {
        const struct place *place = &places[nodes[j + 1]];
        kriging->from_first[j] = variogram_between(variogram, &places[*nodes], place);
        for (int i = 0; i <= j; i++)
            kriging->factor[i * m + j] =
                kriging->from_first[i] + kriging->from_first[j] -
                (i < j ? variogram_between(variogram, &places[nodes[i + 1]], place) : 0);
    }
    kriging->rank = linalg_cholesky(m, kriging->factor, m) ? m : 0;
}

double kriging_weights(const struct kriging *kriging, const struct place *place, double *weights)
{
    const struct variogram *variogram = kriging->variogram;
    int m = kriging->rank;
    double first = variogram_between(variogram, &kriging->places[*kriging->nodes], place);
    memset(weights, 0, kriging->count * sizeof(double));
    weights[0] = 1;
    if (m == 0)
        return 2 * first;
    double *others = weights + 1;
    for (int j = 0; j < m; j++)
        others[j] = first + kriging->from_first[j] -
                    variogram_between(variogram, &kriging->places[kriging->nodes[j + 1]], place);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, m, kriging->factor, m,
                others, 1);
    double variance = 2 * first - cblas_ddot(m, others, 1, others, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, m, kriging->factor, m, others,
                1);
    for (int j = 0; j < m; j++)
        weights[0] -= others[j];
    return fmax(variance, 0);
}
