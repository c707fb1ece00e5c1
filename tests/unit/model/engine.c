/* The engine's shortcuts against the Gaussian process written out in full. */
#include "../../../src/model/fit/likelihood.h"
#include "../../../src/model/infer/field.h"
#include "../../../src/model/infer/marginal.h"
#include "support.h"

#include <cblas.h>

enum { N = 70, W = 90, CELLS = W * W };

static struct prior *some_prior(const struct graph *graph, bool dense, GRand *generator)
{
    struct spatial_kernels *kernels = spatial_new(graph, dense);
    struct parameters parameters = {
        .noise = 0.05, .timescale = {INFINITY, 30 * HOUR, 2 * HOUR}, .period = DAY, .unit = 1};
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        for (int s = 0; s < SPATIAL_HISTORY; s++)
            parameters_add_term(&parameters, t, s, g_rand_double(generator) / 5);
    double node_scale[N];
    for (int i = 0; i < N; i++)
        node_scale[i] = g_rand_double_range(generator, 0.5, 2);
    struct prior *prior = prior_new(kernels, NULL, &parameters, node_scale);
    spatial_unref(kernels);
    return prior;
}

static double covariance(const struct prior *prior, int i, double t, int j, double s)
{
    static double workspace[N];
    double sum = 0;
    for (int temporal = 0; temporal < TEMPORAL_COUNT; temporal++)
        for (int which = 0; which < SPATIAL_HISTORY; which++) {
            double entry = 0;
            kernel_column(&prior->kernels->kernel[which], i, 1, &j, workspace, &entry);
            if (temporal != TEMPORAL_STILL && which != SPATIAL_LEVEL)
                entry *= prior->node_scale[i] * prior->node_scale[j];
            sum += parameters_weight(&prior->parameters, temporal, which) * entry *
                   temporal_correlation(&prior->parameters, temporal, t - s);
        }
    return sum;
}

static void assert_exact(struct posterior *posterior, double time)
{
    const struct prior *prior = posterior->prior;
    const struct observation *seen = posterior->observations;
    int count = posterior->count, probe = 7;
    static double gram[CELLS], cross[N][W], solved[N][W];
    for (int a = 0; a < count; a++) {
        for (int b = 0; b < count; b++)
            gram[a * count + b] =
                covariance(prior, seen[a].node, seen[a].time, seen[b].node, seen[b].time) +
                (a == b ? prior_noise(prior, seen[a].node) : 0);
        for (int i = 0; i < N; i++)
            cross[i][a] = covariance(prior, i, time, seen[a].node, seen[a].time);
    }
    g_assert_true(linalg_invert(count, gram, NULL));
    cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, count, N, 1, gram, count, cross[0], W, 0,
                solved[0], W);

    const double tolerance = 2e-6; /* sparse features are single precision */
    double mean[N], variance[N], column[N];
    field_moments(posterior, time, mean, variance);
    field_columns(posterior, time, 1, &probe, column);
    for (int i = 0; i < N; i++) {
        double wanted = 0;
        for (int a = 0; a < count; a++)
            wanted += solved[i][a] * seen[a].value;
        g_assert_cmpfloat_with_epsilon(mean[i], wanted, 10 * tolerance);
        g_assert_cmpfloat_with_epsilon(variance[i],
                                       covariance(prior, i, time, i, time) -
                                           cblas_ddot(count, solved[i], 1, cross[i], 1),
                                       10 * tolerance);
        g_assert_cmpfloat_with_epsilon(column[i],
                                       covariance(prior, i, time, probe, time) -
                                           cblas_ddot(count, solved[i], 1, cross[probe], 1),
                                       10 * tolerance);
    }
}

static void follow_arrivals(bool dense)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autoptr(Graph) graph = scattered(N, 1);
    struct prior *prior = some_prior(graph, dense, generator);
    struct observation observations[W];
    for (int w = 0; w < W; w++) { /* many are late */
        double time = T0 + HOUR * (w / 2.0 + 5 * g_rand_double(generator));
        observations[w] = (struct observation){time, random_normal(generator), 1,
                                               g_rand_int_range(generator, 0, N)};
    }
    struct posterior *posterior = posterior_new(prior, observations, 20);
    for (int w = 20; w < W; w++) {
        struct sample coming[15];
        for (int b = 0; w % 20 == 2 && b < 15; b++)
            coming[b] = (struct sample){observations[MIN(w + b, W - 1)].time, NAN,
                                        observations[MIN(w + b, W - 1)].node};
        if (w % 20 == 2)
            posterior_expect(posterior, coming, 15, NULL);
        if (w % 7 != 3) /* some that were expected stay away */
            posterior_add(posterior, &observations[w]);
        if (w < 24 || w % 40 == 9)
            assert_exact(posterior, posterior->latest);
    }
    assert_exact(posterior, posterior->latest + 7 * HOUR);
    assert_exact(posterior, T0 + 11 * HOUR);
    posterior_free(posterior);
    prior_unref(prior);
}

