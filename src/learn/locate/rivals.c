/* A smooth rival is warp(signal) ~ N(level, s^2 (K + nugget I)), with K a function of the
 * Laplacian or of distance. The level and s are integrated out, and the rest is averaged over a
 * grid. A large graph is cut into independent patches, which keeps the cost linear and can only
 * understate the evidence. */
#include "rivals.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum { WHOLE_GRAPH = 256, PATCH = 40, WARPS = 4, NUGGETS = 10 };
enum { GRAPH_KERNELS = 5, SPACE_KERNELS = 2, KERNELS = GRAPH_KERNELS + SPACE_KERNELS };

/* Of the Laplacian's eigenvalue: three heat kernels, and two rougher Matern ones. */
static double spectral_density(int kernel, double eigenvalue)
{
    static const double reach[GRAPH_KERNELS] = {1.5, 6, 24, 3, 30};
    double x = reach[kernel] * fmax(eigenvalue, 0);
    return kernel < 3 ? exp(-x) : pow(1 + x, -2);
}

/* Gaussian, over a part of the network and over far more than all of it. The latter gives slopes,
 * which the Laplacian takes for rough at the network's edge. */
static double space_correlation(int kernel, const double *a, const double *b)
{
    static const double range[SPACE_KERNELS] = {0.5, 4}; /* in extents */
    double squares = 0;
    for (int k = 0; k < 3; k++)
        squares += pow((a[k] - b[k]) / range[kernel], 2);
    return exp(-squares);
}

/* With C = K + nugget I, summed over the patches. */
struct sums {
    double log_determinant, ones;        /* log det C and 1' C^-1 1 */
    double cross[WARPS], squares[WARPS]; /* 1' C^-1 y and y' C^-1 y */
};

struct smooth {
    const struct graph *graph;
    const double *read, *points; /* the latter NULL without coordinates */
    double *warped;              /* nodes x WARPS */
    double weight_scale;         /* to a trace of N */
    int *place; /* 1 + each node's place in the order of the patches; 0 until it has one */
    double *vectors, *kernel, *covariance, *values, *gains; /* for one patch */
    struct sums sums[KERNELS][NUGGETS];
};

static double log_sum(double a, double b)
{
    return fmax(a, b) + log1p(exp(-fabs(a - b)));
}

/* The background, or the median that stands in for it. */
static double centre_of(const struct survey *survey)
{
    g_autofree double *values = linalg_zeros(survey->observed, 1);
    size_t count = 0;
    for (int i = 0; i < survey->diffusion->graph->node_count; i++)
        if (survey->read[i] > 0)
            values[count++] = survey->signal[i];
    return survey->fits_background ? linalg_quantile(count, values, 0.5) : 0;
}

/* asinh((x - centre) / knee) for ever sharper knees, scaled to a Jacobian of 1. */
static double *warp(const struct survey *survey, double centre)
{
    size_t n = survey->diffusion->graph->node_count, count = survey->observed;
    double *warped = linalg_zeros(n, WARPS);
    memcpy(warped, survey->signal, n * sizeof(double));
    for (int w = 1; w < WARPS; w++) {
        double knee = pow(4, 1 - w) / sqrt((double)count), log_stretch = 0, *y = warped + w * n;
        for (size_t i = 0; i < n; i++) {
            y[i] = asinh((survey->signal[i] - centre) / knee);
            log_stretch += survey->read[i] * log(hypot(survey->signal[i] - centre, knee));
        }
        cblas_dscal((int)n, exp(log_stretch / (double)count), y, 1);
    }
    return warped;
}

/* Adds the nodes that were read, whose covariance has been diagonalised. */
static void add_spectrum(struct smooth *r, int count, const int *nodes, struct sums *sums)
{
    for (size_t a = 0; a < (size_t)count; a++) {
        double one = 0, y[WARPS] = {0};
        for (int i = 0; i < count; i++) {
            double u = r->covariance[a * count + i];
            one += u;
            for (size_t w = 0; w < WARPS; w++)
                y[w] += u * r->warped[w * r->graph->node_count + nodes[i]];
        }
        double nugget = 5;
        for (struct sums *s = sums; s < sums + NUGGETS; s++) {
            nugget /= 5;
            double variance = fmax(r->gains[a], 0) + nugget;
            s->log_determinant += log(variance);
            s->ones += one * one / variance;
            for (int w = 0; w < WARPS; w++) {
                s->cross[w] += one * y[w] / variance;
                s->squares[w] += y[w] * y[w] / variance;
            }
        }
    }
}

static bool add_in_space(struct smooth *r, int count, const int *nodes)
{
    for (int k = 0; k < SPACE_KERNELS && r->points && count > 0; k++) {
        for (int i = 0; i < count; i++)
            for (int j = 0; j < count; j++)
                r->covariance[i * count + j] = space_correlation(
                    k, r->points + 3 * (size_t)nodes[i], r->points + 3 * (size_t)nodes[j]);
        if (!linalg_eigen(count, r->covariance, r->gains))
            return false;
        add_spectrum(r, count, nodes, r->sums[GRAPH_KERNELS + k]);
    }
    return true;
}

