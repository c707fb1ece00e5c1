#include "records.h"

enum { MOST_COLUMNS = 60 };
static const char pointer_type[] = "records";

struct cursor {
    sqlite3_vtab_cursor base;
    const struct db_column *columns;
    const char *record;
    size_t size, left;
};

static int declare(sqlite3 *handle, G_GNUC_UNUSED void *data, G_GNUC_UNUSED int argc,
                   G_GNUC_UNUSED const char *const *argv, sqlite3_vtab **table,
                   G_GNUC_UNUSED char **message)
{
    g_autoptr(GString) sql = g_string_new("CREATE TABLE records (");
    for (int i = 0; i < MOST_COLUMNS; i++)
        g_string_append_printf(sql, "c%d,", i);
    int result = sqlite3_declare_vtab(handle, g_string_append(sql, "array HIDDEN)")->str);
    if (result != SQLITE_OK)
        return result;
    sqlite3_vtab_config(handle, SQLITE_VTAB_DIRECTONLY); /* not from an archive's schema */
    *table = g_new0(sqlite3_vtab, 1);
    return SQLITE_OK;
}

static int forget(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

/* The one constraint is the function's argument. */
static int plan(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_index_info *index)
{
    if (index->nConstraint != 1 || !index->aConstraint->usable)
        return SQLITE_CONSTRAINT;
    index->aConstraintUsage->argvIndex = 1;
    index->aConstraintUsage->omit = true;
    return SQLITE_OK;
}

static int open_cursor(G_GNUC_UNUSED sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    *cursor = (sqlite3_vtab_cursor *)g_new0(struct cursor, 1);
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    g_free(cursor);
    return SQLITE_OK;
}

static int start(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int number,
                 G_GNUC_UNUSED const char *name, G_GNUC_UNUSED int argc, sqlite3_value **argv)
{
    const struct records *records = sqlite3_value_pointer(*argv, pointer_type);
    if (!records)
        return SQLITE_MISUSE;
    *(struct cursor *)base = (struct cursor){*base, records->table->columns, records->first,
                                             records->size, records->count};
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    cursor->record += cursor->size;
    cursor->left--;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->left == 0;
}

/* A result is NULL unless it is set. */
static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int index)
{
    const struct cursor *cursor = (struct cursor *)base;
    const struct db_column *column = &cursor->columns[index];
    const void *field = cursor->record + column->offset;
    switch (column->type) {
    case 'i':
        sqlite3_result_int(result, *(const int *)field);
        break;
    case 'l':
        sqlite3_result_int64(result, *(const int64_t *)field);
        break;
    case 'd':
        sqlite3_result_double(result, *(const double *)field);
        break;
    case 's':
        sqlite3_result_text(result, field, -1, SQLITE_STATIC);
        break;
    case 'a':
        sqlite3_result_blob64(result, field, column->size, SQLITE_STATIC);
        break;
    default:
        if (*(const char *const *)field)
            sqlite3_result_text(result, *(const char *const *)field, -1, SQLITE_STATIC);
    }
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)((struct cursor *)base)->left;
    return SQLITE_OK;
}

int records_register(sqlite3 *handle)
{
    static const sqlite3_module module = {
        .xConnect = declare,
        .xDisconnect = forget,
        .xBestIndex = plan,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start,
        .xNext = advance,
        .xEof = is_at_end,
        .xColumn = give_column,
        .xRowid = give_rowid,
    };
    return sqlite3_create_module(handle, "records", &module, NULL);
}

int records_bind(sqlite3_stmt *statement, int index, const struct records *records)
{
    return sqlite3_bind_pointer(statement, index, (void *)records, pointer_type, NULL);
}
