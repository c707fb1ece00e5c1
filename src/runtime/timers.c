/* The runtime's time, and what waits for it. */
#include "timers.h"

#include <math.h>

double runtime_wall_time(const struct runtime *runtime)
{
    return runtime->options.clock.wall_time();
}

double runtime_steady_time(const struct runtime *runtime)
{
    return runtime->options.clock.steady_time();
}

static int by_due(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    double x = ((const struct timer *)a)->due, y = ((const struct timer *)b)->due;
    return (x > y) - (x < y);
}

void timer_insert(GSequence *timers, struct timer *timer)
{
    timer_cancel(timer);
    timer->place = g_sequence_insert_sorted(timers, timer, by_due, NULL);
}

void timer_set(struct runtime *runtime, struct timer *timer)
{
    lock_assert_held(&runtime->lock);
    timer_insert(runtime->timers, timer);
    if (g_sequence_iter_is_begin(timer->place))
        g_cond_signal(&runtime->timers_changed);
}

void timer_cancel(struct timer *timer)
{
    g_clear_pointer(&timer->place, g_sequence_remove);
}

double timers_fire_first(GSequence *timers, double now)
{
    GSequenceIter *first = g_sequence_get_begin_iter(timers);
    if (g_sequence_iter_is_end(first))
        return INFINITY;
    struct timer *timer = g_sequence_get(first);
    double left = timer->due - now;
    if (left <= 0) {
        timer_cancel(timer);
        timer->fire(timer->data);
    }
    return left;
}
