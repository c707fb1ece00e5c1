/* The outlier filter and sensor health, on networks with planted faults and planted events. */
#include "support.h"

enum { N = 40, ROUNDS = 160, ONSET = 110, BROKEN = 7 };

static double reading_at(const struct driver *driver, int node, int m)
{
    return 20 + smooth(driver->graph, node) + 0.05 * sin(m * 91.7);
}

static struct driver settled(int readings)
{
    struct driver driver = driver_new(scattered(N, 1), NULL);
    for (int m = 0; m < readings; m++) {
        g_assert_false(driver_add(&driver, m % N, T0 + m, reading_at(&driver, m % N, m)));
        driver_refit(&driver);
    }
    return driver;
}

static void a_glitch_is_held_and_its_node_asked_again(void)
{
    const int counts[] = {12, 63, 64, 200};
    for (size_t k = 0; k < G_N_ELEMENTS(counts); k++) {
        g_auto(Driver) driver = settled(counts[k]);
        double time = T0 + counts[k], before = driver_mean(&driver, 7, time);
        g_assert_true(driver_add(&driver, 7, time, 85));
        g_assert_cmpfloat(driver_mean(&driver, 7, time), ==, before);
        g_assert_cmpint(driver_ask(&driver, STRATEGY_AUTO, time), ==, 7);
        g_assert_false(driver_add(&driver, 7, time, reading_at(&driver, 7, 0)));
        g_assert_cmpint(driver_held(&driver), ==, 1);
    }
}

static void a_glitch_among_the_first_readings_is_taken_back(void)
{
    for (int place = 0; place < 3; place++) {
        g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
        for (int m = 0; m < 14; m++) {
            driver_add(&driver, m, T0, m == place ? 85 : reading_at(&driver, m, m));
            driver_refit(&driver);
        }
        g_assert_cmpint(driver_held(&driver), ==, 1);
        g_assert_true(g_array_index(driver.logbook.readings, struct reading, place).held);
        g_assert_cmpfloat_with_epsilon(driver_mean(&driver, place, T0),
                                       reading_at(&driver, place, 0), 1);
    }
}

static void a_sensor_that_insists_moves_only_its_own_estimate(void)
{
    g_auto(Driver) driver = settled(400);
    int neighbour = driver.graph->neighbour[driver.graph->first[7]];
    double before = driver_mean(&driver, neighbour, T0 + 401);
    g_assert_true(driver_add(&driver, 7, T0 + 400, 40));
    g_assert_true(driver_add(&driver, 7, T0 + 401, 40.1));
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 7, T0 + 401), 40.1, 0.01);
    g_assert_cmpfloat(driver_mean(&driver, neighbour, T0 + 401), ==, before);

    struct pick pick; /* a neighbour is asked, and bears it out */
    tracker_pick(driver.model, &(struct pick_request){STRATEGY_AUTO, T0 + 401, 1, .resting = true},
                 &pick);
    g_assert_cmpint(pick.reason, ==, PICK_CONFIRM);
    g_assert_cmpint(pick.node, !=, 7);
    g_assert_false(driver_add(&driver, pick.node, T0 + 402, 34));
    g_assert_cmpint(driver_held(&driver), ==, 0);
}

static void a_step_everywhere_gets_through(void)
{
    const int counts[] = {15, 200};
    for (size_t k = 0; k < G_N_ELEMENTS(counts); k++) {
        g_auto(Driver) driver = settled(counts[k]);
        double truth[N];
        for (int i = 0; i < N; i++)
            truth[i] = reading_at(&driver, i, 0) + 100;
        for (int m = 0; m < 30; m++) {
            driver_add(&driver, m, T0 + 300 + m, truth[m]);
            driver_refit(&driver);
        }
        g_assert_cmpint(driver_held(&driver), ==, 0);
        g_assert_cmpfloat(driver_error(&driver, T0 + 329, truth, NULL), <, 5);
    }
}

static void equal_or_unlike_values_are_no_witnesses(void)
{
    const double values[][3] = {{-127, -127, -127}, {850, 23.9, 23.8}};
    for (int k = 0; k < 2; k++) {
        g_auto(Driver) driver = settled(600);
        int nodes[] = {7, driver.graph->neighbour[driver.graph->first[7]],
                       driver.graph->neighbour[driver.graph->first[7] + 1]};
        for (int j = 0; j < 3; j++)
            driver_add(&driver, nodes[j], T0 + 600, values[k][j]);
        g_assert_true(g_array_index(driver.logbook.readings, struct reading, 600).held);
        for (int i = 0; i < N; i++)
            g_assert_cmpfloat_with_epsilon(driver_mean(&driver, i, T0 + 600), 21, 4);
    }
}

