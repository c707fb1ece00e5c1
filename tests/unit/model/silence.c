/* Nodes that report on change, on simulated networks. */
#include "../../../src/model/infer/nowcast.h"
#include "../../../src/model/record/hearing.h"
#include "../../../src/model/record/truncation.h"
#include "../../../src/model/state.h"
#include "support.h"

enum { MOST_NODES = 100 };

/* The truncated normal's moments are from tables. */
static void a_band_becomes_the_reading_with_its_moments(void)
{
    struct evidence evidence[] = {{-1, 1}, {2, 2}};
    double mean[] = {0, 2}, covariance[] = {1, 0, 0, 1};
    truncation_propagate(2, evidence, mean, covariance, 0);
    g_assert_cmpfloat_with_epsilon(evidence[0].value, 0, 1e-12);
    g_assert_cmpfloat_with_epsilon(1 / (1 + 1 / evidence[0].variance), 0.2911, 0.015);
    g_assert_true(evidence[1].value == 2 && evidence[1].variance == 0);

    struct evidence half = {0, 100};
    truncation_propagate(1, &half, (double[]){0}, (double[]){1}, 0);
    g_assert_cmpfloat_with_epsilon(half.value / (1 + half.variance), 0.7979, 0.02);
}

static void a_reading_ends_a_band_in_the_way_that_explains_it(void)
{
    const struct {
        double time, value;
        enum band_end end;
    } cases[] = {{30, 11, BAND_KEPT},  {30, 9.01, BAND_KEPT}, {30, 10.5, BAND_CONTRADICTED},
                 {595, 10, BAND_KEPT}, {30, NAN, BAND_CUT},   {700, 12, BAND_LOST}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        struct band band = {0, 0, 660, 9, 11, 10};
        band_close(&band, cases[k].time, cases[k].value, 0, 600);
        g_assert_cmpint(band.end, ==, cases[k].end);
        g_assert_cmpfloat(band.until, ==, fmin(cases[k].time, 660));
    }
}

static void a_band_reaches_across_north(void)
{
    struct band inside = {0, 0, 660, 349, 369, 10}, outside = inside;
    band_close(&inside, 30, 2, 360, 600);
    band_close(&outside, 30, 12, 360, 600);
    g_assert_cmpint(inside.end, ==, BAND_CONTRADICTED);
    g_assert_cmpint(outside.end, ==, BAND_KEPT);
}

static void late_readings_fill_what_looked_like_an_outage(void)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct sample));
    g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
    g_array_append_vals(samples, (struct sample[]){{0}, {20}, {50}, {10}}, 4);
    g_array_append_vals(bands, (struct band[]){{0, 0, 99}, {1, 0, 20}, {2, 50, 99}}, 3);
    hearing_cut_outages(&(struct hearing){15, -INFINITY, 60}, samples, bands);
    const struct band *band = (struct band *)bands->data;
    g_assert_cmpfloat_with_epsilon(band[0].until, 20, 1e-9);
    g_assert_true(band[0].end == BAND_CUT && band[1].end == BAND_OPEN && band[2].end == BAND_OPEN);
}

static void a_node_keeps_its_latest_bands_in_any_order(void)
{
    struct bands bands = {2};
    for (int k = 0; k < 20; k++) {
        double from = 10 * (k * 7 % 20);
        bands_set(&bands,
                  &(struct band){1, from, from + 10, 0, 1, 1, from < 190 ? BAND_KEPT : BAND_OPEN});
    }
    g_assert_cmpint(bands.ended[BAND_KEPT], ==, MODEL_BANDS_KEPT - 1);
    g_assert_nonnull(bands_open(&bands, 1, 195));
    g_assert_null(bands_open(&bands, 1, 201));
    g_assert_null(bands_open(&bands, 0, 195));
    bands_set(&bands, &(struct band){1, 190, 190});
    g_assert_null(bands_open(&bands, 1, 195));
    g_assert_cmpint(bands.ended[BAND_OPEN], ==, 0);
    g_free(bands.kept);
}

struct trial {
    int nodes, rounds;
    double loss, ramp; /* the latter: what all nodes gain in a round */
};

