/* Retracting, restoring, accepting, undoing an import, and letting old readings go. */
#pragma once

#include "sonde/session/session.h"
#include "sonde/store/amendment_records.h"

/* An amendment that is asked for, and what it would do. */
struct correction {
    struct amendment amendment;
    const char *id, *reason; /* of the one reading, and for the audit trail; or NULL */
    int64_t import;          /* to undo */

    int64_t amendments; /* that the session had had, when what follows was found */
    int64_t matched, changed;
    int quantity;             /* the number that all the matched have, or QUANTITY_ANY */
    int64_t withdrawn, ahead; /* of those that an acceptance leaves alone */
    int64_t brought_back;     /* by an undoing, beside the changed */
    bool partial;             /* the import had not come to its end */
    struct {
        char node[GRAPH_MAX_ID_BYTES + 1];
        double time, value;
    } first; /* that is changed */
};

/* For all the readings that the session has: narrow it from there. */
struct correction correction_of(enum amendment_kind kind, const struct session_status *session,
                                double wall_time);
/* Finds what it would do. That takes as long as the selection is large, and needs no task. */
bool correction_survey(struct store *store, struct correction *correction, GError **error);
/* Stores one that was surveyed, unless it changes nothing. The tracker is then outdated. */
bool session_correct(struct session *session, struct correction *correction, GError **error);

/* A TASK_EXISTING task that deletes some readings older than retention_seconds. Its data is the
 * time to go on from: a double, -INFINITY at first, and NAN when all are seen. */
task_function session_expire_readings;
