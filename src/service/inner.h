/* What the files of the service share. */
#pragma once

#include "sonde/base/log.h"
#include "sonde/session/fields.h"
#include "sonde/session/session.h"

#include <math.h>
#include <stdatomic.h>

/* Under the wall clock, a reading from further ahead than this has a wrong clock. */
enum { CLOCK_TOLERANCE_SECONDS = 600, DAY_SECONDS = 86400 };

/* A node's back-off grows to this many times the first: a day, by default. */
enum { BACKOFF_MOST = 1440 };

/* Beyond this, many readings are too slow to give the model one by one. */
enum { ONE_BY_ONE_MOST_NODES = 5000 };

struct service {
    struct service_options options;
    struct store *store;
    GThreadPool *workers, *refits, *jobs;
    GThread *timer;
    atomic_uint_fast64_t serial; /* the source of revisions and model generations */
    atomic_uint_fast64_t refits_done;

    GMutex lock;          /* guards what follows, and the first part of each session_inner */
    GHashTable *sessions; /* name to struct session; some only hold a name */
    int existing;         /* those that are stored */
    int busy;             /* sessions that a worker has, or will have */
    GQueue parked;        /* of struct task */
    GQueue loaded;        /* of struct session, least recently used first */
    size_t loaded_bytes;
    uint64_t unloads;
    bool stopping;
    GCond timer_wake, idle;
};

struct task {
    GList link;
    struct session *session;
    enum task_needs needs;
    task_function *run;
    task_callback *finish;
    void *data;
    GError *error;
    int64_t wake_time; /* monotonic; 0 unless it has asked to be parked */
};

struct extra_write {
    store_writer *write;
    void *data;
    GDestroyNotify free_data;
};

/* What the next commit will write. */
struct changes {
    bool any, record, drop_checkpoint;
    GArray *readings; /* of struct reading_record */
    GArray *statuses; /* of struct status_change */
    GArray *nodes;    /* indices of the dirty ones */
    GArray *events;   /* of struct event_record */
    GPtrArray *gateways;
    GArray *writes;        /* of struct extra_write */
    GStringChunk *strings; /* that the records point to */
    struct checkpoint checkpoint;
    GBytes *graph; /* a new version, packed */
    char *graph_note;
    int64_t row; /* the session's, as the write found or made it */
};

struct session_inner {
    /* Guarded by the service's lock. */
    GQueue queue;
    bool running; /* a worker has it, or will */
    int parked;
    struct session_status *status; /* NULL until it exists */
    GHashTable *replies;
    GList loaded_link; /* its data is NULL unless it is in the list */
    size_t bytes;

    /* The worker's. */
    struct task *task;
    GQueue done;      /* tasks that wait for the commit */
    double wall_time; /* when the task began */
    char *actor;
    char digest[65];
    bool frozen;
    GError *failure; /* what is in memory is no longer what is stored */
    bool stirred;    /* parked tasks should look again */
    struct changes changes;

    uint64_t generation; /* of the model; 0 without one */
    enum { REFIT_NONE, REFIT_QUEUED, REFIT_RUNNING } refit;
    bool checkpoint_wanted;
    bool unsettled;      /* the model has changed since session_settle() */
    bool health_changed; /* a node died, stuck or recovered */
    double summary_time; /* NAN when the summary is out of date */
    struct model_summary summary;
    GHashTable *retired; /* id to index + 1 */
    int64_t lease_count;
};

/* ---- service.c ---- */

/* The lock is held, or no other thread runs yet. */
struct session *service_add_session(struct service *service, const char *name);
void session_free(struct session *session);
/* Makes its present record and progress the ones that other threads see. */
void session_publish(struct session *session);
/* Runs work on the low-priority threads of the refits. False once the service is stopping. */
bool service_in_background(struct service *service, void (*work)(void *data), void *data);

/* After such work, rests in proportion to it for as long as requests queue up. */
void service_yield_to_requests(struct service *service, int64_t worked_microseconds);
void service_purge_later(struct service *service);

/* ---- queue.c ---- */

