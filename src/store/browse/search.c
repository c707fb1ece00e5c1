/* These find keys, and fetch each reading as any other query does, with pending amendments. */
#include "../db.h"
#include "sonde/store/amendment_records.h"
#include "sonde/store/browse.h"

struct fetch {
    struct db *db;
    struct reading_query query;
    reading_visitor *visit;
    void *data;
    bool found, enough;
};

static bool pass_on(const struct reading_record *reading, void *data)
{
    struct fetch *fetch = data;
    fetch->found = true;
    fetch->enough = !fetch->visit(reading, fetch->data);
    return false;
}

/* Visits that reading, and is true, if it answers the query. */
static bool fetch_key(struct fetch *fetch, int64_t key)
{
    fetch->query.first_key = fetch->query.last_key = key;
    fetch->found = false;
    db_each_reading(fetch->db, &fetch->query, pass_on, fetch);
    return fetch->found;
}

/* A row's status tells nothing while an amendment is still to be written into it. */
static bool statuses_are_stored(struct db *db, int64_t session)
{
    g_autoptr(GArray) pending = db_read_amendments(db, session);
    return !pending;
}

#define SURPRISE "coalesce(abs(value - predicted) / predictive_sd, -1)"
#define SEARCH(terms, side, order)                                                                 \
    "SELECT key FROM readings WHERE session = ?1 AND (?2 IS NULL OR +node = ?2)"                   \
    " AND (?3 < 0 OR +quantity = ?3) AND (1 << status) & ?4 AND +time BETWEEN ?5 AND ?6"           \
    " AND value BETWEEN ?7 AND ?8 AND " SURPRISE " >= ?9 AND (?10 = 0 OR (" terms ") " side        \
    " (SELECT " terms " FROM readings WHERE session = ?1 AND key = ?10))"                          \
    " ORDER BY " order " LIMIT ?11"
#define BOTH_WAYS(terms, reversed)                                                                 \
    {                                                                                              \
        SEARCH(terms, ">", terms), SEARCH(terms, "<", reversed)                                    \
    }

void db_search_readings(struct db *db, const struct reading_search *search, reading_visitor *visit,
                        void *data)
{
    static const char *const statements[READING_ORDER_COUNT][2] = {
        [BY_ARRIVAL] = BOTH_WAYS("key", "key DESC"),
        [BY_TIME] = BOTH_WAYS("+time, node, key", "+time DESC, node DESC, key DESC"),
        [BY_NODE] = BOTH_WAYS("node, time, key", "node DESC, time DESC, key DESC"),
        [BY_VALUE] = BOTH_WAYS("value, key", "value DESC, key DESC"),
        [BY_SURPRISE] = BOTH_WAYS(SURPRISE ", key", SURPRISE " DESC, key DESC"),
    };
    const struct reading_query *among = &search->among;
    struct fetch fetch = {db, reading_query_all(among->session), visit, data};
    bool stored = statuses_are_stored(db, among->session);
    unsigned statuses = stored ? among->statuses : fetch.query.statuses;
    fetch.query.statuses = among->statuses;
    sqlite3_stmt *keys =
        db_query(db, statements[search->order][among->descending], "ltiidddddll", among->session,
                 among->node, among->quantity, (int)statuses, among->from, among->to,
                 search->least_value, search->most_value, search->least_surprise, search->after,
                 stored ? search->limit : INT64_C(-1));
    while (!fetch.enough && db_step(db, keys))
        fetch_key(&fetch, sqlite3_column_int64(keys, 0));
    sqlite3_reset(keys);
}

#define NEWEST_FIRST(index)                                                                        \
    "SELECT node, key FROM readings INDEXED BY " index                                             \
    " AND session = ?1 AND time <= ?2 ORDER BY time DESC, node DESC, key DESC"

/* Goes back through an index alone, until every node that was ever read has been met. */
void db_each_latest_reading(struct db *db, int64_t session, int quantity, double time,
                            reading_visitor *visit, void *data)
{
    struct fetch fetch = {db, reading_query_all(session), visit, data};
    fetch.query.statuses = 1U << READING_IN_MAP;
    fetch.query.quantity = quantity;
    g_autoptr(GHashTable) met = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t nodes =
        statuses_are_stored(db, session)
            ? db_run(db, "SELECT count(*) FROM nodes WHERE session = ? AND last_time NOT NULL", "l",
                     session)
            : INT64_MAX;
    sqlite3_stmt *rows =
        quantity == QUANTITY_ORIGINAL
            ? db_query(db, NEWEST_FIRST("readings_by_time WHERE true"), "ld", session, time)
            : db_query(db,
                       NEWEST_FIRST("readings_by_quantity WHERE quantity <> 0 AND quantity = ?3"),
                       "ldi", session, time, quantity);
    while (!fetch.enough && g_hash_table_size(met) < nodes && db_step(db, rows)) {
        const char *node = (const char *)sqlite3_column_text(rows, 0);
        if (!g_hash_table_contains(met, node) && fetch_key(&fetch, sqlite3_column_int64(rows, 1)))
            g_hash_table_add(met, g_strdup(node));
    }
    sqlite3_reset(rows);
}
