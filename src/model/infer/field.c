#include "field.h"

#include "foresight.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

G_STATIC_ASSERT((int)TEMPORAL_COUNT <= MOST_OPERANDS);

/* v_w splits by state, v_w(i, t) = sum of ahead_c(t) v_wc(i), so the passing of time only
 * rescales these sums over the rows. */
struct moments {
    int rows;
    double reference; /* time */
    int *nodes;       /* at the places of a product; it lies behind the sums */
    double sums[];    /* for each place and state c: sum v_c whitened, then sum v_c v_d, d <= c */
};

static size_t sums_per_node(const struct prior *prior)
{
    return (size_t)prior->state_count * (prior->state_count + 3) / 2;
}

/* Rows handled together: enough for BLAS, yet in the cache at a large graph's landmarks. */
enum { DENSE_ROWS = 64, SPARSE_ROWS = 32, FEWER_ROWS = 16 };

static int rows_at_once(const struct prior *prior)
{
    enum { MANY_NODES = 20000 };
    if (prior->kernels->dense)
        return DENSE_ROWS;
    return SPARSE_ROWS >>
           ((prior->state_count > TEMPORAL_CYCLE) + (prior->node_count > MANY_NODES));
}

/* Vectors over the first `length` observations: `count` numbers for each of those. */
struct vectors {
    double *values; /* owned */
    int count, length;
};

static struct vectors vectors_new(int count, int length)
{
    return (struct vectors){linalg_zeros(count, length), count, length};
}

static void set_vector(struct vectors vectors, size_t b, const double *values, size_t length)
{
    for (size_t w = 0; w < length; w++)
        vectors.values[w * vectors.count + b] = values[w];
}

static struct vectors rows_of(const struct posterior *p, int first, int count)
{
    struct vectors rows = vectors_new(count, first + count);
    for (int b = 0; b < count; b++)
        set_vector(rows, b, posterior_row(p, first + b), first + b + 1);
    return rows;
}

/* out[slot width + b] += factor[w step] vector_b[w]: observations of one node merge. */
__attribute__((always_inline)) static inline void merge_by_node(const struct posterior *p,
                                                                struct vectors in,
                                                                const double *factor, size_t step,
                                                                size_t width, double *out)
{
    for (size_t w = 0; w < (size_t)in.length; w++) {
        double *restrict merged = out + p->slot[p->nodes[w]] * width, weight = factor[w * step];
        for (size_t b = 0; b < (size_t)in.count; b++)
            merged[b] += weight * in.values[w * in.count + b];
    }
}

static int distinct_among(const struct posterior *p, int length)
{
    int count = 0;
    for (int w = 0; w < length; w++)
        count = MAX(count, p->slot[p->nodes[w]] + 1);
    return count;
}

/* out[b N + i] = sum over w of vector_b[w] cov(observation w, (i, time)); or, if own is given,
 * cov((own[b], time), (i, time)) less that. Frees the vectors. */
VECTORISED static void project(const struct posterior *p, double time, struct vectors in,
                               const int *own, double *out)
{
    const struct prior *prior = p->prior;
    size_t width = in.count, n = prior->node_count;
    int distinct = distinct_among(p, in.length), sources = distinct + (own ? in.count : 0);
    g_autofree int *nodes = g_new(int, (unsigned)sources);
    for (int u = 0; u < sources; u++)
        nodes[u] = own && u >= distinct ? own[u - distinct] : p->distinct[u];
    double *lags = p->work.lags;
    posterior_lags(p, time, in.length, lags);

    g_autofree double *all = linalg_zeros(width * sources, prior->temporal_count);
    struct operand operands[TEMPORAL_COUNT];
    for (int t = 0; t < prior->temporal_count; t++) {
        double *merged = all + t * width * sources;
        merge_by_node(p, in, lags + (size_t)t * in.length, 1, width, merged);
        for (size_t b = 0; own && b < width; b++)
            merged[(distinct + b) * width + b] = -prior_node_scale(prior, t, own[b]);
        /* All but the still one share the node's scale. */
        operands[t] = (struct operand){&prior->kernel[t], merged, in.count, t > 0 ? in.count : 0};
    }
    g_free(in.values);
    double sign = own ? -1 : 1;
    bool moves = prior->temporal_count > 1;
    struct product product = product_begin(operands, prior->temporal_count, sources, nodes);
    while (product_next(&product))
        for (size_t b = 0; b < width; b++)
            for (size_t k = 0; k < product.count; k++) {
                size_t i = product.nodes[k];
                const double *row = product.rows + k * product.lanes;
                out[b * n + i] =
                    sign * (row[b] + (moves ? prior->node_scale[i] * row[width + b] : 0));
            }
}

