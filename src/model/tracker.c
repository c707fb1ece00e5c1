/* What happens to a reading: it is predicted, judged, scored and added; or gathered with the rest
 * of an import, and judged when that ends. */
#include "constants.h"
#include "infer/batch.h"
#include "infer/correction.h"
#include "infer/estimate.h"
#include "infer/nowcast.h"
#include "sonde/graph/moves.h"

enum { FEWEST_TO_SCORE = 8 };

double tracker_period(const struct tracker *tracker)
{
    return support_period(&tracker->support, &tracker->options);
}

static void drop_fit(struct tracker *tracker)
{
    tracker->schedule = SCHEDULE_AT_FIRST;
    tracker->calibration = CALIBRATION_AT_FIRST;
    tracker->refit_spoiled = true;
    g_clear_pointer(&tracker->next_prior, prior_unref);
    tracker_install(tracker, NULL, NULL);
}

/* The values have turned out to be directions, or not to be. */
static void follow_period(struct tracker *tracker, double before)
{
    double period = tracker_period(tracker);
    if (period == before)
        return;
    GArray *recent = tracker->log.recent;
    if (period > 0)
        tracker->support.heading = series_unwrap(recent, period, NAN);
    for (unsigned k = 0; k < recent->len && period == 0; k++) {
        double *value = &g_array_index(recent, struct sample, k).value;
        if (tracker->support.beyond_180 > 1)
            *value -= before * floor(*value / before);
        else
            *value = remainder(*value, before);
    }
    log_retally(&tracker->log);
    drop_fit(tracker);
}

/* Puts the reading in the map. Its node is a site, as everywhere below. */
static void use(struct tracker *tracker, const struct reading *reading)
{
    double before = tracker_period(tracker);
    support_count(&tracker->support, reading->value, 1);
    follow_period(tracker, before);
    struct sample sample = {reading->time, reading->value, reading->node};
    if (tracker_period(tracker) > 0) {
        tracker->support.heading = tracker->log.used ? tracker->support.heading : sample.value;
        sample.value = unwrap(sample.value, tracker_period(tracker), &tracker->support.heading);
    }
    audit_watch(&tracker->audit, sample.time);
    bool paper = tracker->options.preset == PRESET_PAPER;
    if (log_wake(&tracker->log, &sample, audit_span(&tracker->audit))) {
        drop_fit(tracker);
        tracker->audit.first_time = tracker->log.forgotten_until; /* it has earned no rest */
    }
    (paper ? log_tally : log_add)(&tracker->log, &sample);
    if (tracker->since_refit && !tracker->refit_outrun)
        g_array_append_val(tracker->since_refit, sample);
    if (tracker->log.used == 1 && !paper)
        tracker_install(tracker, NULL, NULL); /* the first value centres the prior */
    tracker_observe(tracker, &sample);
}

static void take_back(struct tracker *tracker, const struct reading *reading)
{
    double period = tracker_period(tracker);
    log_remove(&tracker->log, &(struct sample){reading->time, reading->value, reading->node},
               period);
    support_count(&tracker->support, reading->value, -1);
    follow_period(tracker, period);
    tracker->refit_spoiled = true;
    if (schedule_is_young(&tracker->schedule)) /* it may have set the scale of everything */
        drop_fit(tracker);
    else
        tracker_install(tracker, tracker->prior, NULL);
}

/* Acts on the filter's new verdict on an earlier reading, and names its node for the caller. */
static void turn(struct tracker *tracker, struct reading *reading)
{
    (reading->held ? take_back : use)(tracker, reading);
    tracker->schedule.shaken = true;
    reading->node = graph_node_of_site(tracker->graph, reading->node);
}

static void judge(struct tracker *tracker, struct outliers *filter, struct reading *reading,
                  GArray *changes)
{
    double before = tracker_period(tracker);
    support_watch(&tracker->support, reading->value);
    follow_period(tracker, before);
    reading->held = false;
    if (filter)
        outliers_judge(filter, reading, tracker_period(tracker), changes);
}

/* ---- One by one ---- */

struct outcome {
    struct prediction prediction;
    struct score score;
    double error, chance_below_zero;
};

/* The same forecast twice. */
struct outcomes {
    struct outcome told;  /* to users, widened for staleness */
    struct outcome fresh; /* the fit's own, from which the tracker learns */
    bool blind;           /* see is_blind() */
};