static void a_broken_sensor_is_probed_but_does_not_take_every_turn(void)
{
    g_auto(Driver) driver = settled(200);
    driver_add(&driver, BROKEN, T0 + 200, 65535);
    int turns = 0;
    for (int m = 200; m < 200 + 10 * N; m++) {
        int node = driver_ask(&driver, STRATEGY_VARIANCE, T0 + 60 * m);
        turns += node == BROKEN;
        driver_add(&driver, node, T0 + 60 * m,
                   node == BROKEN ? 65535 : reading_at(&driver, node, m));
    }
    g_assert_cmpint(tracker_suspicion(driver.model, BROKEN), ==, SUSPECT_ERROR_CODE);
    g_assert_cmpint(turns, >=, 4);
    g_assert_cmpint(turns, <=, 13);
}

static void accepted_readings_are_never_held(void)
{
    g_auto(Driver) driver = settled(100);
    logbook_post(&driver.logbook, &(struct reading){0, T0 + 100, 85, 7, TRUST_ACCEPTED}, 1,
                 POST_LIVE);
    g_assert_cmpint(driver_held(&driver), ==, 0);
}

/* ---- Lasting faults ---- */

typedef double fault(double value, int age, double first);

static double error_code(double value G_GNUC_UNUSED, int age G_GNUC_UNUSED,
                         double first G_GNUC_UNUSED)
{
    return 65535;
}

static double stuck(double value G_GNUC_UNUSED, int age G_GNUC_UNUSED, double first)
{
    return first;
}

static double fahrenheit(double value, int age G_GNUC_UNUSED, double first G_GNUC_UNUSED)
{
    return 32 + 1.8 * value;
}

static double drift(double value, int age, double first G_GNUC_UNUSED)
{
    return value + 0.3 * age;
}

/* Every node is read each hour, and BROKEN has the fault from ONSET until `mended`. */
static GArray *record_network(const struct graph *graph, uint32_t seed, fault *spoil, int mended,
                              double truth[N])
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    g_autofree struct moving_field *field = moving_field_new(graph, 0.5, 20 * HOUR, generator);
    GArray *readings = readings_new();
    double first = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const double *values = moving_field_step(field, HOUR);
        for (int i = 0; i < N; i++) {
            truth[i] = 15 + values[i];
            double value = truth[i] + 0.1 * random_normal(generator);
            first = i == BROKEN && round == ONSET ? value : first;
            bool faulty = spoil && i == BROKEN && round >= ONSET && round < mended;
            readings_add(readings, i, T0 + round * HOUR,
                         faulty ? spoil(value, round - ONSET, first) : value);
        }
    }
    return readings;
}

static void each_fault_is_named_kept_out_and_cleared(void)
{
    const struct {
        fault *spoil;
        enum suspicion name;
    } faults[] = {{NULL, SUSPECT_NONE},
                  {error_code, SUSPECT_ERROR_CODE},
                  {stuck, SUSPECT_STUCK},
                  {fahrenheit, SUSPECT_OFFSET},
                  {drift, SUSPECT_DRIFT}};
    for (uint32_t k = 0; k < 2 * G_N_ELEMENTS(faults); k++) {
        bool mended = k % 2;
        g_auto(Driver) driver = driver_new(scattered(N, k), NULL);
        double truth[N], time = T0 + (ROUNDS - 1) * HOUR;
        g_autoptr(GArray) readings =
            record_network(driver.graph, k, faults[k / 2].spoil, ROUNDS - 6 * mended, truth);
        driver_import(&driver, readings);
        driver_refit(&driver);
        for (int i = 0; i < N; i++)
            g_assert_cmpint(tracker_suspicion(driver.model, i), ==,
                            i == BROKEN && !mended ? faults[k / 2].name : SUSPECT_NONE);
        g_assert_cmpfloat(driver_error(&driver, time, truth, NULL), <, 0.09); /* under the noise */
        g_assert_cmpfloat_with_epsilon(driver_mean(&driver, BROKEN, time), truth[BROKEN], 0.4);
        g_assert_cmpint(driver_held(&driver), <=, faults[k / 2].spoil ? ROUNDS - ONSET : 0);
    }
}

