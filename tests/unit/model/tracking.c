/* Seeded simulations of the auto preset: what is planted is recovered, and intervals cover. */
#include "support.h"

enum { N = 60 };

struct outcome {
    double error, coverage;
    struct model_summary summary;
};

/* `budget` readings a round of a field with a timescale of 10 rounds. */
static struct outcome track(struct driver *driver, double cadence, int rounds, int budget,
                            double noise, uint32_t seed)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    g_autofree struct moving_field *field =
        moving_field_new(driver->graph, 0.4, 10 * cadence, generator);
    struct outcome outcome = {0};
    int scored = rounds / 2;
    for (int round = 0; round < rounds; round++) {
        double time = T0 + round * cadence, coverage = 0;
        const double *truth = moving_field_step(field, cadence);
        struct pick picks[N];
        tracker_pick(driver->model, &(struct pick_request){STRATEGY_AUTO, time, budget}, picks);
        for (int k = 0; k < budget; k++)
            driver_add(driver, picks[k].node, time,
                       truth[picks[k].node] + noise * random_normal(generator));
        driver_refit(driver);
        if (round >= rounds - scored) {
            outcome.error += driver_error(driver, time, truth, &coverage) / scored;
            outcome.coverage += coverage / scored;
        }
    }
    outcome.summary = driver_summary(driver, T0 + (rounds - 1) * cadence);
    return outcome;
}

static void timescales_from_seconds_to_months(void)
{
    const double cadences[] = {1, 300, 30 * 24 * HOUR};
    for (uint32_t k = 0; k < G_N_ELEMENTS(cadences); k++) {
        g_auto(Driver) driver = driver_new(scattered(N, k), NULL);
        struct outcome outcome = track(&driver, cadences[k], 70, 8, 0.2, k);
        g_assert_cmpfloat(outcome.error, <, 0.45);
        g_assert_cmpfloat_with_epsilon(outcome.coverage, 0.94, 0.055);
        g_assert_cmpfloat_with_epsilon(outcome.summary.coverage, 0.95, 0.04);

        /* Unread, an Ornstein-Uhlenbeck field regains 1 - exp(-2 lag / timescale) of the variance
         * that was explained: 18% in one round here. The fit must agree within a factor of 2. */
        double last = T0 + 69 * cadences[k], left = pow(outcome.summary.expected_error, 2);
        double target = sqrt(left + (1 - left) * (1 - exp(-0.2)));
        double lag = tracker_time_to_exceed(driver.model, last, NULL, target) - last;
        g_test_message("%.1f rounds", lag / cadences[k]);
        g_assert_cmpfloat(fabs(log(lag / cadences[k])), <, log(2));
    }
}

static void planted_noise_is_recovered(void)
{
    const double noises[] = {0.25, 0.7};
    for (uint32_t k = 0; k < G_N_ELEMENTS(noises); k++) {
        g_auto(Driver) driver = driver_new(scattered(N, 5), NULL);
        struct outcome outcome = track(&driver, 600, 50, 14, noises[k], 5 + k);
        g_assert_cmpfloat(fabs(log(sqrt(1 / outcome.summary.beta) / noises[k])), <, log(1.5));
    }
}

static void repeats_that_agree_by_chance_do_not_hide_the_noise(void)
{
    g_auto(Driver) driver = driver_new(scattered(200, 1), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    double last[200] = {0};
    for (int m = 0, repeats = 0; m < 125; m++) {
        int node = driver_ask(&driver, STRATEGY_AUTO, T0);
        bool lucky = last[node] != 0 && ++repeats <= 2;
        last[node] =
            lucky ? last[node] + 0.01 : smooth(driver.graph, node) + 0.3 * random_normal(generator);
        driver_add(&driver, node, T0, last[node]);
        driver_refit(&driver);
    }
    g_assert_cmpfloat(1 / sqrt(driver_summary(&driver, T0).beta), >, 0.1);
}

static void a_noisy_survey_covers_the_field(void)
{
    enum { NODES = 200, SEEDS = 6 };
    double error = 0, covered = 0;
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        g_auto(Driver) driver = driver_new(scattered(NODES, seed), NULL);
        g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
        double truth[NODES], coverage = 0;
        for (int i = 0; i < NODES; i++)
            truth[i] = smooth(driver.graph, i);
        for (int m = 0; m < 100; m++) { /* a millisecond apart: a still field */
            int node = driver_ask(&driver, STRATEGY_AUTO, T0 + m / 1e3);
            driver_add(&driver, node, T0 + m / 1e3, truth[node] + 0.3 * random_normal(generator));
            driver_refit(&driver);
        }
        error += driver_error(&driver, T0 + 0.1, truth, &coverage) / SEEDS;
        covered += coverage / SEEDS;
    }
    g_assert_cmpfloat(error, <, 0.2); /* well under one reading's noise */
    g_assert_cmpfloat(covered, >, 0.9);
}

