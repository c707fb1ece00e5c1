/* A target is kept when the tracker alone decides what is read, though calm turns to storm. */
#include "support.h"

enum { N = 36, CALM = 40, ROUNDS = 130 };
static const double target = 0.5;

typedef void reader(struct driver *driver, double time, const double *values, double *due);

static void poll_until_done(struct driver *driver, double time, const double *values, double *due)
{
    bool unread[N];
    memset(unread, true, sizeof unread);
    for (;;) {
        struct model_summary summary = driver_summary(driver, time);
        struct pick_request request = {
            STRATEGY_AUTO,
            time,
            1,
            unread,
            .resting = !summary.warming_up && summary.expected_error <= target,
            .audit = tracker_audit_time(driver->model, target / summary.expected_error) <= time};
        struct pick pick;
        if (!tracker_pick(driver->model, &request, &pick))
            return;
        unread[pick.node] = false;
        due[pick.node] = time;
        driver_add(driver, pick.node, time, values[pick.node]);
        driver_refit(driver);
    }
}

/* A node hears its next interval only just after it has sent. */
static void follow_plan(struct driver *driver, double time, const double *values, double *due)
{
    double interval[N], next[N];
    for (int i = 0; i < N; i++)
        if (due[i] <= time + HOUR / 2)
            driver_add(driver, i, time, values[i]);
    driver_refit(driver);
    tracker_plan(driver->model, &(struct plan_request){time, target}, interval, next);
    for (int i = 0; i < N; i++)
        due[i] = due[i] <= time + HOUR / 2 ? time + interval[i] : due[i];
}

static void keep_target(reader *read, int rounds)
{
    g_auto(Driver) driver = driver_new(scattered(N, 1), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.6, 30 * HOUR, generator);
    double due[N] = {0}, squares = 0;
    for (int round = 0; round < rounds; round++) {
        double time = T0 + round * HOUR, truth[N], values[N];
        double strength = 0.05 + 3 * CLAMP((round - CALM) / 20.0, 0, 1);
        const double *now = moving_field_step(field, HOUR);
        for (int i = 0; i < N; i++) {
            truth[i] = 10 + strength * now[i];
            values[i] = truth[i] + 0.05 * random_normal(generator);
        }
        read(&driver, time, values, due);
        squares += round < CALM ? 0 : pow(driver_error(&driver, time, truth, NULL), 2);
    }
    double error = sqrt(squares / (rounds - CALM)),
           share = driver.logbook.readings->len / (double)(N * rounds);
    g_test_message("%.2f times the target, from %.2f of the readings", error / target, share);
    g_assert_cmpfloat(error, <, 1.3 * target);
    g_assert_cmpfloat(share, <, 0.35);
}

static void polling_notices_a_storm_after_a_calm(void)
{
    keep_target(poll_until_done, ROUNDS);
}

static void sleeping_nodes_notice_a_storm_after_a_calm(void)
{
    keep_target(follow_plan, ROUNDS);
}

static struct driver surveyed(const struct model_options *options)
{
    struct driver driver = driver_new(scattered(N, 2), options);
    for (int i = 0; i < 20; i++) {
        driver_add(&driver, i, T0, smooth(driver.graph, i));
        driver_refit(&driver);
    }
    return driver;
}

static void a_survey_ends_and_is_audited_later(void)
{
    g_auto(Driver) driver = surveyed(NULL);
    double due = tracker_audit_time(driver.model, 1000);
    g_assert_cmpfloat(due, >, T0);
    g_assert_cmpfloat(due, <=, T0 + 60);
    struct pick pick;
    struct pick_request request = {STRATEGY_AUTO, due, 1, .resting = true};
    g_assert_cmpint(tracker_pick(driver.model, &request, &pick), ==, 0);
    request.audit = true;
    g_assert_cmpint(tracker_pick(driver.model, &request, &pick), ==, 1);
    g_assert_true(pick.reason == PICK_AUDIT && pick.node >= 20);

    g_auto(Driver) published = surveyed(PAPER(FILTER_DEFAULT));
    g_assert_true(isinf(tracker_audit_time(published.model, 1)));
}

static double planned_per_day(struct driver *driver, double time, double goal)
{
    double interval[N], next[N], total = 0;
    tracker_plan(driver->model, &(struct plan_request){time, goal}, interval, next);
    for (int i = 0; i < N; i++)
        total += 24 * HOUR / interval[i];
    return total;
}

static void a_plan_is_steady_and_neither_starves_nor_floods(void)
{
    g_auto(Driver) driver = driver_new(scattered(N, 3), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.5, 20 * HOUR, generator);
    double before = NAN, time = T0;
    for (int round = 0; round < 70; round++) {
        const double *now = moving_field_step(field, HOUR);
        time += HOUR;
        for (int i = round % 3; i < N; i += 3)
            driver_add(&driver, i, time, now[i] + 0.1 * random_normal(generator));
        driver_refit(&driver);
        double total = round < 55 ? NAN : planned_per_day(&driver, time, 0.3);
        g_assert_false(fabs(log(total / before)) > log(1.4));
        before = total;
    }
    g_assert_cmpfloat(planned_per_day(&driver, time, 100), >, N);
    g_assert_cmpfloat(planned_per_day(&driver, time, 1e-6), <=, 24 * N + 1e-6);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/simulation/promise/polling_notices_a_storm_after_a_calm",
                    polling_notices_a_storm_after_a_calm);
    g_test_add_func("/simulation/promise/sleeping_nodes_notice_a_storm_after_a_calm",
                    sleeping_nodes_notice_a_storm_after_a_calm);
    g_test_add_func("/promise/a_survey_ends_and_is_audited_later",
                    a_survey_ends_and_is_audited_later);
    g_test_add_func("/promise/a_plan_is_steady_and_neither_starves_nor_floods",
                    a_plan_is_steady_and_neither_starves_nor_floods);
    return g_test_run();
}
