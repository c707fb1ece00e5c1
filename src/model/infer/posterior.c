#include "posterior.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

static void reserve(struct posterior *p, int count)
{
    if (count <= p->capacity)
        return;
    size_t capacity =
        (size_t)(count + count / 4 + 16) | 8; /* avoids strides that share cache sets */
    double *rows = linalg_zeros(capacity, capacity);
    for (size_t w = 0; w < (size_t)p->count; w++)
        memcpy(rows + w * capacity, p->rows + w * p->capacity, (w + 1) * sizeof(double));
    g_free(p->rows);
    p->rows = rows;
    p->capacity = (int)capacity;
    p->observations = g_renew(struct observation, p->observations, capacity);
    p->behind = g_renew(double, p->behind, MAX_STATES *capacity);
    p->nodes = g_renew(int, p->nodes, capacity);
    p->distinct = g_renew(int, p->distinct, capacity);
    p->whitened = g_renew(double, p->whitened, capacity);
    p->dual = g_renew(double, p->dual, capacity);
    p->precision = g_renew(double, p->precision, capacity);
    p->last.solved = g_renew(double, p->last.solved, capacity);
    p->work.spatial = g_renew(double, p->work.spatial, capacity);
    p->work.lags = g_renew(double, p->work.lags, TEMPORAL_COUNT *capacity);
}

/* Moves `latest` on to the time, which ages the first `count` observations. */
static void advance(struct posterior *p, size_t count, double time)
{
    const double vanishing = 1e-100; /* cut off before it turns subnormal, which is slow */
    if (time <= p->latest)
        return;
    for (int t = TEMPORAL_SLOW; t < MIN(p->prior->temporal_count, TEMPORAL_CYCLE) && count > 0;
         t++) {
        double decay = temporal_correlation(&p->prior->parameters, t, time - p->latest);
        for (size_t w = 0; w < count; w++) {
            double aged = p->behind[w * MAX_STATES + t] * decay;
            p->behind[w * MAX_STATES + t] = aged > vanishing ? aged : 0;
        }
    }
    p->latest = time;
}

static void list(struct posterior *p, int w, const struct observation *observation)
{
    p->observations[w] = *observation;
    p->nodes[w] = observation->node;
    advance(p, w, observation->time);
    double *behind = p->behind + (size_t)w * MAX_STATES;
    state_factors(&p->prior->parameters, observation->time, p->latest - observation->time, behind);
    for (int c = 0; c < p->prior->state_count; c++)
        behind[c] *= prior_node_scale(p->prior, c, observation->node);
    if (p->slot[observation->node] < 0) {
        p->slot[observation->node] = p->distinct_count;
        p->distinct[p->distinct_count++] = observation->node;
    }
}

/* Counts the next row of R, which is in place, into the running sums. */
static void accept_row(struct posterior *p)
{
    int w = p->count++;
    const double *row = p->rows + (size_t)w * p->capacity;
    double whitened = 0;
    for (int v = 0; v <= w; v++)
        whitened += row[v] * p->observations[v].value;
    p->whitened[w] = whitened;
    p->quadratic += whitened * whitened;
    p->dual[w] = p->precision[w] = 0;
    for (int v = 0; v <= w; v++) {
        p->dual[v] += whitened * row[v];
        p->precision[v] += row[v] * row[v];
    }
}

static void lags_ahead(const struct posterior *p, double time, size_t count, double *out)
{
    double ahead[MAX_STATES] = {0};
    state_factors(&p->prior->parameters, time, time - p->latest, ahead);
    memset(out, 0, count * p->prior->temporal_count * sizeof(double));
    for (int c = 0; c < p->prior->state_count; c++)
        for (size_t w = 0; w < count; w++)
            out[MIN(c, TEMPORAL_CYCLE) * count + w] += ahead[c] * p->behind[w * MAX_STATES + c];
}

void posterior_lags(const struct posterior *p, double time, int count, double *out)
{
    if (count > 0 && time >= p->latest) {
        lags_ahead(p, time, count, out);
        return;
    }
    for (int t = 0; t < p->prior->temporal_count; t++) {
        double lag = NAN, correlation = 0;
        for (int w = 0; w < count; w++) {
            if (time - p->observations[w].time != lag) { /* a round shares one */
                lag = time - p->observations[w].time;
                correlation = temporal_correlation(&p->prior->parameters, t, lag);
            }
            out[t * count + w] = correlation * prior_node_scale(p->prior, t, p->nodes[w]);
        }
    }
}

void posterior_prior_column(const struct posterior *p, int node, int count, const double *lags,
                            double *out)
{
    if (count == 0)
        return;
    double *spatial = p->work.spatial;
    memset(out, 0, count * sizeof(double));
    for (int t = 0; t < p->prior->temporal_count; t++) {
        double node_scale = prior_node_scale(p->prior, t, node);
        kernel_column(&p->prior->kernel[t], node, count, p->nodes, p->work.landmarks, spatial);
        for (int w = 0; w < count; w++)
            out[w] += node_scale * lags[t * count + w] * spatial[w];
    }
}

