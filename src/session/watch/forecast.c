#include "forecast.h"
#include "../estimate.h"

/* Sampling resumes just above the target, so only this much more counts as above it; and then it
 * does until it is back at the lesser share. */
static const double above_target = 1.1, back_at_target = 1.05;
static const double reach_seconds = 60.0 * DAY_SECONDS; /* at least */

/* A session in constant use keeps its summary current, and never pays for a forecast. One is made
 * when nothing has come for so long that the error could have moved by a few percent. */
static double lull(const struct model_summary *summary)
{
    return fmin(fmax(summary->fast_timescale / 100, 2), 60);
}

static bool aims_at_target(const struct quantity *quantity, enum session_state state)
{
    return state == SESSION_SAMPLING && !isnan(quantity->settings.stop.target_sd);
}

static bool grows(const struct session *session, int quantity)
{
    return session->settings.clock == SESSION_CLOCK_WALL &&
           !isnan(session->quantities[quantity].record.expected_error);
}

bool forecast_is_needed(const struct session *session)
{
    for (int q = 0; q < quantity_count(session); q++)
        if (grows(session, q))
            return true;
    return false;
}

static void outdate(struct session *session, int index)
{
    const struct quantity *quantity = &session->quantities[index];
    struct quantity_record *record = quantity_edit(session, index);
    double now = session->wall_time,
           ratio = record->expected_error / quantity->settings.stop.target_sd;
    record->forecast.time = NAN;
    if (record->state == SESSION_DONE)
        record->rests_until = INFINITY;
    else if (record->rests_until > now)
        record->rests_until = now;
    if (!aims_at_target(quantity, record->state) || ratio <= back_at_target ||
        record->above_since > now)
        record->above_since = NAN;
    if (aims_at_target(quantity, record->state) && ratio > above_target)
        record->above_since = fmin(record->above_since, now);
}

void forecast_outdate(struct session *session)
{
    double wait = INFINITY;
    for (int q = 0; q < quantity_count(session); q++) {
        outdate(session, q);
        wait = grows(session, q) ? fmin(wait, lull(session_summary(session, q))) : wait;
    }
    session->progress.watch.forecast_due = session->wall_time + wait;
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
static double end_of_rest(struct session *session, int quantity, double resting, double awake)
{
    enum { HALVINGS = 5 };
    for (int k = 0; k < HALVINGS; k++) {
        double middle = (resting + awake) / 2;
        *(quantity_state_at(session, quantity, middle) == SESSION_DONE ? &resting : &awake) =
            middle;
    }
    return awake;
}

static void make(struct session *session, int index)
{
    const struct quantity *quantity = &session->quantities[index];
    struct quantity_record *record = quantity_edit(session, index);
    struct forecast *forecast = &record->forecast;
    const struct model_summary *summary = session_summary(session, index);
    double now = session_now(session);
    enum session_state state = quantity_state_at(session, index, now);

    double first_step = fmax(fmin(summary->fast_timescale / 64, 600), 0.1);
    double reach = fmin(fmax(8 * summary->slow_timescale, reach_seconds), 10 * reach_seconds);
    *forecast = (struct forecast){now,
                                  first_step,
                                  pow(reach / first_step, 1.0 / (FORECAST_POINTS - 2)),
                                  {summary->expected_error}};
    for (int k = 1; k < FORECAST_POINTS; k++) {
        double time = now + age_at(forecast, k);
        state = quantity_state_at(session, index, time);
        forecast->error[k] = summary->expected_error;
        if (state != SESSION_DONE && record->rests_until == INFINITY)
            record->rests_until = end_of_rest(session, index, now + age_at(forecast, k - 1), time);
    }
    if (aims_at_target(quantity, state) && isnan(record->above_since)) {
        double above = time_of_error(forecast, above_target * quantity->settings.stop.target_sd);
        record->above_since = record->rests_until > above ? record->rests_until : above;
    }
}

void forecast_make(struct session *session)
{
    summaries_store(session);
    forecast_outdate(session);
    session->progress.watch.forecast_due = INFINITY;
    for (int q = 0; q < quantity_count(session); q++)
        if (grows(session, q))
            make(session, q);
}
