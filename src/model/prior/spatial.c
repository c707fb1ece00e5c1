#include "spatial.h"

#include "../constants.h"
#include "landmarks.h"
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

static double *add_dense(struct spatial_kernels *kernels, int which)
{
    size_t n = kernels->node_count;
    kernels->bytes += n * n * sizeof(double);
    return kernels->kernel[which].dense = linalg_zeros(n, n);
}

/* Matern kernels of distance at `count` ranges, from the nodes' spacing to their extent: 3/2 for
 * the shortest, the smoother 5/2 for the rest. False if all nodes are in one place. */
static bool add_distance_kernels(struct spatial_kernels *kernels, const struct graph *graph,
                                 int count)
{
    size_t n = graph->node_count, spaced = 0;
    g_autofree double *points = graph_points(graph);
    g_autofree double *distance = linalg_zeros(n, n);
    g_autofree double *nearest = linalg_zeros(n, 1);
    double squares = 0;
    for (size_t j = 0; j < n; j++) {
        double least = INFINITY;
        for (size_t i = 0; i < n; i++) {
            const double *a = points + 3 * i, *b = points + 3 * j;
            double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
            double d = distance[j * n + i] = sqrt(x * x + y * y + z * z);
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
    for (int k = 0; k < count; k++) {
        double rate = sqrt(k > 0 ? 5 : 3) / (shortest * pow(longest / shortest, k / (count - 1.0)));
        double *kernel = add_dense(kernels, SPATIAL_SMOOTH + k);
        for (size_t j = 0; j < n; j++)
            for (size_t e = j * n + j; e < (j + 1) * n; e++)
                kernel[e] =
                    (1 + rate * distance[e] + (k > 0 ? pow(rate * distance[e], 2) / 3 : 0)) *
                    exp(-rate * distance[e]);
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

/* With x = L / median degree, from spatial kernel `first` on: the heat kernel exp(-t x), then graph
 * Matern kernels (kappa^2 + x)^-2. */
static void add_graph_kernels(struct spatial_kernels *kernels, const struct graph *graph, int first)
{
    static const double kappa_squared[FEATURE_LEVELS - 1] = {0.1, 0.01, 1, 0.001};
    int n = graph->node_count;
    double degree = graph_median_degree(graph);
    g_autofree double *basis = graph_laplacian(graph, false);
    g_autofree double *frequency = linalg_zeros(n, 1);
    g_autofree double *gain = linalg_zeros(n, 1);
    if (!linalg_eigen(n, basis, frequency))
        return;
    for (int k = 0; first + k < SPATIAL_HISTORY; k++) {
        for (int i = 0; i < n; i++) {
            double x = CLAMP(frequency[i] / degree, 0, 1e12);
            gain[i] = k == 0 ? fmax(exp(-heat_time * x), 1e-30) : pow(kappa_squared[k - 1] + x, -2);
        }
        double *kernel = add_dense(kernels, first + k);
        linalg_compose(n, basis, gain, kernel);
        scale_to_unit_diagonal(n, kernel);
    }
}

struct spatial_kernels *spatial_new(const struct graph *graph, bool dense)
{
    enum { DISTANCE_KERNELS = 3 };
    size_t n = graph->node_count;
    struct spatial_kernels *kernels = no_kernels((int)n);
    kernels->kernel[SPATIAL_LEVEL].constant = 1;
    kernels->kernel[SPATIAL_LOCAL].identity = 1;
    kernels->locality = landmarks_locality(graph);
    kernels->bytes = n * sizeof(int);
    kernels->dense = dense;
    if (dense) {
        bool placed = graph->coordinates != COORDINATES_NONE &&
                      add_distance_kernels(kernels, graph, DISTANCE_KERNELS);
        if (graph->edge_count > 0)
            add_graph_kernels(kernels, graph, SPATIAL_SMOOTH + (placed ? DISTANCE_KERNELS : 0));
    } else if (graph->edge_count > 0) {
        landmarks_features(graph, kernels->levels);
        for (int l = 0; l < FEATURE_LEVELS; l++) {
            kernels->kernel[SPATIAL_SMOOTH + l].levels[l].features = kernels->levels[l];
            kernels->kernel[SPATIAL_SMOOTH + l].levels[l].weight = 1;
            kernels->bytes += n * sizeof(struct feature_row);
        }
    }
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
    linalg_compose(n, basis, spectrum, add_dense(kernels, SPATIAL_SMOOTH));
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
    g_free(kernels->locality);
}

void spatial_unref(struct spatial_kernels *kernels)
{
    g_atomic_rc_box_release_full(kernels, clear);
}