void field_columns(const struct posterior *p, double time, int count, const int *nodes, double *out)
{
    g_autofree struct sample *places = g_new(struct sample, (unsigned)count);
    for (int b = 0; b < count; b++)
        places[b] = (struct sample){.time = time, .node = nodes[b]};
    g_autofree double *weights = posterior_weights(p, places, count);
    struct vectors vectors = vectors_new(count, p->count);
    for (size_t b = 0; b < (size_t)count; b++)
        set_vector(vectors, b, weights + b * p->count, p->count);
    project(p, time, vectors, nodes, out);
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

__attribute__((always_inline)) static inline double dot(int count, const double *a, const double *b)
{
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

/* A row of the product has each state's v for `count` rows of R. */
__attribute__((always_inline)) static inline void add_sums(const struct product *product,
                                                           int states, int count,
                                                           const double *whitened,
                                                           double *restrict sum)
{
    for (size_t i = 0; i < product->count; i++) {
        const double *v = product->rows + i * product->lanes;
        for (size_t c = 0; c < (size_t)states; c++) {
            *sum++ += dot(count, v + c * count, whitened);
            for (size_t d = 0; d <= c; d++)
                *sum++ += dot(count, v + c * count, v + d * count);
        }
    }
}

/* The usual sizes are spelled out, so that the compiler unrolls them. */
__attribute__((always_inline)) static inline void add_usual_sums(const struct product *product,
                                                                 int states, int count,
                                                                 const double *whitened,
                                                                 double *sums)
{
    if (count == 1)
        add_sums(product, states, 1, whitened, sums);
    else if (count == FEWER_ROWS)
        add_sums(product, states, FEWER_ROWS, whitened, sums);
    else if (count == SPARSE_ROWS)
        add_sums(product, states, SPARSE_ROWS, whitened, sums);
    else
        add_sums(product, states, count, whitened, sums);
}

VECTORISED static void add_rows(const struct posterior *p, int first, int count)
{
    const struct prior *prior = p->prior;
    struct vectors rows = rows_of(p, first, count);
    int distinct = distinct_among(p, rows.length), states = prior->state_count;
    size_t size = (size_t)count * distinct;
    g_autofree double *merged = linalg_zeros(size, states);
    struct operand operands[TEMPORAL_COUNT];
    for (int t = 0; t < prior->temporal_count; t++) {
        int width = states_of(t) * count;
        for (size_t c = 0; c < (size_t)states_of(t); c++)
            merge_by_node(p, rows, p->behind + t + c, MAX_STATES, width,
                          merged + t * size + c * count);
        operands[t] = (struct operand){&prior->kernel[t], merged + t * size, width, t * count};
    }
    g_free(rows.values);
    struct product product = product_begin(operands, prior->temporal_count, distinct, p->distinct);
    while (product_next(&product)) {
        double *sums = p->moments->sums + product.first * sums_per_node(prior);
        if (first == 0)
            memcpy(p->moments->nodes + product.first, product.nodes, product.count * sizeof(int));
        foresight_note(p, &product, first, count);
        if (states == TEMPORAL_CYCLE)
            add_usual_sums(&product, TEMPORAL_CYCLE, count, p->whitened + first, sums);
        else if (states == MAX_STATES)
            add_usual_sums(&product, MAX_STATES, count, p->whitened + first, sums);
        else
            add_sums(&product, states, count, p->whitened + first, sums);
    }
}

void field_catch_up(struct posterior *p)
{
    const struct prior *prior = p->prior;
    if (!p->moments) {
        size_t n = prior->node_count, sums = sums_per_node(prior) * n;
        p->moments = g_malloc0(sizeof(struct moments) + sizeof(double) * sums + sizeof(int) * n);
        p->moments->nodes = (int *)(p->moments->sums + sums);
    }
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

__attribute__((always_inline)) static inline void read_sums(const struct posterior *p, int states,
                                                            const double *ahead,
                                                            double *restrict mean,
                                                            double *restrict explained)
{
    const double *sum = p->moments->sums, *node_scale = p->prior->node_scale;
    const int *nodes = p->moments->nodes;
    for (int place = 0; place < p->prior->node_count; place++) {
        int i = nodes[place];
        double factor[MAX_STATES], level = 0, squares = 0;
#pragma GCC unroll 9
        for (int c = 0; c < states; c++) {
            factor[c] = ahead[c] * (c == TEMPORAL_STILL ? 1 : node_scale[i]);
            level += factor[c] * *sum++;
            double cross = 0;
            for (int d = 0; d < c; d++)
                cross += factor[d] * *sum++;
            squares += factor[c] * (2 * cross + factor[c] * *sum++);
        }
        mean[i] = level;
        explained[i] = squares;
    }
}

static void moments_ahead(struct posterior *p, double time, double *mean, double *explained)
{
    int states = p->prior->state_count;
    field_catch_up(p);
    double ahead[MAX_STATES] = {0};
    state_factors(&p->prior->parameters, time, time - p->moments->reference, ahead);
    if (states == TEMPORAL_CYCLE)
        read_sums(p, TEMPORAL_CYCLE, ahead, mean, explained);
    else if (states == MAX_STATES)
        read_sums(p, MAX_STATES, ahead, mean, explained);
    else
        read_sums(p, MIN(states, TEMPORAL_CYCLE), ahead, mean, explained);
}

static void moments_behind(const struct posterior *p, double time, double *mean, double *explained)
{
    size_t n = p->prior->node_count;
    memset(mean, 0, n * sizeof *mean);
    memset(explained, 0, n * sizeof *explained);
    g_autofree double *rows = linalg_zeros(MIN(rows_at_once(p->prior), p->count), n);
    for (int first = 0, count = 0; first < p->count; first += count) {
        count = MIN(rows_at_once(p->prior), p->count - first);
        project(p, time, rows_of(p, first, count), NULL, rows);
        for (int b = 0; b < count; b++) {
            const double *v = rows + b * n;
            for (size_t i = 0; i < n; i++) {
                mean[i] += v[i] * p->whitened[first + b];
                explained[i] += v[i] * v[i];
            }
        }
    }
}

void field_moments(struct posterior *p, double time, double *mean, double *variance)
{
    const double rounding = 1e-15; /* share of the prior variance */
    if (p->count > 0 && (time >= p->latest || p->prior->temporal_count == 1))
        moments_ahead(p, time, mean, variance);
    else
        moments_behind(p, time, mean, variance);
    for (int i = 0; i < p->prior->node_count; i++) {
        double before = prior_variance(p->prior, i, NULL);
        variance[i] = MAX(before - variance[i], rounding * before);
    }
}
