/* A session's rows, copied between a store and an archive. The tables and their columns are read
 * from the store's own schema, so a table added later is carried without a word here. */
#include "copies.h"

#include "sonde/base/files.h"
#include "sonde/model/tracker.h"
#include "sonde/store/archive.h"

#include <glib/gstdio.h>

enum { BATCH_VALUES = 32768, BATCH_BYTES = 1 << 20 }; /* a few milliseconds of the writer */

/* No session's name has a slash. Having no progress row yet, it is not listed either. */
#define STAGING_PREFIX "/importing/"

/* Rows on their way. A write may be run twice, so they cannot come straight from a cursor. */
struct batch {
    char *insert; /* whose first parameter is the session */
    int columns;
    GPtrArray *values;
    int64_t session;
};

struct import {
    struct store *store;
    char *name, *staging_name;
    struct batch batch; /* at the end, the progress row */
};

typedef bool batch_sink(struct batch *batch, void *destination, GError **error);

static sqlite3_value *copy_value(const sqlite3_value *value)
{
    sqlite3_value *copy = sqlite3_value_dup(value);
    if (!copy)
        g_error("no memory for a value");
    return copy;
}

static void free_value(void *value)
{
    sqlite3_value_free(value);
}

static void batch_clear(struct batch *batch)
{
    g_clear_pointer(&batch->insert, g_free);
    g_clear_pointer(&batch->values, g_ptr_array_unref);
}

static sqlite3_stmt *prepare_once(struct db *db, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!db->error)
        db_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL));
    return statement;
}

static void insert_batch(struct db *db, void *data)
{
    const struct batch *batch = data;
    sqlite3_stmt *insert = prepare_once(db, batch->insert);
    for (guint i = 0; i < batch->values->len && !db->error; i += batch->columns) {
        sqlite3_bind_int64(insert, 1, batch->session);
        for (int c = 0; c < batch->columns; c++) {
            const sqlite3_value *value = batch->values->pdata[i + c];
            if (value)
                sqlite3_bind_value(insert, c + 2, value);
            else
                sqlite3_bind_null(insert, c + 2);
        }
        db_step(db, insert);
    }
    sqlite3_finalize(insert);
}

/* Pairs of a table's name and its columns but `session`. The sessions come first, as the other
 * rows refer to them, and the progress last. */
static GPtrArray *list_tables(struct db *db)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func(g_free);
    sqlite3_stmt *rows = db_query(
        db,
        "SELECT t.name, group_concat(nullif(c.name, 'session')) FROM sqlite_schema t,"
        " pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name"
        " HAVING sum(c.name = 'session') ORDER BY t.name <> 'sessions', t.name = 'progress'",
        "");
    while (db_step(db, rows))
        for (int c = 0; c < 2; c++)
            g_ptr_array_add(tables, g_strdup((const char *)sqlite3_column_text(rows, c)));
    return tables;
}

/* Hands the session's rows of one table to the sink, in batches. Without a sink they stay in it. */
static bool copy_table(struct db *from, int64_t session, char *const table[2], struct batch *batch,
                       batch_sink *sink, void *destination, GError **error)
{
    g_autofree char *select = g_strdup_printf("SELECT %s FROM %s WHERE session = %" G_GINT64_FORMAT,
                                              table[1], table[0], session);
    sqlite3_stmt *rows = prepare_once(from, select);
    GString *insert = g_string_new(NULL);
    g_string_printf(insert, "INSERT OR FAIL INTO %s (session, %s) VALUES (?", table[0], table[1]);
    batch_clear(batch);
    batch->columns = sqlite3_column_count(rows);
    for (int c = 0; c < batch->columns; c++)
        g_string_append(insert, ",?");
    batch->insert = g_string_free(g_string_append_c(insert, ')'), FALSE);
    batch->values = g_ptr_array_new_with_free_func(free_value);

    bool more = true, taken = true;
    while (more && taken) {
        size_t bytes = 0;
        g_ptr_array_set_size(batch->values, 0);
        while (batch->values->len < BATCH_VALUES && bytes < BATCH_BYTES &&
               (more = db_step(from, rows)))
            for (int c = 0; c < batch->columns; c++) {
                sqlite3_value *value = sqlite3_column_value(rows, c);
                int type = sqlite3_value_type(value);
                bytes +=
                    type == SQLITE_BLOB || type == SQLITE_TEXT ? sqlite3_value_bytes(value) : 0;
                g_ptr_array_add(batch->values, type == SQLITE_NULL ? NULL : copy_value(value));
            }
        taken = !sink || batch->values->len == 0 || sink(batch, destination, error);
    }
    sqlite3_finalize(rows);
    return taken && db_take_error(from, error);
}

