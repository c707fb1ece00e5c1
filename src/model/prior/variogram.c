/* Differences from a block's first node have the covariance C_ij = g(i,0) + g(j,0) - g(i,j). With S
 * their mean products, the cost is fields (log det C + tr C^-1 S) / 2, lowered by Fisher scoring.
 */
#include "variogram.h"

#include "../constants.h"
#include "kernel.h"
#include "sonde/base/random.h"
#include "sonde/base/vector_math.h"
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { BLOCK = 64, MOST_PATCHES = 6, SCATTERED = 2, MOST_STEPS = 12 };
enum { STRETCH = VARIOGRAM_SHAPES, UNKNOWNS = STRETCH + 2 }; /* log weights, then the stretch */

struct place *places_of(const struct graph *graph)
{
    struct embedding embedding = graph_embedding(graph);
    struct place *places = g_new0(struct place, (unsigned)graph->node_count);
    double mean = 0, sd = graph_elevation_spread(graph, &mean);
    for (int i = 0; i < graph->node_count; i++) {
        const struct node *node = &graph->nodes[i];
        graph_point(&embedding, node->x, node->y, places[i].at);
        if (sd > 0 && node->has_elevation)
            places[i].elevation = (node->elevation - mean) / sd;
        else
            places[i].doubt = sd > 0;
    }
    return places;
}

/* One over each range. */
struct rates {
    double rough, middle, smooth;
};

static struct rates rates_of(const struct variogram *v)
{
    return (struct rates){1 / v->spacing, 1 / sqrt(2 * v->spacing * v->extent), 1 / v->extent};
}

/* Where a place lies from the origin, under the metric. */
static inline void stretch(const struct variogram *v, const struct place *origin,
                           const struct place *place, double at[3])
{
    for (int k = 0; k < 3; k++)
        at[k] = v->metric[k][0] * (place->at[0] - origin->at[0]) +
                v->metric[k][1] * (place->at[1] - origin->at[1]) +
                v->metric[k][2] * (place->at[2] - origin->at[2]);
}

/* Far out, exp() would take its slow path to say the same. */
static inline double risen(int derivatives, double ranges)
{
    const double far = 100;
    return 1 - matern(derivatives, ranges < far ? ranges : far);
}

/* All but the nugget. */
struct shapes {
    double lapse, rough, middle, smooth, linear;
};

/* `rises` is the expected square of the difference in elevation. */
static inline struct shapes shapes_at(struct rates rates, double distance, double rises)
{
    return (struct shapes){rises / 2, risen(0, distance * rates.rough),
                           risen(0, distance * rates.middle), risen(2, distance * rates.smooth),
                           distance * rates.smooth};
}

static void shapes_between(const struct variogram *v, const struct place *a, const struct place *b,
                           double shape[VARIOGRAM_SHAPES])
{
    double at[3], rise = a->elevation - b->elevation;
    stretch(v, b, a, at);
    struct shapes shapes =
        shapes_at(rates_of(v), sqrt(at[0] * at[0] + at[1] * at[1] + at[2] * at[2]),
                  rise * rise + a->doubt + b->doubt);
    shape[VARIOGRAM_NUGGET] = 1;
    shape[VARIOGRAM_LAPSE] = shapes.lapse;
    shape[VARIOGRAM_ROUGH] = shapes.rough;
    shape[VARIOGRAM_MIDDLE] = shapes.middle;
    shape[VARIOGRAM_SMOOTH] = shapes.smooth;
    shape[VARIOGRAM_LINEAR] = shapes.linear;
}

double variogram_between(const struct variogram *variogram, const struct place *a,
                         const struct place *b)
{
    double value = 0;
    variogram_table(variogram, 1, a, 1, b, &value);
    return value;
}