/* Each node has an offset and a daily swing of its own, which no neighbour reveals. */
static double habit(int node, double time)
{
    return 3 * sin(node * 12.9) + 2 * sin(node * 7.3) * cos(2 * G_PI * time / (24 * HOUR) + node);
}

static void learn_habits(bool imported)
{
    enum { NODES = 24, HOURS = 400 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 3), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    g_autoptr(GArray) history = readings_new();
    for (int hour = 0; hour < HOURS; hour++)
        for (int i = 0; i < NODES; i++) {
            struct reading reading = {0, T0 + hour * HOUR,
                                      habit(i, T0 + hour * HOUR) + 0.2 * random_normal(generator),
                                      i};
            if (g_rand_double(generator) > 0.25)
                continue;
            if (imported) {
                g_array_append_val(history, reading);
            } else {
                driver_add(&driver, i, reading.time, reading.value);
                driver_refit(&driver);
            }
        }
    if (imported)
        driver_import(&driver, history);
    driver_refit(&driver);

    double time = T0 + (HOURS + 40) * HOUR, truth[NODES];
    for (int i = 0; i < NODES; i++)
        truth[i] = habit(i, time);
    g_assert_cmpuint(driver_summary(&driver, time).history_readings, >, 1000);
    g_assert_cmpfloat(driver_error(&driver, time, truth, NULL), <, 0.25); /* of a swing of 1 */
}

static void habits_are_learned_from_an_import(void)
{
    learn_habits(true);
}

static void habits_are_learned_unasked(void)
{
    learn_habits(false);
}

static void reveal_links(double years_later)
{
    enum { NODES = 30, ROUNDS = 300 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 4), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(4);
    g_autoptr(GArray) history = readings_new();
    for (int round = 0; round < ROUNDS; round++) {
        double source[] = {random_normal(generator), random_normal(generator)};
        for (int i = 0; i < NODES; i++) {
            struct reading reading = {0, T0 + 60 * round,
                                      source[i % 2] + 0.1 * random_normal(generator), i};
            if (g_rand_double(generator) < 0.7)
                g_array_append_val(history, reading);
        }
    }
    double start = T0 + 60 * ROUNDS + years_later * 365 * 24 * HOUR;
    g_array_append_val(history, ((struct reading){0, start, 0.5, 0}));
    driver_import(&driver, history);
    driver_refit(&driver);
    double time = start + 60, truth[NODES];
    for (int i = 0; i < NODES; i++)
        truth[i] = i % 2 ? 1.5 : -1;
    for (int k = 0; k < 2; k++) {
        int node = driver_ask(&driver, STRATEGY_AUTO, time);
        driver_add(&driver, node, time, truth[node]);
    }
    g_assert_cmpfloat(driver_error(&driver, time, truth, NULL), <, 0.2);
}

static void history_reveals_links_that_the_map_hides(void)
{
    reveal_links(0);
}

static void history_still_counts_after_years_of_silence(void)
{
    reveal_links(12);
}

static void a_past_time_is_estimated_from_the_readings_around_it(void)
{
    g_auto(Driver) driver = driver_new(scattered(12, 6), NULL);
    for (int round = 0; round < 120; round++) {
        for (int i = 0; i < 12; i++)
            driver_add(&driver, i, T0 + 60 * round, sin(round / 5.0) + smooth(driver.graph, i));
        driver_refit(&driver);
    }
    double base = smooth(driver.graph, 3);
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 3, T0 + 6000), sin(20) + base, 0.02);
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 3, T0 + 600), sin(2) + base, 0.02);
}

static void a_past_map_of_a_large_graph_uses_every_region(void)
{
    enum { NODES = 2500 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 6), NULL);
    g_autoptr(GArray) readings = readings_new();
    static double truth[NODES];
    for (int k = 0; k < 4 * NODES; k++) {
        int round = k / NODES, node = k % NODES;
        double value = sin(round + 5 * driver.graph->nodes[node].x) + smooth(driver.graph, node);
        truth[node] = round == 1 ? value : truth[node];
        readings_add(readings, node, T0 + HOUR * round, value);
    }
    driver_import(&driver, readings);
    driver_refit(&driver);
    g_assert_cmpfloat(driver_error(&driver, T0 + HOUR, truth, NULL), <, 0.05);
}

