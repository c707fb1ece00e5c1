/* One session, as a task sees it. It has no lock, thread, clock or commit of its own: only the
 * running task may touch it, and what that changes is stored at the end of the batch. */
#pragma once

#include "sonde/model/placement.h"
#include "sonde/session/settings.h"
#include "sonde/store/amendment_records.h"

enum {
    SESSION_MAX_NAME = 128,
    SESSION_MAX_GATEWAYS = 10000,
    GATEWAY_MAX_NAME = 128,
    SENSOR_LACKING_VISITS = 3,
    NODE_DEAD_STRIKES = 3,
    GATEWAY_FAILING_RUN = 5,
};

struct gateway {
    struct gateway_record record;
    json_t *reach;       /* the ids of the nodes that it can read; NULL for all */
    GArray *reach_nodes; /* the indices of those that are in the graph */
    int last_failed;     /* the node of its latest failure + 1; not stored */
    bool dirty;
};

struct session;

/* ---- Tasks ---- */

enum task_needs {
    TASK_LOADED,   /* the session, with its graph, nodes and tracker */
    TASK_EXISTING, /* only its row, settings and progress */
    TASK_NAME,     /* only the name, which session_create() may then take */
};

/* False fails the task. It must then have changed nothing that should not be committed. */
typedef bool task_function(struct session *session, void *data, GError **error);

/* A task calls this before it changes anything, if it will read this session from the store or
 * yield. After false it returns false at once, and is run again as the first of a fresh batch. */
bool session_require_stored(struct session *session, GError **error);
/* After a correction, or a change of graph or model, the tracker is rebuilt in the background. The
 * old one meanwhile screens readings and picks nodes, but gives no estimates. */
bool session_is_rebuilding(const struct session *session);
/* Like session_require_stored(), but the task is run again when the rebuild is in. */
bool session_require_rebuilt(struct session *session, GError **error);
/* Whether the running task has called for a rebuild, which its reply should then wait for. */
bool session_task_rebuilds(const struct session *session);
/* Adds to the commit that ends the batch. free_data may be NULL. */
void session_write(struct session *session, store_writer *write, void *data,
                   GDestroyNotify free_data);
/* The same for a write that replaces its rows. The session then reads itself afresh. */
void session_rewrite(struct session *session, store_writer *write, void *data);
/* Adds a line to the audit trail and the log. */
void session_note(struct session *session, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Names who is behind the running task, for the audit trail; NULL for nobody. */
void session_set_actor(struct session *session, const char *actor);

/* ---- Lifecycle ---- */

struct session_spec {
    struct graph *graph;
    json_t *settings;
    const struct node_policy *policies; /* for each node, or NULL */
    json_t *on_change;                  /* the policies of that name, by node; or NULL */
};

/* In a TASK_NAME task; leaves the session loaded if it is *created. The same spec again succeeds,
 * and another is a conflict. */
bool session_create(struct session *session, const struct session_spec *spec, bool *created,
                    GError **error);
bool session_delete(struct session *session, GError **error);

/* Loads whatever is missing, as before every TASK_LOADED task. */
bool session_load(struct session *session, GError **error);
bool session_is_loaded(const struct session *session);
/* While frozen, every TASK_LOADED task fails as unavailable, so nothing changes. Not stored. */
bool session_freeze(struct session *session, bool frozen, GError **error);

/* ---- The present ---- */

/* One of the things that a session measures. Like a node, it goes by its index. */
struct quantity {
    struct quantity_settings settings;
    struct quantity_record record;
};

/* All that is known of a session without loading it. */
struct session_status {
    int64_t session; /* its row in the store; 0 until it has one */
    char name[SESSION_MAX_NAME + 1];
    double created;
    int graph_version, node_count, edge_count;
    struct progress progress;
    struct settings settings;
    struct quantity *quantities; /* settings.quantity_count of them, then those that were dropped */
    int known_quantities;
    json_t *given_settings; /* owns the strings of `settings` */
    uint64_t revision;      /* grows with every commit */
};
/* With what is not yet committed, and no revision. It borrows from the session. */
struct session_status session_status(const struct session *session);
/* Readings a second lately, by the wall clock and without imports. */
double session_reading_rate(const struct session_status *session, double wall_time);

/* The index of the quantity called `name`. For NULL, of the only one, or of the one that the
 * session had before it named any. -1 with an error that lists them. */
int quantity_require(const struct session_status *session, const char *name, GError **error);
/* The same, but for NULL it falls back on the one that is furthest from its target. */
int quantity_foremost(const struct session_status *session, const char *name, GError **error);
/* The name to show beside what is stored under a number; NULL if the session names none. */
const char *quantity_name(const struct session_status *session, int number);
/* By record, for a dropped one too; else as quantity_require(). */
const struct quantity_record *quantity_record_named(const struct session_status *session,
                                                    const char *name, GError **error);

const char *session_name(const struct session *session);
int64_t session_row(const struct session *session);
const struct settings *session_settings(const struct session *session);
const struct quantity *session_quantity(const struct session *session, int quantity);
struct graph *session_graph(const struct session *session); /* NULL unless it is loaded */
int session_graph_version(const struct session *session);
/* The graph's nodes, then those retired from it, then NULL. */
const struct node_record *session_node(const struct session *session, int node);
const struct sensor_record *session_sensor(const struct session *session, int node, int quantity);
const GArray *session_leases(const struct session *session); /* of nodes, in the order given */
GHashTable *session_gateways(const struct session *session); /* name to struct gateway, to read */

double session_now(const struct session *session); /* by its own clock */

/* The node's index, or -1. Those from graph->node_count on are retired. */
int session_find_node(const struct session *session, const char *id);
/* The index of a node of the graph, or -1 with an error that names it. */
int session_require_node(const struct session *session, const char *id, GError **error);
/* The node's own policy over the session's defaults. */
struct node_policy session_policy(const struct session *session, int node);
bool node_is_dead(const struct node_record *node);
const char *sensor_suspect(const struct sensor_record *sensor); /* the reason, or NULL */
/* The node answers, but of late without this quantity. */
bool sensor_is_lacking(const struct sensor_record *sensor);

/* Has each model summarise itself now, and gives the state that follows. */
enum session_state session_summarise(struct session *session);
/* That, with session_status() as it follows. `room` has SESSION_MAX_QUANTITIES places. */
struct session_status session_status_now(struct session *session, struct quantity *room);
/* As of the latest of those. */
const struct model_summary *session_summary(const struct session *session, int quantity);
extern const char *const session_state_names[];

json_t *model_summary_to_json(const struct model_summary *summary); /* its lesser members */

/* One number for each node of the graph. */
struct estimate {
    double time;
    int64_t readings; /* of its quantity, when it was begun */
    struct map map;   /* `above` is NULL without a threshold */
};
void estimate_clear(struct estimate *estimate);
typedef struct estimate Estimate;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Estimate, estimate_clear)