VECTORISED void variogram_table(const struct variogram *variogram, size_t rows,
                                const struct place *a, size_t columns, const struct place *b,
                                double *out)
{
    enum { CHUNK = 64, LANES = 8 };
    const struct variogram v = *variogram;
    struct rates rates = rates_of(&v);
    double x[CHUNK], y[CHUNK], z[CHUNK], elevation[CHUNK], doubt[CHUNK], value[CHUNK], at[3];
    for (size_t first = 0; first < rows; first += CHUNK) {
        /* A last vector that is partly idle costs less than its places would one by one. */
        size_t count = MIN(CHUNK, rows - first);
        size_t padded = count == 1 ? 1 : (count + LANES - 1) / LANES * LANES;
        for (size_t i = 0; i < padded; i++) {
            const struct place *place = &a[first + MIN(i, count - 1)];
            stretch(&v, &a[first], place, at);
            x[i] = at[0], y[i] = at[1], z[i] = at[2];
            elevation[i] = place->elevation, doubt[i] = place->doubt;
        }
        for (size_t j = 0; j < columns; j++) {
            stretch(&v, &a[first], &b[j], at);
            double its_elevation = b[j].elevation, its_doubt = b[j].doubt;
#pragma omp simd
            for (size_t i = 0; i < padded; i++) {
                double dx = x[i] - at[0], dy = y[i] - at[1], dz = z[i] - at[2];
                double rise = elevation[i] - its_elevation;
                struct shapes s = shapes_at(rates, sqrt(dx * dx + dy * dy + dz * dz),
                                            rise * rise + doubt[i] + its_doubt);
                value[i] =
                    v.weight[VARIOGRAM_NUGGET] + v.weight[VARIOGRAM_LAPSE] * s.lapse +
                    v.weight[VARIOGRAM_ROUGH] * s.rough + v.weight[VARIOGRAM_MIDDLE] * s.middle +
                    v.weight[VARIOGRAM_SMOOTH] * s.smooth + v.weight[VARIOGRAM_LINEAR] * s.linear;
            }
            memcpy(out + j * rows + first, value, count * sizeof(double));
        }
    }
}

struct block {
    int nodes[BLOCK];
    double products[BLOCK * BLOCK]; /* S */
};

struct search {
    const struct variogram_request *request;
    struct embedding embedding;
    struct variogram base; /* its ranges */
    int size, block_count; /* every block has that many nodes */
    double say;            /* of each block, in fields */
    struct block blocks[MOST_PATCHES + SCATTERED];
};

/* The metric is exp [p q; q -p] in the directions east and north. */
static struct variogram variogram_at(const struct search *search, const double x[UNKNOWNS])
{
    struct variogram v = search->base;
    for (int s = 0; s < VARIOGRAM_SHAPES; s++)
        v.weight[s] = exp(x[s]);
    const double *east = search->embedding.east, *north = search->embedding.north;
    double size = hypot(x[STRETCH], x[STRETCH + 1]), shear = size > 0 ? sinh(size) / size : 1;
    for (int j = 0; j < 3; j++)
        for (int k = 0; k < 3; k++)
            v.metric[j][k] = (j == k) +
                             (cosh(size) - 1) * (east[j] * east[k] + north[j] * north[k]) +
                             shear * x[STRETCH] * (east[j] * east[k] - north[j] * north[k]) +
                             shear * x[STRETCH + 1] * (east[j] * north[k] + north[j] * east[k]);
    return v;
}

/* From a covariance among `size` nodes, that of their differences from the first. */
static void to_differences(int size, const double *in, double *out)
{
    for (int j = 1; j < size; j++)
        for (int i = 1; i < size; i++)
            *out++ = in[j * size + i] - in[i] - in[j] + in[0];
}

/* Writes C, and if `parts` is given each shape's part of it. */
static void block_covariance(const struct search *search, const struct block *block,
                             const struct variogram *v, double *whole, double *parts)
{
    size_t n = search->size, cells = (n - 1) * (n - 1);
    const struct place *places = search->request->places;
    g_autofree double *each = linalg_zeros(n * n, VARIOGRAM_SHAPES + 1);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < j; i++) {
            double shape[VARIOGRAM_SHAPES + 1] = {0};
            shapes_between(v, &places[block->nodes[i]], &places[block->nodes[j]], shape);
            for (size_t s = 0; s <= VARIOGRAM_SHAPES; s++) {
                if (s < VARIOGRAM_SHAPES)
                    shape[VARIOGRAM_SHAPES] += shape[s] *= v->weight[s];
                each[(s * n + j) * n + i] = each[(s * n + i) * n + j] = -shape[s];
            }
        }
    to_differences(search->size, each + VARIOGRAM_SHAPES * n * n, whole);
    for (size_t s = 0; parts && s < VARIOGRAM_SHAPES; s++)
        to_differences(search->size, each + s * n * n, parts + s * cells);
}

