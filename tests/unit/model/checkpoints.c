#include "../../../src/model/state.h"
#include "support.h"

enum { N = 20 };

static void assert_same(struct tracker *a, struct tracker *b, double time)
{
    double first[3][N], second[3][N];
    tracker_estimate(a, time, &(struct map){first[0], first[1], .upper = first[2]});
    tracker_estimate(b, time, &(struct map){second[0], second[1], .upper = second[2]});
    for (int i = 0; i < N; i++) {
        g_assert_cmpfloat_with_epsilon(first[0][i], second[0][i], 1e-6 * first[1][i]);
        g_assert_cmpfloat_with_epsilon(first[1][i] / second[1][i], 1, 1e-6);
        g_assert_cmpfloat_with_epsilon(first[2][i], second[2][i], 1e-5 * first[1][i]);
        g_assert_cmpint(tracker_suspicion(a, i), ==, tracker_suspicion(b, i));
    }
}

/* Refits take a random number of arrivals, as they do in the background. */
static void restart_now_and_then(const struct model_options *options, int readings)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), options);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autofree struct moving_field *field = moving_field_new(driver.graph, 0.4, 600, generator);
    g_autoptr(GArray) since = g_array_new(false, false, sizeof(struct reading));
    g_autoptr(GBytes) state = NULL, climatology = NULL;
    struct refit *refit = NULL;
    for (int m = 0; m < readings; m++) {
        int node = g_rand_int_range(generator, 0, N);
        double value = moving_field_step(field, 10)[node] + 0.1 * random_normal(generator);
        value += node == 4 && m > 600 && m < 1000 ? 30 : 0; /* a fault that comes and goes */
        struct reading reading = {m + 1, T0 + 10 * m, m % 150 == 1 ? 500 : value, node};
        driver_add(&driver, node, reading.time, reading.value);
        g_array_append_val(since, reading);
        if (refit && g_rand_double(generator) < 0.1) {
            refit_run(refit, logbook_history, &driver.logbook, NULL);
            tracker_adopt(driver.model, g_steal_pointer(&refit));
        }
        if (tracker_refit_due(driver.model))
            refit = refit_begin(driver.model);
        if (tracker_checkpoint_due(driver.model)) {
            GBytes *changed = NULL;
            g_bytes_unref(state);
            state = tracker_checkpoint(driver.model, &changed);
            if (changed) {
                g_bytes_unref(climatology);
                climatology = changed;
            }
            g_array_set_size(since, 0);
        }
        if (m > 40 && m % 131 != 0)
            continue;
        g_autoptr(Tracker) restored = tracker_new(driver.graph, options, NULL);
        g_assert_true(!state || tracker_restore(restored, state, climatology, NULL));
        g_autoptr(GArray) turned = readings_new();
        for (unsigned k = 0; k < since->len; k++)
            tracker_add(restored, &g_array_index(since, struct reading, k), turned);
        assert_same(driver.model, restored, reading.time);
    }
    g_assert_true(options->preset == PRESET_PAPER || climatology);
    g_clear_pointer(&refit, refit_free);
}

static void the_auto_preset_is_restored_exactly(void)
{
    restart_now_and_then(&MODEL_DEFAULTS, 1850);
}

static void the_paper_preset_is_restored_exactly(void)
{
    restart_now_and_then(PAPER(FILTER_DEFAULT), 700);
}

/* The factor grows row by row until the working set is full, and is then made afresh, as a restored
 * tracker's is. Readings close together, with little noise, make it ill conditioned. */
static void no_error_builds_up_over_the_longest_run_of_updates(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
    int longest = driver.model->limits.full, m = 0;
    for (; m < longest; m++) {
        driver_add(&driver, m * 7 % N, T0 + m, sin(m / 50.0) + 1e-3 * sin(m * 91.7));
        if (m == 60)
            driver_refit(&driver);
    }
    g_assert_cmpint(driver_summary(&driver, T0 + m).working_set, ==, longest);
    GBytes *climatology = NULL;
    g_autoptr(GBytes) state = tracker_checkpoint(driver.model, &climatology);
    g_auto(Driver) fresh = driver_new(scattered(N, 1), NULL);
    g_assert_true(tracker_restore(fresh.model, state, NULL, NULL));
    assert_same(driver.model, fresh.model, T0 + m);
}

static void a_failed_refit_keeps_the_last_good_fit(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
    for (int m = 0; m < 1500; m++) {
        int round = m / N;
        driver_add(&driver, m % N, T0 + 60 * round,
                   smooth(driver.graph, m % N) + sin(m * 91.7) / 9);
        if (m == 100)
            driver_refit(&driver);
    }
    double time = T0 + 60 * 75, before = driver_mean(&driver, 3, time);
    for (unsigned k = 0; k < driver.logbook.readings->len; k++) /* no covariance can be factored */
        g_array_index(driver.logbook.readings, struct reading, k).time = NAN;
    driver_refit(&driver);
    g_assert_cmpint(driver_summary(&driver, time).failed_refits, ==, 1);
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 3, time), before, 0.02);
    g_assert_false(tracker_refit_due(driver.model));
}

static void damage_is_refused(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
    for (int m = 0; m < 30; m++)
        driver_add(&driver, m % N, T0, sin(m));
    GBytes *climatology = NULL;
    g_autoptr(GBytes) state = tracker_checkpoint(driver.model, &climatology);
    g_auto(Driver) fresh = driver_new(scattered(N, 1), NULL);
    size_t size = g_bytes_get_size(state);
    for (size_t place = 0; place < size; place += 97) {
        guint8 *data = g_memdup2(g_bytes_get_data(state, NULL), size);
        data[place] ^= 4;
        g_autoptr(GBytes) flipped = g_bytes_new_take(data, size);
        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(state, 0, place);
        g_assert_false(tracker_restore(fresh.model, flipped, NULL, NULL));
        g_assert_false(tracker_restore(fresh.model, cut, NULL, NULL));
    }
    g_auto(Driver) larger = driver_new(scattered(N + 1, 1), NULL);
    g_assert_false(tracker_restore(larger.model, state, NULL, NULL));
    g_assert_true(tracker_restore(fresh.model, state, NULL, NULL));
    assert_same(driver.model, fresh.model, T0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/checkpoints/the_auto_preset_is_restored_exactly",
                    the_auto_preset_is_restored_exactly);
    g_test_add_func("/checkpoints/the_paper_preset_is_restored_exactly",
                    the_paper_preset_is_restored_exactly);
    g_test_add_func("/checkpoints/damage_is_refused", damage_is_refused);
    g_test_add_func("/checkpoints/no_error_builds_up_over_the_longest_run_of_updates",
                    no_error_builds_up_over_the_longest_run_of_updates);
    g_test_add_func("/checkpoints/a_failed_refit_keeps_the_last_good_fit",
                    a_failed_refit_keeps_the_last_good_fit);
    return g_test_run();
}
