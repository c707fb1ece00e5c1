/* The paper preset against its equations, written out with N x N inverses. */
#include "support.h"

#include <cblas.h>

enum { N = 40, READINGS = 90, CELLS = N * N };

struct equations {
    double h2[CELLS], count[N], sum[N], squares, readings;
    double covariance[CELLS], mean[N];
};

/* C = (alpha H^2 + beta Psi'Psi)^-1, mu = beta C Psi'y */
static void solve(struct equations *e, double alpha, double beta)
{
    for (int k = 0; k < CELLS; k++)
        e->covariance[k] = alpha * e->h2[k] + (k / N == k % N ? beta * e->count[k % N] : 0);
    g_assert_true(linalg_invert(N, e->covariance, NULL));
    cblas_dsymv(CblasColMajor, CblasLower, N, beta, e->covariance, N, e->sum, 1, 0, e->mean, 1);
}

static void em_step(struct equations *e, double *alpha, double *beta)
{
    solve(e, *alpha, *beta);
    double signal = 0, noise = e->squares;
    for (int k = 0; k < CELLS; k++)
        signal += e->h2[k] * (e->covariance[k] + e->mean[k / N] * e->mean[k % N]);
    for (int i = 0; i < N; i++)
        noise += e->count[i] * (e->mean[i] * e->mean[i] + e->covariance[i * N + i]) -
                 2 * e->sum[i] * e->mean[i];
    *alpha = N / signal;
    *beta = e->readings / noise;
}

static void compare(struct filter filter, double (*gain)(double frequency, double highest),
                    uint32_t seed)
{
    g_auto(Driver) driver = driver_new(scattered(N, seed), PAPER(filter));
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    g_autofree double *basis = graph_laplacian(driver.graph, filter.normalised_laplacian);
    g_autofree struct equations *e = g_new0(struct equations, 1);
    double frequency[N], squared[N], field[N] = {0};
    g_assert_true(linalg_eigen(N, basis, frequency));
    for (size_t k = 0; k < N; k++) {
        double h = gain(fmax(frequency[k], 0), frequency[N - 1]);
        squared[k] = h * h;
        cblas_daxpy(N, random_normal(generator) / h, basis + k * N, 1, field, 1);
    }
    linalg_compose(N, basis, squared, e->h2);

    struct model_summary summary = {0};
    for (int m = 0; m < READINGS; m++) {
        int node = driver_ask(&driver, STRATEGY_AUTO, T0);
        for (int i = 0; i < N && m > 5; i++)
            g_assert_cmpfloat(e->covariance[i * N + i], <=,
                              e->covariance[node * N + node] * (1 + 1e-6));
        double value = field[node] + random_normal(generator), mean[N], sd[N], trace = 0;
        driver_add(&driver, node, T0 + m, value);
        e->count[node]++;
        e->sum[node] += value;
        e->squares += value * value;
        e->readings++;
        if (m < 5)
            continue;
        summary = driver_summary(&driver, T0);
        tracker_estimate(driver.model, T0, &(struct map){mean, sd});
        solve(e, summary.alpha, summary.beta);
        for (int i = 0; i < N; i++) {
            g_assert_cmpfloat_with_epsilon(mean[i], e->mean[i], 1e-6);
            g_assert_cmpfloat_with_epsilon(sd[i] / sqrt(e->covariance[i * N + i]), 1, 1e-6);
            trace += e->covariance[i * N + i];
        }
        g_assert_cmpfloat_with_epsilon(
            summary.variance_ratio * cblas_ddot(N, mean, 1, mean, 1) / trace, 1, 1e-5);
    }
    double alpha = 1, beta = 1;
    for (int k = 0; k < 1500; k++)
        em_step(e, &alpha, &beta);
    g_assert_cmpfloat_with_epsilon(summary.alpha / alpha, 1, 1e-4);
    g_assert_cmpfloat_with_epsilon(summary.beta / beta, 1, 1e-4);
}

static double quadratic(double x, G_GNUC_UNUSED double highest)
{
    return 0.05 + 0.1 * x + 0.02 * x * x;
}

static double ratio(double x, G_GNUC_UNUSED double highest)
{
    return (0.03 + 2 * x) / (1 + 1.5 * x);
}

static double high_pass(double x, double highest)
{
    double power = pow(x / highest, 4);
    return 0.05 + 0.95 * power / (power + pow(0.2, 4));
}

static void polynomial_filter(void)
{
    for (uint32_t seed = 1; seed <= 3; seed++)
        compare(
            (struct filter){FILTER_RATIONAL, .numerator_terms = 3, .numerator = {0.05, 0.1, 0.02}},
            quadratic, seed);
}

static void rational_filter_of_the_normalised_laplacian(void)
{
    compare((struct filter){FILTER_RATIONAL, true, .numerator_terms = 2, .numerator = {0.03, 2},
                            .denominator_terms = 2, .denominator = {1, 1.5}},
            ratio, 4);
}

static void high_pass_filter(void)
{
    compare((struct filter){FILTER_HIGH_PASS, .cutoff = 0.2, .order = 4, .floor = 0.05}, high_pass,
            5);
}

static void an_improper_filter_is_refused(void)
{
    g_autoptr(Graph) graph = scattered(N, 1);
    g_autoptr(GError) error = NULL;
    struct filter laplacian = {FILTER_RATIONAL, .numerator_terms = 2, .numerator = {0, 1}};
    g_assert_null(tracker_new(graph, PAPER(laplacian), &error));
    g_assert_nonnull(strstr(error->message, "improper"));
}

static void identical_repeats_stay_finite(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), PAPER(FILTER_DEFAULT));
    for (int k = 0; k < 200; k++)
        driver_add(&driver, 0, T0, 21.5);
    struct model_summary summary = driver_summary(&driver, T0);
    g_assert_true(isfinite(summary.beta) && isfinite(summary.expected_error));
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 0, T0), 21.5, 1e-3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/paper/polynomial_filter", polynomial_filter);
    g_test_add_func("/paper/rational_filter_of_the_normalised_laplacian",
                    rational_filter_of_the_normalised_laplacian);
    g_test_add_func("/paper/high_pass_filter", high_pass_filter);
    g_test_add_func("/paper/an_improper_filter_is_refused", an_improper_filter_is_refused);
    g_test_add_func("/paper/identical_repeats_stay_finite", identical_repeats_stay_finite);
    return g_test_run();
}
