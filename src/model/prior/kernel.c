#include "kernel.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>

static int level_count(const struct kernel *kernel)
{
    int count = 0;
    for (int l = 0; l < FEATURE_LEVELS; l++)
        count += kernel->levels[l].features != NULL;
    return count;
}

static int mode_count(const struct kernel *kernel)
{
    int count = 0;
    for (int f = 0; f < FACTOR_COUNT; f++)
        count += kernel->factors[f].modes ? kernel->factors[f].modes->count : 0;
    return count;
}

static size_t dense_order(const struct kernel *kernel)
{
    return kernel->knots ? kernel->knots->landmark_count : kernel->node_count;
}

struct modes *modes_new(int node_count, int count)
{
    struct modes *modes = g_malloc0(sizeof *modes + sizeof(double) * node_count * count);
    modes->count = count;
    return modes;
}

static inline double modes_product(const struct modes *modes, size_t i, size_t j)
{
    const double *a = modes->values + i * modes->count, *b = modes->values + j * modes->count;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < modes->count; k++)
        sum += a[k] * b[k];
    return sum;
}

static inline double row_times(const struct feature_row *row, const double *at_landmarks)
{
    double even = 0, odd = 0;
    for (int k = 0; k < FEATURE_WIDTH; k += 2) {
        even += row->weight[k] * at_landmarks[row->landmark[k]];
        odd += row->weight[k + 1] * at_landmarks[row->landmark[k + 1]];
    }
    return even + odd;
}

void kernel_interpolate(struct kernel *kernel, const struct features *knots)
{
    size_t m = knots->landmark_count;
    kernel->knots = knots;
    kernel->interpolated = linalg_zeros(kernel->node_count, 1);
    for (int i = 0; i < kernel->node_count; i++) {
        const struct feature_row *row = &knots->rows[i];
        for (int k = 0; k < FEATURE_WIDTH; k++)
            kernel->interpolated[i] +=
                row->weight[k] * row_times(row, kernel->dense + row->landmark[k] * m);
    }
}

size_t kernel_bytes(const struct kernel *kernel)
{
    size_t n = kernel->node_count, m = kernel->dense ? dense_order(kernel) : 0;
    return sizeof(double) * (m * m + (kernel->own ? n : 0) + (kernel->interpolated ? n : 0));
}

bool kernel_is_zero(const struct kernel *kernel)
{
    return kernel->constant == 0 && kernel->identity == 0 && !kernel->own && !kernel->dense &&
           level_count(kernel) == 0 && mode_count(kernel) == 0;
}

void kernel_clear(struct kernel *kernel)
{
    g_clear_pointer(&kernel->own, g_free);
    g_clear_pointer(&kernel->dense, g_free);
    g_clear_pointer(&kernel->interpolated, g_free);
}

VECTORISED static void add_array(size_t count, double weight, const double *term, double **sum)
{
    if (!term)
        return;
    if (!*sum)
        *sum = linalg_zeros(count, 1);
    for (size_t k = 0; k < count; k++)
        (*sum)[k] += weight * term[k];
}

static double loading(const struct kernel *kernel, int node)
{
    return kernel->loading ? kernel->loading[node] : 1;
}

static double unshared(const struct kernel *kernel, int node)
{
    return kernel->identity + (kernel->own ? kernel->own[node] : 0);
}

void kernel_add(struct kernel *sum, double weight, const struct kernel *term)
{
    size_t n = sum->node_count;
    if (weight == 0)
        return;
    sum->constant += weight * term->constant;
    sum->identity += weight * term->identity;
    add_array(n, weight, term->own, &sum->own);
    add_array(n, weight, term->interpolated, &sum->interpolated);
    add_array(dense_order(term) * dense_order(term), weight, term->dense, &sum->dense);
    if (term->knots)
        sum->knots = term->knots;
    for (int f = 0; f < FACTOR_COUNT; f++)
        if (term->factors[f].modes) {
            sum->factors[f].modes = term->factors[f].modes;
            sum->factors[f].weight += weight * term->factors[f].weight;
        }
    for (int l = 0; l < FEATURE_LEVELS; l++)
        if (term->levels[l].features) {
            sum->levels[l].features = term->levels[l].features;
            sum->levels[l].weight += weight * term->levels[l].weight;
        }
}

