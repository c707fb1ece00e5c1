#include "kernel.h"

#include "sonde/linalg/linalg.h"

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

void features_arrange(struct features *features, int node_count, const int *place, const int *order,
                      bool knots)
{
    g_autofree struct feature_row *by_node =
        g_memdup2(features->rows, node_count * sizeof *by_node);
    g_autofree int *number = g_new0(int, (unsigned)features->landmark_count); /* from 1 */
    features->place = place;
    features->order = order;
    for (int i = 0, met = 0; i < node_count; i++) {
        features->rows[i] = by_node[order[i]];
        for (int k = 0; k < FEATURE_WIDTH && !knots; k++) {
            int *landmark = &features->rows[i].landmark[k];
            number[*landmark] = number[*landmark] ? number[*landmark] : ++met;
            *landmark = number[*landmark] - 1;
        }
    }
}

void kernel_interpolate(struct kernel *kernel, const struct features *knots)
{
    size_t m = knots->landmark_count;
    kernel->knots = knots;
    kernel->interpolated = linalg_zeros(kernel->node_count, 1);
    for (int i = 0; i < kernel->node_count; i++) {
        const struct feature_row *row = features_of(knots, i);
        for (int k = 0; k < FEATURE_WIDTH; k++)
            kernel->interpolated[i] +=
                row->weight[k] * row_times(row, kernel->dense + row->landmark[k] * m);
    }
}

