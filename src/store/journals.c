/* What a session writes down as it goes: snapshots, rejected input, events and receipts. */
#include "db.h"
#include "sonde/store/records.h"

#include <zlib.h>

#define COLUMN(member) DB_COLUMN(snapshot_record, member)
static const struct db_column snapshot_columns[] = {
    COLUMN(session),        COLUMN(number),   COLUMN(time),
    COLUMN(created),        COLUMN(cause),    COLUMN(graph_version),
    COLUMN(readings),       COLUMN(alpha),    COLUMN(beta),
    COLUMN(expected_error), COLUMN(coverage), COLUMN(parameters),
    COLUMN(quantity),       {NULL},
};
#undef COLUMN
static const struct db_table snapshots_table = {"snapshots", false, snapshot_columns};

#define COLUMN(member) DB_COLUMN(reject_record, member)
static const struct db_column reject_columns[] = {
    COLUMN(session), COLUMN(number),   COLUMN(received), COLUMN(source), COLUMN(gateway),
    COLUMN(node),    COLUMN(position), COLUMN(reason),   {NULL},
};
#undef COLUMN
static const struct db_table rejects_table = {"rejects", false, reject_columns};

#define COLUMN(member) DB_COLUMN(event_record, member)
static const struct db_column event_columns[] = {
    COLUMN(session), COLUMN(number), COLUMN(time), COLUMN(kind),
    COLUMN(actor),   COLUMN(detail), {NULL},
};
#undef COLUMN
static const struct db_table events_table = {"events", false, event_columns};

#define COLUMN(member) DB_COLUMN(receipt_record, member)
static const struct db_column receipt_columns[] = {
    COLUMN(session), COLUMN(gateway), COLUMN(key), COLUMN(digest),
    COLUMN(created), COLUMN(outcome), {NULL},
};
#undef COLUMN
static const struct db_table receipts_table = {"receipts", true, receipt_columns};

#define NEXT_NUMBER(table) "(SELECT coalesce(max(number), 0) + 1 FROM " table " WHERE session = ?1)"
#define NEWEST_FIRST "WHERE session = ? AND number <= ? ORDER BY number DESC"

static int64_t crc_of(GBytes *bytes)
{
    return (int64_t)crc32_z(0, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

int64_t db_add_snapshot(struct db *db, const struct snapshot_record *record, GBytes *field)
{
    int64_t number = db_run(db, "SELECT " NEXT_NUMBER("snapshots"), "l", record->session);
    db_run(db, "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           "llddtilddddtlbi", record->session, number, record->time, record->created, record->cause,
           record->graph_version, record->readings, record->alpha, record->beta,
           record->expected_error, record->coverage, record->parameters, crc_of(field), field,
           record->quantity);
    return number;
}

#define NUMBERED "WHERE session = ? AND number BETWEEN ? AND ? ORDER BY number"

void db_each_snapshot(struct db *db, int64_t session, int64_t first, int64_t last, bool descending,
                      snapshot_visitor *visit, void *data)
{
    DB_VISIT(snapshot_record, visit, data, db, &snapshots_table,
             descending ? NUMBERED " DESC" : NUMBERED, "lll", session, first, last);
}

GBytes *db_read_snapshot_field(struct db *db, int64_t session, int64_t number)
{
    sqlite3_stmt *row =
        db_query(db, "SELECT field, crc FROM snapshots WHERE session = ? AND number = ?", "ll",
                 session, number);
    GBytes *field = db_step(db, row) ? db_column_bytes(row, 0) : NULL;
    if (field && crc_of(field) != sqlite3_column_int64(row, 1))
        g_clear_pointer(&field, g_bytes_unref);
    sqlite3_reset(row);
    return field;
}

void db_add_reject(struct db *db, const struct reject_record *record)
{
    db_insert(db, &rejects_table, record);
    db_run(db, "DELETE FROM rejects WHERE session = ? AND number <= ?", "ll", record->session,
           record->number - STORE_KEPT_REJECTS);
}

void db_each_reject(struct db *db, int64_t session, int64_t last, reject_visitor *visit, void *data)
{
    DB_VISIT(reject_record, visit, data, db, &rejects_table, NEWEST_FIRST, "ll", session, last);
}

void db_add_event(struct db *db, const struct event_record *record)
{
    db_run(db, "INSERT INTO events VALUES (?1, " NEXT_NUMBER("events") ", ?, ?, ?, ?)", "ldttt",
           record->session, record->time, record->kind, record->actor, record->detail);
}

void db_each_event(struct db *db, int64_t session, int64_t last, event_visitor *visit, void *data)
{
    DB_VISIT(event_record, visit, data, db, &events_table, NEWEST_FIRST, "ll", session, last);
}

void db_save_receipt(struct db *db, const struct receipt_record *record)
{
    db_insert(db, &receipts_table, record);
}

void db_find_receipt(struct db *db, const struct receipt_record *like, receipt_visitor *visit,
                     void *data)
{
    DB_VISIT(receipt_record, visit, data, db, &receipts_table,
             "WHERE session = ? AND gateway = ? AND key = ?", "ltt", like->session, like->gateway,
             like->key);
}

void db_expire_receipts(struct db *db, double before)
{
    db_run(db, "DELETE FROM receipts WHERE created < ?", "d", before);
}
