#include "field.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

/* v_w splits by state, v_w(i, t) = sum of ahead_c(t) v_wc(i), so the passing of time only
 * rescales these sums over the rows. */
struct moments {
    int rows;
    double reference; /* time */
    double sums[];    /* for each node and state c: sum v_c whitened, then sum v_c v_d, d <= c */
};

static size_t sums_per_node(const struct prior *prior)
{
    return (size_t)prior->state_count * (prior->state_count + 3) / 2;
}

/* Rows handled together: enough for BLAS, yet a few megabytes on a large graph. */
static int rows_at_once(const struct prior *prior)
{
    return CLAMP((1 << 21) / (prior->node_count * prior->state_count), 8, 64);
}

/* Vectors over the first `length` observations, `stride` apart. */
struct vectors {
    const double *values;
    int count, length;
    size_t stride;
};

static struct vectors rows_of(const struct posterior *p, int first, int count)
{
    return (struct vectors){p->rows + (size_t)first * p->capacity, count, first + count,
                            p->capacity};
}

/* out[slot width + b] += factor[w step] vector_b[w]: observations of one node merge. */
static void merge_by_node(const struct posterior *p, struct vectors in, const double *factor,
                          size_t step, size_t width, double *out)
{
    for (int w = 0; w < in.length; w++) {
        double *merged = out + p->slot[p->nodes[w]] * width;
        for (size_t b = 0; b < (size_t)in.count; b++)
            merged[b] += factor[w * step] * in.values[b * in.stride + w];
    }
}

static int distinct_among(const struct posterior *p, int length)
{
    int count = 0;
    for (int w = 0; w < length; w++)
        count = MAX(count, p->slot[p->nodes[w]] + 1);
    return count;
}

/* result[i count + b] = sum over w of vector_b[w] cov(observation w, (i, time)),
 * less cov((own[b], time), (i, time)) if own is given. */
static double *project(const struct posterior *p, double time, struct vectors in, const int *own)
{
    const struct prior *prior = p->prior;
    size_t width = in.count, n = prior->node_count;
    int distinct = distinct_among(p, in.length), sources = distinct + (own ? in.count : 0);
    g_autofree int *nodes = g_new(int, (unsigned)sources);
    for (int u = 0; u < sources; u++)
        nodes[u] = own && u >= distinct ? own[u - distinct] : p->distinct[u];
    double *lags = p->work.lags;
    posterior_lags(p, time, in.length, lags);

    double *result = linalg_zeros(width, n);
    for (int t = prior->temporal_count - 1; t >= 0; t--) {
        if (t == TEMPORAL_STILL && prior->temporal_count > 1) /* the others share the scale */
            for (size_t i = 0; i < n; i++)
                for (size_t b = 0; b < width; b++)
                    result[i * width + b] *= prior->node_scale[i];
        g_autofree double *merged = linalg_zeros(width, sources);
        merge_by_node(p, in, lags + (size_t)t * in.length, 1, width, merged);
        for (size_t b = 0; own && b < width; b++)
            merged[(distinct + b) * width + b] = -prior_node_scale(prior, t, own[b]);
        kernel_apply(&prior->kernel[t], sources, nodes, in.count, merged, result);
    }
    return result;
}

void field_columns(const struct posterior *p, double time, int count, const int *nodes, double *out)
{
    size_t stride = MAX(p->count, 1), n = p->prior->node_count;
    double *lags = p->work.lags;
    g_autofree double *solved = linalg_zeros(stride, count);
    posterior_lags(p, time, p->count, lags);
    for (int b = 0; b < count; b++)
        posterior_prior_column(p, nodes[b], p->count, lags, solved + b * stride);
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, p->count, count, 1,
                p->rows, p->capacity, solved, (int)stride);
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, p->count, count,
                1, p->rows, p->capacity, solved, (int)stride);
    g_autofree double *negated =
        project(p, time, (struct vectors){solved, count, p->count, stride}, nodes);
    for (size_t i = 0; i < n; i++)
        for (size_t b = 0; b < (size_t)count; b++)
            out[b * n + i] = -negated[i * count + b];
}

double field_column_cost(const struct posterior *p)
{
    double cost = (double)p->count * p->count;
    for (int t = 0; t < p->prior->temporal_count; t++)
        cost += kernel_apply_cost(&p->prior->kernel[t], p->distinct_count);
    return cost;
}

/* The factor by which each of a node's sums scales when each state's v does. */
static void expand_factors(int states, const double *factor, double *out)
{
    for (int c = 0; c < states; c++) {
        *out++ = factor[c];
        for (int d = 0; d <= c; d++)
            *out++ = factor[c] * factor[d];
    }
}

enum { MAX_SUMS = MAX_STATES * (MAX_STATES + 3) / 2 };