static void staggered_daily_readings_show_no_daily_cycle(void)
{
    const double staggers[] = {HOUR / 2, 24 * HOUR};
    for (size_t k = 0; k < G_N_ELEMENTS(staggers); k++) {
        g_auto(Driver) driver = driver_new(scattered(12, 6), NULL);
        g_autoptr(GArray) readings = readings_new();
        for (int day = 0; day < 30; day++)
            for (int i = 0; i < 12; i++)
                readings_add(readings, i, T0 + 24 * HOUR * day + staggers[k] * i / 12,
                             sin(day / 3.0) + smooth(driver.graph, i));
        driver_import(&driver, readings);
        driver_refit(&driver);
        g_assert_cmpfloat(driver_summary(&driver, T0).cycle, ==, 0);
    }
}

static void degenerate_readings_claim_nothing(void)
{
    const double values[] = {0, 21.5, 1e100, -1e-200};
    const int sizes[] = {1, 2, 9};
    for (size_t k = 0; k < G_N_ELEMENTS(values) * G_N_ELEMENTS(sizes); k++) {
        int n = sizes[k / G_N_ELEMENTS(values)];
        double value = values[k % G_N_ELEMENTS(values)], truth[9];
        for (int i = 0; i < n; i++)
            truth[i] = value;
        g_auto(Driver) driver = driver_new(scattered(n, 1), NULL);
        for (int m = 0; m < 40; m++) {
            struct model_summary summary = driver_summary(&driver, T0 + m);
            g_assert_true(summary.warming_up && isfinite(summary.expected_error));
            g_assert_true(isfinite(summary.alpha) && isfinite(summary.beta));
            driver_add(&driver, driver_ask(&driver, STRATEGY_AUTO, T0 + m), T0 + m, value);
            driver_refit(&driver);
            g_assert_cmpfloat(driver_error(&driver, T0 + m, truth, NULL), ==, 0);
        }
    }
}

static void values_of_any_size_give_finite_estimates(void)
{
    const double truth[9] = {0};
    for (int exponent = -320; exponent <= 100; exponent += 20) {
        g_auto(Driver) driver = driver_new(scattered(9, 1), NULL);
        for (int m = 0; m < 40; m++) {
            driver_add(&driver, m % 9, T0 + m, pow(10, exponent) * pow(sin(m * 91.7), 4));
            driver_refit(&driver);
        }
        g_assert_cmpfloat(driver_error(&driver, T0 + 40, truth, NULL), <=, pow(10, exponent));
    }
}

static double error_under_a_plan(uint32_t seed)
{
    g_auto(Driver) driver = driver_new(scattered(N, 7), NULL);
    track(&driver, 600, 60, 8, 0.1, seed);
    double interval[N], next[N], cost[N], now = T0 + 60 * 600;
    for (int i = 0; i < N; i++)
        cost[i] = i == 0 ? 100 : 1;
    struct plan_request request = {now, .target_sd = 0.22, .cost = cost};
    g_assert_cmpfloat(tracker_plan(driver.model, &request, interval, next), <, 0.23);

    g_autoptr(GRand) generator = g_rand_new_with_seed(8);
    g_autofree struct moving_field *field = moving_field_new(driver.graph, 0.4, 6000, generator);
    double squares = 0;
    for (int minute = 0; minute < 900; minute += 2) {
        double time = now + 1e5 + 60 * minute;
        const double *truth = moving_field_step(field, 120);
        for (int i = 0; i < N; i++)
            if (floor((time - next[i]) / interval[i]) > floor((time - 120 - next[i]) / interval[i]))
                driver_add(&driver, i, time, truth[i] + 0.1 * random_normal(generator));
        if (minute == 120 || minute == 240) { /* the nodes fetch their plans again */
            driver_refit(&driver);
            request.time = time;
            tracker_plan(driver.model, &request, interval, next);
        }
        if (minute >= 300)
            squares += pow(driver_error(&driver, time, truth, NULL), 2) / 300;
    }

    double per_day = 0;
    tracker_plan(driver.model, &(struct plan_request){now, .readings_per_day = 500, .cost = cost},
                 interval, next);
    for (int i = 0; i < N; i++)
        per_day += 24 * HOUR / interval[i];
    g_assert_cmpfloat(interval[0], >, 3 * interval[1]);
    g_assert_cmpfloat_with_epsilon(per_day, 500, 1e-6);
    return sqrt(squares);
}

static void a_plan_holds_its_target(void)
{
    double error = 0;
    for (uint32_t seed = 7; seed < 11; seed++)
        error += error_under_a_plan(seed) / 4;
    g_assert_cmpfloat_with_epsilon(error, 0.22, 0.05);
}

enum { WAVE_NODES = 24, WAVE_ROUNDS = 400, WAVE_STEP = 1800 };

/* Slow waves under noise, which is normal or Student's t with four degrees of freedom. The rounds
 * from `live` on come one by one. truth gets the last round's field. */