static double noise_of(const struct posterior *p, const struct observation *observation)
{
    return prior_noise(p->prior, observation->node) / observation->count;
}

/* Lists the observations, and finds R for all at once. */
static bool factor(struct posterior *p, const struct observation *observations, int count)
{
    size_t n = count, stride = p->capacity;
    g_autofree double *gram = linalg_zeros(n, n);
    double *lags = p->work.lags;
    for (int w = 0; w < count; w++) {
        const struct observation *observation = &observations[w];
        double *column = gram + w * n;
        list(p, w, observation);
        posterior_lags(p, observation->time, w, lags);
        posterior_prior_column(p, observation->node, w, lags, column);
        column[w] = prior_variance(p->prior, observation->node, NULL) + noise_of(p, observation);
        cblas_dcopy(w, column, 1, gram + w, count);
    }
    if (!linalg_cholesky(count, gram, count))
        return false;
    linalg_invert_triangle(count, gram, count);
    for (int w = 0; w < count; w++) {
        cblas_dcopy(w + 1, gram + w, count, p->rows + w * stride, 1);
        accept_row(p);
    }
    return true;
}

struct posterior *posterior_new(const struct prior *prior, const struct observation *observations,
                                int count)
{
    struct posterior *p = g_new(struct posterior, 1);
    *p = (struct posterior){.prior = prior, .latest = -INFINITY, .last.node = -1};
    size_t slot_bytes = prior->node_count * sizeof(int);
    p->slot = memset(g_malloc(slot_bytes), -1, slot_bytes);
    p->work.landmarks = linalg_zeros(prior->node_count, 1);
    reserve(p, MAX(count, 1));
    if (!factor(p, observations,
                count)) /* rounding: row by row, each pivot is kept above the noise */
        for (int w = 0; w < count; w++)
            posterior_add(p, &observations[w]);
    return p;
}

void posterior_free(struct posterior *p)
{
    if (!p)
        return;
    void *owned[] = {p->behind,  p->observations, p->nodes,     p->rows,           p->whitened,
                     p->dual,    p->precision,    p->distinct,  p->slot,           p->last.solved,
                     p->moments, p->work.spatial, p->work.lags, p->work.landmarks, p};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

size_t posterior_bytes(const struct posterior *p)
{
    size_t states = p->prior->state_count, capacity = p->capacity;
    size_t for_each_node = 2 + states * (states + 3) / 2;
    return sizeof(double) * (capacity * (capacity + 10 + TEMPORAL_COUNT + MAX_STATES) +
                             p->prior->node_count * for_each_node);
}

void posterior_predict(struct posterior *p, int node, double time, double *mean, double *variance)
{
    if (p->last.node != node || p->last.time != time || p->last.count != p->count) {
        double *solved = p->last.solved;
        double *lags = p->work.lags;
        posterior_lags(p, time, p->count, lags);
        posterior_prior_column(p, node, p->count, lags, solved);
        cblas_dtrmv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, p->count, p->rows,
                    p->capacity, solved, 1);
        p->last.node = node;
        p->last.time = time;
        p->last.count = p->count;
        p->last.mean = cblas_ddot(p->count, solved, 1, p->whitened, 1);
        p->last.variance = fmax(0, prior_variance(p->prior, node, NULL) -
                                       cblas_ddot(p->count, solved, 1, solved, 1));
    }
    *mean = p->last.mean;
    *variance = p->last.variance;
}

/* The new row is (-G^-1 k, 1) / sqrt(variance + noise). */
void posterior_add(struct posterior *p, const struct observation *observation)
{
    double mean = 0, variance = 0;
    posterior_predict(p, observation->node, observation->time, &mean, &variance);
    reserve(p, p->count + 1);
    int w = p->count;
    double *row = p->rows + (size_t)w * p->capacity;
    row[w] = 1 / sqrt(variance + noise_of(p, observation));
    for (int v = 0; v < w; v++)
        row[v] = -row[w] * p->last.solved[v];
    cblas_dtrmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, w, p->rows, p->capacity, row,
                1);
    list(p, w, observation);
    accept_row(p);
}

/* In MacKay's form: the residuals' sum of squares over their effective number. */
double posterior_noise_step(const struct posterior *p)
{
    double squares = 0, freedom = 0;
    for (int w = 0; w < p->count; w++) {
        double noise = noise_of(p, &p->observations[w]);
        squares += noise * p->dual[w] * p->dual[w];
        freedom += noise * p->precision[w];
    }
    return p->quadratic > 0 ? squares / freedom / (p->quadratic / p->count) : 1;
}
