#include "db.h"
#include "sonde/model/tracker.h"
#include "sonde/store/amendment_records.h"

#include <math.h>

const char *const reading_status_names[READING_STATUS_COUNT] = {
    "in_map", "held", "out_of_range", "wrong_clock", "retracted", "replaced", "undone",
};

#define COLUMN(member) DB_COLUMN(reading_record, member)
static const struct db_column columns[] = {
    COLUMN(session),  COLUMN(key),     COLUMN(node),           COLUMN(time),
    COLUMN(value),    COLUMN(status),  COLUMN(flags),          COLUMN(received),
    COLUMN(id),       COLUMN(gateway), COLUMN(predicted),      COLUMN(predictive_sd),
    COLUMN(alpha),    COLUMN(beta),    COLUMN(expected_error), COLUMN(coverage),
    COLUMN(quantity), COLUMN(former),  COLUMN(replaced_by),    {NULL},
};
static const struct db_table table = {"readings", false, columns};

static const struct db_column brief_columns[] = {
    COLUMN(key),      COLUMN(node),   COLUMN(time),        COLUMN(value),
    COLUMN(status),   COLUMN(flags),  COLUMN(received),    COLUMN(id),
    COLUMN(quantity), COLUMN(former), COLUMN(replaced_by), {NULL},
};
static const struct db_table brief_table = {"readings", false, brief_columns};

/* All that most imported readings have. SQLite copies less if they are the table's first columns.
 */
#define PLAIN_COLUMNS                                                                              \
    COLUMN(session), COLUMN(key), COLUMN(node), COLUMN(time), COLUMN(value), COLUMN(status),       \
        COLUMN(flags), COLUMN(received)
static const struct db_column plain_columns[] = {PLAIN_COLUMNS, {NULL}};
static const struct db_column named_columns[] = {PLAIN_COLUMNS, COLUMN(quantity), {NULL}};
static const struct db_table plain_table = {"readings", false, plain_columns};
static const struct db_table named_table = {"readings", false, named_columns};

struct reading_query reading_query_all(int64_t session)
{
    return (struct reading_query){
        .session = session,
        .last_key = INT64_MAX,
        .from = -INFINITY,
        .to = INFINITY,
        .statuses = (1U << READING_STATUS_COUNT) - 1,
        .quantity = QUANTITY_ANY,
    };
}

/* Each way of asking names its index, and a unary plus keeps the planner off the other terms. */
#define FILTERS " AND (1 << status) & ?7 AND (?8 < 0 OR +quantity = ?8)"
#define WHERE(index) index " WHERE session = ?1 AND (?6 IS NULL OR node = ?6)" FILTERS
#define KEYS " AND key BETWEEN ?2 AND ?3 AND +time BETWEEN ?4 AND ?5"
#define ANY_ORDER " AND +key BETWEEN ?2 AND ?3 AND +time BETWEEN ?4 AND ?5"
/* The join passes over other nodes' readings in the index, without fetching their rows. */
#define BY_TIME(index)                                                                             \
    "JOIN (SELECT key AS found, time AS at, node AS at_node FROM readings INDEXED BY " index       \
    " AND session = ?1 AND time BETWEEN ?4 AND ?5 AND (?6 IS NULL OR node = ?6))" WHERE(           \
        " ON key = +found") ANY_ORDER " ORDER BY "
#define AT(index)                                                                                  \
    "INDEXED BY " index " AND session = ?1 AND time = ?4 AND node = ?6"                            \
    " AND +key BETWEEN ?2 AND ?3" FILTERS " ORDER BY key"
#define OF_ALL "readings_by_time WHERE true"
#define OF_NAMED "readings_by_quantity WHERE quantity <> 0 AND quantity = ?8"
#define EARLIEST "at, at_node, found"
#define LATEST "at DESC, at_node DESC, found DESC"
#define OUTSIDE_MAP WHERE("INDEXED BY readings_outside_map") " AND status <> 0"
_Static_assert(READING_IN_MAP == 0, "the index readings_outside_map says so");
_Static_assert(QUANTITY_ORIGINAL == 0, "the index readings_by_quantity says so");

