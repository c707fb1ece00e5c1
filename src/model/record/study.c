#include "study.h"

#include "../constants.h"
#include "dynamics.h"
#include "patch.h"
#include "sonde/linalg/linalg.h"

enum {
    MOST_CELLS = 400000,
    MOST_ROUNDS = 10000,
    COURSE_STEPS = 160,
    SAMPLED_PATCHES = 6,   /* of a larger network, */
    SAMPLED_ROUNDS = 512,  /* and the latest rounds at each */
    ENOUGH_HIDDEN = 10000, /* readings; they come in runs, and so count as far fewer */
    FEWEST_ITERATIONS = 3, /* on MOST_CELLS; a shorter history may have more in the same time */
    MOST_ITERATIONS = 10,
};

static int most_rounds(const struct basis *basis)
{
    int n = basis->sites->node_count;
    return CLAMP(MOST_CELLS / n, 2, n <= WHOLE_SITES ? MOST_ROUNDS : SAMPLED_ROUNDS);
}

size_t study_readings(const struct basis *basis)
{
    return (size_t)most_rounds(basis) * basis->sites->node_count;
}

size_t study_work_bytes(const struct basis *basis, size_t stored)
{
    enum { BYTES_A_CELL = 112, MATRICES = 128 };
    size_t n = basis->sites->node_count, rounds = MIN((size_t)most_rounds(basis), stored);
    int members = (int)MIN(n, WHOLE_SITES), size = system_size(basis->prior, members);
    size_t tape = MIN(COURSE_STEPS, rounds) * tape_step_size(members, size, n <= WHOLE_SITES);
    return MIN(study_readings(basis), stored) * BYTES_A_SAMPLE + rounds * n * BYTES_A_CELL +
           prior_bytes(basis->prior) + sizeof(double) * (tape + (size_t)MATRICES * size * size);
}

/* A course with runs of its targets' readings hidden. */
struct exercise {
    struct course course;
    double *hidden; /* for each step, each target's; NAN if none is */
};

static void exercise_clear(void *data)
{
    struct exercise *exercise = data;
    course_clear(&exercise->course);
    g_free(exercise->hidden);
}

/* Marks that share of the steps, in runs whose lengths are spread evenly in their logarithm. */
static void draw_runs(int steps, double share, double longest, GRand *generator, bool *hidden)
{
    longest = fmin(longest, steps / 4.0 + 2);
    double mean_length = (longest - 1) / log(longest);
    for (int t = 0, left = 0; t < steps; t++) {
        if (left == 0 && g_rand_double(generator) < share / mean_length)
            left = (int)pow(longest, g_rand_double(generator));
        hidden[t] = left > 0;
        left -= left > 0;
    }
}

/* As networks fail: a node for long, and now and then all of them. */
static void hide_runs(struct exercise *exercise, double share, GRand *generator)
{
    struct course *course = &exercise->course;
    size_t targets = course->targets, steps = course->steps;
    g_autofree bool *all = g_new(bool, steps), *own = g_new0(bool, steps);
    exercise->hidden = g_new(double, targets *steps);
    draw_runs(course->steps, blackout_share * share, longest_blackout, generator, all);
    for (size_t i = course->members; i-- > 0;) {
        if (i < targets)
            draw_runs(course->steps, (1 - blackout_share) * share, longest_hidden, generator, own);
        for (size_t t = 0; t < steps; t++) {
            struct cell *cell = &course->cells[t * course->members + i];
            if (i < targets)
                exercise->hidden[t * targets + i] = all[t] || own[t] ? cell->low : NAN;
            *cell = all[t] || own[t] ? (struct cell){NAN, NAN} : *cell;
        }
    }
}

static double density_of(const struct table *table)
{
    size_t cells = (size_t)table->steps * table->sites, read = 0;
    for (size_t k = 0; k < cells; k++)
        read += cell_is_reading(&table->cells[k]);
    return (double)read / fmax((double)cells, 1);
}

static GArray *exercises_of(const struct patches *patches, const struct patch *patch, int seed)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
    GArray *exercises = g_array_new(false, false, sizeof(struct exercise));
    g_array_set_clear_func(exercises, exercise_clear);
    int steps = patches->table->steps, count = (steps + COURSE_STEPS - 1) / COURSE_STEPS;
    double cells = (double)steps * MIN(patches->table->sites, SAMPLED_PATCHES * PATCH_TARGETS);
    double share = fmin(ENOUGH_HIDDEN / (density_of(patches->table) * cells), most_hidden);
    for (int k = 0; k < count; k++) {
        int first = k * steps / count;
        struct exercise exercise = {
            patch_course(patches, patch, first, (k + 1) * steps / count - first)};
        hide_runs(&exercise, share, generator);
        g_array_append_val(exercises, exercise);
    }
    return exercises;
}

/* Appends each hidden reading's error in its stated deviations, and returns the sum of their sizes
 * in the warped unit. scale[] is what the course was smoothed under. */
static double mark(const struct exercise *exercise, const struct system *system,
                   const double *scale, GArray *errors)
{
    const struct course *course = &exercise->course;
    size_t targets = course->targets;
    g_autofree struct depth *depths = depths_of(course);
    double sum = 0;
    for (size_t k = 0; k < targets * course->steps; k++) {
        double error = exercise->hidden[k] - course->mean[k];
        double deviations =
            error / sqrt(course->variance[k] + scale[k / targets] * system->noise[k % targets]);
        if (isfinite(deviations)) {
            g_array_append_vals(errors, &(struct gap_error){deviations, depths[k].gap}, 1);
            sum += fabs(error);
        }
    }
    return sum;
}

