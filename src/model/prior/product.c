#include "product.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { STRETCH_NUMBERS = 4096, SHORTEST_STRETCH = 64, CACHE_LINE = 64 };
enum { NARROW = 4, WIDE = 24 }; /* lanes that are carried together in vector registers */

/* What does not depend on the node of the result. Each array has rows of `lanes` numbers. */
struct product_parts {
    size_t node_count, stretch, lanes;
    int source_count;
    const int *sources;
    double *local; /* for each source, from the diagonal terms */
    double *level; /* the constant term: a row that is loaded, and one that is not */
    const double *loading;
    double *whole; /* for each node, from dense terms without knots; may be NULL */
    int sparse_count;
    struct sparse_part {
        const struct features *features;
        int *slots; /* each landmark's row; NULL if they are in their own order */
        double *at_landmarks;
    } sparse[1 + FEATURE_LEVELS];
    struct {
        const struct modes *modes;
        double *amplitudes;
    } factors[FACTOR_COUNT];
};

/* Inlined with a constant count, it keeps the sums in registers. */
__attribute__((always_inline)) static inline void add_scaled(int lanes, double weight,
                                                             const double *in, quad *sum)
{
#pragma GCC unroll 6
    for (int q = 0; q < lanes / 4; q++)
        sum[q] += weight * ((const quad *)in)[q];
}

static size_t padded(size_t lanes)
{
    return (lanes + NARROW - 1) / NARROW * NARROW;
}

static double *rows_new(size_t count, size_t lanes)
{
    return g_aligned_alloc0(MAX(count, 1), lanes * sizeof(double), CACHE_LINE);
}

/* Adds `weight` times rows of the operand's width to its lanes. */
VECTORISED static void add_to_lanes(const struct operand *operand, double weight, size_t count,
                                    const double *in, size_t lanes, double *restrict out)
{
    size_t width = operand->width;
    for (size_t u = 0; u < count; u++)
        for (size_t b = 0; b < width; b++)
            out[u * lanes + operand->lane + b] += weight * in[u * width + b];
}

/* ---- From the sources ---- */

/* Gives rows to the landmarks that the sources touch, and returns how many there are. The rest
 * share a first row, of zeros. */
static size_t assign_slots(const struct product_parts *p, struct sparse_part *part)
{
    int count = 0;
    part->slots = g_new0(int, (unsigned)part->features->landmark_count);
    for (int u = 0; u < p->source_count; u++)
        for (int k = 0; k < FEATURE_WIDTH; k++) {
            int *slot = &part->slots[part->features->rows[p->sources[u]].landmark[k]];
            *slot = *slot ? *slot : ++count;
        }
    return (size_t)count + 1;
}

/* F' in. Of many more landmarks than sources, most would be zeros that only fill the cache. */
VECTORISED static struct sparse_part gather(const struct product_parts *p,
                                            const struct features *features, const double *in)
{
    size_t lanes = p->lanes;
    struct sparse_part part = {features};
    bool few = features->landmark_count > MAX(MOST_KNOTS, FEATURE_WIDTH * p->source_count);
    part.at_landmarks =
        rows_new(few ? assign_slots(p, &part) : (size_t)features->landmark_count, lanes);
    for (size_t u = 0; u < (size_t)p->source_count; u++, in += lanes) {
        const struct feature_row *row = &features->rows[p->sources[u]];
        for (int k = 0; k < FEATURE_WIDTH; k++) {
            double *at =
                part.at_landmarks + (few ? part.slots[row->landmark[k]] : row->landmark[k]) * lanes;
            size_t lane = 0;
            for (; lane + WIDE <= lanes; lane += WIDE)
                add_scaled(WIDE, row->weight[k], in + lane, (quad *)(at + lane));
            for (; lane < lanes; lane += NARROW)
                add_scaled(NARROW, row->weight[k], in + lane, (quad *)(at + lane));
        }
    }
    return part;
}

/* out += in dense. Memory is the limit: for one vector this reads only half of it. */
static void times_dense(const struct operand *operand, const double *in, int stride, double *out,
                        int out_stride)
{
    const double *dense = operand->kernel->dense;
    int m = (int)kernel_dense_order(operand->kernel);
    if (operand->width == 1)
        cblas_dsymv(CblasColMajor, CblasLower, m, 1, dense, m, in, stride, 1, out, out_stride);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, operand->width, m, m, 1, in, stride,
                    dense, m, 1, out, out_stride);
}

