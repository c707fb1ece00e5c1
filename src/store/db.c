#include "db.h"
#include "sqlite/log_writes.h"
#include "sqlite/records.h"

#include <math.h>

/* A prepared statement: plain SQL, a table's INSERT, or a table's SELECT with its clauses. */
struct prepared {
    const struct db_table *table;
    const char *text;
    sqlite3_stmt *statement;
};

/* Counting its memory makes every allocation of SQLite's, on every thread, take one lock. */
static void *configure(void *unused)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, false);
    log_writes_register();
    return unused;
}

struct db *db_open(const char *path, int flags)
{
    return db_open_through(NULL, path, flags);
}

struct db *db_open_through(const char *vfs, const char *path, int flags)
{
    static GOnce configured = G_ONCE_INIT;
    g_once(&configured, configure, NULL);
    struct db *db = g_new0(struct db, 1);
    db->statements = g_array_new(false, false, sizeof(struct prepared));
    if (db_check(db, sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, vfs)) &&
        db_check(db, records_register(db->handle)))
        sqlite3_busy_timeout(db->handle, 5000);
    return db;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    for (unsigned i = 0; i < db->statements->len; i++)
        sqlite3_finalize(g_array_index(db->statements, struct prepared, i).statement);
    g_array_unref(db->statements);
    sqlite3_close(db->handle);
    g_clear_error(&db->error);
    g_free(db);
}

bool db_take_error(struct db *db, GError **error)
{
    if (!db->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}

bool db_check(struct db *db, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    int kind = result & 0xff;
    bool temporary = kind == SQLITE_FULL || kind == SQLITE_IOERR || kind == SQLITE_BUSY ||
                     kind == SQLITE_NOMEM || kind == SQLITE_CANTOPEN || kind == SQLITE_READONLY;
    if (!db->error)
        db->error =
            g_error_new(SONDE_ERROR, temporary ? SONDE_ERROR_UNAVAILABLE : SONDE_ERROR_INTERNAL,
                        "storage failed: %s", sqlite3_errmsg(db->handle));
    return false;
}

void db_script(struct db *db, const char *sql)
{
    if (!db->error)
        db_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

static char *compose(const struct db_table *table, const char *text)
{
    if (!table)
        return g_strdup(text);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    for (int i = 0; table->columns[i].name; i++) {
        g_string_append_printf(names, ",%s", table->columns[i].name);
        g_string_append_printf(fields, ",c%d", i);
    }
    if (text)
        return g_strdup_printf("SELECT %s FROM %s %s", names->str + 1, table->name, text);
    /* Any failure undoes the whole transaction, so no statement needs a journal of its own. */
    return g_strdup_printf("INSERT OR %s INTO %s (%s) SELECT %s FROM records(?)",
                           table->replaces ? "REPLACE" : "FAIL", table->name, names->str + 1,
                           fields->str + 1);
}

static sqlite3_stmt *prepare(struct db *db, const struct db_table *table, const char *text)
{
    if (db->error)
        return NULL;
    for (unsigned i = 0; i < db->statements->len; i++) {
        const struct prepared *known = &g_array_index(db->statements, struct prepared, i);
        if (known->table == table && known->text == text)
            return known->statement;
    }
    g_autofree char *sql = compose(table, text);
    struct prepared new = {table, text, NULL};
    if (db_check(db, sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                        &new.statement, NULL)))
        g_array_append_val(db->statements, new);
    return new.statement;
}

static int bind_bytes(sqlite3_stmt *statement, int index, GBytes *bytes)
{
    if (!bytes)
        return sqlite3_bind_null(statement, index);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return sqlite3_bind_blob64(statement, index, size ? data : "", size, SQLITE_STATIC);
}

static int bind_argument(sqlite3_stmt *statement, int index, char type, va_list *arguments)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(statement, index, va_arg(*arguments, int));
    case 'l':
        return sqlite3_bind_int64(statement, index, va_arg(*arguments, int64_t));
    case 'd':
        return sqlite3_bind_double(statement, index, va_arg(*arguments, double));
    case 't':
        return sqlite3_bind_text(statement, index, va_arg(*arguments, const char *), -1,
                                 SQLITE_STATIC);
    default:
        return bind_bytes(statement, index, va_arg(*arguments, GBytes *));
    }
}

static sqlite3_stmt *bind_all(struct db *db, sqlite3_stmt *statement, const char *types,
                              va_list *arguments)
{
    for (int i = 0; statement && types[i]; i++)
        if (!db_check(db, bind_argument(statement, i + 1, types[i], arguments)))
            return NULL;
    return statement;
}

sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *statement = bind_all(db, prepare(db, NULL, sql), types, &arguments);
    va_end(arguments);
    return statement;
}

sqlite3_stmt *db_select(struct db *db, const struct db_table *table, const char *rest,
                        const char *types, ...)
{
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *statement = bind_all(db, prepare(db, table, rest), types, &arguments);
    va_end(arguments);
    return statement;
}

bool db_step(struct db *db, sqlite3_stmt *statement)
{
    if (!statement)
        return false;
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    db_check(db, result);
    sqlite3_reset(statement);
    return false;
}

int64_t db_finish(struct db *db, sqlite3_stmt *statement)
{
    if (!db_step(db, statement))
        return 0;
    int64_t first = sqlite3_column_int64(statement, 0);
    while (db_step(db, statement))
        ;
    return first;
}

GBytes *db_column_bytes(sqlite3_stmt *statement, int column)
{
    if (sqlite3_column_type(statement, column) == SQLITE_NULL)
        return NULL;
    const void *data = sqlite3_column_blob(statement, column);
    return g_bytes_new(data, sqlite3_column_bytes(statement, column));
}

void db_insert_all(struct db *db, const struct db_table *table, const void *records, size_t size,
                   size_t count)
{
    struct records all = {table, records, size, count};
    sqlite3_stmt *statement = count ? prepare(db, table, NULL) : NULL;
    if (statement && db_check(db, records_bind(statement, 1, &all)))
        db_step(db, statement);
}

void db_insert(struct db *db, const struct db_table *table, const void *record)
{
    db_insert_all(db, table, record, 0, 1);
}

/* One of another size reads as zeros. */
static void read_array(sqlite3_value *value, void *array, size_t size)
{
    const void *stored = sqlite3_value_blob(value);
    if ((size_t)sqlite3_value_bytes(value) == size)
        memcpy(array, stored, size);
    else
        memset(array, 0, size);
}

/* A connection has one thread at a time and no mutex, so its values can be read directly. */
bool db_next(struct db *db, sqlite3_stmt *statement, const struct db_table *table, void *record)
{
    if (!db_step(db, statement))
        return false;
    for (int i = 0; table->columns[i].name; i++) {
        void *field = (char *)record + table->columns[i].offset;
        switch (table->columns[i].type) {
        case 'i':
            *(int *)field = sqlite3_column_int(statement, i);
            break;
        case 'l':
            *(int64_t *)field = sqlite3_column_int64(statement, i);
            break;
        case 'd': {
            sqlite3_value *value = sqlite3_column_value(statement, i);
            *(double *)field =
                sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
            break;
        }
        case 's':
            g_strlcpy(field, (const char *)sqlite3_column_text(statement, i) ?: "",
                      table->columns[i].size);
            break;
        case 'a':
            read_array(sqlite3_column_value(statement, i), field, table->columns[i].size);
            break;
        default:
            *(const char **)field = (const char *)sqlite3_column_text(statement, i);
        }
    }
    return true;
}