/* An empty file in the store's directory, for the length of one export or import. */
typedef char Scratch;

static void scratch_free(char *path)
{
    g_unlink(path);
    g_free(path);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

static char *scratch_new(struct store *store, GError **error)
{
    char *path = file_begin(store_path(store), error);
    if (!path)
        (*error)->code = SONDE_ERROR_UNAVAILABLE;
    return path;
}

/* ---- Export ---- */

static bool into_archive(struct batch *batch, void *archive, GError **error)
{
    insert_batch(archive, batch);
    return db_take_error(archive, error);
}

static bool write_archive(struct db *from, int64_t session, const char *path, GError **error)
{
    if (!db_run(from, "SELECT name NOT NULL FROM sessions WHERE session = ?", "l", session))
        return db_take_error(from, error) &&
               fail(error, SONDE_ERROR_NOT_FOUND, "the session has been deleted");
    g_autoptr(Db) archive = db_open_draft(path);
    schema_migrate(archive, schema_steps, STORE_FORMAT);
    db_script(archive, "PRAGMA cache_size = -16384; BEGIN");
    g_autoptr(GPtrArray) tables = list_tables(from);
    struct batch batch = {.session = session};
    bool copied = true;
    for (guint t = 0; copied && t < tables->len; t += 2)
        copied = copy_table(from, session, (char **)&tables->pdata[t], &batch, into_archive,
                            archive, error);
    batch_clear(&batch);
    db_script(archive, "COMMIT");
    return copied && db_take_error(from, error) && db_take_error(archive, error);
}

GBytes *store_export(struct store *store, int64_t session, GError **error)
{
    g_autoptr(Scratch) path = scratch_new(store, error);
    if (!path)
        return NULL;
    struct db *from = store_begin_read(store);
    bool written = write_archive(from, session, path, error);
    store_end_read(from, NULL);
    g_autoptr(GMappedFile) file = written ? g_mapped_file_new(path, FALSE, error) : NULL;
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

/* ---- Import ---- */

static void refuse_archive(struct db *archive, const char *reason)
{
    if (!archive->error)
        archive->error = g_error_new_literal(SONDE_ERROR, SONDE_ERROR_INVALID, reason);
}

static int64_t choose_session(struct db *archive, const char *which, const char *name)
{
    int64_t session = db_run(archive,
                             "WITH listed AS (SELECT session, name FROM sessions JOIN progress"
                             " USING (session) WHERE name NOT NULL) SELECT session FROM listed"
                             " WHERE name = coalesce(?1, ?2)"
                             " OR (?1 IS NULL AND (SELECT count(*) FROM listed) = 1)",
                             "tt", which, name);
    g_autofree char *reason = g_strdup_printf("it has no session '%s'", which ?: name);
    if (!session)
        refuse_archive(archive, reason);
    return session;
}

/* The daemon trusts what it reads from its own store: these are the things that it indexes by. */
static void check_rows(struct db *archive, int64_t session)
{
    static const char any_fault[] =
        "SELECT EXISTS (SELECT 1 FROM progress p WHERE session = ?1 AND (state NOT BETWEEN 0 AND ?2"
        "  OR coalesce(last_key, -1) < (SELECT coalesce(max(key), 0) FROM readings"
        "  WHERE session = ?1)))"
        " OR EXISTS (SELECT 1 FROM readings WHERE session = ?1 AND (status NOT BETWEEN 0 AND ?3"
        "  OR former NOT BETWEEN 0 AND ?7 OR NOT abs(value) <= 1e100 OR NOT abs(time) < 1e12))"
        " OR EXISTS (SELECT 1 FROM amendments a JOIN progress p USING (session) WHERE session = ?1"
        "  AND (coalesce(a.last_key, -1) NOT BETWEEN 0 AND p.last_key OR outdated IS NOT 1"
        "  OR number NOT BETWEEN 1 AND coalesce(amendments, 0)))"
        " OR EXISTS (SELECT 1 FROM table_imports i JOIN progress p USING (session)"
        "  WHERE session = ?1 AND (coalesce(first_key, 0) NOT BETWEEN 1 AND coalesce(i.last_key, 0)"
        "  OR i.last_key > p.last_key OR number NOT BETWEEN 1 AND coalesce(imports, 0)))"
        " OR EXISTS (SELECT 1 FROM progress WHERE session = ?1 AND (amendments NOT BETWEEN 0"
        "  AND 1e15 OR imports NOT BETWEEN 0 AND 1e15 OR expired NOT BETWEEN 0 AND 1e15))"
        " OR EXISTS (SELECT 1 FROM nodes WHERE session = ?1 AND lease_reason NOT BETWEEN 0 AND ?4)"
        " OR EXISTS (SELECT 1 FROM sensors WHERE session = ?1"
        "  AND (suspicion NOT BETWEEN 0 AND ?5 OR verdict NOT BETWEEN 0 AND ?6))"
        " OR EXISTS (SELECT 1 FROM bands WHERE session = ?1 AND (ending NOT BETWEEN 0 AND ?10"
        "  OR NOT abs(since) < 1e12 OR NOT until - since BETWEEN 0 AND 1e12 OR NOT abs(value) <= "
        "1e100"
        "  OR delta NOT BETWEEN 1e-100 AND 1e100 OR sample_interval NOT BETWEEN 1e-3 AND heartbeat"
        "  OR NOT heartbeat < 1e12))"
        " OR (SELECT count(*) NOT BETWEEN 1 AND ?8 OR min(number) < 0 OR max(number) > ?8"
        "  OR count(DISTINCT name) < count(*) OR max(name GLOB '*[^-A-Za-z0-9._]*')"
        "  OR max(length(name) NOT BETWEEN 1 AND ?9) OR max(state NOT BETWEEN 0 AND ?2)"
        "  OR max(expired NOT BETWEEN 0 AND 1e15 OR stored NOT BETWEEN 0 AND 1e15)"
        "  OR coalesce(max(outdated), 0) < (SELECT outdated FROM progress WHERE session = ?1)"
        "  FROM quantities WHERE session = ?1)"
        " OR EXISTS (SELECT 1 FROM messages WHERE session = ?1 AND (length(body) = 0 OR number < 1"
        "  OR NOT abs(time) < 1e12 OR NOT abs(received) < 1e12))"
        " OR EXISTS (SELECT 1 FROM alerts JOIN progress USING (session) WHERE session = ?1"
        "  AND (number NOT BETWEEN 1 AND coalesce(last_alert, 0) OR NOT abs(opened) < 1e12"
        "  OR NOT abs(changed) < 1e12 OR NOT abs(resolved) < 1e12 OR NOT json_valid(evidence)))"
        " OR EXISTS (SELECT 1 FROM progress WHERE session = ?1"
        "  AND (last_alert NOT BETWEEN 0 AND 1e15 OR alert_news NOT BETWEEN 0 AND 1e15))"
        " OR NOT EXISTS (SELECT 1 FROM sessions s JOIN graphs g USING (session) WHERE session = ?1"
        "  AND version = graph_version AND s.node_count = g.node_count AND json_valid(settings))";
    if (db_run(archive, any_fault, "liiiiiiiii", session, SESSION_PAUSED, READING_STATUS_COUNT - 1,
               REASON_COUNT - 1, SUSPICION_COUNT - 1, VERDICT_COUNT - 1, READING_WRONG_CLOCK,
               SESSION_KNOWN_QUANTITIES, QUANTITY_MAX_NAME, BAND_END_COUNT - 1))
        refuse_archive(archive, "its rows contradict each other");
}

static bool into_store(struct batch *batch, void *store, GError **error)
{
    return store_write(store, insert_batch, batch, error);
}

/* The archive's row of `sessions` goes in under a new number, and a name that hides it. */
struct staging {
    struct import *import;
    int64_t from;
    struct session_record record;
    GError *error;
};

static void save_staged(struct db *db, void *data)
{
    struct staging *staging = data;
    staging->import->batch.session = db_save_session(db, &staging->record);
}

static bool stage(const struct session_record *record,
                  G_GNUC_UNUSED const struct progress *progress,
                  G_GNUC_UNUSED const GArray *quantities, void *data)
{
    struct staging *staging = data;
    if (record->session != staging->from)
        return true;
    staging->record = *record;
    staging->record.session = 0;
    staging->record.name = staging->import->staging_name;
    store_write(staging->import->store, save_staged, staging, &staging->error);
    return false;
}

static bool copy_in(struct import *import, struct db *archive, const char *which, GError **error)
{
    sqlite3_db_config(archive->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(archive->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    db_verify(archive);
    schema_migrate(archive, schema_steps, STORE_FORMAT);
    struct staging staging = {import, choose_session(archive, which, import->name)};
    check_rows(archive, staging.from);
    db_each_session(archive, NULL, stage, &staging);
    if (staging.error) {
        g_propagate_error(error, staging.error);
        return false;
    }
    struct db *own = store_begin_read(import->store);
    g_autoptr(GPtrArray) tables = list_tables(own);
    bool copied = store_end_read(own, error) && db_take_error(archive, error);
    for (guint t = 2; copied && t < tables->len; t += 2)
        copied = copy_table(archive, staging.from, (char **)&tables->pdata[t], &import->batch,
                            t + 2 < tables->len ? into_store : NULL, import->store, error);
    return copied;
}

struct import *store_import(struct store *store, GBytes *bytes, const char *which, const char *name,
                            GError **error)
{
    g_autoptr(Scratch) path = scratch_new(store, error);
    if (!path)
        return NULL;
    if (!g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                  (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_NONE, 0600,
                                  NULL)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_UNAVAILABLE,
                    "the archive cannot be kept on disk");
        return NULL;
    }
    g_autofree char *unique = g_uuid_string_random();
    struct import *import = g_new(struct import, 1);
    *import = (struct import){store, g_strdup(name), g_strconcat(STAGING_PREFIX, unique, NULL)};
    g_autoptr(Db) archive = db_open_draft(path);
    if (copy_in(import, archive, which, error))
        return import;
    if ((*error)->code != SONDE_ERROR_UNAVAILABLE) { /* SQLite's complaints are about the archive */
        (*error)->code = SONDE_ERROR_INVALID;
        g_prefix_error(error, "the archive cannot be loaded: ");
    }
    import_free(import);
    return NULL;
}

void db_publish_import(struct db *db, void *data)
{
    struct import *import = data;
    insert_batch(db, &import->batch);
    db_run(db, "UPDATE sessions SET name = ? WHERE session = ?", "tl", import->name,
           import->batch.session);
    db_announce_alerts(db, import->batch.session);
}

static void forget_staged(struct db *db, void *pattern)
{
    db_run(db, "UPDATE sessions SET name = NULL WHERE name GLOB ?", "t", pattern);
}

void import_free(struct import *import)
{
    /* If this fails, the next start tries again. */
    if (import->batch.session &&
        store_write(import->store, forget_staged, import->staging_name, NULL))
        store_purge(import->store, NULL);
    batch_clear(&import->batch);
    g_free(import->name);
    g_free(import->staging_name);
    g_free(import);
}

bool store_forget_imports(struct store *store, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(store_path(store));
    g_autofree char *base = g_path_get_basename(store_path(store));
    g_autofree char *prefix = g_strconcat(base, FILE_DRAFT_MARK, NULL);
    g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_str_has_prefix(name, prefix))
            scratch_free(g_build_filename(directory, name, NULL));
    return store_write(store, forget_staged, STAGING_PREFIX "*", error);
}
