#include "db.h"
#include "sonde/store/message_records.h"

#define OF_FEED "FROM messages WHERE session = ?1 AND protocol = ?2"

void db_add_message(struct db *db, const struct message_record *record, GBytes *body)
{
    db_run(db,
           "INSERT INTO messages VALUES (?1, ?2, (SELECT coalesce(max(number), 0) + 1 " OF_FEED
           "), ?3, ?4, ?5, ?6, ?7, ?8)",
           "ltddttbt", record->session, record->protocol, record->received, record->time,
           record->gateway, record->precision, body, record->awaits);
}

struct message_totals db_total_messages(struct db *db, int64_t session, const char *protocol)
{
    struct message_totals totals = {0};
    sqlite3_stmt *row =
        db_query(db, "SELECT count(*), sum(length(body)) " OF_FEED, "lt", session, protocol);
    if (db_step(db, row))
        totals =
            (struct message_totals){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    sqlite3_reset(row);
    return totals;
}

static const char *keep_column(sqlite3_stmt *row, int column, GStringChunk *strings)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

GBytes *db_next_message(struct db *db, struct message_record *record, GStringChunk *strings)
{
    sqlite3_stmt *row =
        db_query(db,
                 "SELECT number, received, time, gateway, precision, body, awaits " OF_FEED
                 " AND number > ?3 ORDER BY number LIMIT 1",
                 "ltl", record->session, record->protocol, record->number);
    if (!db_step(db, row))
        return NULL;
    record->number = sqlite3_column_int64(row, 0);
    record->received = sqlite3_column_double(row, 1);
    record->time = sqlite3_column_double(row, 2);
    record->gateway = keep_column(row, 3, strings);
    record->precision = keep_column(row, 4, strings);
    record->awaits = keep_column(row, 6, strings);
    GBytes *body = db_column_bytes(row, 5);
    sqlite3_reset(row);
    return body;
}

void db_change_message(struct db *db, const struct message_record *record)
{
    db_run(db, "UPDATE messages SET awaits = ? WHERE session = ? AND protocol = ? AND number = ?",
           "tltl", record->awaits, record->session, record->protocol, record->number);
}

void db_delete_messages(struct db *db, const struct message_record *record)
{
    db_run(db, "DELETE " OF_FEED " AND number BETWEEN ?3 AND ?4", "ltll", record->session,
           record->protocol, record->number, record->number ? record->number : INT64_MAX);
}
