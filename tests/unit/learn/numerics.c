/* The learners' building blocks, each against an independent way to the same number. */
#include "../../../src/learn/descent.h"
#include "../../../src/learn/locate/diffusion.h"
#include "../../../src/learn/pairs.h"
#include "../../../src/learn/sources.h"
#include "graphs.h"

#include "sonde/base/random.h"
#include "sonde/learn/learn.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { N = 7, PAIRS = N * (N - 1) / 2 };

static void fill_normal(GRand *generator, int count, double *values)
{
    for (int k = 0; k < count; k++)
        values[k] = random_normal(generator);
}

static double misfit_at(struct descent *descent, const double *w, double *gradient)
{
    g_assert_true(spectrum_of_weights(descent->spectrum, w, NULL));
    return descent_evaluate(descent, descent->spectrum, gradient);
}

/* Complete, empty and star graphs have equal eigenvalues, where the plain quotient is 0/0. */
static void gradient_matches_differences(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autoptr(Descent) descent = descent_new(N);
    double h[N * N], w[PAIRS], gradient[PAIRS], unused[PAIRS];
    fill_normal(generator, N * N, descent->cross);
    fill_normal(generator, N * N, h);
    multiply(PLAIN_TURNED, N, N, N, 1, h, h, 0, descent->power);
    for (int shape = 0; shape < 4; shape++) {
        FOR_PAIRS (N, i, j, p)
            w[p] = (double[]){g_rand_double(generator), 0.3, 0, i == 0}[shape];
        misfit_at(descent, w, gradient);
        for (int p = 0; p < PAIRS; p++) {
            w[p] += 1e-5;
            double above = misfit_at(descent, w, unused);
            w[p] -= 2e-5;
            double below = misfit_at(descent, w, unused);
            w[p] += 1e-5;
            g_assert_cmpfloat_with_epsilon(gradient[p], (above - below) / 2e-5, 1e-6);
        }
    }
}

static double relative_distance(int count, double *found, const double *exact)
{
    cblas_daxpy(count, -1, exact, 1, found, 1);
    return cblas_dnrm2(count, found, 1) / cblas_dnrm2(count, exact, 1);
}

/* On a size that is no multiple of a panel's, with hubs, and from gentle weights to stiff ones. */
static void the_expansion_matches_the_spectrum(void)
{
    const int n = 170, columns = 70, pairs = (int)pair_count(n);
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    g_autoptr(Descent) d = descent_new(n);
    g_autoptr(Graph) graph = generate_barabasi_albert(generator, n, 2);
    fill_normal(generator, n * n, d->cross);
    for (int i = 0; i < n; i++) {
        int j = g_rand_int_range(generator, 0, n);
        d->power[i * n + j] = d->power[j * n + i] = random_normal(generator);
        d->power[i * n + i] = 3;
    }
    size_t square = (size_t)n * n, size = 2 * square + (size_t)n * columns;
    g_autofree double *x = linalg_zeros(n, columns), *exact = linalg_zeros(size, 2);
    double *found = exact + size;
    fill_normal(generator, n * columns, x);
    for (int k = 0; k < 4; k++) {
        for (const struct edge *e = graph->edges; e < graph->edges + graph->edge_count; e++) {
            int i = MIN(e->source, e->target), j = MAX(e->source, e->target);
            d->w[pairs - pair_count(n - i) + j - i - 1] = (double[]){0, 0.05, 0.3, 1}[k];
        }
        double misfit = misfit_at(d, d->w, d->gradient);
        descent_apply(d, exact, exact + square, columns, x, exact + 2 * square);

        g_assert_true(expansion_set(d->expansion, d->w, 1e-6));
        expansion_apply(d->expansion, found, found + square, columns, x, found + 2 * square);
        g_assert_cmpfloat(relative_distance((int)size, found, exact), <, 2e-5);
        expansion_set_moments(d->expansion, d->cross, d->power);
        g_assert_cmpfloat_with_epsilon(expansion_misfit(d->expansion, found, d->trial_gradient),
                                       misfit, 2e-3);
        g_assert_cmpfloat(relative_distance(pairs, d->trial_gradient, d->gradient), <, 0.02);
    }
    for (int p = 0; p < pairs; p++)
        d->w[p] = 0.01;
    g_assert_false(expansion_set(d->expansion, d->w, 1e-6));
}

/* On the simplex, the optimum's gradient is equal on the edges and no lower elsewhere. */
static void assert_optimal(const double *w, const double *gradient)
{
    g_assert_cmpfloat_with_epsilon(pairs_sum(N, w), N / 2.0, 1e-12);
    double level = gradient[cblas_idamax(PAIRS, w, 1)];
    for (int p = 0; p < PAIRS; p++) {
        g_assert_cmpfloat(w[p], >=, 0);
        g_assert_cmpfloat(gradient[p], >, level - 1e-10);
        g_assert_cmpfloat(w[p] * (gradient[p] - level), <, 1e-10);
    }
}

static void projections_are_optimal(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 50; trial++) {
        double b[PAIRS], w[PAIRS], gradient[PAIRS], laplacian[N * N];
        fill_normal(generator, PAIRS, b);
        cblas_dcopy(PAIRS, b, 1, w, 1);
        pairs_project(N, w);
        for (int p = 0; p < PAIRS; p++)
            gradient[p] = w[p] - b[p];
        assert_optimal(w, gradient);

        pairs_project_laplacian(N, b, w);
        pairs_laplacian(N, w, laplacian);
        pairs_adjoint(N, 1, laplacian, gradient);
        cblas_daxpy(PAIRS, -1, b, 1, gradient, 1);
        assert_optimal(w, gradient);
    }
}

