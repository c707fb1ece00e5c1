/* Work on low-priority threads: what sessions leave to be done, and the daemon's own jobs. */
#include "background.h"
#include "sonde/base/log.h"
#include "sonde/base/memory.h"
#include "sonde/session/footprint.h"
#include "timers.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LENT_NICENESS = 10, JOB_NICENESS = 19 };

struct job {
    void (*run)(void *data);
    void *data;
    bool urgent; /* it goes ahead of those that wait */
};

static void run_nicely(void *item, void *niceness)
{
    g_autofree struct job *job = item;
    /* From Linux 6.12 on, a thread that asks for long slices gives way at once to any that wakes.
     */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_nanoseconds, deadline, period;
    } attributes = {sizeof attributes, SCHED_BATCH, .nice = GPOINTER_TO_INT(niceness),
                    .slice_nanoseconds = 10000000};
    syscall(SYS_sched_setattr, 0, &attributes, 0); /* the C library has no wrapper yet */
    job->run(job->data);
    memory_release();
}

bool background_start(struct runtime *runtime, GError **error)
{
    int threads = MAX(2, (int)g_get_num_processors());
    return (runtime->lent_threads = g_thread_pool_new(run_nicely, GINT_TO_POINTER(LENT_NICENESS),
                                                      threads, true, error)) &&
           (runtime->jobs =
                g_thread_pool_new(run_nicely, GINT_TO_POINTER(JOB_NICENESS), 1, true, error));
}

static bool push(struct runtime *runtime, GThreadPool *const *pool, struct job job)
{
    lock_take(&runtime->lock);
    bool taken = !runtime->stopping;
    struct job *queued = taken ? g_memdup2(&job, sizeof job) : NULL;
    if (taken)
        g_thread_pool_push(*pool, queued, NULL);
    if (taken && job.urgent)
        g_thread_pool_move_to_front(*pool, queued);
    lock_release(&runtime->lock);
    return taken;
}

void runtime_run_job(struct runtime *runtime, void (*job)(void *data), void *data)
{
    if (!push(runtime, &runtime->jobs, (struct job){job, data}))
        job(data);
}

struct repeating_job {
    struct runtime *runtime;
    struct job job;
    double period;
    struct timer timer;
};

static void repeat(void *data)
{
    struct repeating_job *repeating = data;
    struct runtime *runtime = repeating->runtime;
    g_thread_pool_push(runtime->jobs, g_memdup2(&repeating->job, sizeof repeating->job), NULL);
    repeating->timer.due = runtime_steady_time(runtime) + repeating->period;
    timer_set(runtime, &repeating->timer);
}

void runtime_repeat_job(struct runtime *runtime, double first, double period,
                        void (*job)(void *data), void *data)
{
    struct repeating_job *repeating = g_new(struct repeating_job, 1);
    *repeating = (struct repeating_job){
        runtime, {job, data}, period, {runtime_steady_time(runtime) + first, repeat, repeating}};
    lock_take(&runtime->lock);
    g_ptr_array_add(runtime->repeating, repeating);
    timer_set(runtime, &repeating->timer);
    lock_release(&runtime->lock);
}

static void purge(void *store)
{
    g_autoptr(GError) error = NULL;
    if (!store_purge(store, &error))
        log_warning("purge_failed", "error", error->message);
}

void background_purge(struct runtime *runtime)
{
    push(runtime, &runtime->lent_threads, (struct job){purge, runtime->store});
}

/* Rests in proportion to the work, for as long as requests queue up. The scheduler cannot do this:
 * a nice thread may keep a core for a whole time slice, while each request needs one several
 * times for a moment; under SCHED_IDLE it would starve; and a CPU quota needs a cgroup. */
static void rest(struct runtime *runtime, int64_t worked_microseconds)
{
    enum { RESTS_FOR_EACH_WORKED = 12, GLANCE_MICROSECONDS = 10000 };
    int crowd = 2 * (int)g_get_num_processors();
    for (int64_t left = RESTS_FOR_EACH_WORKED * worked_microseconds; left > 0;
         left -= GLANCE_MICROSECONDS) {
        lock_take(&runtime->lock);
        bool crowded = runtime->busy > crowd && !runtime->stopping;
        lock_release(&runtime->lock);
        if (!crowded)
            return;
        g_usleep(MIN(left, GLANCE_MICROSECONDS));
    }
}

struct loan {
    struct runtime *runtime;
    char name[SESSION_MAX_NAME + 1];
    struct background_work work;
};

/* Background work can wait for memory as long as it takes. False if it is no longer wanted. */
static bool await_memory(struct loan *loan)
{
    for (;;) {
        g_autoptr(SessionStatus) status = runtime_status(loan->runtime, loan->name, NULL);
        if (!status)
            return false;
        if (memory_claim(stored_session_footprint(status, SIZE_MAX), NULL))
            return true;
        if (runtime_is_stopping(loan->runtime))
            return false;
        g_usleep(G_USEC_PER_SEC);
    }
}

/* It holds no claim while it waits for the session, whose tasks may be waiting for memory. */
static bool call_session(struct loan *loan, task_function *run)
{
    memory_release();
    return runtime_call(loan->runtime, loan->name, TASK_EXISTING, run, loan->work.data, NULL);
}

static void run_loan(void *data)
{
    g_autofree struct loan *loan = data;
    const struct background_work *work = &loan->work;
    int64_t worked = 0;
    if (await_memory(loan) && call_session(loan, work->begin) && await_memory(loan)) {
        int64_t start = g_get_monotonic_time();
        work->run(work->data);
        worked = g_get_monotonic_time() - start;
        call_session(loan, work->end);
    }
    work->free(work->data);
    memory_release();
    rest(loan->runtime, worked);
}

void background_lend_thread(struct mailbox *mailbox, struct background_work work)
{
    struct loan *loan = g_new(struct loan, 1);
    *loan = (struct loan){mailbox->runtime, .work = work};
    g_strlcpy(loan->name, session_name(mailbox->session), sizeof loan->name);
    if (push(loan->runtime, &loan->runtime->lent_threads,
             (struct job){run_loan, loan, work.urgent}))
        return;
    work.free(work.data);
    g_free(loan);
}