static const char *clauses_for(const struct reading_query *query)
{
    if (query->id)
        return WHERE("INDEXED BY readings_by_id") ANY_ORDER " AND id = ?9";
    if (query->by_time && query->node && query->from == query->to && !query->descending)
        return query->quantity > QUANTITY_ORIGINAL ? AT(OF_NAMED) : AT(OF_ALL);
    if (query->by_time && query->quantity > QUANTITY_ORIGINAL)
        return query->descending ? BY_TIME(OF_NAMED) LATEST : BY_TIME(OF_NAMED) EARLIEST;
    if (query->by_time)
        return query->descending ? BY_TIME(OF_ALL) LATEST : BY_TIME(OF_ALL) EARLIEST;
    if (query->statuses & 1U << READING_IN_MAP)
        return query->descending ? WHERE("") KEYS " ORDER BY key DESC"
                                 : WHERE("") KEYS " ORDER BY key";
    return query->descending ? OUTSIDE_MAP KEYS " ORDER BY key DESC"
                             : OUTSIDE_MAP KEYS " ORDER BY key";
}

void db_each_reading(struct db *db, const struct reading_query *query, reading_visitor *visit,
                     void *data)
{
    g_autoptr(GArray) pending = query->as_stored ? NULL : db_read_amendments(db, query->session);
    struct reading_query stored = *query;
    if (pending) /* a row's status then tells nothing */
        stored.statuses = reading_query_all(0).statuses;
    const struct db_table *wanted = query->brief ? &brief_table : &table;
    sqlite3_stmt *rows =
        db_select(db, wanted, clauses_for(&stored), query->id ? "lllddtiit" : "lllddtii",
                  query->session, query->first_key, query->last_key, query->from, query->to,
                  query->node, (int)stored.statuses, query->quantity, query->id);
    struct reading_record row = {query->session, .predicted = NAN, NAN, NAN, NAN, NAN, NAN};
    while (db_next(db, rows, wanted, &row)) {
        for (unsigned i = 0; pending && i < pending->len; i++)
            amendment_apply(db, &g_array_index(pending, struct amendment, i), &row);
        if (query->statuses & 1U << row.status && !visit(&row, data))
            break;
    }
    sqlite3_reset(rows);
}

struct history {
    const struct graph *graph;
    GArray *readings;
    size_t room;
    int64_t as_of; /* a reading that one of a later key has replaced still counts; else INT64_MAX */
};

static bool add_to_history(const struct reading_record *record, void *data)
{
    struct history *history = data;
    struct reading reading = {record->key, record->time, record->value,
                              graph_find(history->graph, record->node)};
    if (reading.node >= 0 && history->room) {
        g_array_append_val(history->readings, reading);
        history->room--;
    }
    return history->room;
}

static bool add_if_it_counts(const struct reading_record *record, void *data)
{
    bool counts =
        record->status == READING_IN_MAP ||
        (record->former == READING_IN_MAP && record->replaced_by > ((struct history *)data)->as_of);
    return !counts || add_to_history(record, data);
}

/* Only the four columns that a history needs, as every refit reads it. */
#define HISTORY(index, span)                                                                       \
    "SELECT key, node, time, value FROM readings INDEXED BY " index                                \
    " AND session = ?1 AND +key <= ?3 AND (status = 0 OR "                                         \
    "(status = ?5 AND former = 0 AND replaced_by > ?6)) AND " span
#define EITHER_WAY(index)                                                                          \
    {                                                                                              \
        HISTORY(index, "time >= ?2 ORDER BY time"),                                                \
            HISTORY(index, "time <= ?2 ORDER BY time DESC")                                        \
    }
static void read_history(struct db *db, const struct reading_query *query, struct history *history)
{
    static const char *const statements[2][2] = {
        EITHER_WAY("readings_by_time WHERE +quantity = ?4"),
        EITHER_WAY("readings_by_quantity WHERE quantity <> 0 AND quantity = ?4")};
    g_autoptr(GArray) pending = db_read_amendments(db, query->session);
    if (pending) {
        db_each_reading(db, query, add_if_it_counts, history);
        return;
    }
    sqlite3_stmt *rows =
        db_query(db, statements[query->quantity > QUANTITY_ORIGINAL][query->descending], "ldliil",
                 query->session, query->descending ? query->to : query->from, query->last_key,
                 query->quantity, READING_REPLACED, history->as_of);
    while (history->room && db_step(db, rows))
        add_to_history(&(struct reading_record){query->session, sqlite3_column_int64(rows, 0),
                                                (const char *)sqlite3_column_text(rows, 1),
                                                sqlite3_column_double(rows, 2),
                                                sqlite3_column_double(rows, 3)},
                       history);
    sqlite3_reset(rows);
}

