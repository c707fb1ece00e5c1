/* Intervals for quantities that stop at zero, come in bursts, or wrap around. */
#include "support.h"

enum { N = 30, HISTORY = 200, ROUNDS = 200, BUDGET = 6 };

typedef double quantity(double field, int node, int round, GRand *generator);

struct tails {
    double below, above, lowest;
};

/* Reads a few nodes each round, and scores the intervals at the others. */
static struct tails follow(quantity *measure, double cadence, uint32_t seed)
{
    g_auto(Driver) driver = driver_new(scattered(N, seed), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    g_autofree struct moving_field *field = moving_field_new(driver.graph, 0.3, 15, generator);
    g_autoptr(GArray) history = readings_new();
    struct tails tails = {0, 0, INFINITY};
    for (int round = 0; round < HISTORY + ROUNDS; round++) {
        double time = T0 + round * cadence, values[N], mean[N], lower[N], upper[N];
        const double *now = moving_field_step(field, 1);
        for (int i = 0; i < N; i++) {
            values[i] = measure(now[i], i, round, generator);
            readings_add(history, i, time, values[i]);
        }
        if (round == HISTORY - 1) {
            driver_import(&driver, history);
            driver_refit(&driver);
        }
        if (round < HISTORY)
            continue;
        struct pick picks[BUDGET];
        tracker_pick(driver.model, &(struct pick_request){STRATEGY_AUTO, time, BUDGET}, picks);
        for (int k = 0; k < BUDGET; k++) {
            driver_add(&driver, picks[k].node, time, values[picks[k].node]);
            values[picks[k].node] = NAN;
        }
        driver_refit(&driver);
        tracker_estimate(driver.model, time, &(struct map){mean, .lower = lower, .upper = upper});
        for (int i = 0; i < N; i++) {
            tails.below += (values[i] < lower[i]) / (ROUNDS * (double)(N - BUDGET));
            tails.above += (values[i] > upper[i]) / (ROUNDS * (double)(N - BUDGET));
            tails.lowest = fmin(tails.lowest, fmin(mean[i], lower[i]));
        }
    }
    g_test_message("%.3f below, %.3f above, lowest %g", tails.below, tails.above, tails.lowest);
    return tails;
}

static double poisson(double mean, GRand *generator)
{
    if (mean > 30)
        return fmax(0, round(mean + sqrt(mean) * random_normal(generator)));
    int count = -1;
    for (double left = mean; left > 0; count++)
        left += log(g_rand_double(generator));
    return count;
}

/* Districts of very different sizes, reports in bursts, and a wave that history never saw. */
static double cases(double field, int node, int round, GRand *generator)
{
    double wave = 2 * exp(-pow((round - HISTORY - 90) / 40.0, 2));
    return poisson(
        exp(1.5 + 1.5 * sin(node * 12.9) + 0.7 * field + wave + 0.6 * random_normal(generator)),
        generator);
}

/* Lamps that are switched room by room, and sun at a few windows. */
static double light(double field, int node, int round, GRand *generator)
{
    double sun = fmax(0, sin(round * 2 * G_PI / 48));
    return rint(1 + (field > 0.3 ? 400 : 0) +
                (node % 5 == 0 ? 1400 : 80) * sun * sun * g_rand_double_range(generator, 0.7, 1));
}

static double rain(double field, int node G_GNUC_UNUSED, int round G_GNUC_UNUSED, GRand *generator)
{
    return pow(fmax(0, field - 0.4 + 0.2 * random_normal(generator)), 1.5);
}

static void intervals_hold_on_counts_light_and_rain(void)
{
    quantity *quantities[] = {cases, light, rain};
    const double cadences[] = {24 * HOUR, HOUR / 2, HOUR};
    for (uint32_t k = 0; k < G_N_ELEMENTS(quantities); k++) {
        struct tails tails = follow(quantities[k], cadences[k], k + 1);
        g_assert_cmpfloat(tails.lowest, >=, 0);
        g_assert_cmpfloat_with_epsilon(tails.below + tails.above, 0.045, 0.03);
        g_assert_cmpfloat(fmax(tails.below, tails.above), <, 0.06);
    }
}

static void read_rounds(struct driver *driver, int rounds,
                        double (*value)(const struct graph *, int, int))
{
    for (int round = 0; round < rounds; round++) {
        for (int i = round % 2; i < N; i += 2)
            driver_add(driver, i, T0 + round * HOUR, value(driver->graph, i, round));
        driver_refit(driver);
    }
}

static double concentration(const struct graph *graph, int node, int round)
{
    return exp(smooth(graph, node) + sin(round / 3.0) + 0.3 * sin(node * round * 9.7));
}

static void the_chance_above_agrees_with_the_interval(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
    read_rounds(&driver, 30, concentration);
    double lower[N], upper[N], above[N], time = T0 + 31 * HOUR;
    tracker_estimate(driver.model, time, &(struct map){.lower = lower, .upper = upper});
    for (int i = 0; i < N; i++) {
        tracker_estimate(driver.model, time, &(struct map){.above = above, .limit = upper[i]});
        g_assert_cmpfloat_with_epsilon(above[i], 0.025, 1e-6);
        tracker_estimate(driver.model, time,
                         &(struct map){.above = above, .limit = nextafter(lower[i], -1)});
        g_assert_cmpfloat_with_epsilon(above[i], lower[i] > 0 ? 0.975 : 1, 1e-6);
    }
}

static double cooling(const struct graph *graph, int node, int round)
{
    return 2.2 + smooth(graph, node) / 2 + 1.4 * cos(round / 5.0) + 0.05 * sin(node * round * 9.7);
}

static void a_first_frost_stays_possible(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
    read_rounds(&driver, 48, cooling);
    double lower[N], coldest = INFINITY;
    tracker_estimate(driver.model, T0 + 60 * HOUR, &(struct map){.lower = lower});
    for (int i = 0; i < N; i++)
        coldest = fmin(coldest, lower[i]);
    g_assert_cmpfloat(coldest, <, 0);
}

static void a_valid_range_bounds_every_estimate(void)
{
    struct model_options options = MODEL_DEFAULTS;
    options.valid_range.max = 4.5;
    g_auto(Driver) driver = driver_new(scattered(N, 1), &options);
    read_rounds(&driver, 33, cooling);
    double mean[N], upper[N], above[N], highest = 0;
    tracker_estimate(driver.model, T0 + 40 * HOUR,
                     &(struct map){mean, .upper = upper, .above = above, .limit = 4.5});
    for (int i = 0; i < N; i++) {
        highest = fmax(highest, fmax(mean[i], upper[i]));
        g_assert_cmpfloat(above[i], ==, 0);
    }
    g_assert_cmpfloat(highest, ==, 4.5);
}

/* A wind that veers through north, and goes on round the compass twice. */
static double wind(const struct graph *graph, int node, int round)
{
    return fmod(700 + 15 * smooth(graph, node) + (round < 12 ? 0 : 9.0 * (round - 12)) +
                    2 * sin(node * round * 9.7),
                360);
}

static void a_direction_wraps_whether_declared_or_not(void)
{
    for (int declared = 0; declared < 2; declared++) {
        struct model_options options = MODEL_DEFAULTS;
        options.period = declared ? 360 : NAN;
        g_auto(Driver) driver = driver_new(scattered(N, 2), &options);
        read_rounds(&driver, 93, wind);
        g_assert_cmpfloat(tracker_period(driver.model), ==, 360);
        double mean[N], lower[N], upper[N];
        tracker_estimate(driver.model, T0 + 92 * HOUR,
                         &(struct map){mean, .lower = lower, .upper = upper});
        for (int i = 0; i < N; i++) {
            g_assert_cmpfloat(fabs(remainder(mean[i] - wind(driver.graph, i, 92), 360)), <, 10);
            g_assert_true(mean[i] >= 0 && mean[i] < 360 && lower[i] >= 0 && upper[i] < 360);
            g_assert_cmpfloat(fmod(upper[i] - lower[i] + 360, 360), <, 40);
        }
    }
}

static double lamp(const struct graph *graph, int node, int round)
{
    return sin(node * 3.1 + round) > 0 ? 330 + 5 * smooth(graph, node)
                                       : 2 + sin(node * round * 9.7);
}

static void a_lamp_that_switches_is_no_direction(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 2), NULL);
    read_rounds(&driver, 20, lamp);
    g_assert_cmpfloat(tracker_period(driver.model), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/simulation/intervals/intervals_hold_on_counts_light_and_rain",
                    intervals_hold_on_counts_light_and_rain);
    g_test_add_func("/intervals/the_chance_above_agrees_with_the_interval",
                    the_chance_above_agrees_with_the_interval);
    g_test_add_func("/intervals/a_first_frost_stays_possible", a_first_frost_stays_possible);
    g_test_add_func("/intervals/a_valid_range_bounds_every_estimate",
                    a_valid_range_bounds_every_estimate);
    g_test_add_func("/intervals/a_direction_wraps_whether_declared_or_not",
                    a_direction_wraps_whether_declared_or_not);
    g_test_add_func("/intervals/a_lamp_that_switches_is_no_direction",
                    a_lamp_that_switches_is_no_direction);
    return g_test_run();
}
