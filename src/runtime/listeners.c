/* Those who wait for news of alerts. They hold no thread, and no session in memory. */
#include "listeners.h"
#include "timers.h"

enum { LISTENER_THREADS = 2 };

struct listener {
    GList link;
    struct runtime *runtime;
    const char *name;
    void (*wake)(void *data);
    void *data;
    struct timer timer;
};

static void call_listener(void *item, G_GNUC_UNUSED void *unused)
{
    g_autofree struct listener *listener = item;
    listener->wake(listener->data);
}

bool listeners_start(struct runtime *runtime, GError **error)
{
    runtime->listener_threads =
        g_thread_pool_new(call_listener, NULL, LISTENER_THREADS, true, error);
    return runtime->listener_threads;
}

static void wake_listener(void *data)
{
    struct listener *listener = data;
    timer_cancel(&listener->timer);
    g_queue_unlink(&listener->runtime->listeners, &listener->link);
    g_thread_pool_push(listener->runtime->listener_threads, listener, NULL);
}

void listeners_wake(struct runtime *runtime, const char *name)
{
    lock_assert_held(&runtime->lock);
    runtime->alert_mark++;
    for (GList *link = runtime->listeners.head, *next = NULL; link; link = next) {
        struct listener *listener = link->data;
        next = link->next;
        if (!name || !listener->name || g_str_equal(name, listener->name))
            wake_listener(listener);
    }
}

uint64_t runtime_alert_mark(struct runtime *runtime)
{
    lock_take(&runtime->lock);
    uint64_t mark = runtime->alert_mark;
    lock_release(&runtime->lock);
    return mark;
}

bool runtime_await_alerts(struct runtime *runtime, const char *name, uint64_t mark, double seconds,
                          void (*wake)(void *data), void *data)
{
    lock_take(&runtime->lock);
    bool waits = !runtime->stopping;
    if (waits) {
        struct listener *listener = g_new(struct listener, 1);
        double due = runtime_steady_time(runtime) + (mark == runtime->alert_mark ? seconds : 0);
        *listener = (struct listener){{listener}, runtime, name,
                                      wake,       data,    {due, wake_listener, listener}};
        g_queue_push_tail_link(&runtime->listeners, &listener->link);
        timer_set(runtime, &listener->timer);
    }
    lock_release(&runtime->lock);
    return waits;
}