double kernel_diagonal(const struct kernel *kernel, int node)
{
    double sum =
        kernel->constant * loading(kernel, node) * loading(kernel, node) + unshared(kernel, node);
    if (kernel->knots)
        sum += kernel->interpolated[node];
    else if (kernel->dense)
        sum += kernel->dense[(size_t)node * kernel->node_count + node];
    for (int f = 0; f < FACTOR_COUNT; f++)
        if (kernel->factors[f].modes)
            sum += kernel->factors[f].weight * modes_product(kernel->factors[f].modes, node, node);
    for (int l = 0; l < FEATURE_LEVELS; l++)
        sum += kernel->levels[l].weight;
    return sum;
}

/* weight F' in, as `width` numbers for each landmark. */
static double *gather(const struct features *features, double weight, int count, const int *nodes,
                      size_t width, const double *in)
{
    double *at_landmarks = linalg_zeros(width, features->landmark_count);
    for (size_t u = 0; u < (size_t)count; u++) {
        const struct feature_row *row = &features->rows[nodes[u]];
        for (int k = 0; k < FEATURE_WIDTH; k++)
            for (size_t b = 0; b < width; b++)
                at_landmarks[row->landmark[k] * width + b] +=
                    weight * row->weight[k] * in[u * width + b];
    }
    return at_landmarks;
}

/* out += F at_landmarks */
VECTORISED static void scatter(const struct features *features, size_t node_count, size_t width,
                               const double *restrict at_landmarks, double *restrict out)
{
    if (width == 1) {
        for (size_t i = 0; i < node_count; i++)
            out[i] += row_times(&features->rows[i], at_landmarks);
        return;
    }
    for (size_t i = 0; i < node_count; i++) {
        const struct feature_row *row = &features->rows[i];
        for (size_t b = 0; b < width; b++) {
            double sum = out[i * width + b];
            for (int k = 0; k < FEATURE_WIDTH; k++)
                sum += row->weight[k] * at_landmarks[row->landmark[k] * width + b];
            out[i * width + b] = sum;
        }
    }
}

VECTORISED void kernel_column(const struct kernel *kernel, int node, int count, const int *nodes,
                              double *workspace, double *out)
{
    double alone = unshared(kernel, node), constant = kernel->constant * loading(kernel, node);
    for (int u = 0; u < count; u++)
        out[u] = constant * loading(kernel, nodes[u]) + (nodes[u] == node ? alone : 0);
    if (kernel->knots) {
        const struct feature_row *own = &kernel->knots->rows[node];
        size_t m = dense_order(kernel);
        double at_knots[MOST_KNOTS] = {0};
        for (int k = 0; k < FEATURE_WIDTH; k++) {
            const double *column = kernel->dense + own->landmark[k] * m;
            for (size_t j = 0; j < m; j++)
                at_knots[j] += own->weight[k] * column[j];
        }
        for (int u = 0; u < count; u++)
            out[u] += row_times(&kernel->knots->rows[nodes[u]], at_knots);
    } else if (kernel->dense) {
        const double *column = kernel->dense + (size_t)node * kernel->node_count;
        for (int u = 0; u < count; u++)
            out[u] += column[nodes[u]];
    }
    for (int f = 0; f < FACTOR_COUNT; f++)
        for (int u = 0; u < count && kernel->factors[f].modes; u++)
            out[u] +=
                kernel->factors[f].weight * modes_product(kernel->factors[f].modes, node, nodes[u]);
    for (int l = 0; l < FEATURE_LEVELS; l++) {
        const struct features *features = kernel->levels[l].features;
        if (!features)
            continue;
        const struct feature_row *own = &features->rows[node];
        for (int k = 0; k < FEATURE_WIDTH; k++)
            workspace[own->landmark[k]] += kernel->levels[l].weight * own->weight[k];
        for (int u = 0; u < count; u++)
            out[u] += row_times(&features->rows[nodes[u]], workspace);
        for (int k = 0; k < FEATURE_WIDTH; k++)
            workspace[own->landmark[k]] = 0;
    }
}

/* out += in dense. Memory is the limit: for one vector this reads only half of it. */
static void times_dense(const struct kernel *kernel, int width, const double *in, double *out)
{
    int m = (int)dense_order(kernel);
    if (width == 1)
        cblas_dsymv(CblasColMajor, CblasLower, m, 1, kernel->dense, m, in, 1, 1, out, 1);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, width, m, m, 1, in, width,
                    kernel->dense, m, 1, out, width);
}