struct slopes {
    double cost, gradient[UNKNOWNS], information[UNKNOWNS * UNKNOWNS];
};

/* a = L^-1 a L^-T */
static void whiten(int m, const double *factor, double *a)
{
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, m, m, 1, factor,
                m, a, m);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, m, 1, factor, m,
                a, m);
}

static void add_block(const struct search *search, const struct block *block,
                      const double x[UNKNOWNS], struct slopes *slopes)
{
    const double nudge = 1e-4;
    int m = search->size - 1, cells = m * m;
    g_autofree double *factor = linalg_zeros(cells, 1);
    g_autofree double *parts = linalg_zeros(cells, UNKNOWNS);
    g_autofree double *excess = g_memdup2(block->products, cells * sizeof(double));
    struct variogram v = variogram_at(search, x);
    block_covariance(search, block, &v, factor, parts);
    for (size_t u = STRETCH; u < UNKNOWNS; u++) {
        double moved[UNKNOWNS];
        memcpy(moved, x, sizeof moved);
        moved[u] += nudge;
        v = variogram_at(search, moved);
        block_covariance(search, block, &v, parts + u * cells, NULL);
        for (int e = 0; e < cells; e++)
            parts[u * cells + e] = (parts[u * cells + e] - factor[e]) / nudge;
    }
    if (!linalg_cholesky(m, factor, m)) {
        slopes->cost = INFINITY;
        return;
    }
    whiten(m, factor, excess);
    for (int i = 0; i < m; i++)
        slopes->cost += search->say * (log(factor[i * m + i]) + excess[i * m + i]-- / 2);
    for (size_t u = 0; u < UNKNOWNS; u++)
        whiten(m, factor, parts + u * cells);
    cblas_dgemv(CblasColMajor, CblasTrans, cells, UNKNOWNS, -search->say / 2, parts, cells, excess,
                1, 1, slopes->gradient, 1);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, UNKNOWNS, cells, search->say / 2, parts,
                cells, 1, slopes->information, UNKNOWNS);
}

static double usual(int unknown)
{
    return unknown < STRETCH ? -log(VARIOGRAM_SHAPES) : 0;
}

static struct slopes slopes_at(const struct search *search, const double x[UNKNOWNS])
{
    struct slopes slopes = {0};
    for (int b = 0; b < search->block_count; b++)
        add_block(search, &search->blocks[b], x, &slopes);
    for (int u = 0; u < UNKNOWNS; u++) {
        double precision = pow(u < STRETCH ? shape_sd : stretch_sd, -2);
        slopes.cost += precision * pow(x[u] - usual(u), 2) / 2;
        slopes.gradient[u] += precision * (x[u] - usual(u));
        slopes.information[u * UNKNOWNS + u] += precision;
    }
    return slopes;
}

static void descend(const struct search *search, double x[UNKNOWNS])
{
    struct slopes best = slopes_at(search, x);
    double length = 1;
    for (int k = 0; k < MOST_STEPS; k++) {
        struct slopes step = best;
        double trial[UNKNOWNS];
        if (!linalg_solve(UNKNOWNS, step.information, 1, step.gradient))
            return;
        for (int u = 0; u < UNKNOWNS; u++)
            trial[u] = x[u] - length * CLAMP(step.gradient[u], -longest_step, longest_step);
        struct slopes there = slopes_at(search, trial);
        double drop = best.cost - there.cost;
        length = drop > 0 ? 1 : length / 3;
        if (drop > 0) {
            memcpy(x, trial, sizeof trial);
            best = there;
        }
        if (drop > 0 && drop < enough_gain / 4)
            return;
    }
}

