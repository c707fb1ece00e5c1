/* Each problem, as the span of wall time in which it holds if nothing more happens. */
#include "problems.h"
#include "forecast.h"
#include "rhythm.h"

const char *const problem_names[PROBLEM_COUNT] = {
    "no_readings",        "silent",           "silent_gateways",    "failing_gateways",
    "overdue_nodes",      "dead_nodes",       "stuck_nodes",        "suspect_nodes",
    "error_above_target", "rejected_input",   "readings_set_aside", "poor_calibration",
    "refit_failed",       "missing_quantity", "undeclared_delta",
};

enum { LEAST_CALIBRATION_READINGS = 100 };
static const double least_coverage = 0.85, recovered_coverage = 0.88;

struct span {
    double from, until; /* a NAN in either makes it empty */
};

static bool is_of_quantity(enum problem_kind kind)
{
    return kind == PROBLEM_STUCK_NODES || kind == PROBLEM_SUSPECT_NODES ||
           kind == PROBLEM_ERROR_ABOVE_TARGET || kind == PROBLEM_POOR_CALIBRATION ||
           kind == PROBLEM_REFIT_FAILED || kind == PROBLEM_MISSING_QUANTITY ||
           kind == PROBLEM_UNDECLARED_DELTA;
}

bool problem_next(const struct session_status *session, struct problem *problem)
{
    if (++problem->quantity ==
        (is_of_quantity(problem->kind) ? session->settings.quantity_count : 1))
        *problem = (struct problem){problem->kind + 1, 0};
    return problem->kind < PROBLEM_COUNT;
}

const char *problem_quantity(const struct session_status *session, struct problem problem)
{
    return is_of_quantity(problem.kind) ? session->quantities[problem.quantity].settings.name
                                        : NULL;
}

/* When the session last stopped resting, or will: with the first of its quantities. NAN if one of
 * them has never rested. */
static double rests_until(const struct session_status *session)
{
    double first = INFINITY;
    for (int q = 0; q < session->settings.quantity_count && !isnan(first); q++)
        if (!session->quantities[q].record.missing &&
            !(session->quantities[q].record.rests_until >= first))
            first = session->quantities[q].record.rests_until;
    return first;
}

struct session_status session_status_at(const struct session_status *stored, double wall_time,
                                        struct quantity *room)
{
    struct session_status status = *stored;
    status.known_quantities = stored->settings.quantity_count;
    status.quantities = memcpy(room, stored->quantities, status.known_quantities * sizeof *room);
    for (int q = 0; q < status.known_quantities; q++) {
        struct quantity_record *record = &room[q].record;
        if (isnan(record->forecast.time))
            continue;
        record->expected_error = forecast_error_at(&record->forecast, wall_time);
        if (record->state == SESSION_DONE && wall_time >= record->rests_until)
            record->state = SESSION_SAMPLING;
        if (!record->missing)
            status.progress.state = MIN(status.progress.state, record->state);
    }
    return status;
}

static bool has_all_readings(const struct session_status *session)
{
    for (const struct quantity *own = session->quantities;
         own < session->quantities + session->settings.quantity_count; own++)
        if (!((double)own->record.readings >= own->settings.stop.max_readings))
            return false;
    return true;
}

double watched_since(const struct session_status *session)
{
    const struct settings *settings = &session->settings;
    if (settings->clock != SESSION_CLOCK_WALL || settings->paused || has_all_readings(session))
        return INFINITY;
    return isnan(session->progress.watch.since) ? session->created : session->progress.watch.since;
}

double silent_since(double heard, double since, double now)
{
    return heard <= now + CLOCK_TOLERANCE_SECONDS ? fmax(heard, since) : since;
}

/* An hour, or more where readings come in rounds that are further apart. */
static double patience(const struct watch *watch)
{
    return fmax(HOUR_SECONDS, rhythm_patience(&watch->arrivals));
}

/* It wants readings, has told no gateway to sleep, and has gone ten of its usual gaps without, and
 * longer than its heartbeats allow. */