VECTORISED static void move_reference(const struct prior *prior, struct moments *m, double time)
{
    if (m->rows > 0 && time > m->reference) {
        double decay[MAX_STATES] = {0}, scale[MAX_SUMS] = {0};
        for (int c = 0; c < prior->state_count; c++)
            decay[c] = c < TEMPORAL_CYCLE
                           ? temporal_correlation(&prior->parameters, c, time - m->reference)
                           : 1;
        expand_factors(prior->state_count, decay, scale);
        size_t size = sums_per_node(prior);
        for (size_t i = 0; i < (size_t)prior->node_count; i++)
            for (size_t k = 0; k < size; k++)
                m->sums[i * size + k] *= scale[k];
    }
    m->reference = time;
}

static inline double dot(int count, const double *a, const double *b)
{
    if (count == 1)
        return *a * *b;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

static int states_of(int temporal)
{
    return temporal == TEMPORAL_CYCLE ? 2 * CYCLE_HARMONICS : 1;
}

VECTORISED static void add_rows(const struct posterior *p, int first, int count)
{
    const struct prior *prior = p->prior;
    struct vectors rows = rows_of(p, first, count);
    int distinct = distinct_among(p, rows.length);
    double *explained[TEMPORAL_COUNT] = {NULL};
    for (int t = 0; t < prior->temporal_count; t++) {
        int width = states_of(t) * count;
        g_autofree double *merged = linalg_zeros(width, distinct);
        for (size_t c = 0; c < (size_t)states_of(t); c++)
            merge_by_node(p, rows, p->behind + t + c, MAX_STATES, width, merged + c * count);
        explained[t] = linalg_zeros(width, prior->node_count);
        kernel_apply(&prior->kernel[t], distinct, p->distinct, width, merged, explained[t]);
    }
    double *sum = p->moments->sums;
    for (size_t i = 0; i < (size_t)prior->node_count; i++) {
        const double *v[MAX_STATES];
        for (int c = 0; c < prior->state_count; c++) {
            int t = MIN(c, TEMPORAL_CYCLE);
            v[c] = explained[t] + (i * states_of(t) + c - t) * count;
            *sum++ += dot(count, v[c], p->whitened + first);
            for (int d = 0; d <= c; d++)
                *sum++ += dot(count, v[c], v[d]);
        }
    }
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        g_free(explained[t]);
}

void field_catch_up(struct posterior *p)
{
    const struct prior *prior = p->prior;
    if (!p->moments)
        p->moments = g_malloc0(sizeof(struct moments) +
                               sizeof(double) * sums_per_node(prior) * prior->node_count);
    struct moments *m = p->moments;
    if (m->rows == p->count)
        return;
    move_reference(prior, m, p->latest);
    while (m->rows < p->count) {
        int count = MIN(rows_at_once(prior), p->count - m->rows);
        add_rows(p, m->rows, count);
        m->rows += count;
    }
}

static void moments_ahead(struct posterior *p, double time, double *mean, double *variance)
{
    const struct prior *prior = p->prior;
    field_catch_up(p);
    double ahead[MAX_STATES] = {0};
    state_factors(&prior->parameters, time, time - p->moments->reference, ahead);
    const double *sum = p->moments->sums;
    for (int i = 0; i < prior->node_count; i++) {
        double factor[MAX_STATES];
        for (int c = 0; c < prior->state_count; c++) {
            factor[c] = ahead[c] * prior_node_scale(prior, c, i);
            mean[i] += factor[c] * *sum++;
            double cross = 0;
            for (int d = 0; d < c; d++)
                cross += factor[d] * *sum++;
            variance[i] -= factor[c] * (2 * cross + factor[c] * *sum++);
        }
    }
}

static void moments_behind(const struct posterior *p, double time, double *mean, double *variance)
{
    for (int first = 0, count = 0; first < p->count; first += count) {
        count = MIN(rows_at_once(p->prior), p->count - first);
        g_autofree double *explained = project(p, time, rows_of(p, first, count), NULL);
        for (size_t i = 0; i < (size_t)p->prior->node_count; i++) {
            const double *v = explained + i * count;
            mean[i] += dot(count, v, p->whitened + first);
            variance[i] -= dot(count, v, v);
        }
    }
}

void field_moments(struct posterior *p, double time, double *mean, double *variance)
{
    const double rounding = 1e-15; /* share of the prior variance */
    int n = p->prior->node_count;
    for (int i = 0; i < n; i++) {
        mean[i] = 0;
        variance[i] = prior_variance(p->prior, i, NULL);
    }
    if (time >= p->latest || p->prior->temporal_count == 1)
        moments_ahead(p, time, mean, variance);
    else
        moments_behind(p, time, mean, variance);
    for (int i = 0; i < n; i++)
        variance[i] = MAX(variance[i], rounding * prior_variance(p->prior, i, NULL));
}