/* Counts in proportion to each node's size, which all swell for some hours. */
static void the_busiest_nodes_of_a_surge_are_not_suspect(void)
{
    for (uint32_t seed = 0; seed < 3; seed++) {
        g_auto(Driver) driver = driver_new(scattered(N, seed), NULL);
        g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
        g_autoptr(GArray) readings = readings_new();
        for (int round = 0; round < 68; round++)
            for (int i = 0; i < N; i++) {
                double size = i % 12 == 0 ? 40 : 2 + i % 7, swell = 1 + 0.4 * sin(round / 4.0);
                swell = round >= 60 ? 1.4 + 0.5 * (round - 60) : swell;
                readings_add(readings, i, T0 + round * HOUR,
                             size * swell * exp(0.05 * random_normal(generator)));
            }
        driver_import(&driver, readings);
        for (int i = 0; i < N; i++)
            g_assert_cmpint(tracker_suspicion(driver.model, i), ==, SUSPECT_NONE);
    }
}

static void an_import_in_any_order_gets_the_verdicts_of_live_readings(void)
{
    g_auto(Driver) live = driver_new(scattered(N, 3), NULL);
    g_auto(Driver) imported = driver_new(scattered(N, 3), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    double truth[N];
    g_autoptr(GArray) readings = record_network(live.graph, 3, drift, ROUNDS, truth);
    g_autoptr(GArray) by_node = readings_new();
    struct reading *all = (struct reading *)readings->data;
    for (int k = 0; k < ROUNDS * N; k++) {
        double draw = g_rand_double(generator);
        all[k].value = draw < 0.06 ? -9999 : draw < 0.08 ? 100 * all[k].value : all[k].value;
        driver_add(&live, all[k].node, all[k].time, all[k].value);
    }
    for (int k = 0; k < ROUNDS * N; k++)
        g_array_append_val(by_node, all[k % ROUNDS * N + k / ROUNDS]);
    driver_import(&imported, by_node);
    for (int k = 0; k < ROUNDS * N; k++) {
        const struct reading *own = &g_array_index(imported.logbook.readings, struct reading, k);
        g_assert_cmpint(
            own->held, ==,
            g_array_index(live.logbook.readings, struct reading, k % ROUNDS * N + k / ROUNDS).held);
        g_assert_true(own->node == BROKEN || own->held == (fabs(own->value) > 100));
    }
}

static struct reading *end_of(GArray *readings)
{
    return (struct reading *)readings->data + readings->len;
}

static int suspects(const struct driver *driver)
{
    int count = 0;
    for (int i = 0; i < N; i++)
        count += tracker_suspicion(driver->model, i) != SUSPECT_NONE;
    return count;
}

static void neighbours_that_break_alike_are_no_event(void)
{
    for (uint32_t k = 0; k < 4; k++) {
        g_auto(Driver) driver = driver_new(scattered(N, k), NULL);
        const int *near = &driver.graph->neighbour[driver.graph->first[BROKEN]];
        double truth[N];
        g_autoptr(GArray) readings = record_network(driver.graph, k, NULL, 0, truth);
        for (struct reading *r = (void *)readings->data; r < end_of(readings); r++)
            if (r->time > T0 + ONSET * HOUR &&
                (r->node == BROKEN || r->node == near[0] || r->node == near[1]))
                r->value = k % 2 ? 16 : 32 + 1.8 * r->value;
        driver_import(&driver, readings);
        g_assert_cmpint(suspects(&driver), ==, 3);
        g_assert_cmpfloat(driver_error(&driver, T0 + (ROUNDS - 1) * HOUR, truth, NULL), <, 0.2);
    }
}

static void a_sensor_that_was_wrong_from_the_start_can_be_repaired(void)
{
    const double offsets[] = {44, 500, 65000};
    for (size_t k = 0; k < 2 * G_N_ELEMENTS(offsets); k++) {
        bool repaired = k % 2;
        g_auto(Driver) driver = driver_new(scattered(8, 1), NULL);
        for (int m = 0; m < 400; m++)
            driver_add(&driver, m % 8, T0 + m,
                       reading_at(&driver, m % 8, m) +
                           offsets[k / 2] * (m % 8 == 0 && (m < 300 || !repaired)));
        driver_refit(&driver);
        g_assert_cmpint(tracker_suspicion(driver.model, 0) != SUSPECT_NONE, ==,
                        !repaired && offsets[k / 2] > 100);
        if (repaired)
            g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 0, T0 + 400),
                                           reading_at(&driver, 0, 0), 1);
    }
}

