/* The inside of a session. */
#pragma once

#include "sonde/session/batch.h"
#include "sonde/session/fields.h"

#include <math.h>

enum {
    DAY_SECONDS = 86400,
    RATE_SECONDS = 300,            /* the memory of the reading rate */
    CLOCK_TOLERANCE_SECONDS = 600, /* a reading from further ahead than this has a wrong clock */
};

struct node_state {
    struct node_record record;
    struct sensor_record *sensors; /* one for each quantity */
    json_t *on_change;             /* its own policy of that name, or NULL */
    bool dirty;
    uint32_t dirty_sensors; /* a bit for each */
};

/* One quantity's tracker, and the work on it. */
struct tracking {
    struct tracker *tracker;
    uint64_t generation; /* the session's next, whenever the tracker is replaced or outdated */
    enum { REFIT_NONE, REFIT_QUEUED, REFIT_RUNNING } refit;
    enum { STUDY_NONE, STUDY_WANTED, STUDY_RUNNING, STUDY_FAILED } study;
    struct {
        bool under_way, spoiled; /* the latter: it has missed a change, and another must follow */
        bool blank;              /* the tracker that stands in has not had the earlier readings */
        GArray *replaced;        /* of struct replacement, since it began */
    } rebuild;
    bool checkpoint_wanted;
    int64_t checkpoint_key;
    double summary_time; /* NAN when the summary is out of date */
    struct model_summary summary;

    GHashTable *bands;    /* a node's index to its latest; NULL while there are none */
    double bands_due;     /* no heartbeat is missed before this time */
    double bands_lapsed;  /* and none was missed after this */
    double heard_until;   /* the clock, when the bands last followed it */
    int64_t habit_stored; /* the count of its readings at the last habit_review() */
};

struct session {
    struct store *store; /* only to read */
    char name[SESSION_MAX_NAME + 1], digest[65];
    struct session_record record; /* record.session is 0 until it is stored */
    json_t *given_settings;
    struct settings settings;
    struct progress progress;
    struct quantity *quantities; /* as in struct session_status */
    int known_quantities;
    bool frozen;

    /* Only while loaded. */
    struct graph *graph;
    struct node_state *nodes; /* the graph's, then those retired from it */
    int known_nodes;
    GHashTable *retired;       /* id to index + 1 */
    double *cost, *importance; /* of the graph's nodes; NULL where all are one */
    GHashTable *gateways;      /* name to struct gateway */
    GArray *leased;            /* of node indices, in the order given */
    int64_t lease_count;
    GPtrArray *alerts; /* the open ones, of struct alert_record */
    double last_roll_call;
    struct waiting *waiting; /* NULL until a feed needs it */

    struct tracking *tracking; /* one for each quantity; NULL until they are restored or rebuilt */
    uint64_t generation;
    int last_refitted;
    int64_t
        judged_key; /* the last of earlier tasks: an outdated tracker turns no verdict up to it */

    /* The batch under way. */
    bool in_batch;
    double wall_time; /* when the task began */
    char *actor;
    void *errand; /* the task's, once it has been run; borrowed */
    struct task_outcome outcome;
    struct changes *changes; /* NULL while all is as stored */
    int refits;
    bool progress_stale; /* a tracker has changed since session_finalise() */
    bool health_changed; /* a node died, stuck or recovered */
    bool forecast_wanted;
    bool borrowed;      /* it was loaded only for a review, and is unloaded afterwards */
    bool wakes_waiters; /* parked tasks should look again after the commit */
};

static inline int quantity_count(const struct session *session)
{
    return session->settings.quantity_count;
}

double progress_rate(const struct progress *progress, double wall_time); /* faded to that time */