size_t kernel_bytes(const struct kernel *kernel)
{
    size_t n = kernel->node_count, m = kernel->dense ? kernel_dense_order(kernel) : 0;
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
    /* Fresh zeros would fault twice: to be read, and to be written, which stops every core. */
    const double *so_far = *sum;
    double *out = *sum = so_far ? *sum : g_new(double, count);
    for (size_t k = 0; k < count; k++)
        out[k] = (so_far ? out[k] : 0) + weight * term[k];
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
    add_array(kernel_dense_order(term) * kernel_dense_order(term), weight, term->dense,
              &sum->dense);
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
    double sum = kernel->constant * kernel_loading(kernel, node) * kernel_loading(kernel, node) +
                 kernel_unshared(kernel, node);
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

/* The node's column of dense P'. */
static inline void dense_at_knots(const struct kernel *kernel, int node, double *restrict out)
{
    const struct feature_row *own = features_of(kernel->knots, node);
    size_t m = kernel_dense_order(kernel);
    for (size_t j = 0; j < m; j++) {
        double sum = 0;
        for (int k = 0; k < FEATURE_WIDTH; k++)
            sum += own->weight[k] * kernel->dense[own->landmark[k] * m + j];
        out[j] = sum;
    }
}

VECTORISED void kernel_column(const struct kernel *kernel, int node, int count, const int *nodes,
                              double *workspace, double *out)
{
    double alone = kernel_unshared(kernel, node),
           constant = kernel->constant * kernel_loading(kernel, node);
    const double *loading = constant != 0 ? kernel->loading : NULL;
    for (int u = 0; u < count; u++)
        out[u] =
            (loading ? constant * loading[nodes[u]] : constant) + (nodes[u] == node ? alone : 0);
    if (kernel->knots) {
        double at_knots[MOST_KNOTS];
        dense_at_knots(kernel, node, at_knots);
        for (int u = 0; u < count; u++)
            out[u] += row_times(features_of(kernel->knots, nodes[u]), at_knots);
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
        const struct feature_row *own = features_of(features, node);
        for (int k = 0; k < FEATURE_WIDTH; k++)
            workspace[own->landmark[k]] += kernel->levels[l].weight * own->weight[k];
        for (int u = 0; u < count; u++)
            out[u] += row_times(features_of(features, nodes[u]), workspace);
        for (int k = 0; k < FEATURE_WIDTH; k++)
            workspace[own->landmark[k]] = 0;
    }
}

enum { TILE = 16 }; /* columns that are carried together in vector registers */

__attribute__((always_inline)) static inline void add_transposed(size_t rows, size_t columns,
                                                                 double in[TILE][TILE],
                                                                 size_t stride,
                                                                 double *restrict out)
{
    for (size_t b = 0; b < columns; b++)
        for (size_t u = 0; u < rows; u++)
            out[b * stride + u] += in[u][b];
}

/* Adds up to TILE columns of P dense P'. */
VECTORISED static void add_knot_columns(const struct kernel *kernel, int width, const int *columns,
                                        size_t count, const int *nodes, double *out)
{
    size_t m = kernel_dense_order(kernel);
    _Alignas(64) double at_knots[MOST_KNOTS][TILE] = {0}, sums[TILE][TILE];
    for (int b = 0; b < width; b++) {
        double column[MOST_KNOTS];
        dense_at_knots(kernel, columns[b], column);
        for (size_t j = 0; j < m; j++)
            at_knots[j][b] = column[j];
    }
    for (size_t u = 0; u < count; u++) {
        const struct feature_row *row = features_of(kernel->knots, nodes[u]);
        double sum[TILE] = {0};
#pragma GCC unroll 1
        for (int k = 0; k < FEATURE_WIDTH; k++)
            add_scaled(TILE, row->weight[k], at_knots[row->landmark[k]], sum);
        for (int b = 0; b < TILE; b++)
            sums[u % TILE][b] = sum[b];
        size_t done = u % TILE + 1;
        if (done == TILE && width == TILE)
            add_transposed(TILE, TILE, sums, count, out + u + 1 - done);
        else if (done == TILE || u + 1 == count)
            add_transposed(done, width, sums, count, out + u + 1 - done);
    }
}

/* Adds columns of weight F F'. Few pairs share a landmark, so each landmark lists its columns:
 * `first` has the place of one, counted from 1, and that names the next. */
static void add_level_columns(const struct features *features, double weight, int width,
                              const int *columns, size_t count, const int *nodes, double *first,
                              double *out)
{
    struct link {
        double weight;
        int column, next;
    };
    g_autofree struct link *links = g_new0(struct link, 1 + (size_t)width * FEATURE_WIDTH);
    for (int b = 0, place = 1; b < width; b++)
        for (int k = 0; k < FEATURE_WIDTH; k++, place++) {
            const struct feature_row *row = features_of(features, columns[b]);
            links[place] = (struct link){weight * row->weight[k], b, (int)first[row->landmark[k]]};
            first[row->landmark[k]] = place;
        }
    for (size_t u = 0; u < count; u++) {
        const struct feature_row *row = features_of(features, nodes[u]);
        for (int k = 0; k < FEATURE_WIDTH; k++)
            for (int at = (int)first[row->landmark[k]]; at; at = links[at].next)
                out[links[at].column * count + u] += row->weight[k] * links[at].weight;
    }
    for (int b = 0; b < width; b++)
        for (int k = 0; k < FEATURE_WIDTH; k++)
            first[features_of(features, columns[b])->landmark[k]] = 0;
}

void kernel_columns(const struct kernel *kernel, int width, const int *columns, int count,
                    const int *nodes, double *workspace, double *out)
{
    bool together = width > 1;
    struct kernel rest = *kernel;
    if (together) {
        memset(rest.levels, 0, sizeof rest.levels);
        rest.dense = kernel->knots ? NULL : kernel->dense;
        rest.knots = NULL;
    }
    for (size_t b = 0; b < (size_t)width; b++)
        kernel_column(&rest, columns[b], count, nodes, workspace, out + b * count);
    for (int b = 0; together && kernel->knots && b < width; b += TILE)
        add_knot_columns(kernel, MIN(TILE, width - b), columns + b, count, nodes,
                         out + (size_t)b * count);
    for (int l = 0; together && l < FEATURE_LEVELS; l++)
        if (kernel->levels[l].features)
            add_level_columns(kernel->levels[l].features, kernel->levels[l].weight, width, columns,
                              count, nodes, workspace, out);
}

double kernel_apply_cost(const struct kernel *kernel, int count)
{
    const double slower_than_blas = 6;
    double m = kernel->dense ? (double)kernel_dense_order(kernel) : 0;
    int sparse = level_count(kernel) + (kernel->knots != NULL);
    return m * (kernel->knots ? m : count) +
           kernel->node_count *
               (mode_count(kernel) + slower_than_blas * (1 + FEATURE_WIDTH * sparse));
}