static void take_knots(struct product_parts *p, const struct operand *operands, int count)
{
    const struct features *knots = NULL;
    struct product_parts apart = *p; /* each has its own dense term, so their lanes cannot mix */
    apart.lanes = 0;
    for (const struct operand *o = operands; o < operands + count; o++) {
        knots = o->kernel->knots ? o->kernel->knots : knots;
        apart.lanes += o->width;
    }
    if (!knots)
        return;
    apart.lanes = padded(apart.lanes);
    g_autofree double *in = linalg_zeros(apart.lanes, p->source_count);
    for (int k = 0, lane = 0; k < count; lane += operands[k++].width)
        add_to_lanes(&(struct operand){.width = operands[k].width, .lane = lane}, 1,
                     p->source_count, operands[k].in, apart.lanes, in);
    struct sparse_part gathered = gather(&apart, knots, in);
    double *at_knots = rows_new(knots->landmark_count, p->lanes);
    for (int k = 0, lane = 0; k < count; lane += operands[k++].width)
        if (operands[k].kernel->knots)
            times_dense(&operands[k], gathered.at_landmarks + lane, (int)apart.lanes,
                        at_knots + operands[k].lane, (int)p->lanes);
    g_aligned_free(gathered.at_landmarks);
    p->sparse[p->sparse_count++] = (struct sparse_part){knots, NULL, at_knots};
}

static void take_level(struct product_parts *p, const struct operand *operands, int count, int l)
{
    const struct features *features = NULL;
    g_autofree double *in = NULL;
    for (const struct operand *o = operands; o < operands + count; o++) {
        if (!o->kernel->levels[l].features)
            continue;
        features = o->kernel->levels[l].features;
        in = in ? in : linalg_zeros(p->lanes, p->source_count);
        add_to_lanes(o, o->kernel->levels[l].weight, p->source_count, o->in, p->lanes, in);
    }
    if (features)
        p->sparse[p->sparse_count++] = gather(p, features, in);
}

static void take_factor(struct product_parts *p, const struct operand *o, enum factor f)
{
    const struct modes *modes = o->kernel->factors[f].modes;
    size_t r = modes->count;
    g_autofree double *rows = g_malloc_n(r * p->source_count, sizeof(double));
    for (size_t u = 0; u < (size_t)p->source_count; u++)
        memcpy(rows + u * r, modes->values + p->sources[u] * r, r * sizeof(double));
    if (!p->factors[f].modes)
        p->factors[f].amplitudes = linalg_zeros(p->lanes, r);
    p->factors[f].modes = modes;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, o->width, modes->count, p->source_count,
                o->kernel->factors[f].weight, o->in, o->width, rows, modes->count, 1,
                p->factors[f].amplitudes + o->lane, (int)p->lanes);
}

static void take_dense(struct product_parts *p, const struct operand *o)
{
    size_t n = p->node_count, count = p->source_count, width = o->width;
    const double *dense = o->kernel->dense;
    p->whole = p->whole ? p->whole : linalg_zeros(p->lanes, n);
    if (3 * count > 2 * n) {
        g_autofree double *in = linalg_zeros(width, n);
        for (size_t u = 0; u < count; u++)
            for (size_t b = 0; b < width; b++)
                in[p->sources[u] * width + b] += o->in[u * width + b];
        times_dense(o, in, o->width, p->whole + o->lane, (int)p->lanes);
    } else if (width == 1) {
        g_autofree double *sum = linalg_zeros(n, 1);
        for (size_t u = 0; u < count; u++)
            cblas_daxpy((int)n, o->in[u], dense + p->sources[u] * n, 1, sum, 1);
        add_to_lanes(o, 1, n, sum, p->lanes, p->whole);
    } else {
        g_autofree double *columns = g_malloc_n(n * count, sizeof(double));
        for (size_t u = 0; u < count; u++)
            memcpy(columns + u * n, dense + p->sources[u] * n, n * sizeof(double));
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, o->width, (int)n, (int)count, 1, o->in,
                    o->width, columns, (int)n, 1, p->whole + o->lane, (int)p->lanes);
    }
}

VECTORISED static void take_plain(struct product_parts *p, const struct operand *o)
{
    const struct kernel *kernel = o->kernel;
    size_t width = o->width;
    double *restrict level = p->level + (kernel->loading ? 0 : p->lanes) + o->lane;
    double *restrict local = p->local + o->lane;
    p->loading = kernel->loading ? kernel->loading : p->loading;
    for (size_t u = 0; u < (size_t)p->source_count; u++) {
        double shared = kernel->constant * kernel_loading(kernel, p->sources[u]);
        double alone = kernel_unshared(kernel, p->sources[u]);
        for (size_t b = 0; b < width; b++) {
            level[b] += shared * o->in[u * width + b];
            local[u * p->lanes + b] += alone * o->in[u * width + b];
        }
    }
}

