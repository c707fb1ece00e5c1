#include "product.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { STRETCH_NUMBERS = 512, SHORTEST_STRETCH = 32, CACHE_LINE = 64 };
/* Lanes that are carried together in vector registers. */
enum { NARROW = 4, MIDDLING = 8, WIDE = 48 };

/* What does not depend on the node of the result. Each array has rows of `lanes` numbers. */
struct product_parts {
    const struct operand *operands, *operands_end;
    size_t node_count, stretch, lanes;
    const int *place, *order; /* as in the features; NULL if there are none */
    int *in_order;            /* the nodes, if so */
    int source_count;
    const int *sources;
    int *last_source, *source_before; /* lists for each stretch, counted from 1 */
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

static size_t padded(size_t lanes)
{
    return (lanes + NARROW - 1) / NARROW * NARROW;
}

static double *rows_new(size_t count, size_t lanes)
{
    return g_aligned_alloc0(MAX(count, 1), lanes * sizeof(double), CACHE_LINE);
}

/* out += weight times the operand's numbers for a source. */
__attribute__((always_inline)) static inline void
add_source(const struct operand *operand, size_t source, double weight, double *restrict out)
{
    size_t width = operand->width;
    const double *restrict in = operand->in + source * width;
    for (size_t b = 0; b < width; b++)
        out[b] += weight * in[b];
}

/* The modes of these nodes, in their order. */
static double *modes_at(const struct modes *modes, size_t count, const int *nodes)
{
    size_t r = modes->count;
    double *rows = g_malloc_n(r * count, sizeof(double));
    for (size_t u = 0; u < count; u++)
        memcpy(rows + u * r, modes->values + nodes[u] * r, r * sizeof(double));
    return rows;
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
            int *slot = &part->slots[features_of(part->features, p->sources[u])->landmark[k]];
            *slot = *slot ? *slot : ++count;
        }
    return (size_t)count + 1;
}

__attribute__((always_inline)) static inline void gather_tile(const struct sparse_part *part,
                                                              const struct feature_row *row,
                                                              const double *restrict in,
                                                              size_t lanes, size_t lane, int width)
{
#pragma GCC unroll 1
    for (int k = 0; k < FEATURE_WIDTH; k++) {
        size_t slot = part->slots ? part->slots[row->landmark[k]] : row->landmark[k];
        double weight = row->weight[k], *restrict out = part->at_landmarks + slot * lanes + lane;
#pragma omp simd
        for (int b = 0; b < width; b++)
            out[b] += weight * in[lane + b];
    }
}

/* F' in, with each operand weighted and put at its lane. Of many more landmarks than sources, most
 * would be zeros that only fill the cache. */
VECTORISED static struct sparse_part gather(const struct product_parts *p,
                                            const struct features *features, const double *weights,
                                            const int *starts, size_t lanes)
{
    struct sparse_part part = {features};
    bool few = features->landmark_count > MAX(MOST_KNOTS, FEATURE_WIDTH * p->source_count);
    part.at_landmarks =
        rows_new(few ? assign_slots(p, &part) : (size_t)features->landmark_count, lanes);
    enum { AT_ONCE = 16 }; /* so that the numbers have been stored before they are loaded */
    double *in = rows_new(AT_ONCE, lanes);
    for (size_t first = 0; first < (size_t)p->source_count; first += AT_ONCE) {
        size_t count = MIN(AT_ONCE, p->source_count - first);
        memset(in, 0, count * lanes * sizeof(double));
        for (int k = 0; p->operands + k < p->operands_end; k++)
            for (size_t u = 0; u < count; u++)
                add_source(&p->operands[k], first + u, weights[k], in + u * lanes + starts[k]);
        for (size_t u = 0; u < count; u++) {
            const struct feature_row *row = features_of(features, p->sources[first + u]);
            size_t lane = 0;
            for (; lane + WIDE <= lanes; lane += WIDE)
                gather_tile(&part, row, in + u * lanes, lanes, lane, WIDE);
            for (; lane + MIDDLING <= lanes; lane += MIDDLING)
                gather_tile(&part, row, in + u * lanes, lanes, lane, MIDDLING);
            if (lane < lanes)
                gather_tile(&part, row, in + u * lanes, lanes, lane, NARROW);
        }
    }
    g_aligned_free(in);
    return part;
}

