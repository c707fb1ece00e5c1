#include "sonde/model/logbook.h"

int reading_key_order(const void *a, const void *b)
{
    int64_t x = ((const struct reading *)a)->key, y = ((const struct reading *)b)->key;
    return (x > y) - (x < y);
}

struct logbook logbook_open(struct tracker *tracker)
{
    return (struct logbook){tracker, g_array_new(false, false, sizeof(struct reading)), NULL,
                            g_array_new(false, false, sizeof(struct band)),
                            g_array_new(false, true, sizeof(unsigned))};
}

void logbook_close(struct logbook *logbook)
{
    g_clear_pointer(&logbook->tracker, tracker_free);
    g_clear_pointer(&logbook->readings, g_array_unref);
    g_clear_pointer(&logbook->by_time, g_array_unref);
    g_clear_pointer(&logbook->bands, g_array_unref);
    g_clear_pointer(&logbook->open, g_array_unref);
}

struct prediction logbook_take(struct logbook *logbook, const struct reading *readings,
                               size_t count, enum post post)
{
    size_t first = logbook->readings->len;
    g_clear_pointer(&logbook->by_time, g_array_unref);
    g_array_append_vals(logbook->readings, readings, count);
    struct reading *all = (struct reading *)logbook->readings->data;
    for (size_t k = first; k < first + count; k++)
        all[k].key = all[k].key ? all[k].key : k ? all[k - 1].key + 1 : 1;

    g_autoptr(GArray) turned = g_array_new(false, false, sizeof(struct reading));
    struct prediction last = {NAN, NAN};
    if (post == POST_IMPORT || tracker_would_import(logbook->tracker, count, post == POST_LIVE)) {
        tracker_import(logbook->tracker, all + first, count);
        tracker_end_import(logbook->tracker, turned);
    } else {
        tracker_expect(logbook->tracker, all + first, count);
        for (size_t k = first; k < first + count; k++)
            last = tracker_add(logbook->tracker, &all[k], turned);
    }
    for (unsigned k = 0; k < turned->len; k++) {
        const struct reading *reading = &g_array_index(turned, struct reading, k);
        struct reading *own = bsearch(reading, all, first + count, sizeof *all, reading_key_order);
        if (own)
            own->held = reading->held;
    }
    return last;
}

static GArray *in_map(const GArray *all)
{
    GArray *history = g_array_sized_new(false, false, sizeof(struct reading), all->len);
    for (unsigned k = 0; k < all->len; k++)
        if (!g_array_index(all, struct reading, k).held)
            g_array_append_val(history, g_array_index(all, struct reading, k));
    return history;
}

GArray *logbook_history(void *data, GError **error G_GNUC_UNUSED)
{
    GArray *history = in_map(((struct logbook *)data)->readings);
    if (history->len > MODEL_MAX_HISTORY) {
        g_array_sort(history, reading_order);
        g_array_remove_range(history, 0, history->len - MODEL_MAX_HISTORY);
    }
    return history;
}

struct prediction logbook_post(struct logbook *logbook, const struct reading *readings,
                               size_t count, enum post post)
{
    struct prediction last = logbook_take(logbook, readings, count, post);
    tracker_refit(logbook->tracker, logbook_history, logbook, NULL);
    return last;
}

static void end_band(struct logbook *logbook, const struct on_change *policy,
                     const struct reading *reading)
{
    if (logbook->open->len <= (unsigned)reading->node)
        g_array_set_size(logbook->open, reading->node + 1);
    unsigned *open = &g_array_index(logbook->open, unsigned, reading->node);
    if (!*open)
        return;
    struct band *band = &g_array_index(logbook->bands, struct band, *open - 1);
    band_close(band, reading->time, reading->value, tracker_period(logbook->tracker),
               band->from + policy->heartbeat);
    tracker_set_band(logbook->tracker, band);
    *open = 0;
}

void logbook_report(struct logbook *logbook, const struct on_change *policy,
                    const struct reading *readings, size_t count)
{
    for (const struct reading *r = readings; r < readings + count; r++) {
        end_band(logbook, policy, r);
        if (isnan(r->value))
            continue;
        logbook_take(logbook, r, 1, POST_LIVE);
        struct band band = {r->node,
                            r->time,
                            r->time + policy->heartbeat + policy->sample_interval,
                            r->value - policy->delta,
                            r->value + policy->delta,
                            policy->sample_interval};
        g_array_append_val(logbook->bands, band);
        g_array_index(logbook->open, unsigned, r->node) = logbook->bands->len;
        tracker_set_band(logbook->tracker, &band);
    }
    tracker_refit(logbook->tracker, logbook_history, logbook, NULL);
}

static bool past_readings(void *data, double time, bool after, size_t most, GArray *readings,
                          GError **error G_GNUC_UNUSED)
{
    struct logbook *logbook = data;
    if (!logbook->by_time)
        g_array_sort(logbook->by_time = in_map(logbook->readings), reading_order);
    const struct reading *all = (struct reading *)logbook->by_time->data;
    size_t split = 0;
    for (size_t end = logbook->by_time->len; split < end;) {
        size_t middle = (split + end) / 2;
        *(all[middle].time <= time ? &split : &end) = middle + (all[middle].time <= time);
    }
    size_t count = MIN(most, after ? logbook->by_time->len - split : split);
    if (count > 0)
        g_array_append_vals(readings, all + split - (after ? 0 : count), count);
    return true;
}

static bool past_bands(void *data, double from, double to, GArray *bands,
                       GError **error G_GNUC_UNUSED)
{
    const GArray *all = ((struct logbook *)data)->bands;
    for (unsigned b = 0; b < all->len; b++) {
        const struct band *band = &g_array_index(all, struct band, b);
        if (band->from <= to && band->until >= from)
            g_array_append_val(bands, *band);
    }
    return true;
}

struct past logbook_past(struct logbook *logbook)
{
    return (struct past){past_readings, past_bands, logbook};
}
