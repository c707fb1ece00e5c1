#include "samplers.h"

#include "shapes.h"
#include "sonde/linalg.h"

#include <cblas.h>
#include <math.h>

enum { PROXY_ORDER = 2, POWER_STEPS = 200 };

struct samplers {
    int node_count;
    double *local_uncertainty;
    /* The inverse of L^2k without the rows and columns of the nodes ordered so far, which are 0. */
    double *inverse;
    int *order, ordered;
};

static struct samplers *obtain(struct samplers **samplers, const struct graph *graph)
{
    if (!*samplers) {
        *samplers = g_new0(struct samplers, 1);
        (*samplers)->node_count = graph->node_count;
    }
    return *samplers;
}

void samplers_free(struct samplers *samplers)
{
    if (!samplers)
        return;
    g_free(samplers->local_uncertainty);
    g_free(samplers->inverse);
    g_free(samplers->order);
    g_free(samplers);
}

size_t samplers_bytes(const struct samplers *samplers)
{
    size_t n = samplers ? samplers->node_count : 0;
    return sizeof(double) * n * (samplers && samplers->inverse ? n + 2 : 1);
}

const double *samplers_local_uncertainty(struct samplers **samplers, const struct graph *graph,
                                         const struct filter *filter)
{
    struct samplers *s = obtain(samplers, graph);
    struct shapes *shapes = s->local_uncertainty ? NULL : shapes_from_filter(graph, filter, NULL);
    if (shapes) {
        s->local_uncertainty = linalg_zeros(s->node_count, 1);
        for (int i = 0; i < s->node_count; i++)
            s->local_uncertainty[i] = kernel_diagonal(&shapes->kernels[SHAPE_SPATIAL], i);
        shapes_unref(shapes);
    }
    return s->local_uncertainty;
}

static void start_order(struct samplers *s, const struct graph *graph)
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
static void extend_order(struct samplers *s)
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

int samplers_spectral_proxy(struct samplers **samplers, const struct graph *graph, int place)
{
    struct samplers *s = obtain(samplers, graph);
    if (!s->inverse)
        start_order(s, graph);
    while (s->ordered <= place)
        extend_order(s);
    return s->order[place];
}
