/* Sessions and their progress. */
#include "db.h"
#include "sonde/store/records.h"

#define COLUMN(member) DB_COLUMN(session_record, member)
static const struct db_column session_columns[] = {
    COLUMN(session),       COLUMN(name),       COLUMN(created),    COLUMN(digest), COLUMN(settings),
    COLUMN(graph_version), COLUMN(node_count), COLUMN(edge_count), {NULL},
};
#undef COLUMN
static const struct db_table sessions_table = {"sessions", false, session_columns};

#define COLUMN(member) DB_COLUMN(progress, member)
#define WATCH(member) DB_COLUMN_AS(progress, watch.member, #member)
#define CULPRITS(member)                                                                           \
    DB_COLUMN_AS(progress, watch.member.count, #member),                                           \
        DB_INLINE_COLUMN(progress, watch.member.first, "first_of_" #member, 's')
static const struct db_column progress_columns[] = {
    COLUMN(session),
    COLUMN(last_key),
    COLUMN(readings),
    COLUMN(held),
    COLUMN(expired),
    COLUMN(expired_until),
    COLUMN(amendments),
    COLUMN(imports),
    COLUMN(outdated),
    COLUMN(rejected),
    COLUMN(first_time),
    COLUMN(last_time),
    COLUMN(asked_time),
    COLUMN(last_received),
    COLUMN(last_rejected),
    COLUMN(last_set_aside),
    COLUMN(rate),
    COLUMN(state),
    COLUMN(dead_nodes),
    WATCH(updated),
    WATCH(due),
    WATCH(since),
    WATCH(forecast_due),
    WATCH(roll_call_due),
    WATCH(rules_due),
    WATCH(told_until),
    WATCH(promised_gap),
    WATCH(graph_since),
    WATCH(last_arrival),
    WATCH(graph_version),
    WATCH(last_alert),
    WATCH(alert_news),
    DB_RHYTHM_COLUMNS(progress, watch.arrivals),
    CULPRITS(overdue_nodes),
    CULPRITS(silent_gateways),
    CULPRITS(failing_gateways),
    {NULL},
};
#undef COLUMN
static const struct db_table progress_table = {"progress", true, progress_columns};

int64_t db_save_session(struct db *db, const struct session_record *record)
{
    return db_run(db,
                  "INSERT INTO sessions VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?)"
                  " ON CONFLICT (session) DO UPDATE SET settings = ?5, graph_version = ?6,"
                  " node_count = ?7, edge_count = ?8 RETURNING session",
                  "ltdttiii", record->session, record->name, record->created, record->digest,
                  record->settings, record->graph_version, record->node_count, record->edge_count);
}

void db_save_progress(struct db *db, const struct progress *progress)
{
    db_insert(db, &progress_table, progress);
}

void db_each_session(struct db *db, const char *name, session_visitor *visit, void *data)
{
    sqlite3_stmt *rows = name ? db_select(db, &sessions_table, "WHERE name = ?", "t", name)
                              : db_select(db, &sessions_table, "WHERE name NOT NULL", "");
    struct session_record record = {0};
    for (bool more = true; more && db_next(db, rows, &sessions_table, &record);) {
        struct progress progress = {0};
        sqlite3_stmt *row =
            db_select(db, &progress_table, "WHERE session = ?", "l", record.session);
        g_autoptr(GArray) quantities = db_read_quantities(db, record.session);
        if (db_next(db, row, &progress_table, &progress))
            more = visit(&record, &progress, quantities, data);
        sqlite3_reset(row);
    }
    sqlite3_reset(rows);
}

void db_delete_session(struct db *db, int64_t session)
{
    db->frees_space = true;
    db_run(db, "UPDATE sessions SET name = NULL WHERE session = ?", "l", session);
}

static const char find_deleted[] = "SELECT session FROM sessions WHERE name IS NULL LIMIT 1";

/* Removes some rows of one deleted session, from the tables that grow large, or else the rest. */
static void purge_some(struct db *db, void *data)
{
    static const char *const large_tables[] = {
        "DELETE FROM readings WHERE session = ?1 AND key > "
        "(SELECT max(key) - 4096 FROM readings WHERE session = ?1)",
        "DELETE FROM bands WHERE session = ?1 AND (quantity, node, since) IN "
        "(SELECT quantity, node, since FROM bands WHERE session = ?1 LIMIT 4096)",
        "DELETE FROM snapshots WHERE rowid IN "
        "(SELECT rowid FROM snapshots WHERE session = ?1 LIMIT 32)",
        "DELETE FROM messages WHERE rowid IN "
        "(SELECT rowid FROM messages WHERE session = ?1 LIMIT 1024)",
    };
    (void)data;
    db->frees_space = true;
    int64_t session = db_run(db, find_deleted, "");
    for (size_t i = 0; i < G_N_ELEMENTS(large_tables); i++) {
        db_run(db, large_tables[i], "l", session);
        if (sqlite3_changes(db->handle) > 0)
            return;
    }
    /* Foreign keys serve only this cascade. Checking them would add an eighth to every insert, and
     * all of those come from a session's own batches. The pragma is mute inside a transaction. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_FKEY, true, NULL);
    db_run(db, "DELETE FROM sessions WHERE session = ?", "l", session);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_FKEY, false, NULL);
}

bool store_purge(struct store *store, GError **error)
{
    for (;;) {
        struct db *db = store_begin_read(store);
        int64_t session = db_run(db, find_deleted, "");
        if (!store_end_read(db, error))
            return false;
        if (!session)
            return true;
        if (!store_write(store, purge_some, NULL, error))
            return false;
    }
}