/* A NAN time is now, and a NAN threshold the quantity's own. A task may ask for one past time, and
 * waits for that without holding up others. */
bool session_estimate(struct session *session, int quantity, double time, double threshold,
                      struct estimate *estimate, GError **error);

/* The same between the nodes, from the estimate just made. */
struct surface *session_surface(struct session *session, int quantity,
                                const struct estimate *estimate, GError **error);

/* *importance gets each node's, or NAN for one that is disabled or lacks the quantity. The caller
 * frees both. */
struct siting *session_siting(struct session *session, int quantity, double **importance,
                              GError **error);

/* Stores the map as it is now. *number, unless NULL, is set by the commit. */
void session_snapshot(struct session *session, int quantity, const char *cause, int64_t *number);

/* ---- Gateways and what they should measure ---- */

/* Refuses a bad name, or a new one when there are too many. */
bool session_check_gateway(const struct session *session, const char *name, GError **error);
/* Its failures are then put down to it, and not to the nodes. */
bool gateway_is_failing(const struct gateway *gateway);
/* For each node of the graph, whether it is among `ids`, the JSON member called `name`. */
bool *session_node_mask(const struct session *session, json_t *ids, const char *name,
                        GError **error);
/* nodes: an array of ids, or NULL for all. */
bool session_set_reach(struct session *session, const char *gateway, json_t *nodes, GError **error);
bool session_forget_gateway(struct session *session, const char *name, GError **error);

struct next_request {
    const char *gateway; /* may be NULL unless leasing */
    bool lease;
    bool waiting; /* a long poll looking again, which is no new contact */
    int count;
    double time;            /* NAN for now */
    const bool *candidates; /* for each node; NULL for all */
};

struct assignment {
    int node;
    enum pick_reason reason;
    double gain, cost;
    double expires; /* NAN unless leased */
};

struct next_reply {
    GArray *assignments;
    double time;
    enum session_state state;
    bool done;        /* a stopping rule holds, and there is nothing to do */
    double ask_again; /* with no assignment, when there may be one; else INFINITY */
};
void next_reply_clear(struct next_reply *reply);
typedef struct next_reply NextReply;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NextReply, next_reply_clear)

bool session_next(struct session *session, const struct next_request *request,
                  struct next_reply *reply, GError **error);

/* A schedule for nodes that cannot be polled, within their policies. Give one goal, or neither for
 * the quantities' own targets; the other is NAN. */
struct plan {
    int quantity; /* whose target_sd it is; the others keep their own */
    double target_sd, readings_per_day;
    double time, expected_error[SESSION_MAX_QUANTITIES];
    double total_per_day, busiest_per_day;
    int limited_nodes; /* those that their policy lets report less often than that error needs */
    double *interval, *next_time; /* as in tracker_plan(); one block, which the caller frees */
};
bool session_plan(struct session *session, struct plan *plan, GError **error);

/* ---- Live changes ---- */

/* A new valid_range applies to the stored readings too. A quantity that is dropped keeps its
 * readings, and has them again if it is added under the same name. */
bool session_change_settings(struct session *session, json_t *patch, GError **error);

struct node_change {
    int node;
    struct node_policy policy;
    bool disabled, forced;
    int verdict;  /* enum verdict, or -1 to leave it */
    int quantity; /* that the verdict is on, or QUANTITY_ANY */
    json_t
        *on_change; /* that has passed on_change_suits(); a null removes it, and NULL leaves it */
};
void session_change_nodes(struct session *session, const struct node_change *changes, size_t count);

/* Makes `graph` the next version and rebuilds the model on it. Nodes that it lacks are retired with
 * their readings kept. One that has moved did so now, or at since[node] if there is such an array
 * and that is not NAN. The graph is not shared yet. Call session_write() afterwards to share its
 * commit. */
bool session_replace_graph(struct session *session, struct graph *graph, const double *since,
                           const char *note, GError **error);
/* Replaces the graph by a copy of an earlier version. */
bool session_restore_graph(struct session *session, int version, GError **error);
