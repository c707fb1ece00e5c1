/* The tables. A released step never changes: a new format is a new step. */
#include "db.h"

#define OF_SESSION "session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, "
#define ADD(table, column) "ALTER TABLE " #table " ADD COLUMN " column ";"
#define ADD_CULPRITS(name) ADD(progress, name " INT") ADD(progress, "first_of_" name " TEXT")
#define ADD_RHYTHM(table)                                                                          \
    ADD(table, "longest_gap REAL DEFAULT 0")                                                       \
    ADD(table, "usual_gap REAL DEFAULT 0") ADD(table, "watched REAL DEFAULT 0")
#define DROP(table, column) "ALTER TABLE " #table " DROP COLUMN " #column ";"
#define FOR_EACH_QUANTITY(table, columns, names)                                                   \
    "ALTER TABLE " #table " RENAME TO old; CREATE TABLE " #table " (" OF_SESSION                   \
    "quantity INT, " columns ", PRIMARY KEY (session, quantity)) STRICT; INSERT INTO " #table      \
    " SELECT session, 0, " names " FROM old; DROP TABLE old;"
#define OF_MODEL                                                                                   \
    "readings, held, first_time, last_time, snapshot_time, state, alpha, beta, expected_error,"    \
    " coverage, coverage_count, failed_refits"
#define OF_SENSOR "readings, last_time, last_value, latest_stored, last_held, day, day_readings"