static struct driver noisy_waves(double noise, bool heavy, int live, double *truth)
{
    enum { WAVES = 8 };
    struct driver driver = driver_new(scattered(WAVE_NODES, 1), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    double wave[WAVES][4];
    for (int k = 0; k < WAVES * 4; k++)
        wave[k / 4][k % 4] = random_normal(generator);
    g_autoptr(GArray) history = readings_new();
    for (int round = 0; round < WAVE_ROUNDS; round++) {
        for (int i = 0; i < WAVE_NODES; i++) {
            const struct node *node = &driver.graph->nodes[i];
            double error = noise * random_normal(generator);
            if (heavy)
                error /= sqrt(-log(g_rand_double(generator) * g_rand_double(generator)) / 2);
            truth[i] = 0;
            for (int w = 0; w < WAVES; w++)
                truth[i] += cos(2.5 * (wave[w][0] * node->x + wave[w][1] * node->y + wave[w][2]) +
                                wave[w][3] * round / 22) /
                            2;
            if (round < live)
                readings_add(history, i, T0 + WAVE_STEP * round, truth[i] + error);
            else
                driver_add(&driver, i, T0 + WAVE_STEP * round, truth[i] + error);
        }
        if (round == live - 1)
            driver_import(&driver, history);
        if (round >= live - 1)
            driver_refit(&driver);
    }
    return driver;
}

/* Under heavy-tailed noise Newton's first step, clipped, often leads uphill. */
static void a_fit_leaves_its_start(void)
{
    double truth[WAVE_NODES], unfitted = 20 * WAVE_STEP;
    g_auto(Driver) driver = noisy_waves(0.15, true, WAVE_ROUNDS, truth);
    g_assert_cmpfloat(driver_summary(&driver, T0 + WAVE_STEP * WAVE_ROUNDS).slow_timescale, >,
                      2 * unfitted);
}

static void history_does_not_take_noise_for_the_field(void)
{
    for (int live = WAVE_ROUNDS; live > 300; live -= 60) {
        double truth[WAVE_NODES], sd[WAVE_NODES], noise = 0.3;
        double time = T0 + WAVE_STEP * (WAVE_ROUNDS - 1), stated = 0;
        g_auto(Driver) driver = noisy_waves(noise, false, live, truth);
        double error = driver_error(&driver, time, truth, NULL);
        driver_estimate(&driver, time, &(struct map){.sd = sd});
        for (int i = 0; i < WAVE_NODES; i++)
            stated += sd[i] / WAVE_NODES;
        g_test_message("error %.3f, stated %.3f", error, stated);
        g_assert_cmpfloat(error, <, 0.65 * noise);
        g_assert_cmpfloat(error, <, 2 * stated);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/simulation/tracking/timescales_from_seconds_to_months",
                    timescales_from_seconds_to_months);
    g_test_add_func("/simulation/tracking/planted_noise_is_recovered", planted_noise_is_recovered);
    g_test_add_func("/simulation/tracking/a_noisy_survey_covers_the_field",
                    a_noisy_survey_covers_the_field);
    g_test_add_func("/tracking/habits_are_learned_from_an_import",
                    habits_are_learned_from_an_import);
    g_test_add_func("/simulation/tracking/habits_are_learned_unasked", habits_are_learned_unasked);
    g_test_add_func("/tracking/history_reveals_links_that_the_map_hides",
                    history_reveals_links_that_the_map_hides);
    g_test_add_func("/tracking/a_past_time_is_estimated_from_the_readings_around_it",
                    a_past_time_is_estimated_from_the_readings_around_it);
    g_test_add_func("/tracking/degenerate_readings_claim_nothing",
                    degenerate_readings_claim_nothing);
    g_test_add_func("/simulation/tracking/a_plan_holds_its_target", a_plan_holds_its_target);
    g_test_add_func("/simulation/tracking/history_still_counts_after_years_of_silence",
                    history_still_counts_after_years_of_silence);
    g_test_add_func("/simulation/tracking/repeats_that_agree_by_chance_do_not_hide_the_noise",
                    repeats_that_agree_by_chance_do_not_hide_the_noise);
    g_test_add_func("/tracking/values_of_any_size_give_finite_estimates",
                    values_of_any_size_give_finite_estimates);
    g_test_add_func("/simulation/tracking/a_past_map_of_a_large_graph_uses_every_region",
                    a_past_map_of_a_large_graph_uses_every_region);
    g_test_add_func("/tracking/staggered_daily_readings_show_no_daily_cycle",
                    staggered_daily_readings_show_no_daily_cycle);
    g_test_add_func("/simulation/tracking/a_fit_leaves_its_start", a_fit_leaves_its_start);
    g_test_add_func("/simulation/tracking/history_does_not_take_noise_for_the_field",
                    history_does_not_take_noise_for_the_field);
    return g_test_run();
}
