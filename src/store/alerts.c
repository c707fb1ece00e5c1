/* Alerts, and the feed that orders their changes across sessions. */
#include "db.h"
#include "sonde/store/watch_records.h"

#include <math.h>

#define COLUMN(member) DB_COLUMN(alert_record, member)
#define ALERT_COLUMNS                                                                              \
    COLUMN(number), COLUMN(kind), COLUMN(rule), COLUMN(opened), COLUMN(changed), COLUMN(resolved), \
        COLUMN(calm_since), COLUMN(count), COLUMN(detail), COLUMN(evidence), COLUMN(quantity)
static const struct db_column alert_columns[] = {COLUMN(session), ALERT_COLUMNS, {NULL}};
static const struct db_column feed_columns[] = {
    DB_COLUMN_AS(alert_record, session, "owner"),
    DB_COLUMN_AS(alert_record, session_name, "name"),
    COLUMN(sequence),
    ALERT_COLUMNS,
    {NULL},
};
#undef COLUMN
static const struct db_table alerts_table = {"alerts", true, alert_columns};
#define WITH_FEED                                                                                  \
    " ON a.session = owner AND number = alert CROSS JOIN sessions s ON s.session = owner AND "     \
    "name NOT NULL"
static const struct db_table feed_table = {"alert_feed CROSS JOIN alerts a" WITH_FEED, false,
                                           feed_columns};
/* The same rows, where only the open ones are wanted among many that are resolved. */
static const struct db_table open_feed_table = {
    "alerts a INDEXED BY open_alerts CROSS JOIN alert_feed" WITH_FEED " AND resolved IS NULL",
    false, feed_columns};

int64_t db_last_alert_sequence(struct db *db)
{
    return db_run(db, "SELECT seq FROM sqlite_sequence WHERE name = 'alert_feed'", "");
}

/* Sequences keep up with the time in milliseconds, so that a reader's cursor does not skip the
 * news of a database that was restored from a backup. */
static void announce(struct db *db, int64_t session, int64_t number, double time)
{
    int64_t next = db_last_alert_sequence(db) + 1, clock = (int64_t)fmax(1000 * time, 0);
    db_run(db, "REPLACE INTO alert_feed VALUES (?, ?, ?)", "lll", MAX(next, clock), session,
           number);
}

static void forget_oldest(struct db *db, int64_t session)
{
    db_run(db,
           "DELETE FROM alerts WHERE session = ?1 AND number IN (SELECT number FROM alerts"
           " JOIN alert_feed ON owner = session AND alert = number WHERE session = ?1"
           " AND resolved NOT NULL ORDER BY sequence DESC LIMIT -1 OFFSET ?2)",
           "li", session, STORE_KEPT_ALERTS);
    db_run(db,
           "DELETE FROM alert_feed WHERE owner = ?1"
           " AND alert NOT IN (SELECT number FROM alerts WHERE session = ?1)",
           "l", session);
}

void db_save_alert(struct db *db, const struct alert_record *record, bool news)
{
    db_insert(db, &alerts_table, record);
    if (news)
        announce(db, record->session, record->number, record->changed);
    if (!isnan(record->resolved))
        forget_oldest(db, record->session);
}

void db_announce_alerts(struct db *db, int64_t session)
{
    db_run(db,
           "INSERT INTO alert_feed (owner, alert) SELECT session, number FROM alerts"
           " WHERE session = ? ORDER BY changed, number",
           "l", session);
}

void db_each_open_alert(struct db *db, int64_t session, alert_visitor *visit, void *data)
{
    DB_VISIT(alert_record, visit, data, db, &alerts_table,
             "INDEXED BY open_alerts WHERE session = ? AND resolved IS NULL ORDER BY number", "l",
             session);
}

#define SOUGHT "sequence BETWEEN ?2 AND ?3 AND iif(resolved IS NULL, ?4, ?5) ORDER BY sequence"

void db_each_alert(struct db *db, const struct alert_query *query, alert_visitor *visit, void *data)
{
    static const char *const clauses[2][2] = {
        {"WHERE " SOUGHT, "WHERE " SOUGHT " DESC"},
        {"WHERE owner = ?1 AND " SOUGHT, "WHERE owner = ?1 AND " SOUGHT " DESC"},
    };
    DB_VISIT(alert_record, visit, data, db, query->resolved ? &feed_table : &open_feed_table,
             clauses[query->session != 0][query->descending], "lllii", query->session, query->least,
             query->most, query->open, query->resolved);
}