/* out += in dense. Memory is the limit: for one vector this reads only half of it. */
static void times_dense(const struct operand *operand, const double *in, int stride, double *out,
                        int out_stride)
{
    const double *dense = operand->kernel->dense;
    int m = (int)kernel_dense_order(operand->kernel);
    if (operand->width > 1) {
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, operand->width, m, m, 1, in, stride,
                    dense, m, 1, out, out_stride);
        return;
    }
    g_autofree double *x = linalg_zeros(m, 2); /* OpenBLAS vectorises this only without strides */
    cblas_dcopy(m, in, stride, x, 1);
    cblas_dsymv(CblasColMajor, CblasLower, m, 1, dense, m, x, 1, 1, x + m, 1);
    cblas_daxpy(m, 1, x + m, 1, out, out_stride);
}

static void take_knots(struct product_parts *p)
{
    const struct features *knots = NULL;
    double ones[MOST_OPERANDS];
    int starts[MOST_OPERANDS], lanes = 0; /* each has its own dense term, so they cannot mix */
    for (int k = 0; p->operands + k < p->operands_end; lanes += p->operands[k++].width) {
        knots = p->operands[k].kernel->knots ? p->operands[k].kernel->knots : knots;
        ones[k] = 1;
        starts[k] = lanes;
    }
    if (!knots)
        return;
    struct sparse_part gathered = gather(p, knots, ones, starts, padded(lanes));
    double *at_knots = rows_new(knots->landmark_count, p->lanes);
    for (int k = 0; p->operands + k < p->operands_end; k++)
        if (p->operands[k].kernel->knots)
            times_dense(&p->operands[k], gathered.at_landmarks + starts[k], (int)padded(lanes),
                        at_knots + p->operands[k].lane, (int)p->lanes);
    g_aligned_free(gathered.at_landmarks);
    p->sparse[p->sparse_count++] = (struct sparse_part){knots, NULL, at_knots};
}

static void take_level(struct product_parts *p, int l)
{
    const struct features *features = NULL;
    double weights[MOST_OPERANDS];
    int starts[MOST_OPERANDS];
    for (int k = 0; p->operands + k < p->operands_end; k++) {
        const struct kernel *kernel = p->operands[k].kernel;
        features = kernel->levels[l].features ? kernel->levels[l].features : features;
        weights[k] = kernel->levels[l].weight;
        starts[k] = p->operands[k].lane;
    }
    if (features)
        p->sparse[p->sparse_count++] = gather(p, features, weights, starts, p->lanes);
}

static void take_factor(struct product_parts *p, const struct operand *o, enum factor f)
{
    const struct modes *modes = o->kernel->factors[f].modes;
    g_autofree double *rows = modes_at(modes, p->source_count, p->sources);
    if (!p->factors[f].modes)
        p->factors[f].amplitudes = linalg_zeros(p->lanes, modes->count);
    p->factors[f].modes = modes;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, o->width, modes->count, p->source_count,
                o->kernel->factors[f].weight, o->in, o->width, rows, modes->count, 1,
                p->factors[f].amplitudes + o->lane, (int)p->lanes);
}

/* Of `count` nodes from `first` on, in the operand's vector b. */
__attribute__((always_inline)) static inline void add_columns_tile(const struct product_parts *p,
                                                                   const struct operand *o,
                                                                   size_t b, size_t first,
                                                                   int count)
{
    double sum[WIDE] = {0};
    for (size_t u = 0; u < (size_t)p->source_count; u++)
        add_scaled(count, o->in[u * o->width + b],
                   o->kernel->dense + p->sources[u] * p->node_count + first, sum);
    for (int k = 0; k < count; k++)
        p->whole[(first + k) * p->lanes + o->lane + b] += sum[k];
}

/* The sources' columns where they lie. For a few vectors, copying them for BLAS takes longer. */
VECTORISED static void add_columns(const struct product_parts *p, const struct operand *o)
{
    size_t first = 0;
    for (; first + WIDE <= p->node_count; first += WIDE)
        for (size_t b = 0; b < (size_t)o->width; b++)
            add_columns_tile(p, o, b, first, WIDE);
    for (; first + NARROW <= p->node_count; first += NARROW)
        for (size_t b = 0; b < (size_t)o->width; b++)
            add_columns_tile(p, o, b, first, NARROW);
    for (; first < p->node_count; first++)
        for (size_t b = 0; b < (size_t)o->width; b++)
            add_columns_tile(p, o, b, first, 1);
}