static struct outcome compare(const struct tracker *tracker, const struct reading *reading,
                              const struct marginal *expected)
{
    const struct tally *tally = &tracker->log.tallies[reading->node];
    const struct bounds *bounds = expected->bounds;
    const double *reach = tracker->calibration.reach;
    struct outcome outcome = {.score = {.waited = log_waited(&tracker->log, reading->node)}};
    if (tally->count > 0)
        outcome.score.wait = fmax(reading->time - tally->time, tracker->prior->parameters.cadence);
    marginal_moments(expected, &outcome.prediction.mean, &outcome.prediction.sd);

    double value = reading->value, period = bounds->period,
           departure = warp_forward(expected->warp, value) - expected->centre;
    outcome.error = value - outcome.prediction.mean;
    if (period > 0)
        outcome.error = departure = remainder(departure, period);
    /* A reading at a bound says only that the field is there or beyond. */
    bool cut =
        (value <= bounds->lowest && departure > 0) || (value >= bounds->highest && departure < 0);
    double innovation = outcome.score.innovation = departure / expected->deviation;
    outcome.score.side =
        cut && period == 0 ? 0 : (innovation > reach[1]) - (innovation < -reach[0]);
    outcome.prediction.outlying = cut && period == 0 ? 0 : fabs(innovation) / reach[innovation > 0];
    outcome.score.near_mean = fabs(outcome.error) <= 1.96 * outcome.prediction.sd;
    outcome.chance_below_zero =
        erfc((expected->centre - warp_forward(expected->warp, 0)) / expected->deviation / G_SQRT2) /
        2;
    return outcome;
}

/* After a pause, a forecast may be so much vaguer than the last map was that no error in the map
 * could show. The reading only finds the field's new level, and it is the next that tests. */
static bool is_blind(const struct tracker *tracker, const struct reading *reading, double variance)
{
    double pause = reading->time - tracker->posterior->latest, factor[TEMPORAL_COUNT];
    if (!(pause > 0))
        return false;
    prior_change_factors(tracker->prior, pause, factor);
    return prior_variance(tracker->prior, reading->node, factor) > blind_share * variance;
}

static struct outcomes predict(struct tracker *tracker, const struct reading *reading)
{
    if (!tracker->posterior || tracker_is_warming_up(tracker)) {
        struct outcome none = {
            {NAN, NAN, NAN}, {.waited = log_waited(&tracker->log, reading->node)}, NAN};
        return (struct outcomes){none, none};
    }
    const struct prior *prior = tracker->prior;
    double mean = 0, variance = 0, noise = prior_noise(prior, reading->node);
    posterior_predict(tracker->posterior, reading->node, reading->time, &mean, &variance);
    correct_node(tracker, reading->node, reading->time, &mean, &variance);
    double normal = prior_normal(prior, reading->node, reading->time);
    struct scaling scaling = tracker_scaling(tracker);
    struct marginal expected = scaled(&scaling, normal, mean, variance + noise);
    struct outcome fresh = compare(tracker, reading, &expected);
    double widening = tracker_widening(tracker, reading->node, reading->time);
    bool blind = is_blind(tracker, reading, variance + noise);
    if (widening == 1)
        return (struct outcomes){fresh, fresh, blind};
    expected.fresh = expected.deviation;
    expected.deviation = scaling.deviation * sqrt(widening * variance + noise);
    return (struct outcomes){compare(tracker, reading, &expected), fresh, blind};
}

static void learn_from(struct tracker *tracker, const struct reading *reading,
                       const struct outcomes *outcomes)
{
    const struct outcome *outcome = &outcomes->fresh;
    bool scored = !isnan(outcome->error) && !reading->held && tracker->log.used >= FEWEST_TO_SCORE;
    if (scored)
        calibration_count(&tracker->calibration, &outcomes->told.score);
    if (tracker->options.preset == PRESET_PAPER || !tracker->prior)
        return;
    double waited = reading->held ? 1 : outcome->score.waited;
    audit_watch(&tracker->audit, reading->time);
    bool counts = audit_counts(&tracker->audit, outcomes->blind && !reading->held);
    if (counts)
        audit_pay(&tracker->audit, tracker->prior, reading->time, waited);
    if (!scored)
        return;
    if (counts)
        audit_score(&tracker->audit, waited, outcome->error, outcome->prediction.sd);
    calibration_adjust(&tracker->calibration, &outcome->score);
    support_doubt_negatives(&tracker->support, outcome->chance_below_zero);
}

struct prediction tracker_add(struct tracker *tracker, struct reading *reading, GArray *turned)
{
    tracker_end_import(tracker, turned);
    tracker->since_checkpoint++;
    struct reading sited = *reading;
    sited.node = graph_site_at(tracker->graph, reading->node, reading->time);
    if (tracker->options.preset == PRESET_AUTO) /* the paper's EM waits until a batch has ended */
        batch_prepare(tracker, &sited);
    struct outcomes outcomes = predict(tracker, &sited);
    unsigned first = turned->len;
    judge(tracker, tracker->outliers, &sited, turned);
    reading->held = sited.held;
    learn_from(tracker, &sited, &outcomes);
    for (unsigned k = first; k < turned->len; k++)
        turn(tracker, &g_array_index(turned, struct reading, k));
    if (!sited.held)
        use(tracker, &sited);
    batch_advance(tracker, sited.held);
    tracker->view.time = NAN; /* even a held reading may move its own node */
    return outcomes.told.prediction;
}