static double silent_time(const struct session_status *session, double now)
{
    const struct progress *progress = &session->progress;
    const struct watch *watch = &progress->watch;
    if (progress->last_key == 0 || (progress->state == SESSION_DONE && isnan(rests_until(session))))
        return INFINITY;
    double last = silent_since(progress->last_received, watched_since(session), now);
    double usual_gap =
        (fmin(progress->last_received, last) - session->created) / (double)progress->last_key;
    double wanted = fmax(last, fmax(rests_until(session), watch->told_until));
    return fmax(wanted + patience(watch), last + fmax(10 * usual_gap, watch->promised_gap));
}

static struct span span_if(bool holds)
{
    return (struct span){holds ? -INFINITY : INFINITY, INFINITY};
}

static struct span hour_after(double time)
{
    return (struct span){time - CLOCK_TOLERANCE_SECONDS, time + HOUR_SECONDS};
}

static int culprit_count(const struct session_status *session, struct problem problem)
{
    const struct progress *progress = &session->progress;
    const struct quantity_record *record = &session->quantities[problem.quantity].record;
    const int counts[PROBLEM_COUNT] = {
        [PROBLEM_SILENT_GATEWAYS] = progress->watch.silent_gateways.count,
        [PROBLEM_FAILING_GATEWAYS] = progress->watch.failing_gateways.count,
        [PROBLEM_OVERDUE_NODES] = progress->watch.overdue_nodes.count,
        [PROBLEM_DEAD_NODES] = progress->dead_nodes,
        [PROBLEM_STUCK_NODES] = record->stuck_nodes,
        [PROBLEM_SUSPECT_NODES] = record->suspect_nodes,
    };
    return counts[problem.kind];
}

static bool covers_less(const struct quantity_record *record, double coverage)
{
    return record->coverage_count >= LEAST_CALIBRATION_READINGS && record->coverage < coverage;
}

static struct span span_of(const struct session_status *session, struct problem problem, double now)
{
    const struct progress *progress = &session->progress;
    const struct watch *watch = &progress->watch;
    const struct quantity_record *record = &session->quantities[problem.quantity].record;
    switch (problem.kind) {
    case PROBLEM_NO_READINGS:
        return (struct span){progress->last_key ? INFINITY : watched_since(session) + HOUR_SECONDS,
                             INFINITY};
    case PROBLEM_SILENT:
        return (struct span){silent_time(session, now), INFINITY};
    case PROBLEM_ERROR_ABOVE_TARGET:
        return (struct span){isnan(record->above_since) || record->missing
                                 ? INFINITY
                                 : fmax(record->above_since, watched_since(session)) +
                                       patience(watch),
                             INFINITY};
    case PROBLEM_REJECTED_INPUT:
        return hour_after(progress->last_rejected);
    case PROBLEM_READINGS_SET_ASIDE:
        return hour_after(progress->last_set_aside);
    case PROBLEM_POOR_CALIBRATION:
        return span_if(covers_less(record, least_coverage));
    case PROBLEM_REFIT_FAILED:
        return span_if(record->failed_refits);
    case PROBLEM_MISSING_QUANTITY:
        return span_if(record->missing);
    case PROBLEM_UNDECLARED_DELTA:
        return span_if(!isnan(record->delta_seen));
    default:
        return span_if(culprit_count(session, problem) > 0);
    }
}

bool problem_holds(const struct session_status *session, struct problem problem, double wall_time)
{
    struct span span = span_of(session, problem, wall_time);
    return span.from <= wall_time && wall_time < span.until;
}

bool problem_lingers(const struct session_status *session, struct problem problem)
{
    return problem.kind == PROBLEM_POOR_CALIBRATION &&
           covers_less(&session->quantities[problem.quantity].record, recovered_coverage);
}

int problem_count(const struct session_status *session, struct problem problem)
{
    return MAX(culprit_count(session, problem), 1);
}

double problems_next_change(const struct session_status *session, double now)
{
    double next = INFINITY;
    for (struct problem problem = {0, -1}; problem_next(session, &problem);) {
        struct span span = span_of(session, problem, now);
        if (span.until > now)
            next = fmin(next, span.from > now ? span.from : span.until);
    }
    return next;
}

/* ---- In words ---- */

