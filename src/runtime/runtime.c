/* Starting, keeping time, and stopping. */
#include "alarms.h"
#include "background.h"
#include "listeners.h"
#include "mailbox.h"
#include "registry.h"
#include "sonde/base/log.h"
#include "sonde/base/memory.h"
#include "worker.h"

#include <math.h>
#include <time.h>

static double system_wall_time(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}

/* Unlike CLOCK_MONOTONIC, this counts the time for which the machine was suspended. */
static double system_steady_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static struct runtime_options with_defaults(const struct runtime_options *given)
{
    return (struct runtime_options){
        .memory_budget = given->memory_budget ?: (size_t)(memory_measure("").limit / 4),
        .max_sessions = given->max_sessions ?: 10000,
        .workers = given->workers ?: MAX(32, 2 * (int)g_get_num_processors()),
        .clock = {given->clock.wall_time ?: system_wall_time,
                  given->clock.steady_time ?: system_steady_time},
    };
}

static bool add_stored(const struct session_record *record, const struct progress *progress,
                       const GArray *quantities, void *data)
{
    struct runtime *runtime = data;
    lock_take(&runtime->lock);
    struct mailbox *mailbox = registry_add(runtime, record->name);
    lock_release(&runtime->lock);
    g_autoptr(GError) error = NULL;
    if (!session_adopt(mailbox->session, record, progress, quantities, &error))
        log_error("settings_unusable", "session", record->name, "error", error->message);
    registry_publish(mailbox, status_copy(mailbox->session));
    lock_take(&runtime->lock);
    alarm_set(mailbox);
    lock_release(&runtime->lock);
    return true;
}

/* The thread that fires timers and alarms. A sleep does not count a suspension of the machine, nor
 * any other leap of time, so it is short. */
static void *keep_time(void *data)
{
    const double longest_sleep = 0.25; /* seconds */
    struct runtime *runtime = data;
    lock_take(&runtime->lock);
    while (!runtime->stopping) {
        double left = fmin(timers_fire_first(runtime->timers, runtime_steady_time(runtime)),
                           alarms_ring(runtime));
        if (left <= 0)
            continue;
        int64_t sleep = (int64_t)ceil(fmin(left, longest_sleep) * G_USEC_PER_SEC);
        g_cond_wait_until(&runtime->timers_changed, &runtime->lock, g_get_monotonic_time() + sleep);
    }
    lock_release(&runtime->lock);
    return NULL;
}

struct runtime *runtime_open(const struct runtime_options *options, GError **error)
{
    struct store *store = store_open(options->database, error);
    if (!store)
        return NULL;
    g_autoptr(Runtime) runtime = g_new0(struct runtime, 1);
    runtime->store = store;
    runtime->options = with_defaults(options);
    runtime->statistics.memory_budget = runtime->options.memory_budget;
    runtime->revision = g_get_real_time(); /* so that none is repeated after a restart */
    runtime->mailboxes = g_hash_table_new(g_str_hash, g_str_equal);
    runtime->timers = g_sequence_new(NULL);
    runtime->alarms = g_sequence_new(NULL);
    runtime->repeating = g_ptr_array_new_with_free_func(g_free);

    struct db *db = store_begin_read(store);
    db_each_session(db, NULL, add_stored, runtime);
    if (!store_end_read(db, error) ||
        !(runtime->workers =
              g_thread_pool_new(worker_run, runtime, runtime->options.workers, true, error)) ||
        !background_start(runtime, error) || !listeners_start(runtime, error) ||
        !(runtime->timer_thread = g_thread_try_new("timers", keep_time, runtime, error)))
        return NULL;
    background_purge(runtime);
    return g_steal_pointer(&runtime);
}

static void finish_pool(GThreadPool **pool)
{
    if (*pool)
        g_thread_pool_free(g_steal_pointer(pool), false, true);
}

void runtime_drain(struct runtime *runtime)
{
    lock_take(&runtime->lock);
    runtime->stopping = true;
    g_autoptr(GList) mailboxes = g_hash_table_get_values(runtime->mailboxes);
    for (GList *link = mailboxes; link; link = link->next)
        mailbox_unpark(link->data);
    listeners_wake(runtime, NULL);
    g_cond_signal(&runtime->timers_changed);
    while (runtime->busy > 0)
        g_cond_wait(&runtime->idle, &runtime->lock);
    lock_release(&runtime->lock);
    g_clear_pointer(&runtime->timer_thread, g_thread_join);
    finish_pool(&runtime->listener_threads);
    finish_pool(&runtime->jobs);
    finish_pool(&runtime->lent_threads);
    finish_pool(&runtime->workers);
}

void runtime_close(struct runtime *runtime)
{
    if (!runtime)
        return;
    runtime_drain(runtime);
    g_list_free_full(g_hash_table_get_values(runtime->mailboxes), (GDestroyNotify)mailbox_free);
    g_hash_table_unref(runtime->mailboxes);
    g_sequence_free(runtime->timers);
    g_sequence_free(runtime->alarms);
    g_ptr_array_unref(runtime->repeating);
    store_close(runtime->store);
    g_free(runtime);
}

struct store *runtime_store(struct runtime *runtime)
{
    return runtime->store;
}
