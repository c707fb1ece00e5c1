/* A mutex whose rules are asserted: a thread holds one at a time, and none while it runs a task,
 * finishes one or commits. */
#pragma once

#include <glib.h>

void lock_take(GMutex *lock);
void lock_release(GMutex *lock);
void lock_assert_held(const GMutex *lock); /* by this thread; NULL asserts that it holds none */
