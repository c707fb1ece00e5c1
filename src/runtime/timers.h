#pragma once

#include "state.h"

/* With the lock held. Each takes a time logarithmic in the number of timers. */
void timer_set(struct runtime *runtime, struct timer *timer);
void timer_insert(GSequence *timers, struct timer *timer); /* without waking the timers' thread */
void timer_cancel(struct timer *timer);

/* Fires the first timer if it is due, and returns the seconds that it had left. */
double timers_fire_first(GSequence *timers, double now);
