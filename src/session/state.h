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
    bool dirty;
};

struct session {
    struct store *store; /* only to read */
    char name[SESSION_MAX_NAME + 1], digest[65];
    struct session_record record; /* record.session is 0 until it is stored */
    json_t *given_settings;
    struct settings settings;
    struct progress progress;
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

    struct tracker *tracker; /* NULL until it is restored or rebuilt */
    uint64_t generation;     /* grows whenever the tracker is replaced */
    enum { REFIT_NONE, REFIT_QUEUED, REFIT_RUNNING } refit;
    struct {
        bool under_way, spoiled; /* the latter: it has missed a change, and another must follow */
        bool blank;              /* the tracker that stands in has not had the earlier readings */
        int64_t judged_key;      /* and turns no verdict up to this, the last of earlier tasks */
        GArray *replaced;        /* of struct replacement, since it began */
    } rebuild;
    bool checkpoint_wanted;
    double summary_time; /* NAN when the summary is out of date */
    struct model_summary summary;

    /* The batch under way. */
    bool in_batch;
    double wall_time; /* when the task began */
    char *actor;
    struct task_outcome outcome;
    struct changes *changes; /* NULL while all is as stored */
    int refits;
    bool progress_stale; /* the tracker has changed since session_finalise() */
    bool health_changed; /* a node died, stuck or recovered */
    bool forecast_wanted;
    bool borrowed;      /* it was loaded only for a review, and is unloaded afterwards */
    bool wakes_waiters; /* parked tasks should look again after the commit */
};

double progress_rate(const struct progress *progress, double wall_time); /* faded to that time */
