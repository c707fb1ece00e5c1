#include "support.h"

enum { N = 50 };

static double reading_at(const struct driver *driver, int node, int m)
{
    return 20 + smooth(driver->graph, node) + 0.05 * sin(m * 91.7);
}

static struct driver settled(int readings)
{
    struct driver driver = driver_new(scattered(N, 1), NULL);
    for (int m = 0; m < readings; m++) {
        g_assert_false(driver_add(&driver, m % N, T0 + m, reading_at(&driver, m % N, m)).held);
        driver_refit(&driver);
    }
    return driver;
}

static void a_glitch_is_held_and_its_node_asked_again(void)
{
    const int counts[] = {12, 31, 32, 200};
    for (size_t k = 0; k < G_N_ELEMENTS(counts); k++) {
        g_auto(Driver) driver = settled(counts[k]);
        double time = T0 + counts[k], before = driver_mean(&driver, 7, time);
        g_assert_true(driver_add(&driver, 7, time, 85).held);
        g_assert_cmpfloat(driver_mean(&driver, 7, time), ==, before);
        g_assert_cmpint(driver_ask(&driver, STRATEGY_AUTO, time), ==, 7);
        struct arrival second = driver_add(&driver, 7, time, reading_at(&driver, 7, 0));
        g_assert_false(second.held);
        g_assert_cmpint(second.verdict_count, ==, 0);
    }
}

static void a_glitch_among_the_first_readings_is_taken_back(void)
{
    for (int place = 0; place < 3; place++) {
        g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
        int64_t held = 0;
        for (int m = 0; m < 14; m++) {
            struct arrival arrival =
                driver_add(&driver, m, T0, m == place ? 85 : reading_at(&driver, m, m));
            held = arrival.held ? driver.keys : held;
            for (int k = 0; k < arrival.verdict_count; k++)
                held = arrival.verdicts[k].held ? arrival.verdicts[k].key : 0;
            driver_refit(&driver);
        }
        g_assert_cmpint(held, ==, place + 1);
        g_assert_cmpfloat_with_epsilon(driver_mean(&driver, place, T0),
                                       reading_at(&driver, place, 0), 1);
    }
}

static void a_step_at_one_node_gets_through(void)
{
    g_auto(Driver) driver = settled(200);
    g_assert_true(driver_add(&driver, 7, T0 + 200, 40).held);
    struct arrival second = driver_add(&driver, 7, T0 + 201, 40.1);
    g_assert_false(second.held);
    g_assert_cmpint(second.verdict_count, ==, 1);
    g_assert_cmpint(second.verdicts[0].key, ==, 201);
    driver_refit(&driver);
    g_assert_false(driver_add(&driver, 7, T0 + 202, 39.9).held);
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 7, T0 + 202), 40, 1);
}

static void a_step_everywhere_gets_through(void)
{
    const int counts[] = {15, 200};
    for (size_t k = 0; k < G_N_ELEMENTS(counts); k++) {
        g_auto(Driver) driver = settled(counts[k]);
        double truth[N];
        int held = 0;
        for (int i = 0; i < N; i++)
            truth[i] = reading_at(&driver, i, 0) + 100;
        for (int m = 0; m < 30; m++) {
            struct arrival arrival = driver_add(&driver, m, T0 + 300 + m, truth[m]);
            held += arrival.held;
            for (int v = 0; v < arrival.verdict_count; v++)
                held += arrival.verdicts[v].held ? 1 : -1;
            driver_refit(&driver);
        }
        g_assert_cmpint(held, ==, 0);
        g_assert_cmpfloat(driver_error(&driver, T0 + 329, truth, NULL), <, 5);
    }
}

static void a_broken_sensor_does_not_take_every_turn(void)
{
    g_auto(Driver) driver = settled(200);
    g_assert_true(driver_add(&driver, 7, T0 + 200, 900).held);
    g_assert_true(driver_add(&driver, 7, T0 + 200, -900).held);
    struct pick pick;
    tracker_pick(driver.model, &(struct pick_request){STRATEGY_AUTO, T0 + 200, 1}, &pick);
    g_assert_false(pick.confirming);
}

static void trusted_readings_are_never_held(void)
{
    g_auto(Driver) driver = settled(100);
    struct arrival arrival;
    tracker_add(driver.model, &(struct reading){0, T0 + 100, 85, 7, .trusted = true}, &arrival);
    g_assert_false(arrival.held);
}

static void a_glitch_in_an_import_does_not_spoil_the_map(void)
{
    enum { COUNT = 60 * N };
    g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
    static struct reading readings[COUNT];
    static bool held[COUNT];
    double truth[N];
    for (int m = 0; m < COUNT; m++) {
        int round = m / N, node = m % N;
        bool code = m % 997 == 0 || (node == 5 && round > 50);
        truth[node] = reading_at(&driver, node, m);
        readings[m] = (struct reading){code, T0 + 60 * round, code ? -9999 : truth[node], node};
    }
    tracker_screen(readings, COUNT, held);
    for (int m = 0; m < COUNT; m++) {
        g_assert_cmpint(held[m], ==, readings[m].key);
        if (!held[m])
            g_array_append_val(driver.stored, readings[m]);
    }
    tracker_import(driver.model, (void *)driver.stored->data, driver.stored->len);
    driver_refit(&driver);
    g_assert_cmpfloat(driver_error(&driver, T0 + 3600, truth, NULL), <, 0.1);

    for (int round = 51; round < 60; round++) /* a real step varies */
        readings[round * N + 5].value = 500 + round;
    tracker_screen(readings, COUNT, held);
    g_assert_false(held[51 * N + 5] || held[59 * N + 5]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/guard/a_glitch_is_held_and_its_node_asked_again",
                    a_glitch_is_held_and_its_node_asked_again);
    g_test_add_func("/guard/a_glitch_among_the_first_readings_is_taken_back",
                    a_glitch_among_the_first_readings_is_taken_back);
    g_test_add_func("/guard/a_step_at_one_node_gets_through", a_step_at_one_node_gets_through);
    g_test_add_func("/guard/a_step_everywhere_gets_through", a_step_everywhere_gets_through);
    g_test_add_func("/guard/a_broken_sensor_does_not_take_every_turn",
                    a_broken_sensor_does_not_take_every_turn);
    g_test_add_func("/guard/trusted_readings_are_never_held", trusted_readings_are_never_held);
    g_test_add_func("/guard/a_glitch_in_an_import_does_not_spoil_the_map",
                    a_glitch_in_an_import_does_not_spoil_the_map);
    return g_test_run();
}
