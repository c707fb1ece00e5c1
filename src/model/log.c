#include "log.h"

#include "constants.h"

enum { RECENT_KEPT = 3072, RECENT_FULL = 4096, KEPT_ON_WAKING = 32 };

void log_init(struct log *log, int node_count)
{
    *log = (struct log){node_count,
                        g_new0(struct tally, (unsigned)node_count),
                        g_array_new(false, false, sizeof(struct sample)),
                        0,
                        -INFINITY,
                        INFINITY,
                        -INFINITY};
}

void log_clear(struct log *log)
{
    g_free(log->tallies);
    g_array_unref(log->recent);
}

size_t log_bytes(const struct log *log)
{
    return log->node_count * sizeof(struct tally) + log->recent->len * sizeof(struct sample);
}

void log_transfer(struct log *log, struct stream *stream)
{
    TRANSFER(stream, log->used);
    TRANSFER(stream, log->forgotten_until);
    TRANSFER(stream, log->lowest);
    TRANSFER(stream, log->highest);
    TRANSFER(stream, log->last_value);
    TRANSFER(stream, log->changes);
    TRANSFER(stream, log->idle);
    for (struct tally *tally = log->tallies; tally < log->tallies + log->node_count; tally++) {
        bool read = tally->count > 0;
        stream_flag(stream, &read);
        TRANSFER_ARRAY(stream, tally, read);
    }
    stream_length(stream, log->recent, RECENT_FULL);
    for (unsigned k = 0; k < log->recent->len; k++) {
        struct sample *sample = &g_array_index(log->recent, struct sample, k);
        TRANSFER(stream, sample->time);
        TRANSFER(stream, sample->value);
        stream_index(stream, &sample->node, log->node_count);
    }
}

void log_tally(struct log *log, const struct sample *sample)
{
    struct tally *tally = &log->tallies[sample->node];
    if (tally->count > 0 && sample->time > tally->time && isfinite(tally->time)) {
        double kept = 1 - 1 / diffusion_readings, step = sample->value - tally->value;
        tally->steps = kept * tally->steps + step * step;
        tally->lags = kept * tally->lags + (sample->time - tally->time);
    }
    if (tally->count == 0 || sample->time >= tally->time) {
        tally->time = sample->time;
        tally->value = sample->value;
    }
    double step = sample->value - tally->mean;
    tally->mean += step / ++tally->count;
    tally->squares += step * (sample->value - tally->mean);
    tally->turn = log->used++;
}

static void keep_latest(struct log *log, unsigned count)
{
    struct series recent = series_of(log->recent);
    unsigned surplus = log->recent->len - count;
    log->forgotten_until = recent.samples[surplus - 1].time;
    g_array_remove_range(log->recent, 0, surplus);
}

void log_add(struct log *log, const struct sample *sample)
{
    log->lowest = MIN(log->lowest, sample->value);
    log->highest = MAX(log->highest, sample->value);
    log->changes += log->used > 0 && sample->value != log->last_value;
    log->last_value = sample->value;
    log_tally(log, sample);
    if (sample->time < log->forgotten_until)
        return;
    g_array_append_val(log->recent, *sample);
    if (log->recent->len >= RECENT_FULL)
        keep_latest(log, RECENT_KEPT);
}

/* A value at a node not yet read may be a find in a still field, where the others still hold. */
bool log_wake(struct log *log, const struct sample *sample, double span)
{
    bool idle = span < DAY || log->changes <= idle_changes * log_telling(log);
    double beyond = MAX(sample->value - log->highest, log->lowest - sample->value);
    unsigned kept = MIN(log->node_count, KEPT_ON_WAKING);
    if (log->tallies[sample->node].count == 0)
        kept = log->node_count;
    if (log->recent->len <= kept || !idle ||
        !(beyond > waking_ranges * (log->highest - log->lowest)))
        return false;
    keep_latest(log, kept);
    log->idle = log->used - kept;
    return true;
}

/* Takes each node's latest reading from `recent`; one that has none there counts as unread. */
static void retally(struct log *log, int first, int end)
{
    for (int i = first; i < end; i++)
        log->tallies[i].time = -INFINITY;
    for (unsigned k = 0; k < log->recent->len; k++) {
        const struct sample *sample = &g_array_index(log->recent, struct sample, k);
        struct tally *tally = &log->tallies[sample->node];
        if (sample->node >= first && sample->node < end && sample->time >= tally->time)
            *tally =
                (struct tally){MAX(tally->count, 1), tally->mean,  tally->squares, sample->time,
                               sample->value,        tally->steps, tally->lags,    tally->turn};
    }
    for (int i = first; i < end; i++)
        if (isinf(log->tallies[i].time))
            log->tallies[i] = (struct tally){0};
}

void log_remove(struct log *log, const struct sample *sample, double period)
{
    for (unsigned k = log->recent->len; k-- > 0;) {
        const struct sample *other = &g_array_index(log->recent, struct sample, k);
        double apart = other->value - sample->value;
        if (other->node == sample->node && other->time == sample->time &&
            (period > 0 ? fabs(remainder(apart, period)) < 1e-6 * period : apart == 0)) {
            g_array_remove_index(log->recent, k);
            break;
        }
    }
    log->used = MAX(log->used - 1, 0);
    log->idle = MIN(log->idle, log->used);
    struct tally *tally = &log->tallies[sample->node];
    double step = sample->value - tally->mean;
    tally->mean -= --tally->count > 0 ? step / tally->count : 0;
    tally->squares = fmax(tally->squares - step * (sample->value - tally->mean), 0);
    retally(log, sample->node, sample->node + 1);
}

void log_retally(struct log *log)
{
    retally(log, 0, log->node_count);
}
