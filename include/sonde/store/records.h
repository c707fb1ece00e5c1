/* The rows of the store, and the statements that read and write them. Times are Unix seconds, and
 * NAN stands for none. A visitor's record and its strings last only until it returns; it returns
 * false to stop. `session` is a session's row number, which is never used twice. */
#pragma once

#include "sonde/graph/graph.h"
#include "sonde/store/quantity_records.h"

/* ---- Sessions ---- */

struct session_record {
    int64_t session;
    const char *name;
    double created;
    const char *digest;   /* of what created it, to recognise the same PUT again */
    const char *settings; /* JSON */
    int graph_version, node_count, edge_count;
};

/* What changes with every reading: enough to list a session without loading its model. */
struct progress {
    int64_t session;
    int64_t last_key;            /* of its readings, which count from 1 in arrival order */
    double expired_until;        /* no reading that retention has deleted was later than this */
    int64_t amendments, imports; /* the number of the latest of each */
    int64_t rejected;            /* input that was not stored */
    double asked_time;           /* the latest time given to a `next` */
    double last_received, last_rejected, last_set_aside; /* by the wall clock */
    double rate; /* readings a second, as of last_received */
    int dead_nodes;
    struct watch watch;

    /* Over all its quantities, as in struct quantity_record. */
    int64_t readings, held, expired;
    double first_time, last_time;
    int outdated, state;
};

/* Inserts the session if record->session is 0, and otherwise updates it. Returns its row. */
int64_t db_save_session(struct db *db, const struct session_record *record);
void db_save_progress(struct db *db, const struct progress *progress);

/* Every session, or the one called `name`, with the result of db_read_quantities(). */
typedef bool session_visitor(const struct session_record *record, const struct progress *progress,
                             const GArray *quantities, void *data);
void db_each_session(struct db *db, const char *name, session_visitor *visit, void *data);

/* Frees the name at once. store_purge() then removes the rows of all such sessions, in short
 * transactions between which others write. */
void db_delete_session(struct db *db, int64_t session);
bool store_purge(struct store *store, GError **error);

/* ---- Readings ---- */

enum reading_status {
    READING_IN_MAP,
    READING_HELD,         /* a suspected glitch, which the model may yet let in */
    READING_OUT_OF_RANGE, /* set aside: the model never sees it */
    READING_WRONG_CLOCK,  /* likewise */
    READING_RETRACTED,    /* this and the rest do not count as readings */
    READING_REPLACED,     /* by a later one of its node, quantity and time */
    READING_UNDONE,       /* with its import */
    READING_STATUS_COUNT,
};
extern const char *const reading_status_names[READING_STATUS_COUNT]; /* "in_map", "held", ... */

enum reading_flags {
    READING_LATE = 1,        /* came after its lease had expired */
    READING_STUCK = 2,       /* part of an unlikely run of equal values */
    READING_TRUSTED = 4,     /* accepted by an operator */
    READING_IMPORTED = 8,    /* came in a batch too large to take one by one */
    READING_UNTIMED = 16,    /* came without a time */
    READING_ENDS_POST = 32,  /* the last of its quantity in its request */
    READING_DISOWNED = 64,   /* held because an operator had called its sensor broken */
    READING_ON_CHANGE = 128, /* from a sensor that reports on change */
    /* Against the intervals that were predicted for it, if any were: */
    READING_JUDGED = 256,
    READING_INSIDE_50 = 512,
    READING_INSIDE_80 = 1024,
    READING_INSIDE_95 = 2048,
};

struct reading_record {
    int64_t session, key;
    const char *node;
    double time, value;
    int status, flags;
    double received;
    const char *id, *gateway;                     /* or NULL */
    double predicted, predictive_sd;              /* before it was seen */
    double alpha, beta, expected_error, coverage; /* after its request */
    int former;          /* its status before it was retracted or replaced */
    int64_t replaced_by; /* a key, or 0 */
    int quantity;        /* its number */
};

static inline bool reading_stands(const struct reading_record *reading)
{
    return reading->status < READING_RETRACTED;
}

typedef bool reading_visitor(const struct reading_record *record, void *data);

