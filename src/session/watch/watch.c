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
static void follow_clock(struct watch *watch, double now)
{
    if (clock_went_back(watch, now)) {
        watch->since = watch->graph_since = now;
        watch->told_until = watch->forecast.time = NAN;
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

/* Returns when time alone will next open or resolve one. */
static double alert_on_problems(struct session *session)
{
    struct session_status status = session_status(session);
    double now = session->wall_time, next = problems_next_change(&status, now);
    for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++) {
        struct finding finding = {problem_names[kind], .count = problem_count(&status, kind),
                                  .time = now, .resolve_after = calm_seconds};
        if (problem_holds(&status, kind, now))
            finding.cause = CAUSE_HOLDS;
        else if (problem_lingers(&status, kind))
            finding.cause = CAUSE_LINGERS;
        if (alerts_weigh(session, &finding)) {
            g_autofree char *detail = problem_detail(&status, kind, now);
            g_autoptr(json_t) evidence = roll_call_evidence(session, kind);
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
    follow_clock(watch, now);
    double since = follow_settings(session);
    follow_arrivals(session);
    bool trusted = session->tracker && !session->progress.outdated;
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
    bool grows =
        session->settings.clock == SESSION_CLOCK_WALL && !isnan(session->progress.expected_error);
    bool forecasts = grows && (anew || is_due(watch->forecast_due, now));
    bool judges = session->settings.rules && (anew || is_due(watch->rules_due, now));
    if ((forecasts || judges || session->progress.outdated) && !session_load(session, error))
        return false;

    session_changes(session);
    follow_clock(watch, now);
    if (!grows)
        watch->forecast_due = INFINITY;
    session->forecast_wanted = forecasts;
    watch->roll_call_due = session->wall_time; /* so that no stale deadline wakes it again */
    return true;
}

bool session_owes_forecast(const struct session *session)
{
    return session->tracker && isfinite(session->progress.watch.forecast_due);
}

bool session_forecast(struct session *session, G_GNUC_UNUSED void *data,
                      G_GNUC_UNUSED GError **error)
{
    session_changes(session);
    session->forecast_wanted = true;
    session->progress.watch.roll_call_due = session->wall_time;
    return true;
}
