/* What is stored so that a session can be watched without its model, and the alerts that result. */
#pragma once

#include "sonde/store/store.h"

/* The gaps, in seconds, at which something has been heard from. All zero at first. */
struct rhythm {
    double longest, usual; /* the longest recent gap, and the longest that came twice */
    double watched;        /* the time covered by gaps, without outages */
};

enum { FORECAST_POINTS = 16, WATCH_NAME_BYTES = 64 };

/* The expected error if nothing more is read: at `time`, and then after first_step * growth^k. */
struct forecast {
    double time; /* NAN while there is none */
    double first_step, growth;
    double error[FORECAST_POINTS];
};

/* How many nodes or gateways have some fault, and the start of the first one's name. */
struct culprits {
    int count;
    char first[WATCH_NAME_BYTES];
};

/* Part of a session's progress. Times are by the wall clock, and may lie ahead. */
struct watch {
    double updated;
    double due;   /* when to look again, if nothing happens; NAN for at once */
    double since; /* silence counts from here: the start, or the end of a pause */

    double forecast_due, roll_call_due, rules_due;
    double told_until;   /* the time to come back that a gateway was last given */
    double promised_gap; /* if all nodes report on change, the longest that any may be silent; else
                            NAN */
    double graph_since;  /* when this version of the graph came */
    int graph_version;
    int64_t last_alert, alert_news; /* the latest alert's number; how often any has changed */

    double last_arrival;
    struct rhythm arrivals; /* of readings */
    struct culprits overdue_nodes, silent_gateways, failing_gateways;
};

#define WATCH_UNSET                                                                                \
    {                                                                                              \
        .updated = NAN, .due = NAN, .since = NAN, .forecast_due = NAN, .roll_call_due = NAN,       \
        .rules_due = NAN, .told_until = NAN, .promised_gap = NAN, .graph_since = NAN,              \
        .last_arrival = NAN                                                                        \
    }

/* ---- Alerts ---- */

enum { STORE_KEPT_ALERTS = 1000 }; /* resolved ones, for each session */

struct alert_record {
    int64_t session, number;
    const char *kind;                 /* a problem's, or "rule" */
    const char *rule;                 /* its name, or NULL */
    const char *quantity;             /* likewise */
    double opened, changed, resolved; /* by the wall clock; resolved is NAN while it is open */
    double calm_since;                /* its cause has been gone since; else NAN */
    int count;                        /* of nodes or gateways, when it last changed */
    const char *detail;
    const char *evidence; /* a JSON object */

    /* Only when read from the feed. */
    int64_t sequence;
    const char *session_name;
};
typedef bool alert_visitor(const struct alert_record *record, void *data);

/* The feed holds every session's alerts, each once, in the order of their latest news. A sequence
 * is never given twice, and one that is committed later is higher. */
void db_save_alert(struct db *db, const struct alert_record *record, bool news);
/* Puts the alerts of a session that came from an archive into the feed. */
void db_announce_alerts(struct db *db, int64_t session);

void db_each_open_alert(struct db *db, int64_t session, alert_visitor *visit, void *data);

struct alert_query {
    int64_t session;     /* 0 for all */
    int64_t least, most; /* sequences */
    bool open, resolved, descending;
};
void db_each_alert(struct db *db, const struct alert_query *query, alert_visitor *visit,
                   void *data);
int64_t db_last_alert_sequence(struct db *db); /* 0 if there has been none */