static void dense_posterior_is_exact(void)
{
    follow_arrivals(true);
}

static void sparse_posterior_is_exact(void)
{
    follow_arrivals(false);
}

static void compare_gradient(bool dense)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    g_autoptr(Graph) graph = scattered(N, 2);
    struct prior *prior = some_prior(graph, dense, generator);
    struct sample samples[W];
    for (int w = 0; w < W; w++)
        samples[w] =
            (struct sample){T0 + HOUR * floor(w / 3.0), random_normal(generator), w * 11 % N};
    struct block *block = block_new(samples, W, prior->kernels, NULL);
    struct slopes slopes = {0};
    static double gram[CELLS];
    double values[W], solved[W], log_determinant = 0;
    for (int a = 0; a < W; a++) {
        values[a] = samples[a].value;
        for (int b = 0; b < W; b++)
            gram[a * W + b] = covariance(prior, samples[a].node, samples[a].time, samples[b].node,
                                         samples[b].time) +
                              (a == b ? prior_noise(prior, samples[a].node) : 0);
    }
    g_assert_true(linalg_invert(W, gram, &log_determinant));
    cblas_dsymv(CblasColMajor, CblasLower, W, 1, gram, W, values, 1, 0, solved, 1);
    g_assert_cmpfloat_with_epsilon(block_cost(block, &prior->parameters, prior->node_scale),
                                   (cblas_ddot(W, values, 1, solved, 1) + log_determinant) / 2,
                                   1e-8);
    block_add_slopes(block, &prior->parameters, &slopes);

    const double step = 1e-5;
    for (int x = 0; x < UNKNOWN_WEIGHTS + prior->parameters.term_count; x++) {
        if (x == UNKNOWN_WEIGHTS) /* the flat level, which is not fitted */
            continue;
        double cost[2];
        for (int side = 0; side < 2; side++) {
            struct parameters parameters = prior->parameters;
            *evidence_unknown(&parameters, x) *= exp(side ? step : -step);
            cost[side] = block_cost(block, &parameters, prior->node_scale);
        }
        g_assert_cmpfloat_with_epsilon(slopes.gradient[x], (cost[1] - cost[0]) / (2 * step), 1e-5);
    }
    block_free(block);
    prior_unref(prior);
}

static void gradient_matches_differences(void)
{
    compare_gradient(true);
    compare_gradient(false);
}

static void a_warp_is_undone(void)
{
    const struct warp warps[] = {{3, 10, 16}, {13, -10, 4}};
    for (int k = 0; k < 2; k++)
        for (int y = -5; y < 20; y++) {
            double mean = warp_forward(&warps[k], y + 0.5), sd = 1e-6;
            marginal_moments(
                &(struct marginal){&warps[k], &(struct bounds){-INFINITY, INFINITY}, mean, sd},
                &mean, &sd);
            g_assert_cmpfloat_with_epsilon(mean, y + 0.5, 1e-8);
            g_assert_cmpfloat_with_epsilon(sd * warp_slope(&warps[k], y + 0.5), 1e-6, 1e-10);
        }
}

static void quick_orders_agree_with_a_sort(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    for (int count = 1; count < 300; count++) {
        struct sample samples[300], sorted[300];
        double values[300], copy[300], share = count % 10 ? g_rand_double(generator) : 1;
        for (int k = 0; k < count; k++) {
            values[k] = copy[k] = g_rand_int_range(generator, 0, count % 2 ? 5 : 1000);
            int time = count % 7 ? k / 60 : g_rand_int_range(generator, 0, 3);
            samples[k] = sorted[k] = (struct sample){
                time, values[k], g_rand_int_range(generator, 0, count % 3 ? 200 : 2)};
        }
        g_assert_cmpfloat(linalg_select(count, values, share), ==,
                          linalg_quantile(count, copy, share));
        series_sort(samples, count);
        qsort(sorted, count, sizeof *sorted, sample_order);
        for (int k = 0; k < count; k++)
            g_assert_cmpint(sample_order(&samples[k], &sorted[k]), ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/engine/dense_posterior_is_exact", dense_posterior_is_exact);
    g_test_add_func("/engine/sparse_posterior_is_exact", sparse_posterior_is_exact);
    g_test_add_func("/engine/gradient_matches_differences", gradient_matches_differences);
    g_test_add_func("/engine/a_warp_is_undone", a_warp_is_undone);
    g_test_add_func("/engine/quick_orders_agree_with_a_sort", quick_orders_agree_with_a_sort);
    return g_test_run();
}