const char *const schema_steps[STORE_FORMAT] = {
    /* A session with no name is deleted, and its rows are being purged. */
    "CREATE TABLE sessions (session INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE,"
    " created REAL NOT NULL, digest TEXT NOT NULL, settings TEXT NOT NULL,"
    " graph_version INT NOT NULL, node_count INT NOT NULL, edge_count INT NOT NULL) STRICT;"

    "CREATE TABLE progress (" OF_SESSION "last_key INT, readings INT, held INT, rejected INT,"
    " repeats INT, first_time REAL, last_time REAL, asked_time REAL, last_received REAL,"
    " last_rejected REAL, last_set_aside REAL,"
    " rate REAL, snapshot_key INT, snapshot_time REAL, state INT, alpha REAL,"
    " beta REAL, expected_error REAL, coverage REAL, coverage_count INT, failed_refits INT,"
    " dead_nodes INT, stuck_nodes INT, PRIMARY KEY (session)) STRICT;"

    "CREATE TABLE readings (" OF_SESSION "key INT, node TEXT NOT NULL, time REAL NOT NULL,"
    " value REAL NOT NULL, status INT NOT NULL, flags INT NOT NULL, received REAL NOT NULL,"
    " id TEXT, gateway TEXT, predicted REAL, predictive_sd REAL, alpha REAL, beta REAL,"
    " expected_error REAL, coverage REAL, PRIMARY KEY (session, key)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX readings_by_time ON readings (session, time, node);"
    "CREATE INDEX readings_outside_map ON readings (session, key) WHERE status <> 0;"
    "CREATE UNIQUE INDEX readings_by_id ON readings (session, id) WHERE id IS NOT NULL;"

    /* The stretches of keys that were imported, and so have no trace. */
    "CREATE TABLE imports (" OF_SESSION "first_key INT, last_key INT,"
    " PRIMARY KEY (session, first_key)) STRICT, WITHOUT ROWID;"

    /* Only the nodes of which there is something to say. */
    "CREATE TABLE nodes (" OF_SESSION "id TEXT, cost REAL, importance REAL, min_interval REAL,"
    " max_silence REAL, daily_budget REAL, disabled INT, forced INT, readings INT, last_time REAL,"
    " last_value REAL, latest_stored REAL, last_held INT, equal_run INT, stuck INT, day REAL,"
    " day_readings INT, failures INT, unanswered INT, retry_time REAL, lease_gateway TEXT,"
    " lease_expires REAL, lease_gain REAL, lease_reason INT, lease_order INT,"
    " PRIMARY KEY (session, id)) STRICT, WITHOUT ROWID;"

    "CREATE TABLE gateways (" OF_SESSION "name TEXT, last_contact REAL, readings INT, failures INT,"
    " expired_leases INT, late_readings INT, PRIMARY KEY (session, name)) STRICT, WITHOUT ROWID;"
    "CREATE TABLE reaches (" OF_SESSION "gateway TEXT, nodes TEXT NOT NULL,"
    " PRIMARY KEY (session, gateway)) STRICT;"

    "CREATE TABLE graphs (" OF_SESSION "version INT, created REAL, note TEXT, node_count INT,"
    " edge_count INT, packed BLOB NOT NULL, PRIMARY KEY (session, version)) STRICT;"

    "CREATE TABLE checkpoints (" OF_SESSION "last_key INT NOT NULL, state BLOB NOT NULL,"
    " PRIMARY KEY (session)) STRICT;"
    "CREATE TABLE normals (" OF_SESSION "normals BLOB NOT NULL, PRIMARY KEY (session)) STRICT;"

    "CREATE TABLE snapshots (" OF_SESSION "number INT, time REAL, created REAL, cause TEXT,"
    " graph_version INT, readings INT, alpha REAL, beta REAL, expected_error REAL, coverage REAL,"
    " parameters TEXT, crc INT, field BLOB NOT NULL, PRIMARY KEY (session, number)) STRICT;"

    "CREATE TABLE rejects (" OF_SESSION "number INT, received REAL, source TEXT, gateway TEXT,"
    " node TEXT, position INT, reason TEXT, PRIMARY KEY (session, number)) STRICT, WITHOUT ROWID;"
    "CREATE TABLE events (" OF_SESSION "number INT, time REAL, kind TEXT, actor TEXT, detail TEXT,"
    " PRIMARY KEY (session, number)) STRICT, WITHOUT ROWID;"
    "CREATE TABLE receipts (" OF_SESSION "gateway TEXT, key TEXT, digest TEXT, created REAL,"
    " outcome TEXT, PRIMARY KEY (session, gateway, key)) STRICT, WITHOUT ROWID;"

    "CREATE TABLE jobs (" OF_SESSION "number INT, state TEXT, created REAL, finished REAL,"
    " request TEXT, result TEXT, edges TEXT, PRIMARY KEY (session, number)) STRICT;",

    /* ---- Format 2 ---- */

    /* Feed messages that wait for their quantity to be chosen. */
    "CREATE TABLE messages (" OF_SESSION "protocol TEXT, number INT, received REAL NOT NULL,"
    " time REAL NOT NULL, gateway TEXT, precision TEXT, body BLOB NOT NULL, awaits TEXT,"
    " PRIMARY KEY (session, protocol, number)) STRICT;"

    /* What lets a session be watched without its model: struct watch, and who is heard when. */
    // clang-format off
    ADD(progress, "updated REAL") ADD(progress, "due REAL")
    ADD(progress, "since REAL") ADD(progress, "forecast_due REAL")
    ADD(progress, "roll_call_due REAL") ADD(progress, "rules_due REAL")
    ADD(progress, "told_until REAL") ADD(progress, "graph_since REAL")
    ADD(progress, "last_arrival REAL") ADD(progress, "graph_version INT")
    ADD(progress, "last_alert INT") ADD(progress, "alert_news INT")
    ADD_CULPRITS("overdue_nodes") ADD_CULPRITS("silent_gateways") ADD_CULPRITS("failing_gateways")
    ADD_RHYTHM(progress) ADD_RHYTHM(nodes) ADD_RHYTHM(gateways)
    ADD(nodes, "last_heard REAL DEFAULT 0") ADD(nodes, "overdue INT")
    ADD(gateways, "failure_run INT") ADD(gateways, "expected REAL")
    ADD(gateways, "early_calls INT") ADD(gateways, "silent INT")
    /* What nodes were told to do, and are seen to; what gateways have lost. */
    ADD(nodes, "gap REAL") ADD(nodes, "interval REAL") ADD(nodes, "asked_interval REAL")
    ADD(nodes, "asked_delta REAL") ADD(nodes, "asked_time REAL") ADD(nodes, "acknowledged INT")
    ADD(gateways, "lost INT")
    // clang-format on

    /* Nodes may have moved. */
    "ALTER TABLE graphs ADD former BLOB; ALTER TABLE graphs ADD elevations BLOB;"

    /* Quantities. What format 1 kept for a session or a node is that of the quantity 0. */
    "CREATE TABLE quantities (" OF_SESSION "number INT, name TEXT NOT NULL, stored INT,"
    " readings INT, held INT, first_time REAL, last_time REAL, snapshot_stored INT,"
    " snapshot_time REAL, state INT, alpha REAL, beta REAL, expected_error REAL, coverage REAL,"
    " coverage_count INT, failed_refits INT, stuck_nodes INT, suspect_nodes INT, lacking_nodes INT,"
    " missing INT, expired INT, outdated INT, rests_until REAL, above_since REAL,"
    " forecast_time REAL, forecast_step REAL, forecast_growth REAL, forecast BLOB,"
    " PRIMARY KEY (session, number)) STRICT, WITHOUT ROWID;"
    "INSERT INTO quantities (session, number, name, stored, snapshot_stored, stuck_nodes, " OF_MODEL
    ") SELECT session, 0, 'value', last_key, snapshot_key, stuck_nodes, " OF_MODEL " FROM progress;"
    "CREATE TABLE sensors (" OF_SESSION "node TEXT, quantity INT, readings INT, expired INT,"
    " last_time REAL, last_value REAL, latest_stored REAL, last_held INT, suspicion INT,"
    " verdict INT, day REAL, day_readings INT, missed INT, PRIMARY KEY (session, node, quantity))"
    " STRICT, WITHOUT ROWID;"
    "INSERT INTO sensors (session, node, quantity, suspicion, " OF_SENSOR ")"
    " SELECT session, id, 0, stuck, " OF_SENSOR " FROM nodes;"
    // clang-format off
    DROP(progress, repeats) DROP(progress, snapshot_key) DROP(progress, snapshot_time)
    DROP(progress, alpha) DROP(progress, beta) DROP(progress, expected_error)
    DROP(progress, coverage) DROP(progress, coverage_count) DROP(progress, failed_refits)
    DROP(progress, stuck_nodes) DROP(nodes, last_value) DROP(nodes, latest_stored)
    DROP(nodes, last_held) DROP(nodes, equal_run) DROP(nodes, stuck)
    ADD(readings, "quantity INT DEFAULT 0") ADD(snapshots, "quantity INT DEFAULT 0")
    FOR_EACH_QUANTITY(checkpoints, "last_key INT NOT NULL, state BLOB NOT NULL", "last_key, state")
    FOR_EACH_QUANTITY(normals, "normals BLOB NOT NULL", "normals")
    // clang-format on
    "CREATE INDEX readings_by_quantity ON readings (session, quantity, time, node)"
    " WHERE quantity <> 0;"
    "DROP INDEX readings_by_id;"
    "CREATE UNIQUE INDEX readings_by_id ON readings (session, id, quantity) WHERE id IS NOT NULL;"

    /* Report on change. */
    "CREATE TABLE bands (" OF_SESSION "quantity INT, node TEXT, since REAL, until REAL NOT NULL,"
    " ending INT NOT NULL, key INT NOT NULL, value REAL NOT NULL, delta REAL NOT NULL,"
    " sample_interval REAL NOT NULL, heartbeat REAL NOT NULL,"
    " PRIMARY KEY (session, quantity, node, since)) STRICT, WITHOUT ROWID;"
    "ALTER TABLE nodes ADD on_change TEXT; ALTER TABLE nodes ADD frame INT;"
    "ALTER TABLE progress ADD promised_gap REAL; ALTER TABLE quantities ADD delta_seen REAL;"

    /* Corrections and retention. Of a retracted reading's former status, format 1 lets only a
     * clock that ran ahead be told; the valid range and the outlier filter settle the rest. */
    "ALTER TABLE readings ADD former INT; ALTER TABLE readings ADD replaced_by INT;"
    "UPDATE readings INDEXED BY readings_outside_map SET former = 3 WHERE status <> 0"
    " AND status = 4 AND time > received + 600 AND session IN (SELECT session FROM sessions"
    " WHERE iif(json_valid(settings), settings ->> 'clock', NULL) IS NOT 'data');"
    "ALTER TABLE progress ADD amendments INT; ALTER TABLE progress ADD imports INT;"
    "ALTER TABLE progress ADD outdated INT; ALTER TABLE progress ADD expired INT;"
    "ALTER TABLE progress ADD expired_until REAL;"
    "CREATE TABLE amendments (" OF_SESSION "number INT, kind INT, first_key INT, last_key INT,"
    " first_time REAL, last_time REAL, node TEXT, id TEXT, quantity INT, ranges BLOB, present REAL,"
    " next_key INT, PRIMARY KEY (session, number)) STRICT, WITHOUT ROWID;"
    "CREATE TABLE table_imports (" OF_SESSION "number INT, first_key INT, last_key INT,"
    " received REAL, name TEXT, actor TEXT, first_time REAL, last_time REAL, replaced INT,"
    " complete INT, undone REAL, PRIMARY KEY (session, number)) STRICT, WITHOUT ROWID;"

    "CREATE TABLE site_plans (" OF_SESSION "changed REAL, west REAL, south REAL, east REAL,"
    " north REAL, image BLOB NOT NULL, PRIMARY KEY (session)) STRICT;"

    "CREATE TABLE alerts (" OF_SESSION "number INT, kind TEXT NOT NULL, rule TEXT, quantity TEXT,"
    " opened REAL NOT NULL, changed REAL NOT NULL, resolved REAL, calm_since REAL, count INT,"
    " detail TEXT NOT NULL, evidence TEXT NOT NULL, PRIMARY KEY (session, number))"
    " STRICT, WITHOUT ROWID;"
    "CREATE INDEX open_alerts ON alerts (session, number) WHERE resolved IS NULL;"
    /* Its order is this daemon's own: having no column `session`, it stays out of archives. */
    "CREATE TABLE alert_feed (sequence INTEGER PRIMARY KEY AUTOINCREMENT,"
    " owner INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, alert INT NOT NULL,"
    " UNIQUE (owner, alert)) STRICT;",
};

void schema_check(struct db *db, int newest_format)
{
    int64_t application = db_run(db, "PRAGMA application_id", "");
    int64_t format = db_run(db, "PRAGMA user_version", "");
    bool empty = db_run(db, "SELECT count(*) FROM sqlite_schema", "") == 0 && format == 0;
    if (db->error || (empty && application == 0))
        return;
    if (application != STORE_APPLICATION_ID || format < 0)
        db->error =
            g_error_new(SONDE_ERROR, SONDE_ERROR_INVALID, "it is another program's database");
    else if (format > newest_format)
        db->error = g_error_new(SONDE_ERROR, SONDE_ERROR_INVALID,
                                "it has format %d, from a newer sonde; this one reads up to %d",
                                (int)format, newest_format);
}

void schema_migrate(struct db *db, const char *const *steps, int count)
{
    int64_t format = db_run(db, "PRAGMA user_version", "");
    if (format == count)
        return;
    db_script(db, "BEGIN IMMEDIATE");
    for (int64_t step = format; step < count; step++)
        db_script(db, steps[step]);
    g_autofree char *stamp =
        g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                        STORE_APPLICATION_ID, count);
    db_script(db, stamp);
    if (db->error)
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
}
