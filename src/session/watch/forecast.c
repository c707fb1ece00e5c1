#include "forecast.h"
#include "../estimate.h"

/* Sampling resumes just above the target, so only this much more counts as above it; and then it
 * does until it is back at the lesser share. */
static const double above_target = 1.1, back_at_target = 1.05;
static const double reach_seconds = 60.0 * DAY_SECONDS; /* at least */

/* A session in constant use keeps its summary current, and never pays for a forecast. One is made
 * when nothing has come for so long that the error could have moved by a few percent. */
static double lull(const struct session *session)
{
    return fmin(fmax(session->summary.fast_timescale / 100, 2), 60);
}

static bool aims_at_target(const struct session *session, enum session_state state)
{
    return state == SESSION_SAMPLING && !isnan(session->settings.stop.target_sd);
}

void forecast_outdate(struct session *session)
{
    const struct progress *progress = &session->progress;
    struct watch *watch = &session->progress.watch;
    double now = session->wall_time,
           ratio = progress->expected_error / session->settings.stop.target_sd;
    bool grows = session->settings.clock == SESSION_CLOCK_WALL && !isnan(progress->expected_error);
    watch->forecast.time = NAN;
    watch->forecast_due = grows ? now + lull(session) : INFINITY;

    if (progress->state == SESSION_DONE)
        watch->rests_until = INFINITY;
    else if (watch->rests_until > now)
        watch->rests_until = now;
    if (!aims_at_target(session, progress->state) || ratio <= back_at_target ||
        watch->above_since > now)
        watch->above_since = NAN;
    if (aims_at_target(session, progress->state) && ratio > above_target)
        watch->above_since = fmin(watch->above_since, now);
}

static double age_at(const struct forecast *forecast, int point)
{
    return point == 0 ? 0 : forecast->first_step * pow(forecast->growth, point - 1);
}

/* The variance of a drifting field grows in proportion to time at first, so that is interpolated.
 */
double forecast_error_at(const struct forecast *forecast, double time)
{
    double age = fmax(time - forecast->time, 0);
    for (int k = 1; k < FORECAST_POINTS; k++) {
        double from = age_at(forecast, k - 1), to = age_at(forecast, k);
        if (age < to) {
            double share = (age - from) / (to - from);
            return hypot(sqrt(1 - share) * forecast->error[k - 1],
                         sqrt(share) * forecast->error[k]);
        }
    }
    return forecast->error[FORECAST_POINTS - 1];
}

/* The inverse of that; NAN if the error is never reached. */
static double time_of_error(const struct forecast *forecast, double error)
{
    if (forecast->error[0] > error)
        return forecast->time;
    for (int k = 1; k < FORECAST_POINTS; k++) {
        double low = pow(forecast->error[k - 1] / error, 2),
               high = pow(forecast->error[k] / error, 2);
        double from = age_at(forecast, k - 1), to = age_at(forecast, k);
        if (high > 1)
            return forecast->time + from + (to - from) * (1 - low) / (high - low);
    }
    return NAN;
}

/* By halving, between a time at which it rests and one at which it does not. */
static double end_of_rest(struct session *session, double resting, double awake)
{
    enum { HALVINGS = 5 };
    struct model_summary summary;
    for (int k = 0; k < HALVINGS; k++) {
        double middle = (resting + awake) / 2;
        *(session_state_at(session, middle, &summary) == SESSION_DONE ? &resting : &awake) = middle;
    }
    return awake;
}

void forecast_make(struct session *session)
{
    struct watch *watch = &session->progress.watch;
    struct forecast *forecast = &watch->forecast;
    struct model_summary summary;
    double now = session_now(session);
    enum session_state state = session_state_at(session, now, &summary);
    progress_take_summary(&session->progress, state, &summary);
    forecast_outdate(session);
    if (isinf(watch->forecast_due))
        return;
    watch->forecast_due = INFINITY;

    double first_step = fmax(fmin(summary.fast_timescale / 64, 600), 0.1);
    double reach = fmin(fmax(8 * summary.slow_timescale, reach_seconds), 10 * reach_seconds);
    *forecast = (struct forecast){now,
                                  first_step,
                                  pow(reach / first_step, 1.0 / (FORECAST_POINTS - 2)),
                                  {summary.expected_error}};
    for (int k = 1; k < FORECAST_POINTS; k++) {
        double time = now + age_at(forecast, k);
        state = session_state_at(session, time, &summary);
        forecast->error[k] = summary.expected_error;
        if (state != SESSION_DONE && watch->rests_until == INFINITY)
            watch->rests_until = end_of_rest(session, now + age_at(forecast, k - 1), time);
    }
    if (aims_at_target(session, state) && isnan(watch->above_since)) {
        double above = time_of_error(forecast, above_target * session->settings.stop.target_sd);
        watch->above_since = watch->rests_until > above ? watch->rests_until : above;
    }
}
