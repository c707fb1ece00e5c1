#include "posterior.h"

#include "factor.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

/* Observations that are about to come. Each one added conditions those after it, as a step of
 * Cholesky's method on their covariance under the first `base` observations. */
struct expected {
    int count, base;
    int next; /* those before it have come, or will not */
    struct sample *places;
    bool *added;
    double *weights; /* base x count, from solve */
    double *mean;
    double *covariance; /* its lower triangle */
    double *mixture;    /* column b: b's innovation, in terms of the innovations at `base` */
};

static void end_block(struct posterior *p)
{
    struct expected *e = g_steal_pointer(&p->expected);
    if (!e)
        return;
    void *owned[] = {e->places, e->added, e->weights, e->mean, e->covariance, e->mixture, e};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

static void add_panel(struct posterior *p)
{
    int panel = p->capacity / PANEL_ROWS;
    size_t capacity = p->capacity += PANEL_ROWS;
    p->panels = g_renew(double *, p->panels, panel + 1);
    p->panels[panel] = g_aligned_alloc0(PANEL_ROWS, panel_stride(panel) * sizeof(double), 64);
    p->observations = g_renew(struct observation, p->observations, capacity);
    p->behind = g_renew(double, p->behind, MAX_STATES *capacity);
    p->values = g_renew(double, p->values, capacity);
    p->nodes = g_renew(int, p->nodes, capacity);
    p->distinct = g_renew(int, p->distinct, capacity);
    p->whitened = g_renew(double, p->whitened, capacity);
    p->dual = g_renew(double, p->dual, capacity);
    p->precision = g_renew(double, p->precision, capacity);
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
    p->values[w] = observation->value;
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
VECTORISED static void accept_row(struct posterior *p)
{
    int w = p->count++;
    const double *row = posterior_row(p, w);
    double whitened = cblas_ddot(w + 1, row, 1, p->values, 1);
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

/* out[w + W b] = prior cov(observation w, places[b]) */
VECTORISED static void prior_columns(const struct posterior *p, const struct sample *places,
                                     int count, double *out)
{
    const struct prior *prior = p->prior;
    size_t length = p->count, size = length * count;
    if (length == 0)
        return;
    g_autofree int *nodes = g_new(int, (unsigned)count);
    for (int b = 0; b < count; b++)
        nodes[b] = places[b].node;
    g_autofree double *spatial = g_new(double, size * prior->temporal_count);
    for (int t = 0; t < prior->temporal_count; t++)
        kernel_columns(&prior->kernel[t], count, nodes, p->count, p->nodes, p->work.landmarks,
                       spatial + t * size);
    for (int b = 0; b < count; b++, out += length) {
        if (b == 0 || places[b].time != places[b - 1].time)
            posterior_lags(p, places[b].time, p->count, p->work.lags);
        memset(out, 0, length * sizeof(double));
        for (int t = 0; t < prior->temporal_count; t++) {
            const double *lags = p->work.lags + t * length;
            const double *column = spatial + t * size + b * length;
            double node_scale = prior_node_scale(prior, t, nodes[b]);
            for (size_t w = 0; w < length; w++)
                out[w] += node_scale * lags[w] * column[w];
        }
    }
}

/* out[a + count b] += prior cov(places[a], places[b]) for a >= b. */
static void add_prior_among(const struct posterior *p, const struct sample *places, int count,
                            double *out)
{
    const struct prior *prior = p->prior;
    int nodes[MOST_EXPECTED];
    for (int b = 0; b < count; b++) {
        nodes[b] = places[b].node;
        out[b + count * b] += prior_variance(prior, nodes[b], NULL);
    }
    g_autofree double *spatial = linalg_zeros(count, count);
    for (int t = 0; t < prior->temporal_count && count > 1; t++) {
        kernel_columns(&prior->kernel[t], count, nodes, count, nodes, p->work.landmarks, spatial);
        double lag = NAN, correlation = 0;
        for (int b = 0; b < count; b++)
            for (int a = b + 1; a < count; a++) {
                if (places[a].time - places[b].time != lag) {
                    lag = places[a].time - places[b].time;
                    correlation = temporal_correlation(&prior->parameters, t, lag);
                }
                out[a + count * b] += correlation * prior_node_scale(prior, t, nodes[a]) *
                                      prior_node_scale(prior, t, nodes[b]) * spatial[a + count * b];
            }
    }
}

/* Returns R'R k for the places' columns k. *half is R k, which is made if it is NULL. */
static double *solve(const struct posterior *p, const struct sample *places, int count,
                     double **half)
{
    size_t length = MAX(p->count, 1);
    g_autofree double *columns = NULL;
    if (!*half) {
        *half = linalg_zeros(length, count);
        columns = g_new(double, length *count);
        prior_columns(p, places, count, columns);
    }
    double *weights = linalg_zeros(length, count);
    factor_apply(p, count, columns, *half, weights);
    return weights;
}

double *posterior_weights(const struct posterior *p, const struct sample *places, int count)
{
    g_autofree double *half = NULL;
    return solve(p, places, count, &half);
}

static double noise_of(const struct posterior *p, const struct observation *observation)
{
    return prior_noise(p->prior, observation->node) / observation->count;
}

struct posterior *posterior_new(const struct prior *prior, const struct observation *observations,
                                int count)
{
    struct posterior *p = g_new(struct posterior, 1);
    *p = (struct posterior){.prior = prior, .latest = -INFINITY};
    size_t slot_bytes = prior->node_count * sizeof(int);
    p->slot = memset(g_malloc(slot_bytes), -1, slot_bytes);
    p->work.landmarks = linalg_zeros(prior->node_count, 1);
    add_panel(p);
    for (int first = 0; first < count; first += MOST_EXPECTED) {
        const struct observation *block = observations + first;
        struct sample places[MOST_EXPECTED];
        int length = MIN(MOST_EXPECTED, count - first);
        for (int b = 0; b < length; b++)
            places[b] = (struct sample){.time = block[b].time, .node = block[b].node};
        posterior_expect(p, places, length, NULL);
        for (int b = 0; b < length; b++)
            posterior_add(p, &block[b]);
    }
    return p;
}

void posterior_free(struct posterior *p)
{
    if (!p)
        return;
    end_block(p);
    for (int panel = 0; panel < p->capacity / PANEL_ROWS; panel++)
        g_aligned_free(p->panels[panel]);
    void *owned[] = {p->behind,  p->observations, p->nodes,     p->panels,         p->whitened,
                     p->dual,    p->precision,    p->distinct,  p->slot,           p->values,
                     p->moments, p->foresight,    p->work.lags, p->work.landmarks, p};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

size_t posterior_bytes(const struct posterior *p)
{
    size_t states = p->prior->state_count, capacity = p->capacity;
    size_t for_each_node = 2 + states * (states + 3) / 2;
    return sizeof(double) *
           (capacity * (capacity / 2 + PANEL_ROWS + 10 + TEMPORAL_COUNT + MAX_STATES) +
            p->prior->node_count * for_each_node);
}

void posterior_expect(struct posterior *p, const struct sample *coming, int count, double *half)
{
    end_block(p);
    struct expected *e = p->expected = g_new(struct expected, 1);
    *e = (struct expected){count,
                           p->count,
                           .places = g_memdup2(coming, count * sizeof *coming),
                           .added = g_new0(bool, (unsigned)count),
                           .mean = linalg_zeros(count, 1),
                           .covariance = linalg_zeros(count, count),
                           .mixture = linalg_zeros(count, count)};
    e->weights = solve(p, coming, count, &half);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, count, p->count, -1, half, MAX(p->count, 1),
                0, e->covariance, count);
    g_free(half);
    add_prior_among(p, coming, count, e->covariance);
    for (size_t b = 0; b < (size_t)count; b++) {
        e->mean[b] = cblas_ddot(e->base, e->weights + b * e->base, 1, p->values, 1);
        e->mixture[b * count + b] = 1;
    }
}

static int place_in_block(const struct expected *e, int node, double time)
{
    for (int b = e ? e->next : 0; e && b < e->count; b++)
        if (e->places[b].node == node && e->places[b].time == time)
            return b;
    return -1;
}

bool posterior_expects(const struct posterior *p, int node, double time)
{
    return place_in_block(p->expected, node, time) >= 0;
}

/* Makes that the next of the block. */
static struct expected *turn_to(struct posterior *p, int node, double time)
{
    int b = place_in_block(p->expected, node, time);
    if (b < 0)
        posterior_expect(p, &(struct sample){.time = time, .node = node}, 1, NULL);
    p->expected->next = MAX(b, 0);
    return p->expected;
}

void posterior_predict(struct posterior *p, int node, double time, double *mean, double *variance)
{
    const struct expected *e = turn_to(p, node, time);
    *mean = e->mean[e->next];
    *variance = fmax(0, e->covariance[e->next * e->count + e->next]);
}

/* Passes on to the rest of the block what its next has shown. */
VECTORISED static void condition_block(struct expected *e, double value, double total_variance)
{
    size_t count = e->count, b = e->next++;
    const double *covariance = e->covariance + b * count, *mixture = e->mixture + b * count;
    for (size_t j = b + 1; j < count; j++) {
        double gain = covariance[j] / total_variance;
        e->mean[j] += gain * (value - e->mean[b]);
        for (size_t a = j; a < count; a++)
            e->covariance[j * count + a] -= gain * covariance[a];
        for (size_t a = 0; a <= b; a++)
            e->mixture[j * count + a] -= gain * mixture[a];
    }
}

/* The new row is (-G^-1 k, 1) / sqrt(variance + noise). Rounding cannot take that below the
 * noise. */
void posterior_add(struct posterior *p, const struct observation *observation)
{
    double mean = 0, variance = 0;
    posterior_predict(p, observation->node, observation->time, &mean, &variance);
    variance += noise_of(p, observation);
    if (p->count == p->capacity)
        add_panel(p);
    struct expected *e = p->expected;
    const double *mixture = e->mixture + (size_t)e->next * e->count;
    double *row = posterior_row(p, p->count), precision = 1 / sqrt(variance);
    cblas_dgemv(CblasColMajor, CblasNoTrans, e->base, e->next + 1, -precision, e->weights,
                MAX(e->base, 1), mixture, 1, 1, row, 1);
    e->added[e->next] = true;
    for (int b = 0, w = e->base; b <= e->next; b++)
        if (e->added[b])
            row[w++] = precision * mixture[b];
    condition_block(e, observation->value, variance);
    if (e->next == e->count)
        end_block(p);
    list(p, p->count, observation);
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