struct outcome {
    double error;    /* over that of holding the last message */
    double coverage; /* at silent nodes */
    double loss;     /* as the tracker reckons it */
};

static struct outcome report_on_change(struct trial trial)
{
    const struct on_change policy = {0.6, HOUR, 1000 * HOUR};
    g_auto(Driver) driver = driver_new(scattered(trial.nodes, 5), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(5);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.4, (trial.ramp ? 2000 : 40) * HOUR, generator);
    double sent[MOST_NODES], heard[MOST_NODES], value[MOST_NODES], map[3][MOST_NODES];
    double squares = 0, held_squares = 0, inside = 0, silent = 0;
    for (int t = 0; t < trial.rounds; t++) {
        const double *now = moving_field_step(field, HOUR);
        g_autoptr(GArray) messages = readings_new();
        for (int i = 0; i < trial.nodes; i++) {
            value[i] =
                now[i] + trial.ramp * t * (1 + 0.3 * sin(i)) + 0.02 * random_normal(generator);
            if (t > 0 && fabs(value[i] - sent[i]) < policy.delta)
                continue;
            sent[i] = value[i];
            if (t == 0 || g_rand_double(generator) >= trial.loss)
                readings_add(messages, i, T0 + HOUR * t, heard[i] = value[i]);
        }
        logbook_report(&driver.logbook, &policy, (void *)messages->data, messages->len);
        tracker_hear_until(driver.model, T0 + HOUR * t);
        if (2 * t < trial.rounds || t % 4)
            continue;
        tracker_estimate(driver.model, T0 + HOUR * t,
                         &(struct map){map[0], .lower = map[1], .upper = map[2]});
        for (int i = 0; i < trial.nodes; i++) {
            squares += pow(map[0][i] - value[i], 2);
            held_squares += pow(heard[i] - value[i], 2);
            silent += heard[i] != value[i];
            inside += heard[i] != value[i] && map[1][i] <= value[i] && value[i] <= map[2][i];
        }
    }
    struct outcome outcome = {sqrt(squares / held_squares), inside / silent,
                              bands_loss(&driver.model->bands)};
    g_test_message("error %.2f, coverage %.3f, loss %.3f", outcome.error, outcome.coverage,
                   outcome.loss);
    return outcome;
}

static void silence_and_the_others_readings_beat_holding(void)
{
    struct outcome outcome = report_on_change((struct trial){20, 60});
    g_assert_cmpfloat(outcome.error, <, 0.8);
    g_assert_cmpfloat(outcome.coverage, >, 0.92);
    g_assert_cmpfloat(outcome.loss, <, 0.01);
}

static void lost_messages_are_noticed_and_allowed_for(void)
{
    const struct trial trials[] = {{30, 240, 0.15}, {MOST_NODES, 100, 0.15}, {30, 160, 0.15, 0.05}};
    for (size_t k = 0; k < G_N_ELEMENTS(trials); k++) {
        struct outcome outcome = report_on_change(trials[k]);
        g_assert_cmpfloat(outcome.error, <, 0.8);
        g_assert_cmpfloat(outcome.coverage, >, 0.9);
        g_assert_cmpfloat_with_epsilon(outcome.loss, 0.15, 0.08);
    }
}

static double width_at(struct driver *driver, double now, double time)
{
    double lower[MOST_NODES], upper[MOST_NODES];
    tracker_hear_until(driver->model, now);
    tracker_estimate(driver->model, time, &(struct map){.lower = lower, .upper = upper});
    return upper[0] - lower[0];
}

/* Each round, the nodes from `first` on send. */
static void keep_sending(struct driver *driver, struct moving_field *field, int first, int from,
                         int to)
{
    const struct on_change policy = {0.1, HOUR, 50 * HOUR};
    for (int t = from; t <= to; t++) {
        const double *now = moving_field_step(field, HOUR);
        for (int i = first; i < driver->graph->node_count; i++)
            logbook_report(&driver->logbook, &policy,
                           &(struct reading){0, T0 + HOUR * t, now[i], i}, 1);
    }
}