static void an_error_code_does_not_turn_a_compass(void)
{
    const double codes[] = {-1, -127, 999};
    for (size_t k = 0; k < G_N_ELEMENTS(codes); k++) {
        g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
        g_autoptr(GRand) generator = g_rand_new_with_seed(1);
        for (int m = 0; m < 300; m++)
            driver_add(&driver, m % N, T0 + m,
                       m == 200 ? codes[k] : fmod(360 + 15 * random_normal(generator), 360));
        struct model_summary summary = driver_summary(&driver, T0 + 300);
        g_assert_cmpfloat(summary.lowest, ==, 0);
        g_assert_cmpfloat(summary.highest, ==, 360);
    }
}

/* ---- Real events ---- */

static void a_whole_network_may_move_to_one_value(void)
{
    const struct {
        double before, noise, after;
        bool real;
    } cases[] = {{450, 10, 0, true}, {65, 1, 100, true},   {20, 0, 21, true},
                 {0, 0, 1, true},    {20, 1, -127, false}, {0, 0, -9999, false}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
        g_autoptr(GArray) readings = readings_new();
        for (int round = 0; round < 30; round++)
            for (int i = 0; i < N; i++)
                readings_add(readings, i, T0 + round * HOUR,
                             round < 20
                                 ? cases[k].before + cases[k].noise * sin(91.7 * (round * N + i))
                                 : cases[k].after);
        driver_import(&driver, readings);
        g_assert_cmpint(suspects(&driver), ==, cases[k].real ? 0 : N);
        g_assert_cmpint(driver_held(&driver), ==, cases[k].real ? 0 : 10 * N);
        g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 3, T0 + 29 * HOUR),
                                       cases[k].real ? cases[k].after : cases[k].before,
                                       fabs(cases[k].after - cases[k].before) / 10);
    }
}

static void a_cloudburst_on_two_gauges_is_rain(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 2), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    g_autoptr(GArray) readings = readings_new();
    for (int round = 0; round < 100; round++)
        for (int i = 0; i < N; i++) {
            bool wet = round % 7 == 3 && fabs(driver.graph->nodes[i].x - round % 10 / 10.0) < 0.2;
            readings_add(readings, i, T0 + round * HOUR,
                         wet ? g_rand_int_range(generator, 1, 30) / 10.0 : 0);
        }
    driver_import(&driver, readings);
    g_assert_cmpint(driver_held(&driver), ==, 0);
    g_assert_true(driver_add(&driver, 5, T0 + 100 * HOUR, 19));
    tracker_refit(driver.model, logbook_history, &driver.logbook, NULL);
    g_assert_false(
        driver_add(&driver, driver.graph->neighbour[driver.graph->first[5]], T0 + 100 * HOUR, 13));
    g_assert_cmpint(driver_held(&driver), ==, 0);
}

static void fog_is_neither_stuck_nor_an_error_code(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 4), NULL);
    double truth[N];
    g_autoptr(GArray) readings = record_network(driver.graph, 4, NULL, 0, truth);
    for (struct reading *r = (void *)readings->data;
         r < (struct reading *)readings->data + readings->len; r++) {
        bool foggy = r->time > T0 + ONSET * HOUR && driver.graph->nodes[r->node].x < 0.4;
        r->value = foggy ? 100 : 6 * r->value - 15;
    }
    driver_import(&driver, readings);
    g_assert_cmpint(driver_held(&driver), ==, 0);
    g_assert_cmpfloat(driver_summary(&driver, T0).highest, ==, 100);
}

static void a_sensor_alone_bears_itself_out(void)
{
    g_auto(Driver) driver = driver_new(scattered(1, 1), NULL);
    for (int m = 0; m < 200; m++)
        driver_add(&driver, 0, T0 + m, (m == 100 ? 85 : m < 150 ? 20 : 40) + 0.1 * sin(m * 91.7));
    g_assert_cmpint(driver_held(&driver), ==, 1);
}

/* Each node holds one value for hours, and then moves by one step. */
static void a_slow_rise_in_steps_is_no_fault(void)
{
    const double steps[] = {5, 1, 0.25, 0.2, 0.0625, 0.01};
    for (size_t s = 0; s < G_N_ELEMENTS(steps); s++) {
        g_auto(Driver) driver = driver_new(scattered(2, 1), NULL);
        for (int hour = 0; hour < 200; hour++)
            for (int node = 0; node < 2; node++)
                driver_add(&driver, node, T0 + 3600 * hour,
                           steps[s] * round(81 + 0.7 * node + hour / 45.0));
        g_assert_cmpint(driver_held(&driver), ==, 0);
    }
}