static void read_beside(struct db *db, int64_t session, int quantity, int64_t last_key, double time,
                        bool after, struct history *history)
{
    struct reading_query query = {session,
                                  0,
                                  last_key,
                                  after ? nextafter(time, INFINITY) : -INFINITY,
                                  after ? INFINITY : time,
                                  .statuses = 1U << READING_IN_MAP | 1U << READING_REPLACED,
                                  .by_time = true,
                                  .descending = !after,
                                  .quantity = quantity};
    size_t first = history->readings->len;
    read_history(db, &query, history);

    struct reading *all = (struct reading *)history->readings->data;
    for (size_t low = first, high = history->readings->len; !after && low + 1 < high;
         low++, high--) {
        struct reading newer = all[low];
        all[low] = all[high - 1];
        all[high - 1] = newer;
    }
}

void db_read_history(struct db *db, int64_t session, int quantity, const struct graph *graph,
                     int64_t last_key, double until, size_t limit, GArray *readings)
{
    read_beside(db, session, quantity, last_key, until, false,
                &(struct history){graph, readings, limit, INT64_MAX});
}

void db_read_as_of(struct db *db, int64_t session, int quantity, const struct graph *graph,
                   int64_t last_key, double time, bool after, size_t limit, GArray *readings)
{
    read_beside(db, session, quantity, last_key, time, after,
                &(struct history){graph, readings, limit, last_key});
}

void db_times_around(struct db *db, int64_t session, double time, double *earlier, double *later)
{
#define NEAREST(end, side, otherwise)                                                              \
    "coalesce((SELECT " end "(time) FROM readings INDEXED BY readings_by_time"                     \
    " WHERE session = ?1 AND time " side " ?2), " otherwise ")"
    sqlite3_stmt *row =
        db_query(db, "SELECT " NEAREST("max", "<=", "-9e999") ", " NEAREST("min", ">=", "9e999"),
                 "ld", session, time);
    bool found = db_step(db, row);
    *earlier = found ? sqlite3_column_double(row, 0) : time;
    *later = found ? sqlite3_column_double(row, 1) : time;
    sqlite3_reset(row);
}

static bool is_plain(const struct reading_record *record)
{
    return !record->id && !record->gateway && !record->former && !record->replaced_by &&
           isnan(record->predicted) && isnan(record->predictive_sd) && isnan(record->alpha) &&
           isnan(record->beta) && isnan(record->expected_error) && isnan(record->coverage);
}

void db_add_readings(struct db *db, const struct reading_record *records, size_t count)
{
    if (count == 0)
        return;
    size_t plain = 0;
    bool named = false;
    for (; plain < count && is_plain(&records[plain]); plain++)
        named |= records[plain].quantity != QUANTITY_ORIGINAL;
    db_insert_all(db, named ? &named_table : &plain_table, records, sizeof *records, plain);
    db_insert_all(db, &table, records + plain, sizeof *records, count - plain);
}

void db_delete_reading(struct db *db, int64_t session, int64_t key)
{
    db->frees_space = true;
    db_run(db, "DELETE FROM readings WHERE session = ? AND key = ?", "ll", session, key);
}

void db_change_status(struct db *db, int64_t session, const struct status_change *change)
{
    if (change->status == READING_REPLACED)
        db_rewrite_reading(
            db, &(struct reading_record){session, change->key, .status = change->status,
                                         .flags = change->flags, .former = change->former,
                                         .replaced_by = change->replaced_by});
    else
        db_run(db, "UPDATE readings SET status = ? WHERE session = ? AND key = ? AND status <= ?",
               "illi", change->status, session, change->key, READING_HELD);
}

void db_save_import(struct db *db, const struct import_record *record)
{
    db_run(db, "REPLACE INTO imports VALUES (?, ?, ?)", "lll", record->session, record->first_key,
           record->last_key);
}

GArray *db_read_imports(struct db *db, int64_t session)
{
    GArray *imports = g_array_new(false, false, sizeof(struct import_record));
    sqlite3_stmt *rows =
        db_query(db, "SELECT first_key, last_key FROM imports WHERE session = ? ORDER BY first_key",
                 "l", session);
    while (db_step(db, rows)) {
        struct import_record import = {session, sqlite3_column_int64(rows, 0),
                                       sqlite3_column_int64(rows, 1)};
        g_array_append_val(imports, import);
    }
    return imports;
}
