/* The sessions of one daemon, and the threads that work on them.
 *
 * Each session has a queue of tasks. A worker takes the whole queue, runs the tasks in order,
 * commits what they changed in one write, and only then finishes them. If that write fails they all
 * fail, and the session is loaded afresh from the store. */
#pragma once

#include "sonde/session/settings.h"

enum {
    SERVICE_MAX_QUEUE = 4096, /* tasks waiting for one session */
    SESSION_MAX_NAME = 128,
};

struct service;
struct session; /* see session.h */

/* Zero means the default. */
struct service_options {
    const char *database;
    size_t memory_budget; /* bytes; idle sessions unload to stay inside it; RAM / 4 */
    int max_sessions;     /* 10,000 */
    int workers;          /* most wait for the disk, so there are more than cores; 32 or more */
};

/* Reads the list of sessions; each loads when it is first used. */
struct service *service_open(const struct service_options *options, GError **error);
/* Refuses new tasks, ends long polls, and returns when every task has finished. */
void service_drain(struct service *service);
void service_close(struct service *service); /* drains first; accepts NULL */
typedef struct service Service;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_close)

struct store *service_store(struct service *service);
bool service_has_room(struct service *service, GError **error); /* for one more session */
double service_wall_time(void);

/* ---- Tasks ---- */

enum task_needs {
    TASK_LOADED,   /* the session, with its graph, nodes and model */
    TASK_EXISTING, /* only its row, settings and progress */
    TASK_NAME,     /* only the name, which session_create() may then take */
};

/* False fails the task. It must then have changed nothing that should not be committed. */
typedef bool task_function(struct session *session, void *data, GError **error);
/* Called exactly once, from any thread, perhaps before service_submit() returns. Owns the error,
 * which is NULL when the task succeeded and its changes are durable. */
typedef void task_callback(void *data, GError *error);

void service_submit(struct service *service, const char *name, enum task_needs needs,
                    task_function *run, task_callback *finish, void *data);
/* The same, and waits. Not from inside a task. */
bool service_call(struct service *service, const char *name, enum task_needs needs,
                  task_function *run, void *data, GError **error);

/* Runs a long job at the lowest priority, one at a time, apart from the refits. A job should look
 * at service_is_stopping() often: draining waits for it, and runs those still queued. */
void service_run_job(struct service *service, void (*job)(void *data), void *data);
bool service_is_stopping(struct service *service);

/* ---- What can be known of a session without waiting for it ---- */

/* Its last committed state. It never changes, and threads share it by reference. */
struct session_status {
    struct service *service;
    int64_t session; /* its row in the store */
    char name[SESSION_MAX_NAME + 1];
    double created;
    int graph_version, node_count, edge_count;
    struct progress progress;
    struct settings settings;
    json_t *given_settings; /* owns the strings of `settings` */
    uint64_t revision;      /* grows with every commit */
};

struct session_status *service_status(struct service *service, const char *name, GError **error);
void session_status_unref(struct session_status *status); /* accepts NULL */
typedef struct session_status SessionStatus;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SessionStatus, session_status_unref)

GPtrArray *service_list(struct service *service); /* of struct session_status, by name */

/* Readings a second lately, by the wall clock and without imports. */
double session_reading_rate(const struct session_status *session, double wall_time);

/* The reply that session_remember() kept under this key, or NULL. One that is out of date is still
 * given if it was made within the last `max_age` seconds. */
GBytes *service_recall(struct service *service, const char *name, const char *key, double max_age);

struct service_statistics {
    int sessions, loaded_sessions;
    size_t loaded_bytes, memory_budget;
    uint64_t refits, unloads;
};
struct service_statistics service_statistics(struct service *service);
