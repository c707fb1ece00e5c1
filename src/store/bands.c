#include "db.h"
#include "sonde/store/amendment_records.h"
#include "sonde/store/band_records.h"

#define COLUMN(member) DB_COLUMN(band_record, member)
static const struct db_column columns[] = {
    COLUMN(session),   COLUMN(quantity),
    COLUMN(node),      DB_COLUMN_AS(band_record, from, "since"),
    COLUMN(until),     DB_COLUMN_AS(band_record, end, "ending"),
    COLUMN(key),       COLUMN(value),
    COLUMN(delta),     COLUMN(sample_interval),
    COLUMN(heartbeat), {NULL},
};
static const struct db_table table = {"bands", true, columns};

#define OF_SENSOR " WHERE session = ?1 AND quantity = ?2 AND node = ?3"
/* The start of the sensor's last band that began by the time ?4. */
#define LAST_BEGUN "(SELECT coalesce(max(since), ?4) FROM bands" OF_SENSOR " AND since <= ?4)"

void db_save_band(struct db *db, const struct band_record *record)
{
    if (record->until > record->from)
        db_insert(db, &table, record);
    else
        db_run(db, "DELETE FROM bands" OF_SENSOR " AND since = ?4", "litd", record->session,
               record->quantity, record->node, record->from);
}

void db_end_band(struct db *db, const struct band_record *record)
{
    db_run(db,
           "UPDATE bands SET until = ?4, ending = ?5" OF_SENSOR " AND since = " LAST_BEGUN
           " AND since < ?4 AND until > ?4 AND NOT coalesce(abs(value - ?6) < delta, false)",
           "litdid", record->session, record->quantity, record->node, record->from, record->end,
           record->value);
}

/* A band begins at its reading's time, or when that came if its clock ran fast. */
void db_delete_band_of(struct db *db, int64_t session, int64_t key)
{
    db_run(db,
           "DELETE FROM bands WHERE session = ?1 AND +key = ?2 AND (quantity, node, since) IN "
           "(SELECT quantity, node, time FROM readings WHERE session = ?1 AND key = ?2 UNION ALL "
           "SELECT quantity, node, received FROM readings WHERE session = ?1 AND key = ?2)",
           "ll", session, key);
}

bool db_has_bands(struct db *db, int64_t session, int quantity)
{
    return db_run(db, "SELECT EXISTS (SELECT 1 FROM bands WHERE session = ? AND quantity = ?)",
                  "li", session, quantity);
}

static bool note_in_map(G_GNUC_UNUSED const struct reading_record *reading, void *record)
{
    ((struct band_record *)record)->in_map = true;
    return false;
}

static bool next_band(struct db *db, sqlite3_stmt *rows, bool amended, struct band_record *record)
{
    if (!db_next(db, rows, &table, record))
        return false;
    record->node = NULL;
    record->in_map =
        !amended && db_run(db, "SELECT status = 0 FROM readings WHERE session = ? AND key = ?",
                           "ll", record->session, record->key);
    struct reading_query query = reading_query_all(record->session);
    query.first_key = query.last_key = record->key;
    query.statuses = 1U << READING_IN_MAP;
    if (amended)
        db_each_reading(db, &query, note_in_map, record);
    return true;
}

int db_read_latest_bands(struct db *db, int64_t session, int quantity, const char *node,
                         struct band_record *latest)
{
    g_autoptr(GArray) pending = db_read_amendments(db, session);
    sqlite3_stmt *rows =
        db_select(db, &table, OF_SENSOR " ORDER BY since DESC", "lit", session, quantity, node);
    int count = 0;
    while (count < MODEL_BANDS_KEPT && next_band(db, rows, pending, &latest[count]))
        count++;
    sqlite3_reset(rows);
    return count;
}

void db_read_bands(struct db *db, int64_t session, int quantity, const struct graph *graph,
                   double from, double to, GArray *bands)
{
    if (!db_has_bands(db, session, quantity))
        return;
    g_autoptr(GArray) pending = db_read_amendments(db, session);
    for (int i = 0; i < graph->node_count; i++) {
        sqlite3_stmt *rows = db_select(db, &table,
                                       OF_SENSOR " AND since BETWEEN " LAST_BEGUN
                                                 " AND ?5 AND until >= ?4 ORDER BY since",
                                       "litdd", session, quantity, graph->nodes[i].id, from, to);
        for (struct band_record record; next_band(db, rows, pending, &record);) {
            struct band band = band_of_record(&record, i);
            if (record.in_map)
                g_array_append_val(bands, band);
        }
    }
}
