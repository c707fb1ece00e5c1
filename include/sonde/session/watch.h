/* What time alone does to a session, and what is wrong with it. All of it follows from the stored
 * status, so a session that nobody uses needs no model in memory to be told about. */
#pragma once

#include "sonde/session/session.h"

enum problem_kind {
    PROBLEM_NO_READINGS,
    PROBLEM_SILENT,
    PROBLEM_SILENT_GATEWAYS,
    PROBLEM_FAILING_GATEWAYS,
    PROBLEM_OVERDUE_NODES,
    PROBLEM_DEAD_NODES,
    PROBLEM_STUCK_NODES,
    PROBLEM_SUSPECT_NODES,
    PROBLEM_ERROR_ABOVE_TARGET,
    PROBLEM_REJECTED_INPUT,
    PROBLEM_READINGS_SET_ASIDE,
    PROBLEM_POOR_CALIBRATION,
    PROBLEM_REFIT_FAILED,
    PROBLEM_MISSING_QUANTITY,
    PROBLEM_UNDECLARED_DELTA,
    PROBLEM_COUNT,
};
extern const char *const problem_names[PROBLEM_COUNT]; /* "no_readings", ... */

/* The status as it stands at that time: its errors have grown, and its rest may be over. It borrows
 * from `stored`, and keeps its quantities in `room`, which has SESSION_MAX_QUANTITIES places. */
struct session_status session_status_at(const struct session_status *stored, double wall_time,
                                        struct quantity *room);

struct problem {
    enum problem_kind kind;
    int quantity; /* 0 for a kind that is of the whole session */
};
/* Walks all that a session can have: `for (struct problem p = {0, -1}; problem_next(s, &p);)` */
bool problem_next(const struct session_status *session, struct problem *problem);
/* Its quantity's name; NULL if it is the whole session's, or that names none. */
const char *problem_quantity(const struct session_status *session, struct problem problem);

bool problem_holds(const struct session_status *session, struct problem problem, double wall_time);
/* In words, for one that holds. The caller frees it. */
char *problem_detail(const struct session_status *session, struct problem problem,
                     double wall_time);

/* The wall time at which session_review() has work to do; INFINITY for never. */
double session_review_time(const struct session_status *session, double wall_time);

/* A TASK_EXISTING task that brings problems and alerts up to date. It loads what it needs, which is
 * seldom the model, and leaves nothing loaded that was not. */
task_function session_review;

/* Whether the session would have to be loaded again only to forecast its error. The task does that
 * now, before it is unloaded. */
bool session_owes_forecast(const struct session *session);
task_function session_forecast;

/* The gateway has been answered, and has no cause to call before `ask_again`; or, if that is
 * INFINITY, at all. */
void session_expect_gateway(struct session *session, const char *name, double ask_again);
