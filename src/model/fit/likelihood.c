#include "likelihood.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

/* Each temporal kernel's correlation, then the derivatives of the slow and fast ones by log
 * timescale. */
enum { BY_TIMESCALE = TEMPORAL_COUNT - TEMPORAL_SLOW, FACTORS = TEMPORAL_COUNT + 2 };

struct block {
    int count;
    struct sample *samples;
    int *nodes;
    double *factor;   /* L, where G = L L' */
    double *whitened; /* L^-1 z */
    /* At the last cost: each reading's spread, its decay from the one before, and its states. */
    double *node_scale, *decay, *states;
    double *workspace; /* for kernel_column() */
};

double *evidence_unknown(struct parameters *parameters, int x)
{
    if (x >= UNKNOWN_WEIGHTS)
        return &parameters->terms[x - UNKNOWN_WEIGHTS].weight;
    if (x == UNKNOWN_NOISE)
        return &parameters->noise;
    return &parameters->timescale[TEMPORAL_SLOW + x - UNKNOWN_SLOW_TIMESCALE];
}

struct block *block_new(const struct sample *samples, int count, int node_count)
{
    struct block *block = g_new(struct block, 1);
    *block = (struct block){count,
                            g_memdup2(samples, count * sizeof *samples),
                            g_new(int, (unsigned)count),
                            linalg_zeros(count, count),
                            linalg_zeros(count, 1),
                            linalg_zeros(count, 1),
                            linalg_zeros(count, TEMPORAL_CYCLE),
                            linalg_zeros(count, MAX_STATES),
                            linalg_zeros(node_count, 1)};
    for (int a = 0; a < count; a++)
        block->nodes[a] = samples[a].node;
    return block;
}

void block_free(struct block *b)
{
    void *owned[] = {b->samples, b->nodes,     b->factor, b->whitened, b->node_scale, b->decay,
                     b->states,  b->workspace, b};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

static void tabulate_times(struct block *block, const struct prior *prior)
{
    size_t m = block->count;
    for (size_t a = 0; a < m; a++) {
        double time = block->samples[a].time, factor[MAX_STATES] = {0};
        state_factors(&prior->parameters, time, a ? time - block->samples[a - 1].time : 0, factor);
        block->node_scale[a] = prior->node_scale[block->nodes[a]];
        for (int c = 0; c < MAX_STATES; c++)
            (c < TEMPORAL_CYCLE ? block->decay : block->states)[c * m + a] = factor[c];
    }
}

/* out[temporal kernel count + a] = T(time_a - time_b) scale_a scale_b for a >= first, as running
 * products away from b: no exponential for each pair. */
VECTORISED static void time_column(const struct block *block, int temporal_count, size_t b,
                                   size_t first, double *out)
{
    const double vanishing = 1e-100; /* cut off before it turns subnormal, which is slow */
    size_t m = block->count;
    for (size_t a = first; a < m; a++)
        out[a] = 1;
    for (int t = TEMPORAL_SLOW; t < temporal_count; t++) {
        double *column = out + t * m;
        memset(column + first, 0, (m - first) * sizeof(double));
        if (t == TEMPORAL_CYCLE) {
            for (size_t c = TEMPORAL_CYCLE; c < MAX_STATES; c++)
                for (size_t a = first; a < m; a++)
                    column[a] += block->states[c * m + a] * block->states[c * m + b];
        } else {
            const double *decay = block->decay + t * m;
            double later = column[b] = 1, earlier = 1;
            for (size_t a = b + 1; a < m && later > vanishing; a++)
                column[a] = later *= decay[a];
            for (size_t a = b; a > first && earlier > vanishing; a--)
                column[a - 1] = earlier *= decay[a];
        }
        for (size_t a = first; a < m; a++)
            column[a] *= block->node_scale[a] * block->node_scale[b];
    }
}

static double whiten(const struct block *block, const struct parameters *parameters,
                     const struct climatology *climatology, double *out)
{
    for (int a = 0; a < block->count; a++)
        out[a] = standardise(parameters, climatology, &block->samples[a]);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, block->count, block->factor,
                block->count, out, 1);
    return cblas_ddot(block->count, out, 1, out, 1);
}

VECTORISED double block_cost(struct block *block, const struct prior *prior)
{
    size_t m = block->count;
    g_autofree double *times = linalg_zeros(m, TEMPORAL_COUNT);
    g_autofree double *spatial = linalg_zeros(m, 1);
    tabulate_times(block, prior);
    for (size_t b = 0; b < m; b++) {
        double *column = block->factor + b * m;
        memset(column + b, 0, (m - b) * sizeof(double));
        column[b] = prior_noise(prior, block->nodes[b]);
        time_column(block, prior->temporal_count, b, b, times);
        for (int t = 0; t < prior->temporal_count; t++) {
            kernel_column(&prior->kernel[t], block->nodes[b], (int)(m - b), block->nodes + b,
                          block->workspace, spatial + b);
            for (size_t a = b; a < m; a++)
                column[a] += times[t * m + a] * spatial[a];
        }
    }
    if (!linalg_cholesky(block->count, block->factor, block->count))
        return INFINITY;
    double cost = whiten(block, &prior->parameters, prior->climatology, block->whitened) / 2;
    for (size_t a = 0; a < m; a++)
        cost += log(block->factor[a * m + a]);
    return cost;
}