bool tracker_withdraw(struct tracker *tracker, const struct reading *reading)
{
    struct reading sited = *reading;
    sited.node = graph_site_at(tracker->graph, reading->node, reading->time);
    if (!tracker->outliers || !outliers_withdraw(tracker->outliers, &sited))
        return false;
    if (!sited.held)
        take_back(tracker, &sited);
    tracker->checkpoint_due = true;
    tracker->view.time = NAN;
    return true;
}

enum suspicion tracker_suspicion(const struct tracker *tracker, int node)
{
    return tracker->outliers ? outliers_suspicion(tracker->outliers, node) : SUSPECT_NONE;
}

/* ---- Silence ---- */

void tracker_set_band(struct tracker *tracker, const struct band *band)
{
    if (tracker->options.preset == PRESET_AUTO)
        bands_set(&tracker->bands, band);
    nowcast_outdate(tracker->nowcast, graph_site_at(tracker->graph, band->node, band->from));
    tracker->view.time = NAN;
}

void tracker_hear_until(struct tracker *tracker, double now)
{
    tracker->bands.heard_until = now;
}

/* ---- Imports ---- */

bool tracker_would_import(const struct tracker *tracker, size_t count, bool live)
{
    bool running = tracker->options.preset == PRESET_AUTO && tracker->schedule.used_at_fit > 0;
    return count > MODEL_IMPORT_FROM && !(live && running);
}

void tracker_import(struct tracker *tracker, const struct reading *readings, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        if (!tracker->importing)
            tracker->importing = g_array_new(false, false, sizeof(struct reading));
        struct reading sited = readings[k];
        sited.node = graph_site_at(tracker->graph, sited.node, sited.time);
        g_array_append_val(tracker->importing, sited);
    }
}

int reading_order(const void *a, const void *b)
{
    const struct reading *x = a, *y = b;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    return x->node != y->node ? x->node - y->node : (x->key > y->key) - (x->key < y->key);
}

static void sort_by_time(GArray *readings)
{
    const struct reading *all = (struct reading *)readings->data;
    for (unsigned k = 1; k < readings->len; k++)
        if (reading_order(&all[k - 1], &all[k]) > 0) {
            g_array_sort(readings, reading_order);
            return;
        }
}

/* Sets held[] for the sorted import, and acts on verdicts that fall outside it. The filter speaks
 * of the present, so what lies before that gets one of its own, which stays if it knows more. */
static void judge_import(struct tracker *tracker, const struct reading *readings, size_t count,
                         bool *held, GArray *turned)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct reading));
    size_t past = 0;
    while (tracker->outliers && past < count && readings[past].time < tracker->audit.last_time)
        past++;
    struct outliers *apart = past ? outliers_new(tracker->sites, &tracker->options) : NULL;
    if (past > tracker->log.used) {
        outliers_free(tracker->outliers);
        tracker->outliers = g_steal_pointer(&apart);
        past = 0;
    }
    for (size_t k = 0; k < count; k++) {
        struct reading reading = readings[k];
        judge(tracker, k < past ? apart : tracker->outliers, &reading, changes);
        held[k] = reading.held;
        for (struct reading *change = (void *)changes->data; changes->len;
             changes->len--, change++) {
            const struct reading *own = bsearch(change, readings, k, sizeof *change, reading_order);
            if (own) {
                held[own - readings] = change->held;
                continue;
            }
            turn(tracker, change);
            g_array_append_val(turned, *change);
        }
    }
    outliers_free(apart);
}

bool tracker_end_import(struct tracker *tracker, GArray *turned)
{
    g_autoptr(GArray) gathered = g_steal_pointer(&tracker->importing);
    if (!gathered)
        return false;
    tracker->refit_outrun = tracker->checkpoint_due = true;
    tracker_install(tracker, tracker->schedule.used_at_fit > 0 ? tracker->prior : NULL, NULL);
    sort_by_time(gathered);
    struct reading *readings = (struct reading *)gathered->data;
    g_autofree bool *held = g_new(bool, gathered->len);
    judge_import(tracker, readings, gathered->len, held, turned);
    for (unsigned k = 0; k < gathered->len; k++) {
        bool wrong = readings[k].held != held[k];
        readings[k].held = held[k];
        if (!held[k])
            use(tracker, &readings[k]);
        readings[k].node = graph_node_of_site(tracker->graph, readings[k].node);
        if (wrong)
            g_array_append_val(turned, readings[k]);
    }
    return true;
}