static void silence_counts_only_while_the_node_could_have_been_heard(void)
{
    g_auto(Driver) driver = driver_new(scattered(10, 6), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(6);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.05, 10 * HOUR, generator);
    keep_sending(&driver, field, 0, -40, 0);
    g_assert_cmpfloat(width_at(&driver, T0 + 3 * HOUR, T0 + 3 * HOUR), <, 0.4);
    g_assert_cmpfloat(width_at(&driver, T0, T0 + 3 * HOUR), >, 1.5);            /* not yet */
    g_assert_cmpfloat(width_at(&driver, T0 + 20 * HOUR, T0 + 20 * HOUR), >, 2); /* nobody is */
    g_assert_cmpfloat(driver_summary(&driver, T0 + 20 * HOUR).expected_error, >, 0.5);
    keep_sending(&driver, field, 1, 1, 20);
    g_assert_cmpfloat(width_at(&driver, T0 + 20 * HOUR, T0 + 20 * HOUR), <, 0.4);
    keep_sending(&driver, field, 1, 21, 60);
    g_assert_cmpfloat(width_at(&driver, T0 + 60 * HOUR, T0 + 60 * HOUR), >, 2); /* no heartbeat */
}

/* Messages may have been lost in it, so only a node's next one mends its band. */
static void an_outage_that_has_ended_still_counts_in_the_expected_error(void)
{
    g_auto(Driver) driver = driver_new(scattered(10, 6), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(6);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.05, 10 * HOUR, generator);
    keep_sending(&driver, field, 0, -40, 0);
    keep_sending(&driver, field, 9, 20, 21);
    g_assert_cmpfloat(width_at(&driver, T0 + 21 * HOUR, T0 + 21 * HOUR), >, 2);
    g_assert_cmpfloat(driver_summary(&driver, T0 + 21 * HOUR).expected_error, >, 0.5);
    keep_sending(&driver, field, 0, 22, 22);
    g_assert_cmpfloat(width_at(&driver, T0 + 24 * HOUR, T0 + 24 * HOUR), <, 0.4);
    g_assert_cmpfloat(driver_summary(&driver, T0 + 24 * HOUR).expected_error, <, 0.2);
}

static void a_lone_step_shows_at_once(void)
{
    g_auto(Driver) driver = driver_new(scattered(10, 6), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(6);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 1, 100 * HOUR, generator);
    keep_sending(&driver, field, 0, -40, 0);
    keep_sending(&driver, field, 1, 1, 1);
    double value = driver_mean(&driver, 0, T0) + 1;
    logbook_report(&driver.logbook, &(struct on_change){0.1, HOUR, 50 * HOUR},
                   &(struct reading){0, T0 + HOUR, value, 0, TRUST_ACCEPTED}, 1);
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 0, T0 + HOUR), value, 0.3);
}

/* The largest difference from the map that filtering every patch afresh gives. */
static double staleness(struct driver *driver, double time)
{
    double kept[MOST_NODES], fresh[MOST_NODES], largest = 0;
    tracker_hear_until(driver->model, time);
    tracker_estimate(driver->model, time, &(struct map){kept});
    g_clear_pointer(&driver->model->nowcast, nowcast_free);
    tracker_estimate(driver->model, time, &(struct map){fresh});
    for (int i = 0; i < driver->graph->node_count; i++)
        largest = fmax(largest, fabs(kept[i] - fresh[i]));
    g_test_message("stale by %.4f", largest);
    return largest;
}