struct product product_begin(const struct operand *operands, int operand_count, int count,
                             const int *nodes)
{
    size_t lanes = NARROW, n = operands->kernel->node_count;
    for (const struct operand *o = operands; o < operands + operand_count; o++)
        lanes = MAX(lanes, padded((size_t)o->lane + o->width));
    struct product_parts *p = g_new(struct product_parts, 1);
    *p = (struct product_parts){n,
                                MIN(MAX(STRETCH_NUMBERS / lanes, SHORTEST_STRETCH), n),
                                lanes,
                                count,
                                nodes,
                                linalg_zeros(lanes, count),
                                linalg_zeros(lanes, 2)};
    for (const struct operand *o = operands; o < operands + operand_count && count > 0; o++) {
        take_plain(p, o);
        if (o->kernel->dense && !o->kernel->knots)
            take_dense(p, o);
        for (int f = 0; f < FACTOR_COUNT; f++)
            if (o->kernel->factors[f].modes)
                take_factor(p, o, f);
    }
    take_knots(p, operands, operand_count);
    for (int l = 0; l < FEATURE_LEVELS; l++)
        take_level(p, operands, operand_count, l);
    return (struct product){lanes, .rows = rows_new(p->stretch, lanes), .parts = p};
}

/* ---- To the nodes ---- */

/* The constant and sparse terms, in `width` lanes from that one on. */
__attribute__((always_inline)) static inline void scatter_tile(const struct product *product,
                                                               size_t lane, int width)
{
    const struct product_parts *p = product->parts;
    const size_t lanes = p->lanes;
    const double *loaded = p->level + lane, *plain = loaded + lanes;
    for (size_t i = product->first; i < product->first + product->count; i++) {
        quad sum[WIDE / 4];
        for (int q = 0; q < width / 4; q++)
            sum[q] = ((const quad *)plain)[q];
        add_scaled(width, p->loading ? p->loading[i] : 1, loaded, sum);
        for (const struct sparse_part *s = p->sparse; s < p->sparse + p->sparse_count; s++) {
            const struct feature_row *row = &s->features->rows[i];
            const double *at = s->at_landmarks + lane;
            for (int k = 0; k < FEATURE_WIDTH && !s->slots; k++)
                add_scaled(width, row->weight[k], at + row->landmark[k] * lanes, sum);
            for (int k = 0; k < FEATURE_WIDTH && s->slots; k++)
                add_scaled(width, row->weight[k], at + s->slots[row->landmark[k]] * lanes, sum);
        }
        for (int q = 0; q < width / 4; q++)
            ((quad *)(product->rows + (i - product->first) * lanes + lane))[q] = sum[q];
    }
}

VECTORISED static void fill_stretch(const struct product *product)
{
    const struct product_parts *p = product->parts;
    size_t lanes = p->lanes, lane = 0;
    for (; lane + WIDE <= lanes; lane += WIDE)
        scatter_tile(product, lane, WIDE);
    for (; lane + 2 * NARROW <= lanes; lane += 2 * NARROW)
        scatter_tile(product, lane, 2 * NARROW);
    if (lane < lanes)
        scatter_tile(product, lane, NARROW);

    double *restrict rows = product->rows;
    for (size_t k = 0; p->whole && k < product->count * lanes; k++)
        rows[k] += p->whole[product->first * lanes + k];
    for (size_t u = 0; u < (size_t)p->source_count; u++) {
        size_t i = p->sources[u] - product->first;
        for (size_t b = 0; i < product->count && b < lanes; b++)
            rows[i * lanes + b] += p->local[u * lanes + b];
    }
    for (int f = 0; f < FACTOR_COUNT; f++) {
        const struct modes *modes = p->factors[f].modes;
        if (modes)
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, (int)lanes, (int)product->count,
                        modes->count, 1, p->factors[f].amplitudes, (int)lanes,
                        modes->values + product->first * modes->count, modes->count, 1, rows,
                        (int)lanes);
    }
}

bool product_next(struct product *product)
{
    struct product_parts *p = product->parts;
    product->first += product->count;
    product->count = MIN(p->stretch, p->node_count - product->first);
    if (product->count > 0) {
        fill_stretch(product);
        return true;
    }
    for (int s = 0; s < p->sparse_count; s++) {
        g_aligned_free(p->sparse[s].at_landmarks);
        g_free(p->sparse[s].slots);
    }
    for (int f = 0; f < FACTOR_COUNT; f++)
        g_free(p->factors[f].amplitudes);
    g_aligned_free(product->rows);
    void *owned[] = {p->local, p->level, p->whole, p};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
    return false;
}

void kernel_apply(const struct kernel *kernel, int count, const int *nodes, int width,
                  const double *in, double *out)
{
    struct product product = product_begin(&(struct operand){kernel, in, width}, 1, count, nodes);
    while (product_next(&product))
        for (size_t i = 0; i < product.count; i++)
            for (size_t b = 0; b < (size_t)width; b++)
                out[(product.first + i) * width + b] += product.rows[i * product.lanes + b];
}
