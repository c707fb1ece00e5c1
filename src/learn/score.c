#include "pairs.h"
#include "sources.h"
#include "spectrum.h"

#include "sonde/learn.h"
#include "sonde/linalg.h"

#include <cblas.h>
#include <math.h>

static double total_weight(int count, const struct edge *edges)
{
    double sum = 0;
    for (int e = 0; e < count; e++)
        sum += edges[e].weight;
    return sum;
}

static double entropy(int count, const double *shares)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum -= shares[k] > 0 ? shares[k] * log(shares[k]) : 0;
    return sum;
}

/* 2 I(found; true) / (H(found) + H(true)), from the shares of all pairs. */
static double normalised_information(double found, double truth, double both)
{
    double apart = entropy(4, (double[]){found, 1 - found, truth, 1 - truth});
    double joint =
        entropy(4, (double[]){both, found - both, truth - both, 1 - found - truth + both});
    return apart > 0 ? fmax(2 * (apart - joint) / apart, 0) : found == truth;
}

struct recovery score_recovery(int node_count, int found_count, const struct edge *found,
                               int true_count, const struct edge *truth)
{
    double found_sum = total_weight(found_count, found), true_sum = total_weight(true_count, truth);
    double both = 0, wrong = 0, whole = 0, pairs = (double)pair_count(node_count);
    for (int f = 0, t = 0; f < found_count || t < true_count;) {
        int64_t a =
            f < found_count ? (int64_t)found[f].source * node_count + found[f].target : INT64_MAX;
        int64_t b =
            t < true_count ? (int64_t)truth[t].source * node_count + truth[t].target : INT64_MAX;
        double estimate = a <= b ? found[f++].weight / found_sum : 0;
        double exact = b <= a ? truth[t++].weight / true_sum : 0;
        both += a == b;
        wrong += pow(estimate - exact, 2);
        whole += exact * exact;
    }
    return (struct recovery){
        .precision = both / MAX(found_count, 1),
        .recall = both / MAX(true_count, 1),
        .f_measure = 2 * both / MAX(found_count + true_count, 1),
        .nmi = normalised_information(found_count / pairs, true_count / pairs, both / pairs),
        .weight_error = whole > 0 ? sqrt(wrong / whole) : found_count > 0,
    };
}

/* Sets G = D'D and c = D'x over the nodes that have a value, and returns |x|^2. */
static double project_signal(int n, const double *kernel, const double *x, double *gram, double *c)
{
    g_autofree double *rows = linalg_zeros(n, n);
    double energy = 0;
    int present = 0;
    memset(c, 0, n * sizeof(double));
    for (size_t i = 0; i < (size_t)n; i++) {
        if (isnan(x[i]))
            continue;
        cblas_dcopy(n, kernel + i * n, 1, rows + (size_t)present++ * n, 1);
        cblas_daxpy(n, x[i], kernel + i * n, 1, c, 1);
        energy += x[i] * x[i];
    }
    multiply(PLAIN_TURNED, n, n, present, 1, rows, rows, 0, gram);
    return energy;
}

bool score_approximation(const struct graph *graph, double tau, const struct signals *signals,
                         int atoms, double *errors, GError **error)
{
    int n = graph->node_count;
    if (n > LEARN_MAX_NODES || atoms > MAX_SLOTS)
        return fail(error, SONDE_ERROR_TOO_LARGE,
                    "approximation takes at most %d nodes and %d atoms", LEARN_MAX_NODES,
                    MAX_SLOTS);
    g_autofree double *kernel = graph_laplacian(graph, false);
    g_autoptr(Spectrum) spectrum = spectrum_new(n);
    if (!spectrum_of_matrix(spectrum, kernel, error))
        return false;
    double trace = 2 * total_weight(graph->edge_count, graph->edges), energy = 0;
    spectrum_kernel(spectrum, trace > 0 ? tau * n / trace : 0, kernel);

    g_autofree double *gram = linalg_zeros(n, n + 1);
    g_autofree double *scratch = dictionary_scratch(n);
    struct dictionary dictionary = {n, gram, 1e-9, scratch};
    double *c = gram + (size_t)n * n;
    memset(errors, 0, atoms * sizeof(double));
    for (size_t t = 0; t < (size_t)signals->count; t++) {
        double left = project_signal(n, kernel, signals->values + t * n, gram, c);
        int slots[MAX_SLOTS];
        energy += left;
        for (int k = 0; k < atoms; k++) {
            left -= sources_choose(&dictionary, c, k + 1, slots, k);
            errors[k] += fmax(left, 0);
        }
    }
    cblas_dscal(atoms, energy > 0 ? 1 / energy : 0, errors, 1);
    return true;
}
