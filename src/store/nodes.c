/* Nodes and gateways. */
#include "db.h"
#include "sonde/store/records.h"

const char *const pick_reason_names[REASON_COUNT] = {"gain",    "confirm", "probe",
                                                     "silence", "forced",  "audit"};

#define COLUMN(member) DB_COLUMN(node_record, member)
#define POLICY(member) DB_COLUMN_AS(node_record, policy.member, #member)
#define SCHEDULE(member) DB_COLUMN_AS(node_record, schedule.member, #member)
static const struct db_column node_columns[] = {
    COLUMN(session),
    COLUMN(id),
    POLICY(cost),
    POLICY(importance),
    POLICY(min_interval),
    POLICY(max_silence),
    POLICY(daily_budget),
    COLUMN(disabled),
    COLUMN(forced),
    COLUMN(readings),
    COLUMN(last_time),
    COLUMN(day),
    COLUMN(day_readings),
    COLUMN(failures),
    COLUMN(unanswered),
    COLUMN(retry_time),
    COLUMN(lease_gateway),
    COLUMN(lease_expires),
    COLUMN(lease_gain),
    COLUMN(lease_reason),
    COLUMN(lease_order),
    COLUMN(last_heard),
    DB_RHYTHM_COLUMNS(node_record, rhythm),
    COLUMN(overdue),
    SCHEDULE(gap),
    SCHEDULE(interval),
    SCHEDULE(asked_interval),
    SCHEDULE(asked_delta),
    SCHEDULE(asked_time),
    SCHEDULE(acknowledged),
    COLUMN(on_change),
    COLUMN(frame),
    {NULL},
};
#undef COLUMN
static const struct db_table nodes_table = {"nodes", true, node_columns};

#define COLUMN(member) DB_COLUMN(gateway_record, member)
static const struct db_column gateway_columns[] = {
    COLUMN(session),
    COLUMN(name),
    COLUMN(last_contact),
    COLUMN(readings),
    COLUMN(failures),
    COLUMN(expired_leases),
    COLUMN(late_readings),
    COLUMN(failure_run),
    COLUMN(expected),
    COLUMN(early_calls),
    DB_RHYTHM_COLUMNS(gateway_record, rhythm),
    COLUMN(silent),
    COLUMN(lost),
    {NULL},
};
#undef COLUMN
static const struct db_table gateways_table = {"gateways", true, gateway_columns};

void db_save_nodes(struct db *db, const struct node_record *records, size_t count)
{
    db_insert_all(db, &nodes_table, records, sizeof *records, count);
}

void db_each_node(struct db *db, int64_t session, node_visitor *visit, void *data)
{
    DB_VISIT(node_record, visit, data, db, &nodes_table, "WHERE session = ?", "l", session);
}

void db_save_gateway(struct db *db, const struct gateway_record *record)
{
    db_insert(db, &gateways_table, record);
}

void db_each_gateway(struct db *db, int64_t session, gateway_visitor *visit, void *data)
{
    DB_VISIT(gateway_record, visit, data, db, &gateways_table, "WHERE session = ? ORDER BY name",
             "l", session);
}

void db_delete_gateway(struct db *db, int64_t session, const char *name)
{
    db_run(db, "DELETE FROM gateways WHERE session = ? AND name = ?", "lt", session, name);
    db_save_reach(db, session, name, NULL);
}

void db_save_reach(struct db *db, int64_t session, const char *gateway, const char *nodes)
{
    if (nodes)
        db_run(db, "REPLACE INTO reaches VALUES (?, ?, ?)", "ltt", session, gateway, nodes);
    else
        db_run(db, "DELETE FROM reaches WHERE session = ? AND gateway = ?", "lt", session, gateway);
}

char *db_read_reach(struct db *db, int64_t session, const char *gateway)
{
    sqlite3_stmt *row = db_query(db, "SELECT nodes FROM reaches WHERE session = ? AND gateway = ?",
                                 "lt", session, gateway);
    char *nodes = db_step(db, row) ? g_strdup((const char *)sqlite3_column_text(row, 0)) : NULL;
    sqlite3_reset(row);
    return nodes;
}
