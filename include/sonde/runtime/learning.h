/* Learning jobs and source location, for the sessions of one daemon. */
#pragma once

#include "sonde/learn/locate.h"
#include "sonde/runtime/runtime.h"

/* ---- Jobs ---- */

struct learning;

/* Resumes the jobs that the last run left unfinished. Close it after runtime_drain(). */
struct learning *learning_open(struct runtime *runtime);
void learning_close(struct learning *learning); /* accepts NULL */
struct runtime *learning_runtime(const struct learning *learning);

/* One job with its edges, or for number 0 a list of all without. From any thread. */
json_t *learning_show(struct learning *learning, const char *session, int64_t number,
                      GError **error);

/* These run in a TASK_LOADED task, and return the job as it then is. */
json_t *learning_start(struct learning *learning, struct session *session, json_t *request,
                       GError **error);
typedef json_t *job_action(struct learning *learning, struct session *session, int64_t number,
                           GError **error);
job_action learning_cancel, learning_adopt, learning_roll_back;

/* ---- Sources ---- */

struct sources_request {
    double time, window; /* of the last sweep; NAN for the latest reading, and the usual cadence */
    double from;         /* earlier readings are left out */
    struct locate_options options;
    int quantity; /* its number */
};

/* Reads the store and computes on the caller's thread, so the session does not wait. Fills in the
 * request's time and window, and gives a reference to the graph that the result is on. */
struct location *sources_locate(struct runtime *runtime, const char *session,
                                struct sources_request *request, struct graph **graph,
                                GError **error);
