/* Keeps a session's watch up to date: with each commit, and by a review when time alone asks. */
#include "watch.h"
#include "../lifecycle.h"
#include "alerts.h"
#include "exceedance.h"
#include "forecast.h"
#include "rhythm.h"
#include "roll_call.h"

/* A problem's alert resolves when it has been gone for this long. */
static const double calm_seconds = 600;

static bool is_due(double time, double now)
{
    return !(time > now); /* NAN is a time that was never worked out */
}

static bool clock_went_back(const struct watch *watch, double now)
{
    return watch->updated > now + CLOCK_TOLERANCE_SECONDS;
}

double session_review_time(const struct session_status *session, double wall_time)
{
    const struct watch *watch = &session->progress.watch;
    return isnan(watch->due) || clock_went_back(watch, wall_time) ? -INFINITY : watch->due;
}

/* What was planned by a clock that ran ahead is planned anew. */
static void follow_clock(struct session *session, double now)
{
    struct watch *watch = &session->progress.watch;
    if (clock_went_back(watch, now)) {
        watch->since = watch->graph_since = now;
        watch->told_until = NAN;
        for (int q = 0; q < quantity_count(session); q++)
            quantity_edit(session, q)->forecast.time = NAN;
        watch->roll_call_due = watch->forecast_due = watch->rules_due = now;
    }
    watch->updated = now;
}

/* Returns the time from which silence counts. */
static double follow_settings(struct session *session)
{
    struct watch *watch = &session->progress.watch;
    double before = watch->since;
    if (before == INFINITY)
        watch->since = session->wall_time;
    struct session_status status = session_status(session);
    watch->since = watched_since(&status);
    if (watch->graph_version != session->record.graph_version)
        watch->graph_since = watch->graph_version ? session->wall_time : session->record.created;
    watch->graph_version = session->record.graph_version;
    if (session->changes->record || watch->since != before)
        watch->roll_call_due = session->wall_time;
    return watch->since;
}

static void follow_arrivals(struct session *session)
{
    struct progress *progress = &session->progress;
    if (session->settings.clock == SESSION_CLOCK_WALL)
        rhythm_add(&progress->watch.arrivals,
                   progress->last_received - progress->watch.last_arrival);
    progress->watch.last_arrival = progress->last_received;
}

/* Those of a quantity that has been dropped or renamed. */
static void resolve_orphans(struct session *session, const struct session_status *status)
{
    for (unsigned i = session->alerts->len; i-- > 0;) {
        const struct alert_record *alert = session->alerts->pdata[i];
        bool possible = alert->rule;
        for (struct problem problem = {0, -1}; !possible && problem_next(status, &problem);)
            possible = g_str_equal(alert->kind, problem_names[problem.kind]) &&
                       g_strcmp0(alert->quantity, problem_quantity(status, problem)) == 0;
        if (!possible)
            alerts_weigh(session, &(struct finding){alert->kind, NULL, CAUSE_GONE,
                                                    .time = session->wall_time,
                                                    .quantity = alert->quantity});
    }
}

/* Returns when time alone will next open or resolve one. */
static double alert_on_problems(struct session *session)
{
    struct session_status status = session_status(session);
    double now = session->wall_time, next = problems_next_change(&status, now);
    if (session->changes->record)
        resolve_orphans(session, &status);
    for (struct problem problem = {0, -1}; problem_next(&status, &problem);) {
        struct finding finding = {
            problem_names[problem.kind], .count = problem_count(&status, problem), .time = now,
            .resolve_after = calm_seconds, .quantity = problem_quantity(&status, problem)};
        if (problem_holds(&status, problem, now))
            finding.cause = CAUSE_HOLDS;
        else if (problem_lingers(&status, problem))
            finding.cause = CAUSE_LINGERS;
        if (alerts_weigh(session, &finding)) {
            g_autofree char *detail = problem_detail(&status, problem, now);
            g_autoptr(json_t) evidence = roll_call_evidence(session, problem);
            alerts_announce(session, &finding, detail, evidence);
        }
        next = fmin(next, alerts_resolving_time(session, &finding));
    }
    return next;
}

void watch_update(struct session *session, bool model_changed)
{
    const double least_wait = 0.05; /* seconds, so that no stored time can make reviews spin */
    struct watch *watch = &session->progress.watch;
    double now = session->wall_time;
    follow_clock(session, now);
    double since = follow_settings(session);
    follow_arrivals(session);
    bool trusted = session->tracking && !session->progress.outdated;
    if (session->forecast_wanted && trusted)
        forecast_make(session);
    else if (model_changed)
        forecast_outdate(session);
    session->forecast_wanted = false;
    /* The data clock moves with requests alone, and not all of those change the model. */
    bool replaying = session->settings.rules && session->settings.clock == SESSION_CLOCK_DATA;
    if (trusted && (model_changed || replaying || is_due(watch->rules_due, now)))
        exceedance_judge(session, session->borrowed);
    else if (!session->settings.rules)
        watch->rules_due = INFINITY;

    roll_call_plan(session, since);
    if (is_due(watch->roll_call_due, now))
        roll_call(session, since);
    double due = fmin(fmin(watch->forecast_due, watch->rules_due),
                      fmin(watch->roll_call_due, alert_on_problems(session)));
    watch->due = isnan(watch->forecast_due) ? now + least_wait : fmax(due, now + least_wait);
    if (session->progress.outdated) /* so that a rebuild which a crash cut short is taken up */
        watch->due = now + 2;
}

/* ---- Reviews ---- */

bool session_review(struct session *session, G_GNUC_UNUSED void *data, GError **error)
{
    struct session_status status = session_status(session);
    struct watch *watch = &session->progress.watch;
    if (session_review_time(&status, session->wall_time) > session->wall_time)
        return true;
    if (session->frozen)
        return fail(error, SONDE_ERROR_UNAVAILABLE, "session '%s' is being moved", session->name);
    if (!session_require_stored(session, error))
        return false;
    session->borrowed = !session->graph;
    if (!session_load_network(session, error))
        return false;

    double now = session->wall_time;
    bool anew = clock_went_back(watch, now);
    bool grows = forecast_is_needed(session);
    bool forecasts = grows && (anew || is_due(watch->forecast_due, now));
    bool judges = session->settings.rules && (anew || is_due(watch->rules_due, now));
    if ((forecasts || judges || session->progress.outdated) && !session_load(session, error))
        return false;

    session_changes(session);
    follow_clock(session, now);
    if (!grows)
        watch->forecast_due = INFINITY;
    session->forecast_wanted = forecasts;
    watch->roll_call_due = session->wall_time; /* so that no stale deadline wakes it again */
    return true;
}

bool session_owes_forecast(const struct session *session)
{
    return session->tracking && isfinite(session->progress.watch.forecast_due);
}

bool session_forecast(struct session *session, G_GNUC_UNUSED void *data,
                      G_GNUC_UNUSED GError **error)
{
    session_changes(session);
    session->forecast_wanted = true;
    session->progress.watch.roll_call_due = session->wall_time;
    return true;
}