void block_add_misfit(const struct block *block, const struct parameters *parameters,
                      struct misfit *misfit)
{
    size_t m = block->count;
    g_autofree double *whitened = linalg_zeros(m, 1);
    misfit->count += block->count;
    misfit->quadratic += whiten(block, parameters, NULL, whitened);
    for (size_t a = 0; a < m; a++) {
        double value = block->samples[a].value, innovation = whitened[a] * block->factor[a * m + a];
        double predicted = warp_forward(&parameters->warp, value) - parameters->unit * innovation;
        misfit->error += fabs(value - warp_back(&parameters->warp, predicted));
        misfit->log_slope += log(warp_slope(&parameters->warp, value) / parameters->unit);
    }
}

/* For reading b and each unknown x: (G_x a)_b, and (G^-1 G_x)_bb. */
struct derivatives {
    double product[UNKNOWN_COUNT], trace[UNKNOWN_COUNT];
};

/* scratch has 2 FACTORS + 1 columns. */
VECTORISED static void differentiate(const struct block *block, const struct prior *prior, size_t b,
                                     const double *dual, double *scratch, struct derivatives *out)
{
    const struct parameters *parameters = &prior->parameters;
    size_t m = block->count;
    const double *inverse = block->factor + b * m;
    double *by_dual = scratch, *by_inverse = by_dual + FACTORS * m;
    double *spatial = by_inverse + FACTORS * m;
    time_column(block, prior->temporal_count, b, 0, by_dual);
    for (int t = TEMPORAL_SLOW; t <= TEMPORAL_FAST; t++)
        for (size_t a = 0; a < m; a++)
            by_dual[(t + BY_TIMESCALE) * m + a] =
                by_dual[t * m + a] * fabs(block->samples[a].time - block->samples[b].time) *
                (1 / parameters->timescale[t]);
    for (size_t f = 0; f < FACTORS; f++)
        for (size_t a = 0; a < m; a++) {
            by_inverse[f * m + a] = by_dual[f * m + a] * inverse[a];
            by_dual[f * m + a] *= dual[a];
        }

    for (int s = 0; s < SPATIAL_COUNT; s++) {
        const struct kernel *kernel = spatial_kernel(prior->kernels, prior->climatology, s);
        if (!kernel)
            continue;
        double sums[2 * FACTORS];
        kernel_column(kernel, block->nodes[b], block->count, block->nodes, block->workspace,
                      spatial);
        for (size_t a = 0; s == SPATIAL_LEVEL && a < m; a++) /* its still term is not fitted */
            spatial[a] = prior->loading[block->nodes[a]] * prior->loading[block->nodes[b]];
        cblas_dgemv(CblasColMajor, CblasTrans, block->count, 2 * FACTORS, 1, scratch, block->count,
                    spatial, 1, 0, sums, 1);
        for (int k = 0; k < parameters->term_count; k++) {
            const struct term *term = &parameters->terms[k];
            int t = term->temporal;
            if (term->spatial != s)
                continue;
            out->product[UNKNOWN_WEIGHTS + k] = term->weight * sums[t];
            out->trace[UNKNOWN_WEIGHTS + k] = term->weight * sums[FACTORS + t];
            if (t != TEMPORAL_SLOW && t != TEMPORAL_FAST)
                continue;
            int x = UNKNOWN_SLOW_TIMESCALE + t - TEMPORAL_SLOW;
            out->product[x] += term->weight * sums[t + BY_TIMESCALE];
            out->trace[x] += term->weight * sums[FACTORS + t + BY_TIMESCALE];
        }
    }
    double noise = prior_noise(prior, block->nodes[b]);
    out->product[UNKNOWN_NOISE] = noise * dual[b];
    out->trace[UNKNOWN_NOISE] = noise * inverse[b];
}

void block_add_slopes(struct block *block, const struct prior *prior, struct slopes *slopes)
{
    int count = block->count;
    size_t m = count;
    g_autofree double *dual = g_memdup2(block->whitened, m * sizeof(double));
    g_autofree double *scratch = linalg_zeros(m, 2 * FACTORS + 1);
    g_autofree double *products = linalg_zeros(m, UNKNOWN_COUNT);
    g_autofree double *solved = linalg_zeros(m, UNKNOWN_COUNT);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, count, block->factor, count,
                dual, 1);
    linalg_invert_factored(count, block->factor);

    for (size_t b = 0; b < m; b++) {
        struct derivatives d = {0};
        differentiate(block, prior, b, dual, scratch, &d);
        for (int x = 0; x < UNKNOWN_COUNT; x++) {
            products[x * m + b] = d.product[x];
            slopes->gradient[x] += (d.trace[x] - dual[b] * d.product[x]) / 2;
        }
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, count, UNKNOWN_COUNT, count, 1,
                block->factor, count, products, count, 0, solved, count);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, UNKNOWN_COUNT, UNKNOWN_COUNT, count, 0.5,
                products, count, solved, count, 1, slopes->curvature[0], UNKNOWN_COUNT);
}

/* The leave-one-out residual is a_b / sqrt(G^-1_bb), and column b of L^-1 gives both. */
void block_add_residuals(struct block *block, double *squares, double *counts)
{
    int count = block->count;
    linalg_invert_triangle(count, block->factor, count);
    for (int b = 0; b < count; b++) {
        const double *column = block->factor + (size_t)b * count + b;
        double dual = cblas_ddot(count - b, column, 1, block->whitened + b, 1);
        squares[block->nodes[b]] += dual * dual / cblas_ddot(count - b, column, 1, column, 1);
        counts[block->nodes[b]]++;
    }
}
