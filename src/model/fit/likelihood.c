#include "likelihood.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum { FEW_READINGS = 200 };

struct block {
    int count;
    struct sample *samples;
    int *nodes;
    const struct climatology *climatology;
    const struct kernel *kernels[SPATIAL_COUNT]; /* NULL if unused, and for the level */
    /* Their lower triangles among the readings, by columns. Those that are quick to look up
     * get one only where it takes little room. */
    double *tables[SPATIAL_COUNT];
    double *factor;   /* L, where G = L L' */
    double *whitened; /* L^-1 z */
    /* At the last cost: each reading's spread, its decay from the one before, and its states. */
    double *node_scale, *decay, *states;
};

double *evidence_unknown(struct parameters *parameters, int x)
{
    if (x >= UNKNOWN_WEIGHTS)
        return &parameters->terms[x - UNKNOWN_WEIGHTS].weight;
    if (x == UNKNOWN_NOISE)
        return &parameters->noise;
    return &parameters->timescale[TEMPORAL_SLOW + x - UNKNOWN_SLOW_TIMESCALE];
}

/* The columns of a table lie in the order of their use, the shortest first. */
static size_t column_start(size_t length)
{
    return length * (length - 1) / 2;
}

static double *tabulate_kernel(const struct block *block, const struct kernel *kernel)
{
    enum { AT_ONCE = 32 };
    size_t m = block->count;
    double *table = g_new(double, column_start(m + 1));
    g_autofree double *workspace = linalg_zeros(kernel->node_count, 1);
    g_autofree double *columns = g_new(double, m *AT_ONCE);
    for (size_t first = 0; first < m; first += AT_ONCE) {
        size_t length = m - first, width = MIN(AT_ONCE, length);
        kernel_columns(kernel, (int)width, block->nodes + first, (int)length, block->nodes + first,
                       workspace, columns);
        for (size_t b = 0; b < width; b++)
            memcpy(table + column_start(length - b), columns + b * length + b,
                   (length - b) * sizeof(double));
    }
    return table;
}

struct block *block_new(const struct sample *samples, int count,
                        const struct spatial_kernels *kernels,
                        const struct climatology *climatology)
{
    struct block *block = g_new(struct block, 1);
    *block = (struct block){count,
                            g_memdup2(samples, count * sizeof *samples),
                            g_new(int, (unsigned)count),
                            climatology,
                            .factor = linalg_zeros(count, count),
                            linalg_zeros(count, 1),
                            linalg_zeros(count, 1),
                            linalg_zeros(count, TEMPORAL_CYCLE),
                            linalg_zeros(count, MAX_STATES)};
    for (int a = 0; a < count; a++)
        block->nodes[a] = samples[a].node;
    for (int s = SPATIAL_LEVEL + 1; s < SPATIAL_COUNT; s++) {
        bool diagonal = s == SPATIAL_LOCAL || s == SPATIAL_DOUBT;
        block->kernels[s] = spatial_kernel(kernels, climatology, s);
        if (block->kernels[s] && (count <= FEW_READINGS || (!kernels->dense && !diagonal)))
            block->tables[s] = tabulate_kernel(block, block->kernels[s]);
    }
    return block;
}

