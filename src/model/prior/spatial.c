#include "spatial.h"

#include "../constants.h"
#include "knots.h"
#include "landmarks.h"
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

static struct spatial_kernels *no_kernels(int n)
{
    struct spatial_kernels *kernels = g_atomic_rc_box_new0(struct spatial_kernels);
    kernels->node_count = n;
    for (int s = 0; s < SPATIAL_HISTORY; s++)
        kernels->kernel[s].node_count = n;
    return kernels;
}

static double *add_dense(struct spatial_kernels *kernels, int which, size_t order)
{
    return kernels->kernel[which].dense = linalg_zeros(order, order);
}

/* Matern kernels of distance among n points, at ranges from their spacing to their extent: 3/2 for
 * the shortest, the smoother 5/2 for the rest. False if all are in one place. */
static bool add_distance_kernels(struct spatial_kernels *kernels, size_t n, const double *points)
{
    size_t spaced = 0;
    g_autofree double *distance = linalg_zeros(n, n);
    g_autofree double *nearest = linalg_zeros(n, 1);
    double squares = 0;
    for (size_t j = 0; j < n; j++) {
        double least = INFINITY;
        for (size_t i = 0; i < n; i++) {
            double d = distance[j * n + i] = distance_between(points + 3 * i, points + 3 * j);
            squares += d * d;
            least = d > 0 && d < least ? d : least;
        }
        if (isfinite(least))
            nearest[spaced++] = least;
    }
    if (spaced == 0)
        return false;
    double shortest = shortest_range * linalg_quantile(spaced, nearest, 0.5);
    double longest = fmax(longest_range * sqrt(squares) / (double)n, 2 * shortest);
    for (int k = 0; k < DISTANCE_KERNELS; k++) {
        double range = shortest * pow(longest / shortest, k / (DISTANCE_KERNELS - 1.0));
        double *kernel = add_dense(kernels, SPATIAL_DISTANCE + k, n);
        for (size_t j = 0; j < n; j++)
            for (size_t e = j * n + j; e < (j + 1) * n; e++)
                kernel[e] = matern(k > 0 ? 2 : 1, distance[e] / range);
        linalg_mirror((int)n, kernel);
    }
    return true;
}

static void scale_to_unit_diagonal(size_t n, double *kernel)
{
    g_autofree double *scale = linalg_zeros(n, 1);
    for (size_t i = 0; i < n; i++)
        scale[i] = 1 / sqrt(kernel[i * n + i]);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++)
            kernel[j * n + i] *= scale[i] * scale[j];
}

/* With x = L / median degree: the heat kernel exp(-t x), then graph Matern kernels
 * (kappa^2 + x)^-2, `count` in all. */
static void add_graph_kernels(struct spatial_kernels *kernels, const struct graph *graph, int count)
{
    static const double kappa_squared[FEATURE_LEVELS - 1] = {0.1, 0.01, 1, 0.001};
    int n = graph->node_count;
    double degree = graph_median_degree(graph);
    g_autofree double *basis = graph_laplacian(graph, false);
    g_autofree double *frequency = linalg_zeros(n, 1);
    g_autofree double *gain = linalg_zeros(n, 1);
    if (!linalg_eigen(n, basis, frequency))
        return;
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < n; i++) {
            double x = CLAMP(frequency[i] / degree, 0, 1e12);
            gain[i] = k == 0 ? fmax(exp(-heat_time * x), 1e-30) : pow(kappa_squared[k - 1] + x, -2);
        }
        double *kernel = add_dense(kernels, SPATIAL_SMOOTH + k, n);
        linalg_compose(n, basis, gain, kernel);
        scale_to_unit_diagonal(n, kernel);
    }
}

static void add_dense_kernels(struct spatial_kernels *kernels, const struct graph *graph,
                              const double *points)
{
    bool placed = points && add_distance_kernels(kernels, graph->node_count, points);
    if (graph->edge_count > 0)
        add_graph_kernels(kernels, graph, FEATURE_LEVELS - (placed ? DISTANCE_KERNELS : 0));
}

/* The same kernels of distance, among knots. Landmarks in space take the scales below the knots'
 * spacing, and landmarks along the edges whatever else those have to say. */
static void add_sparse_kernels(struct spatial_kernels *kernels, const struct graph *graph,
                               const double *points)
{
    enum { LEAST_ALONG_EDGES = 3 };
    int n = graph->node_count, used = 0;
    bool along_edges = graph->edge_count > 0 && !graph->edges_derived;
    double knots[3 * MOST_KNOTS];
    int knot_count = points ? knots_choose(n, points, knots) : 0;
    if (points && add_distance_kernels(kernels, knot_count, knots)) {
        kernels->knots = knots_interpolation(knot_count, knots, n, points);
        features_arrange(kernels->knots, n, kernels->locality, kernels->order, true);
        for (int k = 0; k < DISTANCE_KERNELS; k++)
            kernel_interpolate(&kernels->kernel[SPATIAL_DISTANCE + k], kernels->knots);
        used = kernels->levels_in_space = landmarks_in_space(
            graph, points, FEATURE_LEVELS - (along_edges ? LEAST_ALONG_EDGES : 0), kernels->levels);
    }
    if (along_edges)
        landmarks_along_edges(graph, FEATURE_LEVELS - used, kernels->levels + used);
    for (int l = 0; l < FEATURE_LEVELS && kernels->levels[l]; l++) {
        features_arrange(kernels->levels[l], n, kernels->locality, kernels->order, false);
        kernels->kernel[SPATIAL_SMOOTH + l].levels[l].features = kernels->levels[l];
        kernels->kernel[SPATIAL_SMOOTH + l].levels[l].weight = 1;
    }
}

