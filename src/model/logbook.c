#include "sonde/model/logbook.h"

int reading_key_order(const void *a, const void *b)
{
    int64_t x = ((const struct reading *)a)->key, y = ((const struct reading *)b)->key;
    return (x > y) - (x < y);
}

struct logbook logbook_open(struct tracker *tracker)
{
    return (struct logbook){tracker, g_array_new(false, false, sizeof(struct reading))};
}

void logbook_close(struct logbook *logbook)
{
    g_clear_pointer(&logbook->tracker, tracker_free);
    g_clear_pointer(&logbook->readings, g_array_unref);
}

struct prediction logbook_take(struct logbook *logbook, const struct reading *readings,
                               size_t count, enum post post)
{
    size_t first = logbook->readings->len;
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

GArray *logbook_history(void *data, GError **error G_GNUC_UNUSED)
{
    const GArray *all = ((struct logbook *)data)->readings;
    GArray *history = g_array_sized_new(false, false, sizeof(struct reading), all->len);
    for (unsigned k = 0; k < all->len; k++)
        if (!g_array_index(all, struct reading, k).held)
            g_array_append_val(history, g_array_index(all, struct reading, k));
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