/* Patches of neighbours about random nodes, and scattered samples. Also measures the ranges. */
static void choose_blocks(struct search *search)
{
    const struct variogram_request *request = search->request;
    size_t count = request->count, size = search->size;
    g_autofree int *order = g_new(int, count);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    random_permutation(generator, request->count, order);
    g_autofree double *points = linalg_zeros(3, count);
    for (size_t k = 0; k < count; k++) {
        order[k] = request->nodes[order[k]];
        memcpy(points + 3 * k, request->places[order[k]].at, 3 * sizeof(double));
    }
    g_autofree struct neighbour *near =
        nearest_in_space(request->count, points, search->size, points, search->size);
    size_t patches = count == size ? 0 : MIN(count / size + 1, MOST_PATCHES);
    search->block_count = (int)(patches + MIN(count / size, SCATTERED));
    for (size_t b = 0; b < (size_t)search->block_count; b++)
        for (size_t k = 0; k < size; k++)
            search->blocks[b].nodes[k] =
                order[b < patches ? (size_t)near[b * size + k].index : (b - patches) * size + k];
    search->say = request->fields * fmin(1, (double)count / search->block_count / search->size);

    double nearest[BLOCK], squares = 0;
    size_t spaced = 0;
    for (size_t j = 0; j < size; j++) {
        size_t k = 0;
        while (k < size && near[j * size + k].distance == 0)
            k++;
        if (k < size)
            nearest[spaced++] = near[j * size + k].distance;
        for (size_t i = 0; i < count; i++)
            squares += pow(distance_between(points + 3 * i, points + 3 * j), 2);
    }
    search->base.spacing = spaced ? linalg_quantile(spaced, nearest, 0.5) : 1;
    search->base.extent =
        fmax(longest_range * sqrt(squares / (double)(count * size)), 2 * search->base.spacing);
}

/* Scales them so that half the mean squared difference is about 1, and returns what it was. */
static double read_products(struct search *search)
{
    int n = search->size, m = n - 1;
    double spread = 0;
    g_autofree double *moments = linalg_zeros(n, n);
    for (int b = 0; b < search->block_count; b++) {
        search->request->read(search->request->data, n, search->blocks[b].nodes, moments);
        to_differences(n, moments, search->blocks[b].products);
        for (int e = 0; e < m * m; e++)
            spread +=
                search->blocks[b].products[e] * ((e % n == 0) - 1.0 / n) / m / search->block_count;
    }
    for (int b = 0; b < search->block_count && spread > 0; b++)
        for (int e = 0; e < m * m; e++)
            search->blocks[b].products[e] /= spread;
    return fmax(spread, 0);
}

struct variogram variogram_fit(const struct variogram_request *request)
{
    g_autofree struct search *search = g_new0(struct search, 1);
    search->request = request;
    search->embedding = graph_embedding(request->graph);
    search->base.spacing = search->base.extent = 1;
    search->size = MIN(request->count, BLOCK);
    double x[UNKNOWNS], spread = 0;
    for (int u = 0; u < UNKNOWNS; u++)
        x[u] = usual(u);
    if (request->count > 1) {
        choose_blocks(search);
        spread = read_products(search);
    }
    if (spread > 0)
        descend(search, x);
    struct variogram variogram = variogram_at(search, x);
    for (int s = 0; s < VARIOGRAM_SHAPES; s++)
        variogram.weight[s] *= spread;
    return variogram;
}

static void products_of_values(const void *data, int count, const int *nodes, double *out)
{
    const double *values = data;
    for (int j = 0; j < count; j++)
        for (int i = 0; i < count; i++)
            *out++ = (values[nodes[i]] - values[*nodes]) * (values[nodes[j]] - values[*nodes]);
}

struct variogram variogram_of_values(struct variogram_request request, const double *values)
{
    request.read = products_of_values;
    request.data = values;
    request.fields = 1;
    return variogram_fit(&request);
}
