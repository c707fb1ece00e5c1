#include "lock.h"

static _Thread_local const GMutex *held;

void lock_take(GMutex *lock)
{
    lock_assert_held(NULL);
    g_mutex_lock(lock);
    held = lock;
}

void lock_release(GMutex *lock)
{
    lock_assert_held(lock);
    held = NULL;
    g_mutex_unlock(lock);
}

void lock_assert_held(const GMutex *lock)
{
    g_assert(held == lock);
}
