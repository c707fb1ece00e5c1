#pragma once

#include "state.h"

struct timer {
    double due;               /* in steady time */
    void (*fire)(void *data); /* with the lock held, so it only hands work on */
    void *data;
    GSequenceIter *place; /* NULL unless it is set */
};

/* With the lock held. Each takes a time logarithmic in the number of timers. */
void timer_set(struct runtime *runtime, struct timer *timer);
void timer_cancel(struct timer *timer);

void *timers_run(void *runtime); /* the thread that fires them, until the runtime stops */