static void take_dense(struct product_parts *p, const struct operand *o)
{
    size_t n = p->node_count, count = p->source_count, width = o->width;
    p->whole = p->whole ? p->whole : linalg_zeros(p->lanes, n);
    if (3 * count > 2 * n) { /* too few zeros to be worth leaving out */
        g_autofree double *in = linalg_zeros(width, n);
        for (size_t u = 0; u < count; u++)
            for (size_t b = 0; b < width; b++)
                in[p->sources[u] * width + b] += o->in[u * width + b];
        times_dense(o, in, o->width, p->whole + o->lane, (int)p->lanes);
    } else if (width <= MIDDLING) {
        add_columns(p, o);
    } else {
        g_autofree double *columns = g_malloc_n(n * count, sizeof(double));
        for (size_t u = 0; u < count; u++)
            memcpy(columns + u * n, o->kernel->dense + p->sources[u] * n, n * sizeof(double));
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, o->width, (int)n, (int)count, 1, o->in,
                    o->width, columns, (int)n, 1, p->whole + o->lane, (int)p->lanes);
    }
}

VECTORISED static void take_constant(struct product_parts *p, const struct operand *o)
{
    const struct kernel *kernel = o->kernel;
    double *level = p->level + (kernel->loading ? 0 : p->lanes) + o->lane;
    p->loading = kernel->loading ? kernel->loading : p->loading;
    for (size_t u = 0; u < (size_t)p->source_count && kernel->constant != 0; u++)
        add_source(o, u, kernel->constant * kernel_loading(kernel, p->sources[u]), level);
}

static size_t place_of(const struct product_parts *p, int node)
{
    return p->place ? p->place[node] : node;
}

static void plan_stretches(struct product_parts *p)
{
    if (p->sparse_count > 0) {
        p->place = p->sparse->features->place;
        p->order = p->sparse->features->order;
    } else {
        p->order = p->in_order = g_new(int, p->node_count);
        for (size_t i = 0; i < p->node_count; i++)
            p->in_order[i] = (int)i;
    }
    p->last_source = g_new0(int, p->node_count / p->stretch + 1);
    p->source_before = g_new(int, (unsigned)p->source_count + 1);
    for (int u = 1; u <= p->source_count; u++) {
        int *last =
            &p->last_source[(unsigned)place_of(p, p->sources[u - 1]) / (unsigned)p->stretch];
        p->source_before[u] = *last;
        *last = u;
    }
}

struct product product_begin(const struct operand *operands, int operand_count, int count,
                             const int *sources)
{
    size_t lanes = NARROW, n = operands->kernel->node_count;
    for (const struct operand *o = operands; o < operands + operand_count; o++)
        lanes = MAX(lanes, padded((size_t)o->lane + o->width));
    struct product_parts *p = g_new(struct product_parts, 1);
    *p = (struct product_parts){operands, operands + operand_count,
                                n,        MIN(MAX(STRETCH_NUMBERS / lanes, SHORTEST_STRETCH), n),
                                lanes,    .source_count = count,
                                sources,  .level = linalg_zeros(lanes, 2)};
    for (const struct operand *o = operands; o < p->operands_end && count > 0; o++) {
        take_constant(p, o);
        if (o->kernel->dense && !o->kernel->knots)
            take_dense(p, o);
        for (int f = 0; f < FACTOR_COUNT; f++)
            if (o->kernel->factors[f].modes)
                take_factor(p, o, f);
    }
    take_knots(p);
    for (int l = 0; l < FEATURE_LEVELS; l++)
        take_level(p, l);
    plan_stretches(p);
    return (struct product){lanes, .rows = rows_new(p->stretch, lanes), .parts = p};
}

/* ---- To the nodes ---- */

/* How far on the next stretch lies, whose memory is asked for while this one is worked on. */
static size_t nodes_ahead(const struct product *product)
{
    return MIN(product->count, product->parts->node_count - product->first - product->count);
}

/* memcpy would take the lanes through memory. */
__attribute__((always_inline)) static inline void copy_lanes(int width, const double *restrict in,
                                                             double *restrict out)
{
#pragma GCC unroll 48
    for (int b = 0; b < width; b++)
        out[b] = in[b];
}