char *duration_in_words(double seconds)
{
    if (seconds < 120)
        return g_strdup_printf("%.0f seconds", seconds);
    if (seconds < 2 * HOUR_SECONDS)
        return g_strdup_printf("%.0f minutes", seconds / 60);
    return seconds < 2 * DAY_SECONDS ? g_strdup_printf("%.3g hours", seconds / HOUR_SECONDS)
                                     : g_strdup_printf("%.1f days", seconds / DAY_SECONDS);
}

static char *name_culprits(const struct culprits *culprits, const char *noun, const char *fault)
{
    g_autofree char *first = g_utf8_make_valid(culprits->first, -1);
    if (culprits->count == 1)
        return g_strdup_printf("%s '%s' is %s", noun, first, fault);
    return g_strdup_printf("%s '%s' and %d more are %s", noun, first, culprits->count - 1, fault);
}

static char *describe_error(const struct quantity *quantity, double now)
{
    const struct quantity_record *record = &quantity->record;
    double error = isnan(record->forecast.time) ? record->expected_error
                                                : forecast_error_at(&record->forecast, now);
    g_autofree char *span = duration_in_words(now - record->above_since);

    return g_strdup_printf("the expected error is %.3g, and has been above its target of %g for %s",
                           error, quantity->settings.stop.target_sd, span);
}

static char *describe(const struct session_status *session, struct problem problem,
                      double wall_time)
{
    const struct progress *progress = &session->progress;
    const struct watch *watch = &progress->watch;
    g_autofree char *quiet = duration_in_words(
        wall_time - silent_since(progress->last_received,
                                 fmin(session->created, watched_since(session)), wall_time));
    const struct quantity_record *record = &session->quantities[problem.quantity].record;
    switch (problem.kind) {
    case PROBLEM_NO_READINGS:
        return g_strdup_printf("no reading has come in the %s since it was created", quiet);
    case PROBLEM_SILENT:
        return g_strdup_printf("no reading for %s", quiet);
    case PROBLEM_SILENT_GATEWAYS:
        return name_culprits(&watch->silent_gateways, "gateway", "silent");
    case PROBLEM_FAILING_GATEWAYS:
        return name_culprits(&watch->failing_gateways, "gateway",
                             "failing at one node after another");
    case PROBLEM_OVERDUE_NODES:
        return name_culprits(&watch->overdue_nodes, "node", "overdue");
    case PROBLEM_DEAD_NODES:
        return g_strdup_printf("%d of %d nodes not answering", progress->dead_nodes,
                               session->node_count);
    case PROBLEM_STUCK_NODES:
        return g_strdup_printf("%d of %d nodes stuck at one value", record->stuck_nodes,
                               session->node_count);
    case PROBLEM_SUSPECT_NODES:
        return g_strdup_printf("%d of %d nodes suspect, and estimated from their neighbours",
                               record->suspect_nodes, session->node_count);
    case PROBLEM_ERROR_ABOVE_TARGET:
        return describe_error(&session->quantities[problem.quantity], wall_time);
    case PROBLEM_REJECTED_INPUT:
        return g_strdup("input was rejected in the last hour");
    case PROBLEM_READINGS_SET_ASIDE:
        return g_strdup("a reading was out of range, or had a wrong clock, in the last hour");
    case PROBLEM_POOR_CALIBRATION:
        return g_strdup_printf("only %.0f%% of recent readings fell inside their 95%% interval",
                               100 * record->coverage);
    case PROBLEM_MISSING_QUANTITY:
        return g_strdup("the nodes answer without it");
    case PROBLEM_UNDECLARED_DELTA:
        return g_strdup_printf("the nodes seem to send only on a change of about %.2g; declare "
                               "report_on_change, and their silence will count",
                               record->delta_seen);
    default:
        return g_strdup("the last refit failed, so the fit before it is in use");
    }
}

char *problem_detail(const struct session_status *session, struct problem problem, double wall_time)
{
    g_autofree char *words = describe(session, problem, wall_time);
    const char *quantity = problem_quantity(session, problem);
    return quantity ? g_strdup_printf("%s: %s", quantity, words) : g_steal_pointer(&words);
}
