/* The Kalman smoother against the equations written out, and the record on simulated networks. */
#include "../../../src/model/record/forecast.h"
#include "../../../src/model/record/kalman.h"
#include "../../../src/model/record/patch.h"
#include "../../../src/model/record/transition.h"
#include "../../../src/model/state.h"
#include "support.h"

/* ---- The equations ---- */

enum { FEW = 5, STEPS = 9, CELLS = FEW * STEPS };

static double covariance_of(const struct prior *prior, const struct step *step, int a, int b)
{
    double sum = 0, column = 0;
    for (int t = 0; t < prior->temporal_count; t++) {
        kernel_column(&prior->kernel[t], a % FEW, 1, (int[]){b % FEW}, NULL, &column);
        sum += column * prior_node_scale(prior, t, a % FEW) * prior_node_scale(prior, t, b % FEW) *
               temporal_correlation(&prior->parameters, t, step[a / FEW].time - step[b / FEW].time);
    }
    return sum;
}

static struct prior *three_layer_prior(struct spatial_kernels *kernels)
{
    struct parameters p = {.noise = 0.05, .timescale = {INFINITY, 900, 70}, .unit = 1};
    parameters_add_term(&p, TEMPORAL_STILL, SPATIAL_LEVEL, 100);
    parameters_add_term(&p, TEMPORAL_STILL, SPATIAL_LOCAL, 0.3);
    parameters_add_term(&p, TEMPORAL_SLOW, SPATIAL_LEVEL, 0.4);
    parameters_add_term(&p, TEMPORAL_SLOW, SPATIAL_DISTANCE + 1, 0.5);
    parameters_add_term(&p, TEMPORAL_FAST, SPATIAL_DISTANCE, 0.2);
    return prior_new(kernels, NULL, &p, (double[FEW]){1, 0.5, 2, 1.3, 0.8});
}