static void apply_through_knots(const struct kernel *kernel, int count, const int *nodes, int width,
                                const double *in, double *out)
{
    g_autofree double *gathered = gather(kernel->knots, 1, count, nodes, width, in);
    g_autofree double *at_knots = linalg_zeros(width, dense_order(kernel));
    times_dense(kernel, width, gathered, at_knots);
    scatter(kernel->knots, kernel->node_count, width, at_knots, out);
}

static void apply_whole(const struct kernel *kernel, int count, const int *nodes, int width,
                        const double *in, double *out)
{
    int n = kernel->node_count;
    g_autofree double *whole = linalg_zeros(width, n);
    for (size_t u = 0; u < (size_t)count; u++)
        for (size_t b = 0; b < (size_t)width; b++)
            whole[nodes[u] * (size_t)width + b] += in[u * width + b];
    times_dense(kernel, width, whole, out);
}

static void apply_columns(const struct kernel *kernel, int count, const int *nodes, int width,
                          const double *in, double *out)
{
    size_t n = kernel->node_count;
    if (width == 1) {
        for (int u = 0; u < count; u++)
            cblas_daxpy((int)n, in[u], kernel->dense + nodes[u] * n, 1, out, 1);
        return;
    }
    g_autofree double *columns = g_malloc_n(n * count, sizeof(double));
    for (size_t u = 0; u < (size_t)count; u++)
        memcpy(columns + u * n, kernel->dense + nodes[u] * n, n * sizeof(double));
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, width, (int)n, count, 1, in, width,
                columns, (int)n, 1, out, width);
}

static void apply_factor(const struct kernel *kernel, enum factor factor, int count,
                         const int *nodes, int width, const double *in, double *out)
{
    const struct modes *modes = kernel->factors[factor].modes;
    size_t r = modes->count;
    g_autofree double *rows = g_malloc_n(r * count, sizeof(double));
    g_autofree double *amplitudes = linalg_zeros(width, r);
    for (size_t u = 0; u < (size_t)count; u++)
        memcpy(rows + u * r, modes->values + nodes[u] * r, r * sizeof(double));
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, width, modes->count, count,
                kernel->factors[factor].weight, in, width, rows, modes->count, 0, amplitudes,
                width);
    if (width == 1)
        cblas_dgemv(CblasColMajor, CblasTrans, modes->count, kernel->node_count, 1, modes->values,
                    modes->count, amplitudes, 1, 1, out, 1);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, width, kernel->node_count,
                    modes->count, 1, amplitudes, width, modes->values, modes->count, 1, out, width);
}

VECTORISED void kernel_apply(const struct kernel *kernel, int count, const int *nodes, int width,
                             const double *in, double *out)
{
    size_t n = kernel->node_count, w = width;
    g_autofree double *total = linalg_zeros(w, 1);
    for (size_t u = 0; u < (size_t)count; u++)
        for (size_t b = 0; b < w; b++) {
            total[b] += kernel->constant * loading(kernel, nodes[u]) * in[u * w + b];
            out[nodes[u] * w + b] += unshared(kernel, nodes[u]) * in[u * w + b];
        }
    for (size_t i = 0; i < n; i++)
        for (size_t b = 0; b < w; b++)
            out[i * w + b] += loading(kernel, (int)i) * total[b];

    for (int f = 0; f < FACTOR_COUNT && count > 0; f++)
        if (kernel->factors[f].modes)
            apply_factor(kernel, f, count, nodes, width, in, out);
    if (kernel->knots)
        apply_through_knots(kernel, count, nodes, width, in, out);
    else if (kernel->dense && count > 0)
        (3 * (size_t)count > 2 * n ? apply_whole : apply_columns)(kernel, count, nodes, width, in,
                                                                  out);
    for (int l = 0; l < FEATURE_LEVELS; l++) {
        const struct features *features = kernel->levels[l].features;
        if (!features)
            continue;
        g_autofree double *at_landmarks =
            gather(features, kernel->levels[l].weight, count, nodes, w, in);
        scatter(features, n, w, at_landmarks, out);
    }
}

double kernel_apply_cost(const struct kernel *kernel, int count)
{
    const double slower_than_blas = 6;
    double m = kernel->dense ? (double)dense_order(kernel) : 0;
    int sparse = level_count(kernel) + (kernel->knots != NULL);
    return m * (kernel->knots ? m : count) +
           kernel->node_count *
               (mode_count(kernel) + slower_than_blas * (1 + FEATURE_WIDTH * sparse));
}