/* Fills the exercises once, and rescales them. Adds to the iteration, unless that is NULL. */
static double work_through(GArray *exercises, const struct system *system, struct tape *tape,
                           struct iteration *iteration, GArray *errors)
{
    double sum = 0;
    for (unsigned k = 0; k < exercises->len; k++) {
        struct exercise *exercise = &g_array_index(exercises, struct exercise, k);
        struct course *course = &exercise->course;
        g_autofree double *scale = g_memdup2(course->scale, course->steps * sizeof(double));
        if (iteration) {
            iteration_add(iteration, system, course, tape);
        } else {
            kalman_smooth(system, course, tape, errors, NULL);
            course_rescale(course, NULL);
        }
        sum += errors ? mark(exercise, system, scale, errors) : 0;
    }
    return sum;
}

/* Under the prior's system, as the record would be filled. */
static void try_prior(struct patches *patches, int index, struct tape *tape, GArray *errors)
{
    struct patch patch = patch_begin(patches, index);
    patch_surround(patches, index, 0, patches->table->steps, &patch);
    g_autoptr(System) system = patch_system(patches, &patch, true);
    g_autoptr(GArray) exercises = exercises_of(patches, &patch, index);
    work_through(exercises, system, tape, NULL, NULL);
    work_through(exercises, system, tape, NULL, errors);
}

/* The usual seconds between rounds, if most rounds keep to that and read most nodes; or else 0. */
static double regular_step(const struct table *table)
{
    g_autofree double *gaps = linalg_zeros(table->steps, 1);
    for (int t = 1; t < table->steps; t++)
        gaps[t - 1] = table->step[t].time - table->step[t - 1].time;
    if (table->steps < climatology_rounds || density_of(table) < least_density)
        return 0;
    double step = linalg_quantile(table->steps - 1, gaps, 0.5);
    return gaps[table->steps / 4] > 0.75 * step && gaps[table->steps * 2 / 3] < 1.25 * step ? step
                                                                                            : 0;
}

/* Iterates while the hidden readings are filled clearly better. If the last iteration still did
 * that, what follows from it is taken on trust. Returns NULL if the first did not help. */
static struct system *learn(const struct patches *patches, double step, struct tape *tape,
                            GArray **errors)
{
    struct patch patch = patch_begin(patches, 0);
    g_autoptr(System) start = patch_system(patches, &patch, false);
    start->step = step;
    g_autoptr(GArray) exercises = exercises_of(patches, &patch, 0);
    g_autoptr(System) best = NULL, system = system_copy(start);
    double before = INFINITY;
    int iterations =
        FEWEST_ITERATIONS * MOST_CELLS / (patches->table->steps * patches->table->sites);
    for (int k = 0; k < CLAMP(iterations, FEWEST_ITERATIONS, MOST_ITERATIONS) && system; k++) {
        g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct gap_error));
        struct iteration iteration = iteration_new(system, patches->table->steps);
        double error = work_through(exercises, system, tape, &iteration, found);
        bool clearly = error < (1 - clear_gain) * before;
        struct system *next = clearly ? iteration_conclude(&iteration, system, start) : NULL;
        iteration_clear(&iteration);
        if (k > 0 && (k > 1 ? error < before : clearly)) {
            system_free(best);
            best = g_steal_pointer(&system);
            g_array_unref(*errors);
            *errors = g_steal_pointer(&found);
        }
        before = error;
        system_free(system);
        system = next;
    }
    return system ? g_steal_pointer(&system) : g_steal_pointer(&best);
}

struct study *study_new(struct prior *prior, const struct basis *basis,
                        struct table_request request)
{
    struct study *study = g_atomic_rc_box_new0(struct study);
    study->prior = prior_ref(prior);
    request.most_steps = most_rounds(basis);
    g_auto(Table) table = table_of_rounds(&request);
    for (int t = 0; t < table.steps; t++)
        table.step[t].row = t;
    g_auto(Patches) patches = patches_new(prior, basis->sites, &table);
    g_auto(Tape) tape = {0};
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(struct gap_error));
    double step = patches.count == 1 && basis->bounds.period == 0 ? regular_step(&table) : 0;
    if (step > 0)
        study->learned = learn(&patches, step, &tape, &errors);
    int sampled = study->learned ? 0 : MIN(patches.count, SAMPLED_PATCHES);
    for (int k = 0; k < sampled; k++)
        try_prior(&patches, (2 * k + 1) * patches.count / (2 * sampled), &tape, errors);
    /* The climatology has seen the hidden readings. That tells in a history of few slow swings. */
    double span = table.steps > 0 ? table.step[table.steps - 1].time - table.step[0].time : 0;
    double optimism = fmin(2 * prior_timescale(prior, false) / span, most_optimism);
    study->calibrated = gaps_calibrate(errors, optimism, study->calibration);
    return study;
}

struct study *study_ref(struct study *study)
{
    return study ? g_atomic_rc_box_acquire(study) : NULL;
}

static void clear(void *data)
{
    struct study *study = data;
    prior_unref(study->prior);
    system_free(study->learned);
}

void study_unref(struct study *study)
{
    if (study)
        g_atomic_rc_box_release_full(study, clear);
}

size_t study_bytes(const struct study *study)
{
    if (!study)
        return 0;
    const struct prior *prior = study->prior;
    size_t size = study->learned ? study->learned->size : 0;
    return prior_bytes(prior) - prior->kernels->bytes - climatology_bytes(prior->climatology) +
           8 * size * size * sizeof(double);
}
