/* The runtime's time, and what waits for it. */
#include "timers.h"

#include <math.h>

/* A sleep does not count a suspension of the machine, nor any other leap of steady time. */
static const double longest_sleep = 0.25; /* seconds */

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

void timer_set(struct runtime *runtime, struct timer *timer)
{
    lock_assert_held(&runtime->lock);
    timer_cancel(timer);
    timer->place = g_sequence_insert_sorted(runtime->timers, timer, by_due, NULL);
    if (g_sequence_iter_is_begin(timer->place))
        g_cond_signal(&runtime->timers_changed);
}

void timer_cancel(struct timer *timer)
{
    g_clear_pointer(&timer->place, g_sequence_remove);
}

void *timers_run(void *data)
{
    struct runtime *runtime = data;
    lock_take(&runtime->lock);
    while (!runtime->stopping) {
        GSequenceIter *first = g_sequence_get_begin_iter(runtime->timers);
        struct timer *timer = g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
        double left = timer ? timer->due - runtime_steady_time(runtime) : INFINITY;
        if (timer && left <= 0) {
            timer_cancel(timer);
            timer->fire(timer->data);
        } else {
            int64_t sleep = (int64_t)ceil(fmin(left, longest_sleep) * G_USEC_PER_SEC);
            g_cond_wait_until(&runtime->timers_changed, &runtime->lock,
                              g_get_monotonic_time() + sleep);
        }
    }
    lock_release(&runtime->lock);
    return NULL;
}
