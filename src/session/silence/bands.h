/* A reading of a sensor that reports on change opens a band, in which its silence then keeps it.
 * Each sensor's latest bands are held here, and its tracker has those whose readings are in the
 * map. */
#pragma once

#include "../changes.h"

/* For a new tracker, from the store, which has all of the session's changes. */
bool bands_load(struct session *session, int quantity, GError **error);

/* A reading of a sensor, or its failure. */
struct report {
    int node, quantity;
    int64_t key;
    double time, value; /* as the tracker has them; the value is NAN for a failure */
    bool explained;     /* it needs no change of its own value to have been sent */
    bool in_passing;    /* it is a sample from a log, and no message */
};
/* Before the tracker judges a reading, which may yet be held: ends the band that it falls in, and
 * opens its own, as of a reading outside the map. */
void bands_report(struct session *session, const struct report *report);
bool bands_hold(const struct session *session,
                const struct report *report); /* it lies in its band */
void bands_judge(struct session *session, int node, int quantity, int64_t key, bool in_map);

/* A message of the node was lost before that time, so its open bands are void. */
void bands_lose(struct session *session, int node, double time);
/* Ends those whose policy has changed, whose node has moved, or whose sensor is called broken. */
void bands_follow_terms(struct session *session);
void bands_follow_clock(struct session *session); /* and those whose heartbeat is missed */

/* Until when the sensor's silence tells all that is wanted of it; -INFINITY if it does not. Only
 * while its quantity is short of a target that is finer than the delta does a poll add to that. */
double silence_suffices_until(const struct session *session, int node, int quantity, bool resting);