/* The patch is order[first .. first + size - 1]. */
static bool add_patch(struct smooth *r, const int *order, int first, int size)
{
    const struct graph *graph = r->graph;
    int count = 0, nodes[WHOLE_GRAPH] = {0}, rows[WHOLE_GRAPH] = {0};
    memset(r->vectors, 0, sizeof(double) * size * size);
    for (int i = 0; i < size; i++) {
        int node = order[first + i];
        for (int e = graph->first[node]; e < graph->first[node + 1]; e++) {
            int j = r->place[graph->neighbour[e]] - 1 - first;
            if (j < 0)
                continue;
            r->vectors[i * size + j] = -r->weight_scale * graph->neighbour_weight[e];
            r->vectors[i * size + i] += r->weight_scale * graph->neighbour_weight[e];
        }
        nodes[count] = node;
        rows[count] = i;
        count += r->read[node] > 0;
    }
    if (count > 0 && !linalg_eigen(size, r->vectors, r->values))
        return false;
    for (int k = 0; k < GRAPH_KERNELS && count > 0; k++) {
        for (int a = 0; a < size; a++)
            r->gains[a] = spectral_density(k, r->values[a]);
        if (count == size) {
            memcpy(r->covariance, r->vectors, sizeof(double) * size * size);
        } else {
            linalg_compose(size, r->vectors, r->gains, r->kernel);
            for (int i = 0; i < count; i++)
                for (int j = 0; j < count; j++)
                    r->covariance[i * count + j] = r->kernel[rows[i] * size + rows[j]];
            if (!linalg_eigen(count, r->covariance, r->gains))
                return false;
        }
        add_spectrum(r, count, nodes, r->sums[k]);
    }
    return add_in_space(r, count, nodes);
}

/* Grows each patch breadth first from the nodes that are left. */
static bool add_patches(struct smooth *r, int most)
{
    const struct graph *graph = r->graph;
    g_autofree int *order = g_new0(int, graph->node_count);
    for (int first = 0, end = 0, root = 0; first < graph->node_count; first = end) {
        for (int k = first; k < graph->node_count && end - first < most; k++) {
            if (k == end) {
                while (r->place[root])
                    root++;
                order[end++] = root;
                r->place[root] = end;
            }
            for (int e = graph->first[order[k]]; e < graph->first[order[k] + 1]; e++) {
                if (r->place[graph->neighbour[e]] || end - first == most)
                    continue;
                order[end++] = graph->neighbour[e];
                r->place[graph->neighbour[e]] = end;
            }
        }
        if (!add_patch(r, order, first, end - first))
            return false;
    }
    return true;
}

static double log_likelihood(const struct survey *survey, const struct sums *s, int w)
{
    double squares = s->squares[w], volume = s->log_determinant;
    if (survey->fits_background) {
        squares -= s->cross[w] * s->cross[w] / s->ones;
        volume += log(s->ones / survey->observed);
    }
    return -(volume + (survey->observed - survey->fits_background) * log(fmax(squares, 1e-13))) / 2;
}

static double smooth_evidence(const struct survey *survey, double centre)
{
    const struct graph *graph = survey->diffusion->graph;
    size_t most = graph->node_count <= WHOLE_GRAPH ? graph->node_count : PATCH;
    g_autofree double *warped = warp(survey, centre);
    g_autofree double *work = linalg_zeros(most, 3 * most + 2);
    g_autofree int *place = g_new0(int, graph->node_count);
    g_autofree double *points = graph->coordinates == COORDINATES_NONE ? NULL : graph_points(graph);
    double *squares = work + 2 * most;
    struct smooth r = {
        .graph = graph,
        .read = survey->read,
        .points = points,
        .warped = warped,
        .weight_scale = survey->diffusion->unit * survey->diffusion->half_range,
        .place = place,
        .vectors = squares,
        .kernel = squares + most * most,
        .covariance = squares + 2 * most * most,
        .values = work,
        .gains = work + most,
    };
    if (!add_patches(&r, (int)most))
        return 0;
    int kernels = points ? KERNELS : GRAPH_KERNELS;
    double total = -INFINITY;
    for (int k = 0; k < kernels; k++)
        for (int g = 0; g < NUGGETS; g++)
            for (int w = 0; w < WARPS; w++)
                total = log_sum(total, log_likelihood(survey, &r.sums[k][g], w));
    return total - log(kernels * NUGGETS * WARPS);
}

/* Each reading is noise or, by some chance, a spike of any order of magnitude. Where most are zero,
 * as with rain, a few sources fit the few others whatever they are, and this fits them as well. The
 * noise is the diffusion's, so that the zeros favour neither. */
static double spiky_evidence(const struct survey *survey, double centre, double sd)
{
    enum { CHANCES = 8 };
    const double least = 0.003; /* of a signal of unit energy */
    double sums[CHANCES] = {0}, total = -INFINITY, root = sqrt(2 * G_PI);
    double sizes = (survey->positive ? 1 : 2) * log1p(1 / least);
    for (int i = 0; i < survey->diffusion->graph->node_count; i++) {
        double x = survey->signal[i] - centre, spike = 1 / (fabs(x) + least) / sizes;
        double noise = exp(-x * x / (2 * sd * sd)) / (root * sd);
        for (int c = 0; c < CHANCES && survey->read[i] > 0; c++)
            sums[c] += log(noise + ldexp(spike - noise, -1 - c));
    }
    for (int c = 0; c < CHANCES; c++)
        total = log_sum(total, sums[c]);
    /* Laplace's integrals over log sd and the background, less white noise's evidence. */
    int sign;
    double half = (survey->observed - survey->fits_background) / 2.0;
    return total - log(CHANCES) + log(root / sqrt(4 * half)) +
           survey->fits_background * log(root * sd) -
           (lgamma_r(half, &sign) - G_LN2 - half * log(G_PI));
}

struct rivals rivals_weigh(const struct survey *survey, double noise_sd)
{
    double centre = centre_of(survey);
    return (struct rivals){smooth_evidence(survey, centre),
                           spiky_evidence(survey, centre, noise_sd), centre};
}
