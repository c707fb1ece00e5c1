/* What happens to a reading: it is predicted, judged, scored and added. */
#include "state.h"

#include <math.h>

enum { RECENT_KEPT = 3072, RECENT_FULL = 4096, FEWEST_TO_SCORE = 8 };
static const double calibration_readings = 200; /* how far back the calibration looks */
static const double miss_push = 0.2;            /* what one miss adds to the variances */
static const double miss_share = 0.04; /* under 5%: misses come in runs, which a tracker lags */
static const double most_weight = 3;
static const double least_calibration = 0.3;
static const double drift_readings = 12; /* and the alarm that asks for a refit */
static const double largest_square = 16; /* one surprise counts as four deviations at most */

static void tally(struct tracker *model, const struct sample *sample)
{
    struct tally *tally = &model->tallies[sample->node];
    if (tally->count == 0 || sample->time >= tally->time) {
        tally->time = sample->time;
        tally->value = sample->value;
        model->latest_value[sample->node] = NAN;
    }
    double step = sample->value - tally->mean;
    tally->mean += step / ++tally->count;
    tally->squares += step * (sample->value - tally->mean);
    tally->turn = model->ledger.used++;
}

static void remember(struct tracker *model, const struct sample *sample)
{
    tally(model, sample);
    if (model->options.preset == PRESET_PAPER || sample->time < model->ledger.forgotten_until)
        return;
    g_array_append_val(model->recent, *sample);
    if (model->recent->len >= RECENT_FULL) {
        struct series recent = series_of(model->recent);
        unsigned surplus = model->recent->len - RECENT_KEPT;
        model->ledger.forgotten_until = recent.samples[surplus - 1].time;
        g_array_remove_range(model->recent, 0, surplus);
    }
}

static void use(struct tracker *model, const struct reading *reading)
{
    struct sample sample = sample_of(reading);
    remember(model, &sample);
    if (model->since_refit)
        g_array_append_val(model->since_refit, sample);
    if (model->ledger.used == 1 && model->options.preset == PRESET_AUTO)
        model_install(model, NULL, NULL); /* the first value centres the prior */
    model_observe(model, &sample);
}

/* Only the first readings are ever taken back, so the guard still has them all. */
static void start_over(struct tracker *model)
{
    struct ledger *ledger = &model->ledger;
    memset(model->tallies, 0, model->graph->node_count * sizeof(struct tally));
    g_array_set_size(model->recent, 0);
    ledger->used = ledger->used_at_fit = 0;
    ledger->calibration = ledger->drift = 1;
    for (int k = 0; k < ledger->guard.arrivals; k++)
        if (!ledger->guard.early[k].held) {
            struct sample sample = sample_of(&ledger->guard.early[k].reading);
            remember(model, &sample);
        }
    model->refit_spoiled = true;
    model_install(model, NULL, NULL);
}

static struct expectation predict(struct tracker *model, const struct reading *reading, double *sd)
{
    const struct prior *prior = model->prior;
    const struct tally *tally = &model->tallies[reading->node];
    struct sample sample = sample_of(reading);
    struct expectation expected = {.last_value = tally->count > 0 ? tally->value : NAN};
    double mean = 0, variance = 0, normal = prior->parameters.centre;
    posterior_predict(model->posterior, reading->node, reading->time, &mean, &variance);
    model_recall_node(model, reading->node, reading->time, &mean, &variance);
    variance += prior_noise(prior, reading->node);
    if (prior->climatology)
        climatology_add(prior->climatology, reading->time, reading->node, 1, &normal);
    model_to_unit(model, normal, mean, variance, &expected.value, sd);
    expected.surprise = (standardise(&prior->parameters, prior->climatology, &sample) - mean) /
                        sqrt(variance * model_scale(model));
    return expected;
}

/* The surprise was measured under the calibration so far, which moves until its square is 1 on
 * average and miss_share of the readings fall outside their intervals. */
static void score(struct ledger *ledger, double surprise, bool inside, double weight)
{
    double square = fmin(surprise * surprise, largest_square);
    ledger->inside[ledger->scored++ % COVERAGE_WINDOW] = inside;
    ledger->drift += (square - ledger->drift) / drift_readings;
    double push = (square - 1) / calibration_readings + miss_push * (!inside - miss_share);
    ledger->calibration = CLAMP(ledger->calibration * (1 + weight * push), least_calibration, 100);
}

static void judge(struct tracker *model, const struct reading *reading,
                  const struct expectation *expected, struct arrival *arrival)
{
    struct ruling ruling;
    guard_judge(&model->ledger.guard, reading, expected, &ruling);
    arrival->held = ruling.held;
    arrival->verdict_count = ruling.change_count;
    bool taken_back = false;
    for (int k = 0; k < ruling.change_count; k++) {
        const struct early_reading *change = &ruling.changes[k];
        arrival->verdicts[k] =
            (struct verdict){change->reading.key, change->reading.node, change->held};
        taken_back = taken_back || change->held;
        model->ledger.shaken = true;
        if (!change->held)
            use(model, &change->reading);
    }
    if (!ruling.held)
        use(model, reading);
    if (taken_back)
        start_over(model);
}

void tracker_add(struct tracker *model, const struct reading *reading, struct arrival *arrival)
{
    struct arrival unused;
    arrival = arrival ? arrival : &unused;
    *arrival = (struct arrival){.predicted = NAN, .predictive_sd = NAN};
    model->since_checkpoint++;
    bool paper = model->options.preset == PRESET_PAPER;
    if (!paper) /* the paper's EM waits until a batch has ended */
        model_condition(model);

    struct expectation expected = {.value = reading->value, .last_value = NAN};
    if (model->posterior && !model_is_warming_up(model)) {
        expected = predict(model, reading, &arrival->predictive_sd);
        arrival->predicted = expected.value;
    }
    /* Picks favour some nodes, but intervals must hold at all: a reading speaks for as long as its
     * node went unread. */
    double weight = CLAMP(model_waited(model, reading->node), 1 / most_weight, most_weight);
    if (paper)
        use(model, reading);
    else
        judge(model, reading, &expected, arrival);
    if (!isnan(arrival->predicted) && !arrival->held && model->ledger.used > FEWEST_TO_SCORE)
        score(&model->ledger, expected.surprise,
              fabs(reading->value - expected.value) <= 1.96 * arrival->predictive_sd, weight);
}

void tracker_import(struct tracker *model, const struct reading *readings, size_t count)
{
    if (count == 0)
        return;
    for (size_t k = 0; k < count; k++) {
        struct sample sample = sample_of(&readings[k]);
        remember(model, &sample);
    }
    guard_skip(&model->ledger.guard, count);
    model->refit_outrun = model->checkpoint_due = true;
    model_install(model, model->ledger.used_at_fit > 0 ? model->prior : NULL, NULL);
}
