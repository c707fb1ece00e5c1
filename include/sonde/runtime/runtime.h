/* The sessions of one daemon, and the locks, threads, clocks and commits that they do without.
 *
 * Each session has a mailbox of tasks. A worker runs those that wait as a batch, commits what they
 * changed in one write, and only then finishes them. If that write fails they all fail, and the
 * session is loaded afresh from the store. */
#pragma once

#include "sonde/session/session.h"

enum { RUNTIME_MAX_TASKS = 4096 }; /* waiting for one session */

struct runtime;

/* Both in seconds, from any thread. Timers notice a leap of steady time within a quarter second. */
struct runtime_clock {
    double (*wall_time)(void);   /* since 1970; it may jump either way */
    double (*steady_time)(void); /* never goes back */
};

/* Zero means the default. */
struct runtime_options {
    const char *database;
    size_t memory_budget; /* bytes; idle sessions unload to stay inside it; RAM / 4 */
    int max_sessions;     /* 10,000 */
    int workers;          /* most wait for the disk, so there are more than cores; 32 or more */
    struct runtime_clock clock; /* the system's */
};

/* Reads the list of sessions; each loads when it is first used. */
struct runtime *runtime_open(const struct runtime_options *options, GError **error);
/* Refuses new tasks, ends long polls, and returns when every task has finished. */
void runtime_drain(struct runtime *runtime);
void runtime_close(struct runtime *runtime); /* drains first; accepts NULL */
typedef struct runtime Runtime;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runtime, runtime_close)

struct store *runtime_store(struct runtime *runtime);
bool runtime_has_room(struct runtime *runtime, GError **error); /* for one more session */
double runtime_wall_time(const struct runtime *runtime);
double runtime_steady_time(const struct runtime *runtime);

/* ---- Tasks ---- */

/* Called exactly once, from any thread, perhaps before runtime_submit() returns. Owns the error,
 * which is NULL when the task succeeded and its changes are durable. */
typedef void task_callback(void *data, GError *error);

void runtime_submit(struct runtime *runtime, const char *name, enum task_needs needs,
                    task_function *run, task_callback *finish, void *data);
/* The same, and waits. Not from inside a task. */
bool runtime_call(struct runtime *runtime, const char *name, enum task_needs needs,
                  task_function *run, void *data, GError **error);

/* ---- Inside a task ---- */

/* Ends the batch in the middle of a long task: commits what it has changed, and returns for it to
 * go on, ahead of any other. It must have called session_require_stored(), so that no earlier task
 * is in the batch. After false, return false at once. */
bool runtime_yield(GError **error);
/* The same for a chunk of readings, except that another thread may still be storing it. The task's
 * reads, its next runtime_yield() and its end wait for that. Until then it keeps the session's
 * graph and gateways. */
bool runtime_yield_ahead(GError **error);
/* Instead of finishing, the task runs again when readings or settings change, or after `seconds`.
 * False if the runtime is stopping: finish now. */
bool runtime_park(double seconds);
/* Keeps a reply for runtime_cached_reply(). It is out of date once the session changes, or, under
 * the wall clock, after a second. */
void runtime_cache_reply(const char *key, GBytes *reply);

/* ---- Background jobs ---- */

/* Runs a long job at the lowest priority, one at a time, apart from the refits. A job should look
 * at runtime_is_stopping() often: draining waits for it, and runs those still queued. */
void runtime_run_job(struct runtime *runtime, void (*job)(void *data), void *data);
/* The same, after `first` seconds and then every `period`. */
void runtime_repeat_job(struct runtime *runtime, double first, double period,
                        void (*job)(void *data), void *data);
bool runtime_is_stopping(struct runtime *runtime);

/* ---- Waiting for alerts ---- */

/* Take a mark before reading the alerts, so that no news falls between that and the wait. */
uint64_t runtime_alert_mark(struct runtime *runtime);
/* Calls wake(data) once, on a thread that may read the store: after `seconds`, or sooner if an
 * alert of the session (of any, for NULL) may have changed since the mark. `name` must last until
 * then. False, with no call, if the runtime is stopping. */
bool runtime_await_alerts(struct runtime *runtime, const char *name, uint64_t mark, double seconds,
                          void (*wake)(void *data), void *data);

/* ---- What can be known of a session without waiting for it ---- */

/* Its last committed state. It never changes, and threads share it by reference. */
struct session_status *runtime_status(struct runtime *runtime, const char *name, GError **error);
void session_status_unref(struct session_status *status); /* accepts NULL */
typedef struct session_status SessionStatus;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SessionStatus, session_status_unref)

GPtrArray *runtime_list(struct runtime *runtime); /* of struct session_status, by name */

/* Or NULL. One that is out of date is still given if it was made in the last `max_age` seconds. */
GBytes *runtime_cached_reply(struct runtime *runtime, const char *name, const char *key,
                             double max_age);

struct runtime_statistics {
    int sessions, loaded_sessions, reviews_under_way;
    size_t loaded_bytes, memory_budget;
    uint64_t refits, unloads, reviews, failed_reviews;
};
struct runtime_statistics runtime_statistics(struct runtime *runtime);
