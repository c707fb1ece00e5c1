#include "outline.h"

#include "../constants.h"
#include "sonde/base/random.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum { M = OUTLINE_PATTERNS, ITERATIONS = 3 };

/* Sums over readings y of V_j' V_j / variance and V_j' y / variance. */
struct information {
    int readings;
    double matrix[M * M], vector[M];
};

struct outline {
    const struct table *table;
    double *patterns;                    /* V: M for each site; the first is all ones */
    double *related[TEMPORAL_COUNT];     /* cov(site, g), likewise */
    double among[TEMPORAL_COUNT][M * M]; /* cov(g, g) */
    double *leftover;                    /* each site's variance about V_j g */
    struct information *information;     /* of each step */
};

static void relate(struct outline *o, const struct prior *prior, const int *all)
{
    size_t n = prior->node_count;
    g_autofree double *scaled = g_new(double, n *M);
    for (int t = 0; t < TEMPORAL_COUNT; t++) {
        struct kernel kernel = prior_kernel_without_level(prior, t);
        for (size_t k = 0; k < n * M; k++)
            scaled[k] = o->patterns[k] * prior_node_scale(prior, t, (int)(k / M)) / (double)n;
        memset(o->related[t], 0, n * M * sizeof(double));
        if (t < prior->temporal_count)
            kernel_apply(&kernel, (int)n, all, M, scaled, o->related[t]);
        for (size_t k = 0; k < n * M; k++)
            o->related[t][k] *= prior_node_scale(prior, t, (int)(k / M));
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, M, M, (int)n, 1 / (double)n,
                    o->patterns, M, o->related[t], M, 0, o->among[t], M);
    }
}

/* Gram and Schmidt's, to a root mean square of 1. */
static void orthogonalise(int n, double *patterns)
{
    for (size_t i = 0; i < (size_t)n; i++)
        patterns[i * M] = 1;
    for (int k = 1; k < M; k++) {
        for (int l = 0; l < k; l++)
            cblas_daxpy(n, -cblas_ddot(n, patterns + k, M, patterns + l, M) / n, patterns + l, M,
                        patterns + k, M);
        cblas_dscal(n, sqrt(n) / fmax(cblas_dnrm2(n, patterns + k, M), DBL_EPSILON), patterns + k,
                    M);
    }
}

/* By subspace iteration. */
static void find_patterns(struct outline *o, const struct prior *prior)
{
    int n = prior->node_count;
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autofree int *all = g_new(int, (unsigned)n);
    for (int i = 0; i < n; i++)
        all[i] = i;
    for (int k = 0; k < n * M; k++)
        o->patterns[k] = g_rand_double_range(generator, -1, 1);
    for (int iteration = 1;; iteration++) {
        orthogonalise(n, o->patterns);
        relate(o, prior, all);
        if (iteration == ITERATIONS)
            return;
        memset(o->patterns, 0, sizeof(double) * n * M);
        for (int t = 0; t < TEMPORAL_COUNT; t++)
            cblas_daxpy(n * M, 1, o->related[t], 1, o->patterns, 1);
    }
}

static double leftover_at(const struct outline *o, const struct prior *prior, size_t site)
{
    const double *pattern = o->patterns + site * M;
    double variance =
        prior_variance(prior, (int)site, NULL) - prior->kernel[TEMPORAL_STILL].constant;
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        for (size_t k = 0; k < M; k++) {
            double through = -2 * o->related[t][site * M + k];
            for (size_t l = 0; l < M; l++)
                through += o->among[t][k * M + l] * pattern[l];
            variance += pattern[k] * through;
        }
    return outline_caution * (fmax(variance, 0) + prior_noise(prior, (int)site));
}

static void count_reading(const struct outline *o, size_t step, size_t site, int sign,
                          struct information *sum)
{
    const struct cell *cell = &o->table->cells[step * o->table->sites + site];
    if (!cell_is_reading(cell))
        return;
    const double *pattern = o->patterns + site * M;
    double weight = sign / (o->leftover[site] + cell->blur);
    sum->readings += sign;
    for (size_t k = 0; k < M; k++) {
        sum->vector[k] += weight * pattern[k] * cell->low;
        for (size_t l = 0; l < M; l++)
            sum->matrix[k * M + l] += weight * pattern[k] * pattern[l];
    }
}

struct outline *outline_new(const struct prior *prior, const struct table *table)
{
    size_t n = prior->node_count;
    struct outline *o = g_new(struct outline, 1);
    *o = (struct outline){table, linalg_zeros(M, n), .leftover = linalg_zeros(n, 1),
                          .information = g_new0(struct information, (unsigned)table->steps)};
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        o->related[t] = linalg_zeros(M, n);
    find_patterns(o, prior);
    for (size_t i = 0; i < n; i++)
        o->leftover[i] = leftover_at(o, prior, i);
    for (size_t t = 0; t < (size_t)table->steps; t++)
        for (size_t i = 0; i < n; i++)
            count_reading(o, t, i, 1, &o->information[t]);
    return o;
}

void outline_free(struct outline *o)
{
    if (!o)
        return;
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        g_free(o->related[t]);
    g_free(o->patterns);
    g_free(o->leftover);
    g_free(o->information);
    g_free(o);
}

void outline_covariance(const struct outline *o, enum temporal temporal, int count,
                        const int *sites, double *covariance)
{
    size_t n = count + M;
    for (size_t k = 0; k < M; k++)
        for (size_t i = 0; i < n; i++)
            covariance[(count + k) * n + i] = covariance[i * n + count + k] =
                i < (size_t)count ? o->related[temporal][(size_t)sites[i] * M + k]
                                  : o->among[temporal][k * M + i - count];
}

void outline_read(const struct outline *o, int step, int count, const int *sites,
                  struct cell *cells, double *noise)
{
    const double faint = 1e-8; /* information that few readings leave for the other patterns */
    struct information outside = o->information[step];
    for (int i = 0; i < count; i++)
        count_reading(o, step, sites[i], -1, &outside);
    memcpy(noise, outside.matrix, sizeof outside.matrix);
    for (size_t k = 0; k < M; k++)
        noise[k * M + k] += faint * o->information[step].matrix[0];
    if (outside.readings == 0 || !linalg_invert(M, noise, NULL))
        return;
    for (size_t k = 0; k < M; k++) {
        double value = cblas_ddot(M, noise + k * M, 1, outside.vector, 1);
        cells[k] = (struct cell){value, value, .count = 1};
    }
}