static void a_patch_is_kept_until_it_has_news_or_has_aged(void)
{
    const struct on_change policy = {0.3, HOUR, 50 * HOUR};
    g_auto(Driver) driver = driver_new(scattered(MOST_NODES, 6), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(6);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.4, 20 * HOUR, generator);
    for (int t = -5; t <= 0; t++) {
        g_autoptr(GArray) round = readings_new();
        const double *now = moving_field_step(field, HOUR);
        for (int i = 0; i < MOST_NODES; i++)
            readings_add(round, i, T0 + HOUR * t, now[i]);
        logbook_report(&driver.logbook, &policy, (void *)round->data, round->len);
    }
    g_assert_cmpfloat(staleness(&driver, T0 + HOUR), ==, 0);
    double soon = staleness(&driver, T0 + 1.2 * HOUR);
    g_assert_true(soon > 0 && soon < 0.2 * policy.delta);
    g_assert_cmpfloat(staleness(&driver, T0 + 1.5 * HOUR), ==, 0);
    double value = driver_mean(&driver, 7, T0 + 1.5 * HOUR) + 2 * policy.delta;
    logbook_report(&driver.logbook, &policy,
                   &(struct reading){0, T0 + 1.5 * HOUR, value, 7, TRUST_ACCEPTED}, 1);
    g_assert_cmpfloat(staleness(&driver, T0 + 1.5 * HOUR), <, 0.2 * policy.delta);
}

/* The plan is made from history, and then followed on what comes after. */
static void a_plan_gives_its_messages_and_its_error(void)
{
    enum { NODES = 20, HISTORY = 400, ROUNDS = 2400 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 7), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(7);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.2, 30 * HOUR, generator);
    g_autoptr(GArray) history = readings_new();
    for (int t = -HISTORY; t < 0; t++) {
        const double *now = moving_field_step(field, HOUR);
        for (int i = 0; i < NODES; i++)
            readings_add(history, i, T0 + HOUR * t, now[i]);
    }
    driver_import(&driver, history);
    driver_refit(&driver);
    struct on_change_plan plan =
        tracker_plan_on_change(driver.model, &(struct plan_request){T0, .readings_per_day = 60}, 0);
    double sent[NODES] = {0}, messages = 0, squares = 0;
    for (int t = 0; t < ROUNDS; t++) {
        const double *now = moving_field_step(field, HOUR);
        for (int i = 0; i < NODES; i++) {
            messages += fabs(now[i] - sent[i]) >= plan.delta;
            sent[i] = fabs(now[i] - sent[i]) >= plan.delta ? now[i] : sent[i];
            squares += pow(now[i] - sent[i], 2) / (NODES * ROUNDS);
        }
    }
    g_assert_cmpfloat(plan.sample_interval, ==, HOUR);
    g_assert_cmpfloat_with_epsilon(plan.messages_per_day, 60, 0.1);
    g_assert_cmpfloat_with_epsilon(messages * 24 / ROUNDS, 60, 15);
    g_assert_cmpfloat_with_epsilon(sqrt(squares) / plan.expected_error, 1, 0.2);
    struct plan_request few = {T0, .readings_per_day = 0.1};
    g_assert_cmpfloat(tracker_plan_on_change(driver.model, &few, HOUR).heartbeat, ==, DAY);
    g_assert_cmpfloat(tracker_plan_on_change(driver.model, &few, DAY).heartbeat, ==, 24 * DAY);
    struct plan_request target = {T0, plan.expected_error};
    g_assert_cmpfloat_with_epsilon(tracker_plan_on_change(driver.model, &target, 0).delta,
                                   plan.delta, 0.01);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/silence/moments", a_band_becomes_the_reading_with_its_moments);
    g_test_add_func("/silence/endings", a_reading_ends_a_band_in_the_way_that_explains_it);
    g_test_add_func("/silence/north", a_band_reaches_across_north);
    g_test_add_func("/silence/late", late_readings_fill_what_looked_like_an_outage);
    g_test_add_func("/silence/outage", an_outage_that_has_ended_still_counts_in_the_expected_error);
    g_test_add_func("/silence/kept", a_node_keeps_its_latest_bands_in_any_order);
    g_test_add_func("/silence/holding", silence_and_the_others_readings_beat_holding);
    g_test_add_func("/silence/clock", silence_counts_only_while_the_node_could_have_been_heard);
    g_test_add_func("/silence/nowcast", a_patch_is_kept_until_it_has_news_or_has_aged);
    g_test_add_func("/silence/step", a_lone_step_shows_at_once);
    g_test_add_func("/simulation/silence/loss", lost_messages_are_noticed_and_allowed_for);
    g_test_add_func("/simulation/silence/plan", a_plan_gives_its_messages_and_its_error);
    return g_test_run();
}
