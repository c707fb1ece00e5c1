/* The node policy `report_on_change`: a node measures every sample_interval, and sends when it is
 * delta or more from what it last sent, or after heartbeat seconds. It is kept as it was given. */
#pragma once

#include "sonde/model/logbook.h"
#include "sonde/session/session.h"

#define ON_CHANGE "report_on_change"

/* Its form: NULL, false, or an object. `where` begins any message. */
bool on_change_check(json_t *given, const char *where, GError **error);
/* That, and whether it is whole over `defaults` (or NULL) and its deltas are of those quantities.
 */
bool on_change_suits(json_t *given, json_t *defaults, const struct quantity *quantities, int count,
                     const char *where, GError **error);
/* A new one in which the delta of `from`, or one that names no quantity, is that of `to`. */
json_t *on_change_renamed(json_t *given, const char *from, const char *to);
json_t *on_change_without(json_t *given, const char *name); /* a copy, for a dropped quantity */

/* A sensor's policy, the node's own over the session's default. False if it has none. */
bool session_on_change(const struct session *session, int node, int quantity,
                       struct on_change *policy);
/* The same for a whole node, as users see it; NULL if it has none. */
json_t *session_on_change_to_json(const struct session *session, int node);

/* The band in which the sensor's silence puts it now. False if there is none. */
bool session_band(const struct session *session, int node, int quantity, struct band *band);

/* The policy that meets a goal, as given in struct plan. A sample_interval of NAN is the one that
 * node_defaults has, or else that of the readings so far. */
struct change_plan {
    double sample_interval, heartbeat;
    double deltas[SESSION_MAX_QUANTITIES]; /* NAN for a quantity without a goal */
};
/* Fills that, and the plan's time, errors and total_per_day: at most, if changes never coincide. */
bool session_plan_on_change(struct session *session, struct plan *plan, struct change_plan *policy,
                            GError **error);
