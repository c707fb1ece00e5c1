/* What each kind of amendment makes of a reading; and the imports, which one of them undoes. */
#include "db.h"
#include "sonde/store/amendment_records.h"

#define COLUMN(member) DB_COLUMN(amendment, member)
static const struct db_column amendment_columns[] = {
    COLUMN(session),
    COLUMN(number),
    COLUMN(kind),
    COLUMN(first_key),
    COLUMN(last_key),
    DB_COLUMN_AS(amendment, from, "first_time"),
    DB_COLUMN_AS(amendment, to, "last_time"),
    DB_INLINE_COLUMN(amendment, node, "node", 's'),
    DB_INLINE_COLUMN(amendment, id, "id", 's'),
    COLUMN(quantity),
    DB_INLINE_COLUMN(amendment, ranges, "ranges", 'a'),
    COLUMN(present),
    COLUMN(next_key),
    {NULL},
};
#undef COLUMN
static const struct db_table amendments_table = {"amendments", true, amendment_columns};

void db_save_amendment(struct db *db, const struct amendment *amendment)
{
    db_insert(db, &amendments_table, amendment);
}

void db_delete_amendment(struct db *db, const struct amendment *amendment)
{
    db_run(db, "DELETE FROM amendments WHERE session = ? AND number = ?", "ll", amendment->session,
           amendment->number);
}

GArray *db_read_amendments(struct db *db, int64_t session)
{
    GArray *all = NULL;
    sqlite3_stmt *rows =
        db_select(db, &amendments_table, "WHERE session = ? ORDER BY number", "l", session);
    for (struct amendment row; db_next(db, rows, &amendments_table, &row);) {
        all = all ? all : g_array_new(false, false, sizeof row);
        g_array_append_val(all, row);
    }
    return all;
}

static bool has_key(const struct amendment *amendment, int64_t key)
{
    return key >= amendment->first_key && key <= amendment->last_key;
}

bool amendment_selects(const struct amendment *amendment, const struct reading_record *reading)
{
    return has_key(amendment, reading->key) && reading->time >= amendment->from &&
           reading->time <= amendment->to &&
           (!*amendment->node || g_str_equal(amendment->node, reading->node)) &&
           (!*amendment->id || g_strcmp0(amendment->id, reading->id) == 0) &&
           (amendment->quantity == QUANTITY_ANY || amendment->quantity == reading->quantity);
}

static int within_range(const struct amendment *amendment, const struct reading_record *reading,
                        int status)
{
    const struct valid_range *range = amendment->ranges, *end = range + SESSION_MAX_QUANTITIES;
    while (range < end && range->quantity != reading->quantity)
        range++;
    if (range == end) /* dropped: it is held to a range when it is added again */
        return status;
    if (!(reading->value < range->least || reading->value > range->most))
        return status == READING_OUT_OF_RANGE ? READING_IN_MAP : status;
    return status <= READING_HELD && !(reading->flags & READING_TRUSTED) ? READING_OUT_OF_RANGE
                                                                         : status;
}

/* The valid range may have changed while the reading was away. */
static void bring_back(const struct amendment *amendment, struct reading_record *reading)
{
    reading->status = within_range(amendment, reading, reading->former);
    reading->former = READING_IN_MAP;
    reading->replaced_by = 0;
}

/* If the import's reading has been replaced in its turn, this one now yields to that. */
static void undo_replacement(struct db *db, const struct amendment *amendment,
                             struct reading_record *reading)
{
    reading->replaced_by =
        db_run(db, "SELECT replaced_by FROM readings WHERE session = ? AND key = ?", "ll",
               reading->session, reading->replaced_by);
    if (!reading->replaced_by)
        bring_back(amendment, reading);
}

bool amendment_apply(struct db *db, const struct amendment *amendment,
                     struct reading_record *reading)
{
    int before = reading->status, kind = amendment->kind;
    if (reading->key < amendment->next_key)
        return false;
    if (kind == AMEND_UNDO && before == READING_REPLACED &&
        has_key(amendment, reading->replaced_by)) {
        undo_replacement(db, amendment, reading);
        return true;
    }
    if (!amendment_selects(amendment, reading))
        return false;

    if (kind == AMEND_RETRACT && reading_stands(reading)) {
        reading->former = before;
        reading->status = READING_RETRACTED;
    } else if (kind == AMEND_RESTORE && before == READING_RETRACTED) {
        bring_back(amendment, reading);
    } else if (kind == AMEND_ACCEPT && before != READING_IN_MAP && reading_stands(reading) &&
               reading->time <= amendment->present) {
        reading->status = READING_IN_MAP;
        reading->flags |= READING_TRUSTED;
    } else if (kind == AMEND_RANGE) {
        reading->status = within_range(amendment, reading, before);
    } else if (kind == AMEND_UNDO) {
        reading->status = READING_UNDONE;
        reading->id = NULL; /* so that the file can be imported again */
    }
    return reading->status != before;
}

#define REWRITE(more)                                                                              \
    "UPDATE OR FAIL readings SET status = ?, former = ?, flags = ?, replaced_by = ?" more          \
    " WHERE session = ? AND key = ?"

void db_rewrite_reading(struct db *db, const struct reading_record *amended)
{
    db_run(db, amended->status == READING_UNDONE ? REWRITE(", id = NULL") : REWRITE(""), "iiilll",
           amended->status, amended->former, amended->flags, amended->replaced_by, amended->session,
           amended->key);
}

/* ---- Imports ---- */

#define COLUMN(member) DB_COLUMN(table_import, member)
static const struct db_column import_columns[] = {
    COLUMN(session),  COLUMN(number),     COLUMN(first_key),
    COLUMN(last_key), COLUMN(received),   COLUMN(name),
    COLUMN(actor),    COLUMN(first_time), COLUMN(last_time),
    COLUMN(replaced), COLUMN(complete),   COLUMN(undone),
    {NULL},
};
static const struct db_table imports_table = {"table_imports", true, import_columns};

void db_save_table_import(struct db *db, const struct table_import *record)
{
    db_insert(db, &imports_table, record);
}

void db_mark_import_undone(struct db *db, const struct table_import *record)
{
    db_run(db, "UPDATE table_imports SET undone = ? WHERE session = ? AND number = ?", "dll",
           record->undone, record->session, record->number);
}

void db_each_table_import(struct db *db, int64_t session, int64_t last, table_import_visitor *visit,
                          void *data)
{
    DB_VISIT(table_import, visit, data, db, &imports_table,
             "WHERE session = ? AND number <= ? ORDER BY number DESC", "ll", session, last);
}
