#include "../../../src/model/state.h"
#include "support.h"

static GArray *round_of(const struct graph *graph, int round, int count, GRand *generator)
{
    GArray *readings = readings_new();
    for (int k = 0; k < count; k++) {
        int node = (round * count + k) % graph->node_count;
        readings_add(readings, node, T0 + 60 * round,
                     smooth(graph, node) + sin(round) / 2 + 0.05 * random_normal(generator));
    }
    return readings;
}

static void post(struct driver *driver, const GArray *readings)
{
    logbook_take(&driver->logbook, (struct reading *)readings->data, readings->len, POST_LIVE);
}

static struct driver running(int n)
{
    struct driver driver = driver_new(scattered(n, 1), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(9); /* the graph's would make no noise */
    for (int round = 0; round < 4; round++) {
        g_autoptr(GArray) readings = round_of(driver.graph, round, 50, generator);
        post(&driver, readings);
    }
    driver_refit(&driver);
    return driver;
}

/* The largest gap between the two maps, in deviations of the first. */
static double maps_apart(struct tracker *a, struct tracker *b, double time)
{
    size_t n = a->graph->node_count;
    g_autofree double *m = linalg_zeros(n, 4);
    tracker_estimate(a, time, &(struct map){m, m + n});
    tracker_estimate(b, time, &(struct map){m + 2 * n, m + 3 * n});
    double most = 0;
    for (size_t i = 0; i < n; i++)
        most = fmax(most, hypot(m[i] - m[2 * n + i], m[n + i] - m[3 * n + i]) / m[n + i]);
    return most;
}

static void compare_with_one_by_one(int n)
{
    g_auto(Driver) block = running(n), single = running(n);
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    g_autoptr(GArray) batch = round_of(block.graph, 5, 150, generator), turned = readings_new();
    struct reading *readings = (struct reading *)batch->data;
    for (unsigned k = 0; k < batch->len; k++) {
        readings[k].key = 1000 + k;
        readings[k].time += k % 9 == 4 ? -100.0 : floor(k / 40.0); /* late, or moving on */
        readings[k].value += k % 50 == 20 ? 300 + 200 * k : 0;
    }
    tracker_expect(block.model, readings, batch->len);
    int held = 0;
    for (unsigned k = 0; k < batch->len; k++) {
        struct reading a = readings[k], b = readings[k];
        struct prediction got = tracker_add(block.model, &a, turned);
        struct prediction wanted = tracker_add(single.model, &b, turned);
        g_assert_cmpfloat_with_epsilon(got.mean, wanted.mean, 1e-4 * wanted.sd);
        g_assert_cmpfloat_with_epsilon(got.sd, wanted.sd, 1e-4 * wanted.sd);
        g_assert_cmpint(a.held, ==, b.held);
        held += a.held;
    }
    g_assert_cmpint(held, >=, 3);
    g_assert_cmpfloat(maps_apart(block.model, single.model, T0 + 400), <, 1e-4);
}

static void a_block_equals_its_readings_one_by_one(void)
{
    compare_with_one_by_one(60);
    compare_with_one_by_one(900);
}

/* The rows of a batch that sheds come from the pass over the nodes, until a reading is late. */
static void compare_with_conditioning_afresh(int n, int late)
{
    g_auto(Driver) driver = running(n);
    g_autoptr(GRand) generator = g_rand_new_with_seed(5);
    for (int round = 5; round < 8; round++) {
        g_autoptr(GArray) batch = round_of(driver.graph, round, 600, generator);
        struct reading *readings = (struct reading *)batch->data;
        for (int k = 0; k < 600; k++) {
            readings[k].time += k == late ? -1 : floor(k / 20.0);
            readings[k].value += k % 170 == 99 ? 300 + 200 * k : 0;
        }
        post(&driver, batch);
    }
    g_assert_cmpint(driver_held(&driver), >=, 9);
    const struct posterior *got = driver.model->posterior;
    struct posterior *wanted = posterior_new(got->prior, got->observations, got->count);
    for (int w = 0; w < got->count; w++)
        g_assert_cmpfloat_with_epsilon(got->whitened[w], wanted->whitened[w], 1e-6);
    posterior_free(wanted);
}

static void a_batch_that_sheds_is_exact(void)
{
    compare_with_conditioning_afresh(250, -1);
    compare_with_conditioning_afresh(900, -1);
    compare_with_conditioning_afresh(900, 300);
}

static void dense_rounds_are_mapped_and_restored(void)
{
    enum { N = 900 };
    g_auto(Driver) driver = running(N);
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    for (int round = 5; round < 8; round++) {
        g_autoptr(GArray) readings = round_of(driver.graph, round, N, generator);
        post(&driver, readings);
    }
    double truth[N], time = T0 + 60 * 7;
    for (int i = 0; i < N; i++)
        truth[i] = smooth(driver.graph, i) + sin(7) / 2;
    g_assert_cmpfloat(driver_error(&driver, time, truth, NULL), <, 0.04);
    g_assert_cmpint(driver_summary(&driver, time).working_set, ==, driver.model->limits.kept);
    g_assert_cmpfloat(driver_summary(&driver, time).coverage, >, 0.88);

    GBytes *climatology = NULL;
    g_autoptr(GBytes) state = tracker_checkpoint(driver.model, &climatology);
    g_autoptr(Tracker) restored = tracker_new(driver.graph, &MODEL_DEFAULTS, NULL);
    g_assert_true(tracker_restore(restored, state, NULL, NULL));
    g_assert_cmpfloat(maps_apart(driver.model, restored, time), <, 1e-4);
}

/* In the order of the nodes, the last part alone would leave most of the field unread. */
static void a_batch_in_parts_is_mapped_from_all_of_them(void)
{
    enum { N = 2500 };
    g_auto(Driver) driver = running(N);
    g_autoptr(GRand) generator = g_rand_new_with_seed(6);
    g_autoptr(GArray) readings = round_of(driver.graph, 5, N, generator);
    post(&driver, readings);
    g_assert_cmpint(driver_summary(&driver, T0 + 300).working_set, ==,
                    driver.model->limits.crowded - 1);
    int in_first_half = 0;
    for (int i = 0; i < N / 2; i++)
        in_first_half += driver.model->posterior->slot[i] >= 0;
    g_assert_cmpfloat_with_epsilon(in_first_half, driver.model->posterior->count / 2.0, 50);
    g_assert_cmpfloat(driver_summary(&driver, T0 + 300).coverage, >, 0.88);
}

/* Neither one node's backlog nor a batch that is held may take the others' places. */
static void a_batch_does_not_empty_the_working_set(void)
{
    enum { N = 200 };
    g_auto(Driver) driver = running(N);
    g_autoptr(GRand) generator = g_rand_new_with_seed(4);
    for (int round = 5; round < 8; round++) {
        g_autoptr(GArray) readings = round_of(driver.graph, round, N, generator);
        post(&driver, readings);
    }
    g_autoptr(GArray) backlog = readings_new(), codes = readings_new();
    for (int k = 0; k < 600; k++) {
        readings_add(backlog, 0, T0 + 421 + k,
                     smooth(driver.graph, 0) + sin(7) / 2 + 0.05 * random_normal(generator));
        readings_add(codes, k % N, T0 + 1100 + k, -9999);
    }
    post(&driver, backlog);
    g_assert_cmpint(driver.model->posterior->distinct_count, ==, N);
    post(&driver, codes);
    g_assert_cmpint(driver_held(&driver), >=, 600);
    g_assert_cmpint(driver_summary(&driver, T0 + 1700).working_set, >, 400);
}

static void a_fit_that_was_outrun_is_taken_up_later(void)
{
    g_auto(Driver) driver = running(200);
    g_autoptr(GRand) generator = g_rand_new_with_seed(5);
    struct refit *refit = NULL;
    for (int round = 5; round < 8; round++) {
        g_autoptr(GArray) readings = round_of(driver.graph, round, 170, generator);
        post(&driver, readings);
        refit = refit ? refit : refit_begin(driver.model);
    }
    refit_run(refit, logbook_history, &driver.logbook, NULL);
    tracker_adopt(driver.model, refit);
    g_assert_nonnull(driver.model->posterior);
    g_assert_nonnull(driver.model->next_prior);
    struct prior *fitted = prior_ref(driver.model->next_prior);
    g_assert_true(tracker_refit_due(driver.model));
    g_autoptr(GArray) readings = round_of(driver.graph, 8, 200, generator);
    post(&driver, readings);
    g_assert_true(driver.model->prior == fitted);
    g_assert_true(tracker_checkpoint_due(driver.model));
    prior_unref(fitted);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/batches/a_block_equals_its_readings_one_by_one",
                    a_block_equals_its_readings_one_by_one);
    g_test_add_func("/batches/a_batch_that_sheds_is_exact", a_batch_that_sheds_is_exact);
    g_test_add_func("/batches/dense_rounds_are_mapped_and_restored",
                    dense_rounds_are_mapped_and_restored);
    g_test_add_func("/batches/a_batch_in_parts_is_mapped_from_all_of_them",
                    a_batch_in_parts_is_mapped_from_all_of_them);
    g_test_add_func("/batches/a_batch_does_not_empty_the_working_set",
                    a_batch_does_not_empty_the_working_set);
    g_test_add_func("/batches/a_fit_that_was_outrun_is_taken_up_later",
                    a_fit_that_was_outrun_is_taken_up_later);
    return g_test_run();
}
