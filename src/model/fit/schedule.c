#include "schedule.h"

#include "../constants.h"

enum { FEWEST_BETWEEN_ALARMS = 16 };

bool schedule_is_young(const struct schedule *schedule)
{
    return schedule->used_at_fit < afresh_below;
}

bool schedule_wants_history(const struct schedule *schedule, const struct log *log)
{
    double before = schedule->used_at_history;
    bool useful = log_telling(log) > log->recent->len ||
                  log_telling(log) >= fmax(least_history, CLIMATOLOGY_READINGS * log->node_count);
    return useful &&
           log_telling(log) - before >= fmin(history_growth * before, most_between_histories);
}

void schedule_discount(struct schedule *schedule, int count)
{
    if (schedule->used_at_fit >= settled_readings)
        schedule->used_at_fit += fmax(count - most_between_fits / batches_between_fits, 0);
}

static bool strays(double ratio)
{
    return ratio > alarming || ratio < 1 / alarming;
}

bool schedule_wants_fit(const struct schedule *schedule, const struct log *log,
                        const struct posterior *posterior, double recent_square)
{
    double fresh = log_telling(log) - schedule->used_at_fit;
    if (log_telling(log) < FEWEST_TO_FIT)
        return false;
    double growth = schedule_is_young(schedule) ? early_growth : later_growth;
    if (schedule->shaken || fresh >= CLAMP(growth * schedule->used_at_fit, 1, most_between_fits))
        return true;
    double calm = fmin(FEWEST_BETWEEN_ALARMS + log_telling(log) / 20, most_between_fits / 2);
    if (fresh < calm || !posterior)
        return false;
    return recent_square > alarming ||
           strays(posterior_noise_step(posterior) / schedule->noise_step);
}

void schedule_transfer(struct schedule *schedule, struct stream *stream)
{
    TRANSFER(stream, schedule->used_at_fit);
    TRANSFER(stream, schedule->used_at_history);
    TRANSFER(stream, schedule->noise_step);
    stream_flag(stream, &schedule->shaken);
    stream_flag(stream, &schedule->anchored);
    parameters_transfer(&schedule->anchor, stream);
    stream_index(stream, &schedule->failed_refits, INT_MAX);
}