void queue_work(void *session, void *service);
void *queue_timer(void *service);
/* Finishes the tasks that were waiting for a commit, with its error if it failed. */
void queue_finish_done(struct session *session, const GError *error);
void queue_unpark(struct service *service, const struct session *only); /* the lock is held */

/* ---- replies.c ---- */

void replies_forget(struct session *session);
size_t replies_bytes(const struct session *session); /* the lock is held */

/* ---- commit.c ---- */

void changes_clear(struct changes *changes);
/* Prepares the lists of the next commit, and ensures that there will be one. */
struct changes *session_changes(struct session *session);
/* A copy that lasts until the next commit; NULL for NULL. */
const char *changes_keep(struct session *session, const char *text);
/* session_commit() without bringing the summary, snapshot and checkpoint up to date. */
bool session_commit_rows(struct session *session, GError **error);
/* After *error has left a change half made: the tasks not yet committed will fail with it, and the
 * session will be loaded afresh. Is false. */
bool session_fail(struct session *session, GError **error);
/* Says that the model, or what is asked of it, has changed. */
void session_stir(struct session *session);

/* ---- life.c ---- */

bool session_adopt_stored(struct session *session, const struct session_record *record,
                          const struct progress *progress, GError **error);
void session_take_settings(struct session *session, json_t *given, const struct settings *settings);
bool settings_suit_graph(const struct settings *settings, const struct graph *graph,
                         GError **error);
void session_add_graph_version(struct session *session, const char *note);
bool session_load(struct session *session, GError **error);
void session_unload(struct session *session);
/* Drops all that is not committed. */
void session_revert(struct session *session);
size_t session_bytes(const struct session *session);

/* ---- nodes.c ---- */

/* Lays the nodes out for `graph`, keeping the state of those already known. Takes a reference. */
void nodes_arrange(struct session *session, struct graph *graph);
void nodes_load(struct session *session, struct db *db);
void nodes_free(struct session *session);
void nodes_refresh_weights(struct session *session);
struct node_record *node_edit(struct session *session, int node);

/* Adds a reading to the counts of its node and session, and flags it if the node is stuck. */
void tally_reading(struct session *session, int node, struct reading_record *reading);
void tally_reset(struct session *session);
void tally_health(struct session *session);

/* ---- leases.c ---- */

void lease_grant(struct session *session, struct gateway *gateway, struct assignment *assignment);
void lease_end(struct session *session, int node);
void leases_expire(struct session *session);
int node_strikes(const struct node_record *node);
/* The node gave a usable reading; or it gave none, and is backed off. */
void node_answered(struct session *session, int node);
void node_failed(struct session *session, int node, struct gateway *gateway, const char *cause);

/* ---- gateways.c ---- */

void gateways_load(struct session *session, struct db *db); /* none if db is NULL */
/* Each finds or adds the gateway, whose name has passed session_check_gateway(). */
struct gateway *gateway_named(struct session *session, const char *name);
struct gateway *gateway_heard(struct session *session, const char *name);
void gateways_locate_reach(struct session *session);
struct gateway_record *gateway_edit(struct session *session, struct gateway *gateway);

/* ---- belief.c ---- */

struct reading belief_reading(const struct reading_record *record, int node);
/* Takes the model, and retires the one before it with any refit under way. */
void belief_replace(struct session *session, struct tracker *model);
/* Each fills a new model: from the checkpoint if it can, or from the readings alone. */
bool belief_restore(struct session *session, GError **error);
bool belief_rebuild(struct session *session, GError **error);
/* If a refit is due: runs it here under the data clock; starts it under the wall clock. */
bool belief_refit_now(struct session *session, GError **error);
void belief_refit_later(struct session *session);
/* Gives readings[count - 1] to the model, and marks those of `readings` that it holds or lets in.
 */
void belief_add(struct session *session, int node, struct reading_record *readings, size_t count);

/* ---- estimate.c ---- */

/* The time to ask the model about: now, but not before a reading from a slightly fast clock. */
double session_model_time(const struct session *session);
enum session_state session_state_at(struct session *session, double time,
                                    struct model_summary *summary);
/* Before a commit: brings the progress up to date, and adds any snapshot or checkpoint due. */
void session_settle(struct session *session);