static void chebyshev_matches_the_eigenvectors(void)
{
    enum { NODES = 120 };
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    struct graph *graphs[] = {
        generate_watts_strogatz(generator, NODES, 2, 0),
        generate_geometric(generator, NODES, 0.1, 0.05), /* in pieces */
        generate_barabasi_albert(generator, NODES, 2),
    };
    for (size_t g = 0; g < G_N_ELEMENTS(graphs); g++) {
        g_autoptr(Graph) graph = graphs[g];
        g_autofree double *matrix = graph_laplacian(graph, false);
        double unit = NODES / cblas_dasum(NODES, matrix, NODES + 1);
        g_autoptr(Spectrum) spectrum = spectrum_new(NODES);
        g_assert_true(spectrum_of_matrix(spectrum, matrix, NULL));
        g_autoptr(Diffusion) diffusion = diffusion_new(graph);
        for (int decade = -3; decade <= 3; decade++) {
            spectrum_kernel(spectrum, pow(10, decade) * unit, matrix);
            diffusion_set_scale(diffusion, pow(10, decade));
            for (int source = 0; source < NODES; source += 17) {
                double v[NODES] = {0};
                v[source] = 1;
                diffusion_apply(diffusion, v);
                for (int i = 0; i < NODES; i++)
                    g_assert_cmpfloat_with_epsilon(v[i], matrix[source * NODES + i], 1e-10);
            }
        }
    }
}

/* Two slots over N atoms have few enough states to weigh each one. */
static void gibbs_matches_enumeration(void)
{
    enum { SWEEPS = 20000 };
    const double noise = 0.5, log_odds = -1;
    g_autoptr(GRand) generator = g_rand_new_with_seed(4);
    double d[N * N], x[N], gram[N * N], c[N], exact[N + 1] = {0}, tally[2 * N] = {0}, total = 0;
    fill_normal(generator, N * N, d);
    fill_normal(generator, N, x);
    multiply(TURNED_PLAIN, N, N, N, 1, d, d, 0, gram);
    multiply(TURNED_PLAIN, N, 1, N, 1, d, x, 0, c);
    g_autofree double *scratch = dictionary_scratch(N);
    struct dictionary dictionary = {N, gram, 0.7, scratch};

    for (int a = EMPTY_SLOT; a < N; a++) {
        for (int b = EMPTY_SLOT; b < N; b++) {
            if (a == b && a != EMPTY_SLOT)
                continue;
            struct support s;
            sources_fit(&dictionary, c, 2, (int[]){a, b}, &s);
            double weight = exp(s.explained / (2 * noise) - s.log_volume / 2 + s.size * log_odds);
            exact[a + 1] += weight;
            exact[b + 1] += weight;
            total += weight;
        }
    }
    int slots[] = {EMPTY_SLOT, EMPTY_SLOT};
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        sources_sweep(&dictionary, c, noise, log_odds, 2, slots, generator, tally);
    for (int a = 0; a < N; a++)
        g_assert_cmpfloat_with_epsilon(tally[a] / SWEEPS, exact[a + 1] / total, 0.01);
}

static void generators_have_their_sizes(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(5);
    g_autoptr(Graph) world = generate_watts_strogatz(generator, 300, 6, 0.1);
    g_assert_cmpint(world->edge_count, ==, 900);
    int moved = 0;
    for (const struct edge *e = world->edges; e < world->edges + world->edge_count; e++)
        moved += e->target - e->source > 3 && e->target - e->source < 297;
    g_assert_cmpint(abs(moved - 90), <, 36); /* four standard deviations */

    g_autoptr(Graph) tree = generate_barabasi_albert(generator, 300, 1);
    g_assert_cmpint(tree->edge_count, ==, 299);
    g_assert_cmpint(tree->component_count, ==, 1);
    g_autoptr(Graph) chance = generate_erdos_renyi(generator, 100, 0.2);
    g_assert_cmpint(abs(chance->edge_count - 990), <, 113);
    g_autoptr(Graph) rbf = generate_rbf(generator, 20);
    g_assert_cmpint(rbf->edge_count, >, 30);
    for (int e = 0; e < rbf->edge_count; e++)
        g_assert_cmpfloat(rbf->edges[e].weight, >=, 0.75);
}

static void scores_of_a_ring_inside_a_wider_one(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(6);
    g_autoptr(Graph) ring = generate_watts_strogatz(generator, 9, 2, 0);
    g_autoptr(Graph) wide = generate_watts_strogatz(generator, 9, 4, 0);
    struct recovery score = score_recovery(ring, wide); /* 9 and 18 of 36 pairs */
    g_assert_cmpfloat(score.precision, ==, 1);
    g_assert_cmpfloat(score.recall, ==, 0.5);
    g_assert_cmpfloat_with_epsilon(score.f_measure, 2 / 3.0, 1e-12);
    g_assert_cmpfloat_with_epsilon(score.nmi, 2 * 0.311278 / 1.811278, 1e-6);
    g_assert_cmpfloat_with_epsilon(score.weight_error, 1, 1e-12);
    g_assert_cmpfloat_with_epsilon(score_recovery(wide, wide).nmi, 1, 1e-12);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/numerics/gradient", gradient_matches_differences);
    g_test_add_func("/numerics/expansion", the_expansion_matches_the_spectrum);
    g_test_add_func("/numerics/projections", projections_are_optimal);
    g_test_add_func("/numerics/chebyshev", chebyshev_matches_the_eigenvectors);
    g_test_add_func("/numerics/gibbs", gibbs_matches_enumeration);
    g_test_add_func("/numerics/generators", generators_have_their_sizes);
    g_test_add_func("/numerics/scores", scores_of_a_ring_inside_a_wider_one);
    return g_test_run();
}
