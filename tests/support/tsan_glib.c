/* Tells ThreadSanitizer about GLib's locks, queues and pools. They are built on futexes inside an
 * uninstrumented library, so without this every use of them looks like a race. scripts/test links
 * this file into its TSan build, where these definitions take the place of GLib's and call them. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* dlsym() takes a lock and is slow, so each definition looks its original up once. */
#define CALL(name, ...)                                                                            \
    __extension__({                                                                                \
        static void *found;                                                                        \
        void *real = __atomic_load_n(&found, __ATOMIC_RELAXED);                                    \
        if (!real)                                                                                 \
            __atomic_store_n(&found, real = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);            \
        ((__typeof__(&(name)))real)(__VA_ARGS__);                                                  \
    })

void g_mutex_lock(GMutex *mutex)
{
    CALL(g_mutex_lock, mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    CALL(g_mutex_unlock, mutex);
}

gboolean g_mutex_trylock(GMutex *mutex)
{
    gboolean locked = CALL(g_mutex_trylock, mutex);
    if (locked)
        __tsan_acquire(mutex);
    return locked;
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    CALL(g_cond_wait, cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    __tsan_release(mutex);
    gboolean signalled = CALL(g_cond_wait_until, cond, mutex, end_time);
    __tsan_acquire(mutex);
    return signalled;
}

/* ---- An item carries order from the thread that gave it to the thread that takes it. ---- */

static void *taken(void *item)
{
    if (item)
        __tsan_acquire(item);
    return item;
}

void g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    CALL(g_async_queue_push, queue, item);
}

void *g_async_queue_pop(GAsyncQueue *queue)
{
    return taken(CALL(g_async_queue_pop, queue));
}

void *g_async_queue_try_pop(GAsyncQueue *queue)
{
    return taken(CALL(g_async_queue_try_pop, queue));
}

void *g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    return taken(CALL(g_async_queue_timeout_pop, queue, timeout));
}

struct pool_work {
    GFunc function;
    void *data;
    char finished; /* its address orders every job before the pool's end */
};

static void run_pool_job(void *item, void *data)
{
    struct pool_work *work = taken(data);
    work->function(taken(item), work->data);
    __tsan_release(&work->finished);
}

GThreadPool *g_thread_pool_new(GFunc function, void *data, int threads, gboolean exclusive,
                               GError **error)
{
    struct pool_work *work = g_new(struct pool_work, 1);
    *work = (struct pool_work){function, data};
    __tsan_release(work);
    return CALL(g_thread_pool_new, run_pool_job, work, threads, exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, void *item, GError **error)
{
    __tsan_release(item);
    return CALL(g_thread_pool_push, pool, item, error);
}

void g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait)
{
    struct pool_work *work = pool->user_data;
    CALL(g_thread_pool_free, pool, immediate, wait);
    __tsan_acquire(&work->finished);
}

/* ---- Whoever drops the last reference sees what the other holders did. ---- */

void g_bytes_unref(GBytes *bytes)
{
    if (bytes) {
        __tsan_release(bytes);
        __tsan_acquire(bytes);
    }
    CALL(g_bytes_unref, bytes);
}

void g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    __tsan_acquire(box);
    CALL(g_atomic_rc_box_release_full, box, clear);
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    CALL(g_once_init_leave, location, result);
}

gboolean(g_once_init_enter)(volatile void *location)
{
    gboolean first = CALL(g_once_init_enter, location);
    __tsan_acquire((void *)location);
    return first;
}

/* jansson counts references atomically, but first reads the count plainly to spot its constants. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race_top:^json_incref$\nrace_top:^json_decref$\n";
}
