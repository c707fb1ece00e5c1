#include "guard.h"

#include <math.h>

static const double least_surprise = 8; /* standard deviations */
static const double over_peak = 2;      /* spiky fields raise their own bar */
static const double peak_decay = 0.998; /* for each arrival */
enum { WITNESSES = 3 };                 /* surprises in one direction that make a step */

static void drop_hold(struct guard *guard, int k)
{
    guard->hold_count--;
    memmove(&guard->holds[k], &guard->holds[k + 1], (guard->hold_count - k) * sizeof(struct hold));
}

static bool is_suspect(const struct guard *guard, int node)
{
    for (int k = 0; k < guard->hold_count; k++)
        if (guard->holds[k].reading.node == node)
            return true;
    return false;
}

static void forget_node(struct guard *guard, int node)
{
    for (int k = guard->hold_count; k-- > 0;)
        if (guard->holds[k].reading.node == node)
            drop_hold(guard, k);
}

static void add_hold(struct guard *guard, const struct reading *reading, int direction, bool first)
{
    forget_node(guard, reading->node);
    if (guard->hold_count == GUARD_HOLDS)
        drop_hold(guard, 0);
    guard->holds[guard->hold_count++] = (struct hold){*reading, guard->arrivals, direction, first};
}

static void change(struct ruling *ruling, const struct reading *reading, bool held)
{
    ruling->changes[ruling->change_count++] = (struct early_reading){*reading, held};
}

/* Is reading k far outside the range of the others? Readings held already do not widen the range,
 * unless they vouch for it: one at its node, or enough at others. */
static bool stands_apart(const struct guard *guard, int count, int k)
{
    enum { FEWEST = 2, FEWEST_IF_EQUAL = 12 };
    const struct reading *reading = &guard->early[k].reading;
    double low = INFINITY, high = -INFINITY;
    int others = 0, witnesses = 1;
    for (int j = 0; j < count; j++)
        if (j != k && !guard->early[j].held) {
            low = fmin(low, guard->early[j].reading.value);
            high = fmax(high, guard->early[j].reading.value);
            others++;
        }
    if (reading->trusted || others < (high > low ? FEWEST : FEWEST_IF_EQUAL))
        return false;
    double gap = fmax(reading->value - high, low - reading->value);
    for (int j = 0; j < count; j++) {
        const struct reading *other = &guard->early[j].reading;
        if (j != k && guard->early[j].held && fabs(other->value - reading->value) < gap / 2)
            witnesses += other->node == reading->node ? WITNESSES : 1;
    }
    return witnesses < WITNESSES && gap > (3 + 100.0 / others) * (high - low);
}

static void judge_early(struct guard *guard, const struct reading *reading, struct ruling *ruling)
{
    int last = (int)guard->arrivals;
    guard->early[last] = (struct early_reading){*reading, false};
    bool first = !is_suspect(guard, reading->node);
    forget_node(guard, reading->node);
    for (int k = last; k >= 0; k--) {
        struct early_reading *early = &guard->early[k];
        if (stands_apart(guard, last + 1, k) == early->held)
            continue;
        early->held = !early->held;
        if (k < last)
            change(ruling, &early->reading, early->held);
        if (early->held)
            add_hold(guard, &early->reading, 0, first || k < last);
        else
            forget_node(guard, early->reading.node);
    }
    ruling->held = guard->early[last].held;
}

static void judge_surprise(struct guard *guard, const struct reading *reading,
                           const struct expectation *expected, struct ruling *ruling)
{
    double bar = fmax(least_surprise, over_peak * guard->peak);
    double miss = fabs(reading->value - expected->value);
    int direction = fabs(expected->surprise) > bar ? (expected->surprise > 0 ? 1 : -1) : 0;
    guard->directions[guard->arrivals % GUARD_MEMORY] = direction;
    int witnesses = 0;
    for (int k = 0; k < GUARD_MEMORY; k++)
        witnesses += direction != 0 && guard->directions[k] == direction;
    bool first = !is_suspect(guard, reading->node);
    bool everywhere = witnesses >= WITNESSES;
    bool vouched =
        reading->trusted || everywhere || fabs(reading->value - expected->last_value) < miss / 2;

    for (int k = guard->hold_count; k-- > 0;) {
        const struct hold *hold = &guard->holds[k];
        bool here = hold->reading.node == reading->node;
        bool repeated = here && fabs(reading->value - hold->reading.value) < miss;
        bool same_step = everywhere && hold->direction == direction &&
                         guard->arrivals - hold->arrival < GUARD_MEMORY;
        if (repeated || same_step)
            change(ruling, &hold->reading, false);
        if (here || same_step)
            drop_hold(guard, k);
        vouched = vouched || repeated;
    }
    ruling->held = direction != 0 && !vouched;
    guard->peak *= peak_decay;
    if (ruling->held)
        add_hold(guard, reading, direction, first);
    else if (direction == 0)
        guard->peak = fmax(guard->peak, fabs(expected->surprise));
    else if (everywhere) /* in an upheaval, more surprises are to be expected */
        guard->peak = fmax(guard->peak, least_surprise);
}

void guard_judge(struct guard *guard, const struct reading *reading,
                 const struct expectation *expectation, struct ruling *ruling)
{
    ruling->change_count = 0;
    if (guard->arrivals < GUARD_EARLY)
        judge_early(guard, reading, ruling);
    else
        judge_surprise(guard, reading, expectation, ruling);
    guard->arrivals++;
}

void guard_skip(struct guard *guard, size_t count)
{
    if (count > 0)
        guard->arrivals = MAX(guard->arrivals + (int64_t)count, GUARD_EARLY);
}