struct reading_query {
    int64_t session;
    int64_t first_key, last_key; /* inclusive, like the times */
    double from, to;
    const char *node, *id; /* NULL for any */
    unsigned statuses;     /* a mask of 1 << status */
    bool by_time;          /* else in arrival order */
    bool descending;
    bool as_stored; /* without the amendments that are still to be written into the rows */
    int quantity;   /* a number, or QUANTITY_ANY */
    bool brief;     /* without the gateway, the prediction and the trace, which is quicker */
};

/* All of a session's readings, in arrival order: narrow it from there. */
struct reading_query reading_query_all(int64_t session);
void db_each_reading(struct db *db, const struct reading_query *query, reading_visitor *visit,
                     void *data);

/* Appends to `readings` (of struct reading) the quantity's latest `limit` by time that are in the
 * map, at nodes of the graph, with key <= last_key and time <= until; oldest first. */
void db_read_history(struct db *db, int64_t session, int quantity, const struct graph *graph,
                     int64_t last_key, double until, size_t limit, GArray *readings);
/* Likewise up to the time, or else the first `limit` after it; and with those that a reading after
 * last_key has replaced, so that calls at different moments agree. */
void db_read_as_of(struct db *db, int64_t session, int quantity, const struct graph *graph,
                   int64_t last_key, double time, bool after, size_t limit, GArray *readings);

/* The times of the nearest stored readings of any kind, which may be the time itself; or ±∞. */
void db_times_around(struct db *db, int64_t session, double time, double *earlier, double *later);

void db_add_readings(struct db *db, const struct reading_record *records, size_t count);

void db_delete_reading(struct db *db, int64_t session, int64_t key);

/* A verdict of the outlier filter, or a replacement, which sets the last three as well. */
struct status_change {
    int64_t key;
    int status, former, flags;
    int64_t replaced_by;
};
void db_change_status(struct db *db, int64_t session, const struct status_change *change);

/* The readings of one import, of which only the last has a trace. */
struct import_record {
    int64_t session, first_key, last_key;
};
void db_save_import(struct db *db, const struct import_record *record);
GArray *db_read_imports(struct db *db, int64_t session); /* of them, by key */

/* ---- Nodes and gateways ---- */

/* What an operator may set for each node; NAN takes the session's default. */
struct node_policy {
    double cost, importance;
    double min_interval, max_silence; /* seconds */
    double daily_budget;              /* readings in a UTC day */
};

#define NODE_POLICY_UNSET                                                                          \
    {                                                                                              \
        NAN, NAN, NAN, NAN, NAN                                                                    \
    }

enum pick_reason {
    REASON_GAIN,    /* the strategy's choice */
    REASON_CONFIRM, /* its last reading is held */
    REASON_PROBE,   /* it has been failing, and its back-off is over */
    REASON_SILENCE, /* max_silence has passed */
    REASON_FORCED,
    REASON_AUDIT, /* the session is at its target, and checks that it really is */
    REASON_COUNT,
};
extern const char *const pick_reason_names[REASON_COUNT];

/* Of a node that reports unasked. */
struct schedule {
    double gap, interval;                           /* its last, and what it seems to keep */
    double asked_interval, asked_delta, asked_time; /* the last command that was sent to it */
    int acknowledged;
};

struct node_record {
    int64_t session;
    const char *id;
    struct node_policy policy;
    int disabled, forced;

    /* A visit brings all its quantities, so each of these is the greatest among its sensors'. */
    int64_t readings;
    double last_time, day;
    int day_readings;

    int failures, unanswered; /* in a row: reported failures, and expired leases */
    double retry_time;        /* the end of its back-off */

    const char *lease_gateway; /* NULL when it is not leased */
    double lease_expires, lease_gain;
    int lease_reason;
    int64_t lease_order; /* a gateway gets its leases back in the order they were given */

    double last_heard;    /* by the wall clock; 0 if never */
    struct rhythm rhythm; /* of the readings that it sends unasked */
    int overdue;
    struct schedule schedule;

    const char *on_change; /* its own report_on_change as JSON; only to or from a row */
    int64_t frame;         /* the counter of its latest message + 1; 0 if none had one */
};
typedef bool node_visitor(const struct node_record *record, void *data);
void db_save_nodes(struct db *db, const struct node_record *records, size_t count);
void db_each_node(struct db *db, int64_t session, node_visitor *visit, void *data);

