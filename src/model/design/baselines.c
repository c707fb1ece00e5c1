#include "baselines.h"

#include "../prior/spatial.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

enum { PROXY_ORDER = 2, POWER_STEPS = 200 };

struct baselines {
    int node_count;
    double *local_uncertainty;
    /* The inverse of L^2k without the rows and columns of the nodes ordered so far, which are 0. */
    double *inverse;
    int *order, ordered;
};

static struct baselines *obtain(struct baselines **baselines, const struct graph *graph)
{
    if (!*baselines) {
        *baselines = g_new0(struct baselines, 1);
        (*baselines)->node_count = graph->node_count;
    }
    return *baselines;
}

void baselines_free(struct baselines *baselines)
{
    if (!baselines)
        return;
    g_free(baselines->local_uncertainty);
    g_free(baselines->inverse);
    g_free(baselines->order);
    g_free(baselines);
}

size_t baselines_bytes(const struct baselines *baselines)
{
    size_t n = baselines ? baselines->node_count : 0;
    return sizeof(double) * n * (baselines && baselines->inverse ? n + 2 : 1);
}

const double *baselines_local_uncertainty(struct baselines **baselines, const struct graph *graph,
                                          const struct filter *filter)
{
    struct baselines *s = obtain(baselines, graph);
    struct spatial_kernels *kernels =
        s->local_uncertainty ? NULL : spatial_from_filter(graph, filter, NULL);
    if (kernels) {
        s->local_uncertainty = linalg_zeros(s->node_count, 1);
        for (int i = 0; i < s->node_count; i++)
            s->local_uncertainty[i] = kernel_diagonal(&kernels->kernel[SPATIAL_SMOOTH], i);
        spatial_unref(kernels);
    }
    return s->local_uncertainty;
}

static void start_order(struct baselines *s, const struct graph *graph)
{
    const double ridge = 1e-11; /* stands in for the zero frequencies */
    int n = s->node_count;
    g_autofree double *basis = graph_laplacian(graph, false);
    g_autofree double *gain = linalg_zeros(n, 1);
    double highest = linalg_eigen(n, basis, gain) ? gain[n - 1] + DBL_MIN : INFINITY;
    for (int i = 0; i < n; i++)
        gain[i] = 1 / (pow(gain[i] / highest, 2 * PROXY_ORDER) + ridge);
    s->inverse = linalg_zeros(n, n);
    s->order = g_new0(int, (unsigned)n);
    linalg_compose(n, basis, gain, s->inverse);
}

/* The smoothest signal that vanishes on the ordered nodes is the inverse's leading eigenvector;
 * the next node is where it is largest. */
static void extend_order(struct baselines *s)
{
    int n = s->node_count;
    g_autofree double *signal = linalg_zeros(n, 1);
    g_autofree double *image = linalg_zeros(n, 1);
    cblas_dcopy(n, s->inverse, n + 1, signal, 1);
    double growth = 0;
    for (int k = 0; k < POWER_STEPS; k++) {
        cblas_dsymv(CblasColMajor, CblasLower, n, 1, s->inverse, n, signal, 1, 0, image, 1);
        double before = growth;
        growth = cblas_dnrm2(n, image, 1);
        for (int i = 0; i < n; i++)
            signal[i] = image[i] / growth;
        if (fabs(growth - before) < 1e-5 * growth)
            break;
    }
    for (int i = 0; i < n; i++)
        signal[i] = fmax(fabs(signal[i]), 0); /* which also clears a NaN */
    for (int k = 0; k < s->ordered; k++)
        signal[s->order[k]] = -1;
    int node = 0;
    for (int i = 1; i < n; i++)
        if (signal[i] > signal[node])
            node = i;
    s->order[s->ordered++] = node;

    /* Deleting a row and column of a matrix is a Schur complement of its inverse. */
    double *column = s->inverse + (size_t)node * n;
    memcpy(image, column, n * sizeof(double));
    if (image[node] > 0)
        cblas_dger(CblasColMajor, n, n, -1 / image[node], image, 1, image, 1, s->inverse, n);
    for (size_t i = 0; i < (size_t)n; i++)
        column[i] = s->inverse[i * n + node] = 0;
}

int baselines_spectral_proxy(struct baselines **baselines, const struct graph *graph, int place)
{
    struct baselines *s = obtain(baselines, graph);
    if (!s->inverse)
        start_order(s, graph);
    while (s->ordered <= place)
        extend_order(s);
    return s->order[place];
}