/* A cell that was not read is one with a huge noise. */
static void smoothing_is_conditioning_on_all_readings(void)
{
    g_auto(Driver) driver = driver_new(scattered(FEW, 1), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    struct prior *prior = three_layer_prior(driver.model->kernels);
    struct step step[STEPS];
    struct cell cells[CELLS];
    double values[CELLS], inverse[CELLS * CELLS];
    for (int t = 0; t < STEPS; t++)
        step[t] = (struct step){T0 + 11.0 * t * t, t, true};
    for (int a = 0; a < CELLS; a++) {
        bool read = a / FEW != 4 && a % FEW != 3 && g_rand_boolean(generator);
        values[a] = read ? 3 + random_normal(generator) : 0;
        cells[a] = (struct cell){read ? values[a] : NAN, read ? values[a] : NAN, .count = 1};
        for (int b = 0; b < CELLS; b++)
            inverse[a * CELLS + b] = covariance_of(prior, step, a, b);
        inverse[a * CELLS + a] += read ? prior_noise(prior, a % FEW) : 1e14;
    }
    g_assert_true(linalg_invert(CELLS, inverse, NULL));

    struct table table = {STEPS, FEW, STEPS, step, cells};
    g_auto(Patches) patches = patches_new(prior, driver.graph, &table);
    struct patch patch = patch_begin(&patches, 0);
    g_autoptr(System) system = patch_system(&patches, &patch, true);
    g_auto(Course) course = patch_course(&patches, &patch, 0, STEPS);
    g_auto(Tape) tape = {0};
    kalman_smooth(system, &course, &tape, true, NULL);
    for (int k = 0; k < CELLS; k++) {
        int cell = k / FEW * FEW + patch.site[k % FEW];
        double mean = 0, variance = covariance_of(prior, step, cell, cell);
        for (int e = 0; e < CELLS * CELLS; e++) {
            double weight = covariance_of(prior, step, cell, e / CELLS) * inverse[e];
            mean += weight * values[e % CELLS];
            variance -= weight * covariance_of(prior, step, cell, e % CELLS);
        }
        g_assert_cmpfloat_with_epsilon(course.mean[k], mean, 1e-7);
        g_assert_cmpfloat_with_epsilon(course.variance[k], variance, 1e-6);
    }
    prior_unref(prior);
}

/* A small system with a cycle, and readings with gaps at all steps but the last. */
struct fixture {
    struct prior *prior;
    struct system *system;
    struct step step[STEPS];
    struct course course;
};

static void fixture_begin(struct fixture *f, const double lags[STEPS])
{
    g_auto(Driver) driver = driver_new(scattered(FEW, 1), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    struct parameters p = {.noise = 0.05, .timescale = {INFINITY, 900, 70}, .period = 400};
    for (int t = 0; t < TEMPORAL_COUNT; t++)
        parameters_add_term(&p, t, SPATIAL_DISTANCE + t % 2, 0.2 + 0.1 * t);
    f->prior = prior_new(driver.model->kernels, NULL, &p, NULL);
    struct cell cells[CELLS];
    for (int k = 0; k < CELLS; k++) {
        int t = k / FEW;
        double value = t < STEPS - 1 && k % 3 ? random_normal(generator) : NAN;
        f->step[t] = (struct step){(t > 0 ? f->step[t - 1].time : 0) + lags[t], t, true};
        cells[k] = (struct cell){value, value, .count = 1};
    }
    struct table table = {STEPS, FEW, STEPS, f->step, cells};
    g_auto(Patches) patches = patches_new(f->prior, driver.graph, &table);
    struct patch patch = patch_begin(&patches, 0);
    f->system = patch_system(&patches, &patch, false);
    f->course = patch_course(&patches, &patch, 0, STEPS);
}

static void fixture_end(struct fixture *f)
{
    course_clear(&f->course);
    system_free(f->system);
    prior_unref(f->prior);
}

static void a_forecast_is_the_filter_s_next_step(void)
{
    struct fixture f;
    fixture_begin(&f, (double[]){0, 10, 10, 30, 10, 5, 10, 10, 130});
    g_auto(Tape) tape = {0};
    f.course.scale[STEPS - 1] = 1.7;
    kalman_smooth(f.system, &f.course, &tape, true, NULL);
    f.course.steps--;
    f.course.last_state = linalg_zeros(f.system->size, f.system->size + 1);
    kalman_smooth(f.system, &f.course, &tape, true, NULL);
    struct fadings fadings = fadings_of(f.system);
    struct lead lead = lead_of(&fadings, 130, 1.7);
    for (int i = 0; i < FEW; i++) {
        struct forecast forecast = forecast_of(f.system, &fadings, f.course.last_state, i);
        double mean = 0, variance = 0;
        forecast_moments(&forecast, &lead, &mean, &variance);
        g_assert_cmpfloat_with_epsilon(mean, f.course.mean[CELLS - FEW + i], 1e-9);
        g_assert_cmpfloat_with_epsilon(variance, f.course.variance[CELLS - FEW + i], 1e-9);
    }
    fixture_end(&f);
}

static void the_eigenbasis_changes_no_result(void)
{
    struct fixture f;
    fixture_begin(&f, (double[]){0, 10, 10, 30, 10, 4, 10, 10, 130});
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    size_t size = f.system->size, entries = size * size, summed = size * (3 * size + STEPS);
    f.system->step = 10;
    f.system->coupling = linalg_zeros(size, size);
    for (size_t e = 0; e < entries; e++)
        f.system->coupling[e] = 0.01 * random_normal(generator) - 0.1 * (e % (size + 1) == 0);
    size_t each = summed + 2 * (size_t)CELLS;
    g_autofree double *results = linalg_zeros(each, 2);
    g_auto(Tape) tape = {0};
    for (double *r = results; r < results + 2 * each; r += each) {
        kalman_smooth(f.system, &f.course, &tape, true,
                      &(struct sums){r, r + entries, r + 2 * entries, r + 3 * entries, 1});
        memcpy(r + summed, f.course.mean, CELLS * sizeof *r);
        memcpy(r + summed + CELLS, f.course.variance, CELLS * sizeof *r);
        if (r == results)
            transition_diagonalise(f.system);
    }
    g_assert_nonnull(f.system->eigenbasis);
    for (size_t k = 0; k < each; k++)
        g_assert_cmpfloat_with_epsilon(results[k], results[each + k], 1e-7);
    fixture_end(&f);
}

/* ---- Records ---- */

struct recording {
    int nodes, rounds;
    double *truth, *read; /* the latter is NAN in the gaps */
};
typedef struct recording Recording;

static struct recording recording_new(int nodes, int rounds)
{
    return (struct recording){nodes, rounds, linalg_zeros(nodes, rounds),
                              linalg_zeros(nodes, rounds)};
}

static void recording_clear(struct recording *recording)
{
    g_free(recording->truth);
    g_free(recording->read);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

struct filled {
    double error, coverage; /* in the gaps */
};

static struct filled fill(struct driver *driver, const struct recording *r)
{
    size_t cells = (size_t)r->nodes * r->rounds;
    g_autoptr(GArray) readings = readings_new();
    for (int t = 0; t < r->rounds; t++)
        for (int i = 0; i < r->nodes; i++)
            if (!isnan(r->read[t * r->nodes + i]))
                readings_add(readings, i, T0 + HOUR * t, r->read[t * r->nodes + i]);
    driver_import(driver, readings);
    driver_refit(driver);
    g_autoptr(Smoother) smoother = tracker_smoother(driver->model);
    struct past past = logbook_past(&driver->logbook);
    g_autofree double *m = linalg_zeros(cells, 3);
    struct rows rows = {T0, HOUR, r->rounds, r->nodes,
                        .map = {m, .lower = m + cells, .upper = m + 2 * cells}};
    g_assert_true(smoother_fill(smoother, &past, &rows, NULL));
    double squares = 0, inside = 0, gaps = 0;
    for (size_t k = 0; k < cells; k++)
        if (isnan(r->read[k])) {
            squares += pow(m[k] - r->truth[k], 2);
            inside += rows.map.lower[k] <= r->truth[k] && r->truth[k] <= rows.map.upper[k];
            gaps++;
        }
    g_test_message("error %.3f, coverage %.3f", sqrt(squares / gaps), inside / gaps);
    return (struct filled){sqrt(squares / gaps), inside / gaps};
}

/* Each node has what the one before it had a round earlier. From the readings of one time, the
 * error would be 0.47 at best. */
static void a_node_is_filled_from_those_that_it_follows(void)
{
    enum { NODES = 6, ROUNDS = 500 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 2), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    g_auto(Recording) r = recording_new(NODES, ROUNDS);
    for (int k = 0; k < NODES * ROUNDS; k++) {
        double fresh = random_normal(generator);
        if (k < NODES)
            r.truth[k] = fresh;
        else
            r.truth[k] = k % NODES ? r.truth[k - NODES - 1] + 0.1 * fresh
                                   : 0.8 * r.truth[k - NODES] + 0.6 * fresh;
        r.read[k] = k % NODES == 3 && k / NODES % 100 > 80 ? NAN : r.truth[k];
    }
    struct filled filled = fill(&driver, &r);
    g_assert_cmpfloat(filled.error, <, 0.4);
    g_assert_cmpfloat(filled.coverage, >, 0.9);
}

static struct filled fill_moving_field(int nodes, int rounds, double share_read)
{
    g_auto(Driver) driver = driver_new(scattered(nodes, 3), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    g_autofree struct moving_field *field =
        moving_field_new(driver.graph, 0.6, 8 * HOUR, generator);
    g_auto(Recording) r = recording_new(nodes, rounds);
    for (int t = 0; t < rounds; t++) {
        const double *now = moving_field_step(field, HOUR);
        for (int i = 0; i < nodes; i++) {
            double value = r.truth[t * nodes + i] = now[i] + 0.1 * random_normal(generator);
            r.read[t * nodes + i] = g_rand_double(generator) < share_read ? value : NAN;
        }
    }
    return fill(&driver, &r);
}

/* A patch has a reading every other round, and the field moves by 0.5 in one. */
static void a_patch_learns_from_readings_far_outside_it(void)
{
    struct filled filled = fill_moving_field(400, 24, 0.02);
    g_assert_cmpfloat(filled.error, <, 0.3);
    g_assert_cmpfloat(filled.coverage, >, 0.9);
}

static void intervals_hold_at_any_size_and_density(void)
{
    const struct {
        int nodes, rounds;
        double share_read, error;
    } cases[] = {
        {20, 400, 0.9, 0.135}, {20, 600, 0.15, 0.4}, {100, 150, 0.8, 0.115}, {100, 300, 0.1, 0.22}};
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        struct filled filled =
            fill_moving_field(cases[k].nodes, cases[k].rounds, cases[k].share_read);
        g_assert_cmpfloat(filled.error, <, cases[k].error);
        g_assert_cmpfloat_with_epsilon(filled.coverage, 0.95, 0.035);
    }
}

static void a_brief_local_event_stays_in_the_past(void)
{
    enum { NODES = 20, ROUNDS = 120, STORM = 110 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 8), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(8);
    g_autoptr(GArray) readings = readings_new();
    for (int t = 0; t < ROUNDS; t++)
        for (int i = 0; i < NODES; i++)
            readings_add(readings, i, T0 + HOUR * t, sin(t / 5.0) + 0.1 * random_normal(generator));
    g_array_index(readings, struct reading, STORM * NODES) =
        (struct reading){0, T0 + HOUR * STORM, 10, 0, TRUST_ACCEPTED};
    driver_import(&driver, readings);
    driver_refit(&driver);
    g_assert_cmpfloat(driver_mean(&driver, 0, T0 + HOUR * STORM), >, 7);
    g_assert_cmpfloat_with_epsilon(driver_mean(&driver, 1, T0 + HOUR * STORM), sin(STORM / 5.0),
                                   0.5);
}

static void a_growing_field_is_not_forecast_to_explode(void)
{
    enum { NODES = 8, ROUNDS = 300 };
    g_auto(Driver) driver = driver_new(scattered(NODES, 4), NULL);
    g_autoptr(GRand) generator = g_rand_new_with_seed(4);
    g_auto(Recording) r = recording_new(NODES, ROUNDS);
    for (int t = 0; t < ROUNDS; t++)
        for (int i = 0; i < NODES; i++)
            r.read[t * NODES + i] = r.truth[t * NODES + i] =
                (1 + 0.1 * i) * exp(t / 60.0) + 0.05 * random_normal(generator);
    r.read[NODES * ROUNDS / 2] = NAN;
    fill(&driver, &r);
    g_autoptr(Smoother) smoother = tracker_smoother(driver.model);
    struct past past = logbook_past(&driver.logbook);
    double mean[4], sd[4];
    struct rows years = {T0 + 9000 * HOUR, 9000 * HOUR, 4, 1, (int[]){0}, {mean, sd}};
    g_assert_true(smoother_fill(smoother, &past, &years, NULL));
    for (int k = 0; k < 4; k++) {
        g_assert_cmpfloat(fabs(mean[k]), <, 1000);
        g_assert_true(sd[k] > 5 && sd[k] < 1e4);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/smoothing/equations", smoothing_is_conditioning_on_all_readings);
    g_test_add_func("/smoothing/forecast", a_forecast_is_the_filter_s_next_step);
    g_test_add_func("/smoothing/eigenbasis", the_eigenbasis_changes_no_result);
    g_test_add_func("/smoothing/followers", a_node_is_filled_from_those_that_it_follows);
    g_test_add_func("/smoothing/outline", a_patch_learns_from_readings_far_outside_it);
    g_test_add_func("/smoothing/event", a_brief_local_event_stays_in_the_past);
    g_test_add_func("/smoothing/stability", a_growing_field_is_not_forecast_to_explode);
    g_test_add_func("/simulation/smoothing/coverage", intervals_hold_at_any_size_and_density);
    return g_test_run();
}