__attribute__((always_inline)) static inline void scatter_part(const struct product *product,
                                                               const struct sparse_part *part,
                                                               const int *slots, size_t lane,
                                                               int width)
{
    const size_t lanes = product->lanes, count = product->count;
    const struct feature_row *row = part->features->rows + product->first;
    const double *at = part->at_landmarks + lane;
    double *out = product->rows + lane;
    size_t ahead = nodes_ahead(product);
    for (size_t i = 0; i < count; i++, row++, out += lanes) {
        __builtin_prefetch(row[ahead].landmark, 0, 2);
        __builtin_prefetch(row[ahead].weight, 0, 2);
        double sum[WIDE];
        copy_lanes(width, out, sum);
#pragma GCC unroll 10
        for (int k = 0; k < FEATURE_WIDTH; k++)
            add_scaled(width, row->weight[k],
                       at + (slots ? slots[row->landmark[k]] : row->landmark[k]) * lanes, sum);
        copy_lanes(width, sum, out);
    }
}

/* The constant and sparse terms, in `width` lanes from that one on. */
__attribute__((always_inline)) static inline void scatter_tile(const struct product *product,
                                                               size_t lane, int width)
{
    const struct product_parts *p = product->parts;
    const size_t lanes = p->lanes;
    for (size_t i = 0, ahead = nodes_ahead(product); i < product->count; i++) {
        if (p->loading)
            __builtin_prefetch(p->loading + product->nodes[i + ahead], 0, 2);
        double sum[WIDE];
        copy_lanes(width, p->level + lanes + lane, sum);
        add_scaled(width, p->loading ? p->loading[product->nodes[i]] : 1, p->level + lane, sum);
        copy_lanes(width, sum, product->rows + i * lanes + lane);
    }
    for (const struct sparse_part *s = p->sparse; s < p->sparse + p->sparse_count; s++)
        if (s->slots)
            scatter_part(product, s, s->slots, lane, width);
        else
            scatter_part(product, s, NULL, lane, width);
}

VECTORISED static void fill_stretch(const struct product *product)
{
    const struct product_parts *p = product->parts;
    size_t lanes = p->lanes, lane = 0;
    for (; lane + WIDE <= lanes; lane += WIDE)
        scatter_tile(product, lane, WIDE);
    for (; lane + MIDDLING <= lanes; lane += MIDDLING)
        scatter_tile(product, lane, MIDDLING);
    if (lane < lanes)
        scatter_tile(product, lane, NARROW);

    double *restrict rows = product->rows;
    for (size_t i = 0; p->whole && i < product->count; i++)
        for (size_t b = 0; b < lanes; b++)
            rows[i * lanes + b] += p->whole[product->nodes[i] * lanes + b];
    for (int u = p->last_source[product->first / p->stretch]; u > 0; u = p->source_before[u]) {
        int node = p->sources[u - 1];
        for (const struct operand *o = p->operands; o < p->operands_end; o++)
            add_source(o, u - 1, kernel_unshared(o->kernel, node),
                       rows + (place_of(p, node) - product->first) * lanes + o->lane);
    }
    for (int f = 0; f < FACTOR_COUNT; f++) {
        const struct modes *modes = p->factors[f].modes;
        g_autofree double *values = modes ? modes_at(modes, product->count, product->nodes) : NULL;
        if (modes)
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, (int)lanes, (int)product->count,
                        modes->count, 1, p->factors[f].amplitudes, (int)lanes, values, modes->count,
                        1, rows, (int)lanes);
    }
}

bool product_next(struct product *product)
{
    struct product_parts *p = product->parts;
    product->first += product->count;
    product->nodes = p->order + product->first;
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
    void *owned[] = {p->in_order, p->last_source, p->source_before, p->level, p->whole, p};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
    return false;
}

void kernel_apply(const struct kernel *kernel, int count, const int *nodes, int width,
                  const double *in, double *out)
{
    struct operand operand = {kernel, in, width};
    struct product product = product_begin(&operand, 1, count, nodes);
    while (product_next(&product))
        for (size_t i = 0; i < product.count; i++)
            for (size_t b = 0; b < (size_t)width; b++)
                out[product.nodes[i] * (size_t)width + b] += product.rows[i * product.lanes + b];
}