struct gateway_record {
    int64_t session;
    const char *name;
    double last_contact; /* by the wall clock */
    int64_t readings, failures, expired_leases, late_readings;
    int failure_run; /* failures since its last reading, each at another node than the one before */

    double expected; /* when it was told to come back; NAN if it has never asked for work */
    int early_calls; /* in a row, before that time */
    struct rhythm rhythm;
    int silent;
    int64_t lost; /* messages that it had to drop */
};
typedef bool gateway_visitor(const struct gateway_record *record, void *data);
void db_save_gateway(struct db *db, const struct gateway_record *record);
void db_each_gateway(struct db *db, int64_t session, gateway_visitor *visit, void *data);
void db_delete_gateway(struct db *db, int64_t session, const char *name);

/* The nodes that a gateway reaches, as a JSON array of ids; NULL for all. The caller frees it. */
void db_save_reach(struct db *db, int64_t session, const char *gateway, const char *nodes);
char *db_read_reach(struct db *db, int64_t session, const char *gateway);

/* ---- Graph versions ---- */

struct graph_record {
    int64_t session;
    int version; /* from 1 */
    double created;
    const char *note;
    int node_count, edge_count;
};
typedef bool graph_visitor(const struct graph_record *record, void *data);

GBytes *graph_pack(const struct graph *graph); /* the stored form, but for former places */
void db_add_graph(struct db *db, const struct graph_record *record, GBytes *packed,
                  const struct graph *graph);
int db_graph_node_count(struct db *db, int64_t session, int version);     /* 0 if absent */
struct graph *db_read_graph(struct db *db, int64_t session, int version); /* NULL if absent */
void db_each_graph(struct db *db, int64_t session, graph_visitor *visit, void *data);

/* ---- Snapshots of the map ---- */

struct snapshot_record {
    int64_t session, number;
    double time, created; /* by the session's clock, and by the wall's */
    const char *cause;    /* "periodic", "stop" or "request" */
    int graph_version;
    int64_t readings;
    double alpha, beta, expected_error, coverage;
    const char *parameters; /* JSON: the model's timescales and the like */
    int quantity;           /* its number */
};
typedef bool snapshot_visitor(const struct snapshot_record *record, void *data);

/* `field` has the mean at every node, then the sd and, from format 2 on, the lower and the upper
 * bound, as doubles. Returns the snapshot's number. */
int64_t db_add_snapshot(struct db *db, const struct snapshot_record *record, GBytes *field);
/* Those numbered first to last. */
void db_each_snapshot(struct db *db, int64_t session, int64_t first, int64_t last, bool descending,
                      snapshot_visitor *visit, void *data);
/* NULL if it is absent or damaged. */
GBytes *db_read_snapshot_field(struct db *db, int64_t session, int64_t number);

/* ---- Journals ---- */

enum { STORE_KEPT_REJECTS = 1000 }; /* for each session */

struct reject_record {
    int64_t session, number;
    double received;
    const char *source;         /* "json", "csv", ... */
    const char *gateway, *node; /* or NULL */
    int64_t position;           /* its line, or its index in an array */
    const char *reason;
};
typedef bool reject_visitor(const struct reject_record *record, void *data);
void db_add_reject(struct db *db, const struct reject_record *record);
/* Newest first, from the number `last` down; likewise the events. */
void db_each_reject(struct db *db, int64_t session, int64_t last, reject_visitor *visit,
                    void *data);

/* The audit trail: what operators did, and what the daemon concluded. */
struct event_record {
    int64_t session, number;
    double time;
    const char *kind, *actor; /* actor is a token's name, or NULL */
    const char *detail;
};
typedef bool event_visitor(const struct event_record *record, void *data);
void db_add_event(struct db *db, const struct event_record *record);
void db_each_event(struct db *db, int64_t session, int64_t last, event_visitor *visit, void *data);

/* The outcome of a request that carried an Idempotency-Key. */
struct receipt_record {
    int64_t session;
    const char *gateway, *key; /* gateway is "" when none was named */
    const char *digest;        /* of the request */
    double created;
    const char *outcome; /* JSON */
};
typedef bool receipt_visitor(const struct receipt_record *record, void *data);
void db_save_receipt(struct db *db, const struct receipt_record *record);
void db_find_receipt(struct db *db, const struct receipt_record *like, receipt_visitor *visit,
                     void *data);
void db_expire_receipts(struct db *db, double before);
