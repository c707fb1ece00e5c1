/* Quantities, their sensors and their checkpoints. */
#include "db.h"
#include "sonde/store/quantity_records.h"

#define COLUMN(member) DB_COLUMN(quantity_record, member)
static const struct db_column quantity_columns[] = {
    COLUMN(session),
    COLUMN(number),
    DB_INLINE_COLUMN(quantity_record, name, "name", 's'),
    COLUMN(stored),
    COLUMN(readings),
    COLUMN(held),
    COLUMN(expired),
    COLUMN(first_time),
    COLUMN(last_time),
    COLUMN(outdated),
    COLUMN(snapshot_stored),
    COLUMN(snapshot_time),
    COLUMN(state),
    COLUMN(alpha),
    COLUMN(beta),
    COLUMN(expected_error),
    COLUMN(coverage),
    COLUMN(coverage_count),
    COLUMN(failed_refits),
    COLUMN(stuck_nodes),
    COLUMN(suspect_nodes),
    COLUMN(lacking_nodes),
    COLUMN(missing),
    COLUMN(delta_seen),
    COLUMN(rests_until),
    COLUMN(above_since),
    DB_COLUMN_AS(quantity_record, forecast.time, "forecast_time"),
    DB_COLUMN_AS(quantity_record, forecast.first_step, "forecast_step"),
    DB_COLUMN_AS(quantity_record, forecast.growth, "forecast_growth"),
    DB_INLINE_COLUMN(quantity_record, forecast.error, "forecast", 'a'),
    {NULL},
};
#undef COLUMN
static const struct db_table quantities_table = {"quantities", true, quantity_columns};

#define COLUMN(member) DB_COLUMN(sensor_record, member)
static const struct db_column sensor_columns[] = {
    COLUMN(session),      COLUMN(node),          COLUMN(quantity),
    COLUMN(readings),     COLUMN(expired),       COLUMN(last_time),
    COLUMN(last_value),   COLUMN(latest_stored), COLUMN(last_held),
    COLUMN(suspicion),    COLUMN(verdict),       COLUMN(day),
    COLUMN(day_readings), COLUMN(missed),        {NULL},
};
#undef COLUMN
static const struct db_table sensors_table = {"sensors", true, sensor_columns};

void db_save_quantities(struct db *db, const struct quantity_record *records, size_t count)
{
    db_insert_all(db, &quantities_table, records, sizeof *records, count);
}

GArray *db_read_quantities(struct db *db, int64_t session)
{
    GArray *all = g_array_new(false, false, sizeof(struct quantity_record));
    sqlite3_stmt *rows =
        db_select(db, &quantities_table, "WHERE session = ? ORDER BY number", "l", session);
    for (struct quantity_record row; db_next(db, rows, &quantities_table, &row);)
        g_array_append_val(all, row);
    return all;
}

void db_save_sensors(struct db *db, const struct sensor_record *records, size_t count)
{
    db_insert_all(db, &sensors_table, records, sizeof *records, count);
}

void db_each_sensor(struct db *db, int64_t session, sensor_visitor *visit, void *data)
{
    DB_VISIT(sensor_record, visit, data, db, &sensors_table, "WHERE session = ?", "l", session);
}

#define OF_QUANTITY " WHERE session = ? AND quantity = ?"

void db_save_checkpoint(struct db *db, const struct checkpoint *checkpoint)
{
    db_run(db, "REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", "lilb", checkpoint->session,
           checkpoint->quantity, checkpoint->last_key, checkpoint->state);
    if (checkpoint->normals)
        db_run(db, "REPLACE INTO normals VALUES (?, ?, ?)", "lib", checkpoint->session,
               checkpoint->quantity, checkpoint->normals);
}

bool db_read_checkpoint(struct db *db, struct checkpoint *checkpoint)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT last_key, state, normals FROM checkpoints"
                                 " LEFT JOIN normals USING (session, quantity)" OF_QUANTITY,
                                 "li", checkpoint->session, checkpoint->quantity);
    if (!db_step(db, row))
        return false;
    checkpoint->last_key = sqlite3_column_int64(row, 0);
    checkpoint->state = db_column_bytes(row, 1);
    checkpoint->normals = db_column_bytes(row, 2);
    sqlite3_reset(row);
    return true;
}

int64_t db_checkpoint_key(struct db *db, int64_t session, int quantity)
{
    return db_run(db, "SELECT last_key FROM checkpoints" OF_QUANTITY, "li", session, quantity);
}

void db_delete_checkpoint(struct db *db, int64_t session, int quantity)
{
    db_run(db, "DELETE FROM checkpoints" OF_QUANTITY, "li", session, quantity);
    db_run(db, "DELETE FROM normals" OF_QUANTITY, "li", session, quantity);
}

void checkpoint_clear(struct checkpoint *checkpoint)
{
    g_clear_pointer(&checkpoint->state, g_bytes_unref);
    g_clear_pointer(&checkpoint->normals, g_bytes_unref);
}
