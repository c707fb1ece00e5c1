/* Such a node sends at uneven gaps, and its steps pile up just above the delta, with hardly any
 * below and no growth with the gap. A sampled field has the most of its steps near zero. */
#include "habit.h"
#include "policy.h"

enum { LEAST_WINDOW = 512, MOST_WINDOW = 20000, WINDOW_A_NODE = 8, FEWEST_STEPS = 100 };
static const double short_of_heartbeat = 0.8; /* of the gap that nine tenths are within */
static const double least_unevenness = 3;     /* that gap, over the one that a tenth are within */
static const double pile_width = 1.8, least_pile = 0.3;
static const double most_below = 0.2;  /* of the pile: after lost messages, or restarts */
static const double most_growth = 1.3; /* of the median step, from the short gaps to the long */

struct step {
    double gap, size;
};

static int by_node_and_time(const void *a, const void *b)
{
    const struct reading *x = a, *y = b;
    return x->node != y->node ? x->node - y->node : (x->time > y->time) - (x->time < y->time);
}

static int by_gap(const void *a, const void *b)
{
    const struct step *x = a, *y = b;
    return (x->gap > y->gap) - (x->gap < y->gap);
}

static int by_size(const void *a, const void *b)
{
    const struct step *x = a, *y = b;
    return (x->size > y->size) - (x->size < y->size);
}

/* Sorts them by size. */
static double median_size(struct step *steps, size_t count)
{
    qsort(steps, count, sizeof *steps, by_size);
    return steps[count / 2].size;
}

static double delta_of(struct step *steps, size_t count)
{
    if (count < FEWEST_STEPS)
        return NAN;
    qsort(steps, count, sizeof *steps, by_gap);
    double longest = steps[count * 9 / 10].gap;
    if (longest < least_unevenness * steps[count / 10].gap)
        return NAN;
    while (steps[count - 1].gap > short_of_heartbeat * longest)
        count--;
    if (count < FEWEST_STEPS || median_size(steps + count / 2, count - count / 2) >
                                    most_growth * median_size(steps, count / 2))
        return NAN;

    qsort(steps, count, sizeof *steps, by_size);
    double edge = steps[count / 10].size;
    size_t below = 0, pile = 0;
    for (size_t k = 0; k < count; k++) {
        below += steps[k].size < 0.8 * edge;
        pile += steps[k].size >= 0.8 * edge && steps[k].size < pile_width * edge;
    }
    if (!(edge > 0) || (double)pile < least_pile * (double)count ||
        (double)below > most_below * (double)pile)
        return NAN;
    return steps[below + pile / 50].size;
}

static GArray *latest_readings(struct session *session, int quantity, size_t window)
{
    const GArray *pending = session->changes->readings;
    int number = session->quantities[quantity].record.number;
    GArray *readings = g_array_new(false, false, sizeof(struct reading));
    for (size_t k = pending->len; k-- > 0 && readings->len < window;) {
        const struct reading_record *record = &g_array_index(pending, struct reading_record, k);
        struct reading reading = {record->key, record->time, record->value,
                                  graph_find(session->graph, record->node)};
        if (record->quantity == number && record->status == READING_IN_MAP && reading.node >= 0)
            g_array_append_val(readings, reading);
    }
    struct db *db = store_begin_read(session->store);
    db_read_history(db, session->record.session, number, session->graph, INT64_MAX, INFINITY,
                    window - readings->len, readings);
    store_end_read(db, NULL); /* with fewer readings, it only sees less */
    return readings;
}

static double look(struct session *session, int quantity, size_t window)
{
    g_autoptr(GArray) readings = latest_readings(session, quantity, window);
    g_array_sort(readings, by_node_and_time);
    g_autofree struct step *steps = g_new(struct step, readings->len + 1);
    size_t count = 0;
    struct on_change policy;
    for (unsigned k = 1; k < readings->len; k++) {
        const struct reading *now = &g_array_index(readings, struct reading, k), *before = now - 1;
        if (now->node == before->node && now->time > before->time &&
            !session_on_change(session, now->node, quantity, &policy))
            steps[count++] =
                (struct step){now->time - before->time, fabs(now->value - before->value)};
    }
    return delta_of(steps, count);
}

void habit_review(struct session *session, int quantity)
{
    const struct quantity_record *record = &session->quantities[quantity].record;
    struct tracking *tracking = &session->tracking[quantity];
    int64_t window =
        CLAMP((int64_t)WINDOW_A_NODE * session->graph->node_count, LEAST_WINDOW, MOST_WINDOW);
    int64_t pause = CLAMP(record->stored / 8, window / 2, 8 * window);
    bool polled = session->lease_count > 0, seen = !isnan(record->delta_seen);
    if (record->stored < tracking->habit_stored + pause &&
        !(seen && (polled || session->changes->policies)))
        return;
    tracking->habit_stored = record->stored;
    quantity_edit(session, quantity)->delta_seen = polled ? NAN : look(session, quantity, window);
}