/* The product of two nodes' standardised elevations: a lapse rate of unknown size. */
static void add_elevation(struct spatial_kernels *kernels, const struct graph *graph)
{
    double mean = 0, sd = graph_elevation_spread(graph, &mean);
    if (sd == 0)
        return;
    struct kernel *kernel = &kernels->kernel[SPATIAL_ELEVATION];
    kernel->factors[FACTOR_ELEVATION].modes = kernels->elevation = modes_new(graph->node_count, 1);
    kernel->factors[FACTOR_ELEVATION].weight = 1;
    kernel->own = linalg_zeros(graph->node_count, 1);
    for (int i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].has_elevation)
            kernels->elevation->values[i] = (graph->nodes[i].elevation - mean) / sd;
        else
            kernel->own[i] = 1; /* it may lie at any */
}

static void take_stock(struct spatial_kernels *kernels)
{
    size_t n = kernels->node_count, features = kernels->knots != NULL;
    for (int l = 0; l < FEATURE_LEVELS; l++)
        features += kernels->levels[l] != NULL;
    kernels->bytes = n * (2 * sizeof(int) + features * sizeof(struct feature_row) +
                          (kernels->elevation ? 2 * sizeof(double) : 0));
    for (int s = SPATIAL_DISTANCE; s < SPATIAL_HISTORY; s++) {
        kernels->bytes += kernel_bytes(&kernels->kernel[s]);
        kernels->smooth_count += !kernel_is_zero(&kernels->kernel[s]);
    }
}

struct spatial_kernels *spatial_new(const struct graph *graph, bool dense)
{
    struct spatial_kernels *kernels = no_kernels(graph->node_count);
    kernels->kernel[SPATIAL_LEVEL].constant = 1;
    kernels->kernel[SPATIAL_LOCAL].identity = 1;
    kernels->locality = landmarks_locality(graph);
    kernels->order = g_new(int, (unsigned)graph->node_count);
    for (int i = 0; i < graph->node_count; i++)
        kernels->order[kernels->locality[i]] = i;
    kernels->dense = dense;
    g_autofree double *points = graph->coordinates ? graph_points(graph) : NULL;
    (dense ? add_dense_kernels : add_sparse_kernels)(kernels, graph, points);
    add_elevation(kernels, graph);
    take_stock(kernels);
    return kernels;
}

static double polynomial(int terms, const double *coefficients, double x)
{
    double sum = 0;
    while (terms-- > 0)
        sum = sum * x + coefficients[terms];
    return sum;
}

static double filter_gain(const struct filter *filter, double frequency, double highest)
{
    if (filter->kind == FILTER_HIGH_PASS) {
        double passed =
            frequency > 0 ? 1 / (1 + pow(filter->cutoff * highest / frequency, filter->order)) : 0;
        return filter->floor + (1 - filter->floor) * passed;
    }
    double gain = polynomial(filter->numerator_terms, filter->numerator, frequency);
    if (filter->denominator_terms > 0)
        gain /= polynomial(filter->denominator_terms, filter->denominator, frequency);
    return gain;
}

/* Turns the frequencies into h^-2. */
static bool filter_spectrum(const struct graph *graph, const struct filter *filter,
                            double *spectrum, GError **error)
{
    double highest = spectrum[graph->node_count - 1];
    for (int i = 0; i < graph->node_count; i++) {
        double frequency = i < graph->component_count ? 0 : fmax(spectrum[i], 0);
        double gain = filter_gain(filter, frequency, highest);
        if (frequency == 0 && !(gain > 0))
            return fail(error, SONDE_ERROR_INVALID,
                        "model.filter needs a gain above zero at frequency 0, or the prior is "
                        "improper; it has %g",
                        gain);
        if (!(fabs(gain) > 1e-50 && fabs(gain) < 1e50))
            return fail(error, SONDE_ERROR_INVALID,
                        "model.filter has gain %g at the graph's frequency %g; its size must be "
                        "between 1e-50 and 1e50",
                        gain, frequency);
        spectrum[i] = 1 / (gain * gain);
    }
    return true;
}

struct spatial_kernels *spatial_from_filter(const struct graph *graph, const struct filter *filter,
                                            GError **error)
{
    int n = graph->node_count;
    g_autofree double *basis = graph_laplacian(graph, filter->normalised_laplacian);
    g_autofree double *spectrum = linalg_zeros(n, 1);
    if (!linalg_eigen(n, basis, spectrum)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "the Laplacian of these edge weights has no computable spectrum");
        return NULL;
    }
    if (!filter_spectrum(graph, filter, spectrum, error))
        return NULL;
    struct spatial_kernels *kernels = no_kernels(n);
    linalg_compose(n, basis, spectrum, add_dense(kernels, SPATIAL_SMOOTH, n));
    take_stock(kernels);
    return kernels;
}

struct spatial_kernels *spatial_ref(struct spatial_kernels *kernels)
{
    return g_atomic_rc_box_acquire(kernels);
}

static void clear(void *data)
{
    struct spatial_kernels *kernels = data;
    for (int s = 0; s < SPATIAL_HISTORY; s++)
        kernel_clear(&kernels->kernel[s]);
    for (int l = 0; l < FEATURE_LEVELS; l++)
        g_free(kernels->levels[l]);
    g_free(kernels->knots);
    g_free(kernels->elevation);
    g_free(kernels->locality);
    g_free(kernels->order);
}

void spatial_unref(struct spatial_kernels *kernels)
{
    g_atomic_rc_box_release_full(kernels, clear);
}