void block_free(struct block *b)
{
    for (int s = 0; s < SPATIAL_COUNT; s++)
        g_free(b->tables[s]);
    void *owned[] = {b->samples,    b->nodes, b->factor, b->whitened,
                     b->node_scale, b->decay, b->states, b};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

int block_count(const struct block *block)
{
    return block->count;
}

static void tabulate_times(struct block *block, const struct parameters *parameters,
                           const double *node_scale)
{
    size_t m = block->count;
    for (size_t a = 0; a < m; a++) {
        double time = block->samples[a].time, factor[MAX_STATES] = {0};
        state_factors(parameters, time, a ? time - block->samples[a - 1].time : 0, factor);
        block->node_scale[a] = node_scale[block->nodes[a]];
        for (int c = 0; c < MAX_STATES; c++)
            (c < TEMPORAL_CYCLE ? block->decay : block->states)[c * m + a] = factor[c];
    }
}

/* The factors of G's column b, from the diagonal down. The columns come from the last to the first,
 * so that each decay is the one before times a number: no exponential for each pair. */
struct column {
    size_t b, length;
    int temporal_count;
    const double *spatial[SPATIAL_COUNT]; /* NULL if unused */
    double *correlation[TEMPORAL_COUNT];  /* T, which is all that a level term has */
    double *scaled[TEMPORAL_COUNT];       /* T times both nodes' scales */
    double *room;                         /* for all of these, which end where theirs ends */
};

static struct column columns_begin(const struct block *block, const struct parameters *parameters)
{
    struct column c = {block->count,
                       .room = linalg_zeros(block->count, SPATIAL_COUNT + 2 * TEMPORAL_COUNT)};
    for (int k = 0; k < parameters->term_count; k++)
        c.temporal_count = MAX(c.temporal_count, parameters->terms[k].temporal + 1);
    return c;
}

VECTORISED static void correlate(const struct block *block, struct column *c, int t)
{
    const double vanishing = 1e-100; /* cut off before it turns subnormal, which is slow */
    size_t m = block->count, b = c->b, length = c->length;
    double *restrict correlation = c->correlation[t], *restrict scaled = c->scaled[t];
    if (t == TEMPORAL_CYCLE) {
        const double *states = block->states + TEMPORAL_CYCLE * m + b;
        for (size_t a = 0; a < length; a++) {
            double sum = 0;
            for (size_t h = 0; h < MAX_STATES - TEMPORAL_CYCLE; h++)
                sum += states[h * m + a] * states[h * m];
            correlation[a] = sum;
        }
    } else {
        double decay = length > 1 ? block->decay[t * m + b + 1] : 1;
        for (size_t a = 1; a < length && decay < 1; a++) {
            double aged = correlation[a] * decay;
            correlation[a] = aged > vanishing ? aged : 0;
        }
        correlation[0] = 1;
    }
    const double *scale = block->node_scale + b;
    for (size_t a = 0; a < length; a++)
        scaled[a] = t == TEMPORAL_STILL ? 1 : correlation[a] * scale[a] * scale[0];
}

/* After the first column it frees the room, and returns false. */
static bool column_next(const struct block *block, struct column *c)
{
    if (c->b == 0) {
        g_free(c->room);
        return false;
    }
    size_t m = block->count, b = --c->b;
    c->length = m - b;
    double *room = c->room + b;
    for (int t = 0; t < c->temporal_count; t++, room += 2 * m) {
        c->correlation[t] = room;
        c->scaled[t] = room + m;
        correlate(block, c, t);
    }
    for (int s = 0; s < SPATIAL_COUNT; s++, room += m)
        if (block->tables[s]) {
            c->spatial[s] = block->tables[s] + column_start(c->length);
        } else if (block->kernels[s]) {
            kernel_column(block->kernels[s], block->nodes[b], (int)c->length, block->nodes + b,
                          NULL, room);
            c->spatial[s] = room;
        }
    return true;
}

/* A term's column is its weight times these two, entry by entry. False if its kernel is unused. */
static bool term_factors(const struct column *c, const struct term *term, const double **in_time,
                         const double **in_space)
{
    bool level = term->spatial == SPATIAL_LEVEL;
    *in_time = (level ? c->correlation : c->scaled)[term->temporal];
    *in_space = level ? c->scaled[TEMPORAL_STILL] : c->spatial[term->spatial];
    return *in_space;
}

static double noise_at(const struct block *block, const struct parameters *parameters, size_t b)
{
    return parameters->noise * block->node_scale[b] * block->node_scale[b];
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

VECTORISED double block_cost(struct block *block, const struct parameters *parameters,
                             const double *node_scale)
{
    size_t m = block->count;
    tabulate_times(block, parameters, node_scale);
    for (struct column c = columns_begin(block, parameters); column_next(block, &c);) {
        double *restrict column = block->factor + c.b * m + c.b;
        memset(column, 0, c.length * sizeof(double));
        column[0] = noise_at(block, parameters, c.b);
        for (int k = 0; k < parameters->term_count; k++) {
            const double *in_time = NULL, *in_space = NULL, weight = parameters->terms[k].weight;
            if (term_factors(&c, &parameters->terms[k], &in_time, &in_space))
                for (size_t a = 0; a < c.length; a++)
                    column[a] += weight * in_time[a] * in_space[a];
        }
    }
    if (!linalg_cholesky(block->count, block->factor, block->count))
        return INFINITY;
    double cost = whiten(block, parameters, block->climatology, block->whitened) / 2;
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

/* What is summed over the columns, for each unknown x. */
struct derivatives {
    size_t count;
    const double *inverse, *dual; /* G^-1 and a */
    double *products;             /* G_x a */
    double traces[UNKNOWN_COUNT]; /* of G^-1 G_x */
};

/* Takes in weight first second as that column of G_x and as its mirror, and adds it to `total`. */
__attribute__((always_inline)) static inline void
add_derivative(struct derivatives *d, const struct column *c, int x, double weight,
               const double *first, const double *second, double *restrict total)
{
    const double *inverse = d->inverse + c->b * d->count + c->b, *dual = d->dual + c->b;
    double *restrict product = d->products + x * d->count + c->b;
    double diagonal = weight * first[0] * second[0], own = dual[0], trace = 0, across = 0;
#pragma omp simd reduction(+ : trace, across)
    for (size_t a = 0; a < c->length; a++) {
        double entry = weight * first[a] * second[a];
        trace += entry * inverse[a];
        across += entry * dual[a];
        product[a] += entry * own;
        total[a] += entry;
    }
    product[0] += across - diagonal * own;
    d->traces[x] += 2 * trace - diagonal * inverse[0];
}

VECTORISED static void differentiate(const struct block *block, const struct parameters *parameters,
                                     struct derivatives *d)
{
    size_t m = block->count;
    /* Each temporal kernel's column of G. Only those with a timescale are cleared and read. */
    g_autofree double *totals = linalg_zeros(m, TEMPORAL_COUNT);
    g_autofree double *lags = linalg_zeros(m, 1);
    for (struct column c = columns_begin(block, parameters); column_next(block, &c);) {
        memset(totals + TEMPORAL_SLOW * m, 0, c.length * sizeof(double));
        memset(totals + TEMPORAL_FAST * m, 0, c.length * sizeof(double));
        for (int k = 0; k < parameters->term_count; k++) {
            const struct term *term = &parameters->terms[k];
            const double *in_time = NULL, *in_space = NULL;
            if (term_factors(&c, term, &in_time, &in_space))
                add_derivative(d, &c, UNKNOWN_WEIGHTS + k, term->weight, in_time, in_space,
                               totals + term->temporal * m);
        }
        for (size_t a = 0; a < c.length; a++)
            lags[a] = block->samples[c.b + a].time - block->samples[c.b].time;
        for (int t = TEMPORAL_SLOW; t <= TEMPORAL_FAST; t++)
            add_derivative(d, &c, UNKNOWN_SLOW_TIMESCALE + t - TEMPORAL_SLOW,
                           1 / parameters->timescale[t], totals + t * m, lags, totals);
        double noise = noise_at(block, parameters, c.b);
        d->products[UNKNOWN_NOISE * m + c.b] = noise * d->dual[c.b];
        d->traces[UNKNOWN_NOISE] += noise * d->inverse[c.b * m + c.b];
    }
}

void block_add_slopes(struct block *block, const struct parameters *parameters,
                      struct slopes *slopes)
{
    int count = block->count, unknowns = UNKNOWN_WEIGHTS + parameters->term_count;
    size_t m = count;
    g_autofree double *dual = g_memdup2(block->whitened, m * sizeof(double));
    g_autofree double *products = linalg_zeros(m, unknowns);
    g_autofree double *solved = linalg_zeros(m, unknowns);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, count, block->factor, count,
                dual, 1);
    linalg_invert_factored(count, block->factor);

    struct derivatives d = {m, block->factor, dual, products};
    differentiate(block, parameters, &d);
    for (int x = 0; x < unknowns; x++)
        slopes->gradient[x] += (d.traces[x] - cblas_ddot(count, dual, 1, products + x * m, 1)) / 2;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, count, unknowns, count, 1, block->factor,
                count, products, count, 0, solved, count);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, unknowns, unknowns, count, 0.5, products,
                count, solved, count, 1, slopes->curvature[0], UNKNOWN_COUNT);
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