/* As from Celsius to Fahrenheit or kelvin, from a converter's counts, and rounded for sending. */
static void a_step_is_found_in_any_unit(void)
{
    const struct {
        double step, zero, digit;
    } sensors[] = {{1.8, 32, 0.1},        {1, 273.15, 0.01}, {0.0625, 15, 0.01},
                   {3.3 / 1024, 0, 1e-9}, {1e3, 0, 1},       {1e-9, 0, 1e-9}};
    for (size_t s = 0; s < G_N_ELEMENTS(sensors); s++)
        for (int calm = 0; calm <= 60; calm += 60) {
            g_auto(Driver) driver = driver_new(scattered(2, 1), NULL);
            for (int hour = 0; hour < 200; hour++)
                for (int node = 0; node < 2; node++) {
                    double count = round(81 + 0.7 * node + MAX(hour - calm, 0) / 45.0);
                    double value = sensors[s].zero + sensors[s].step * count;
                    driver_add(&driver, node, T0 + 3600 * hour,
                               sensors[s].digit * round(value / sensors[s].digit));
                }
            g_assert_cmpint(driver_held(&driver), ==, 0);
            g_assert_true(driver_add(&driver, 0, T0 + 3600 * 200, sensors[s].zero));
        }
}

static void a_glitch_is_held_in_any_unit(void)
{
    const double units[] = {1e-30, 1e-9, 1e12};
    for (size_t u = 0; u < G_N_ELEMENTS(units); u++) {
        g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
        for (int m = 0; m < 200; m++) {
            bool glitch = m == 20 || m == 150;
            double value = glitch ? 85 : reading_at(&driver, m % N, m);
            g_assert_cmpint(driver_add(&driver, m % N, T0 + m, units[u] * value), ==, glitch);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/outliers/a_glitch_is_held_and_its_node_asked_again",
                    a_glitch_is_held_and_its_node_asked_again);
    g_test_add_func("/outliers/a_glitch_among_the_first_readings_is_taken_back",
                    a_glitch_among_the_first_readings_is_taken_back);
    g_test_add_func("/outliers/a_sensor_that_insists_moves_only_its_own_estimate",
                    a_sensor_that_insists_moves_only_its_own_estimate);
    g_test_add_func("/outliers/a_step_everywhere_gets_through", a_step_everywhere_gets_through);
    g_test_add_func("/outliers/equal_or_unlike_values_are_no_witnesses",
                    equal_or_unlike_values_are_no_witnesses);
    g_test_add_func("/outliers/a_broken_sensor_is_probed_but_does_not_take_every_turn",
                    a_broken_sensor_is_probed_but_does_not_take_every_turn);
    g_test_add_func("/outliers/accepted_readings_are_never_held", accepted_readings_are_never_held);
    g_test_add_func("/simulation/outliers/each_fault_is_named_kept_out_and_cleared",
                    each_fault_is_named_kept_out_and_cleared);
    g_test_add_func("/outliers/an_import_in_any_order_gets_the_verdicts_of_live_readings",
                    an_import_in_any_order_gets_the_verdicts_of_live_readings);
    g_test_add_func("/outliers/a_cloudburst_on_two_gauges_is_rain",
                    a_cloudburst_on_two_gauges_is_rain);
    g_test_add_func("/outliers/fog_is_neither_stuck_nor_an_error_code",
                    fog_is_neither_stuck_nor_an_error_code);
    g_test_add_func("/outliers/the_busiest_nodes_of_a_surge_are_not_suspect",
                    the_busiest_nodes_of_a_surge_are_not_suspect);
    g_test_add_func("/outliers/neighbours_that_break_alike_are_no_event",
                    neighbours_that_break_alike_are_no_event);
    g_test_add_func("/outliers/a_sensor_that_was_wrong_from_the_start_can_be_repaired",
                    a_sensor_that_was_wrong_from_the_start_can_be_repaired);
    g_test_add_func("/outliers/an_error_code_does_not_turn_a_compass",
                    an_error_code_does_not_turn_a_compass);
    g_test_add_func("/outliers/a_whole_network_may_move_to_one_value",
                    a_whole_network_may_move_to_one_value);
    g_test_add_func("/outliers/a_sensor_alone_bears_itself_out", a_sensor_alone_bears_itself_out);
    g_test_add_func("/outliers/a_slow_rise_in_steps_is_no_fault", a_slow_rise_in_steps_is_no_fault);
    g_test_add_func("/outliers/a_step_is_found_in_any_unit", a_step_is_found_in_any_unit);
    g_test_add_func("/outliers/a_glitch_is_held_in_any_unit", a_glitch_is_held_in_any_unit);
    return g_test_run();
}
