/* One SQLite connection. Statements are prepared once and found again by the address of their text,
 * so SQL must be a constant. The first failure sticks in `error`, and later calls do nothing. */
#pragma once

#include "sonde/store/store.h"

#include <sqlite3.h>
#include <stddef.h>

struct db {
    sqlite3 *handle;
    GArray *statements;
    GError *error;
    struct store *store;
    bool frees_space; /* set by a write that deletes, which may then spend the disk reserve */
};

struct db *db_open(const char *path, int flags); /* check its error */
struct db *db_open_through(const char *vfs, const char *path, int flags);
void db_close(struct db *db); /* accepts NULL */

/* Moves a sticking failure, if any, to *error. */
bool db_take_error(struct db *db, GError **error);
/* Records the failure, unless SQLite's result code is a success. */
bool db_check(struct db *db, int result);

/* Statements without parameters, not kept; any string will do. */
void db_script(struct db *db, const char *sql);

/* `types` has a letter for each parameter: i int, l int64_t, d double (NAN is NULL), t text and
 * b GBytes (either may be NULL). Text and bytes must outlive the statement's use. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...);
/* True on a row. A statement left before its last row needs sqlite3_reset(). Accepts NULL. */
bool db_step(struct db *db, sqlite3_stmt *statement);
/* Runs a statement to its end, and returns the first column of its first row, or 0. */
int64_t db_finish(struct db *db, sqlite3_stmt *statement);
#define db_run(db, ...) db_finish(db, db_query(db, __VA_ARGS__))

GBytes *db_column_bytes(sqlite3_stmt *statement, int column); /* a copy; NULL for NULL */

/* ---- Tables whose rows are structs ---- */

struct db_column {
    const char *name;
    char type; /* as in db_query(); or, held in the record itself, s for text and a for an array */
    size_t offset, size;
};

#define DB_TYPE(member) _Generic(member, int : 'i', int64_t : 'l', double : 'd', const char * : 't')
#define DB_COLUMN_AS(record, member, name)                                                         \
    {                                                                                              \
        name, DB_TYPE(((struct record *)0)->member), offsetof(struct record, member)               \
    }
#define DB_INLINE_COLUMN(record, member, name, type)                                               \
    {                                                                                              \
        name, type, offsetof(struct record, member), sizeof(((struct record *)0)->member)          \
    }
#define DB_COLUMN(record, member) DB_COLUMN_AS(record, member, #member)

// NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes none
#define DB_RHYTHM_COLUMNS(record, member)                                                          \
    DB_COLUMN_AS(record, member.longest, "longest_gap"),                                           \
        DB_COLUMN_AS(record, member.usual, "usual_gap"),                                           \
        DB_COLUMN_AS(record, member.watched, "watched")
// NOLINTEND(bugprone-macro-parentheses)

struct db_table {
    const char *name;
    bool replaces;                   /* a row with the same key, instead of failing */
    const struct db_column *columns; /* ends with a NULL name */
};

void db_insert(struct db *db, const struct db_table *table, const void *record);
/* The same for an array of records, each of `size` bytes. */
void db_insert_all(struct db *db, const struct db_table *table, const void *records, size_t size,
                   size_t count);
/* SELECT the table's columns FROM it, followed by `rest`. */
sqlite3_stmt *db_select(struct db *db, const struct db_table *table, const char *rest,
                        const char *types, ...);
/* db_step() into a record, whose strings last until the next step. */
bool db_next(struct db *db, sqlite3_stmt *statement, const struct db_table *table, void *record);

/* Calls visit(&row, data) for the rows of db_select(db, table, ...), until it returns false. */
#define DB_VISIT(record, visit, data, db, table, ...)                                              \
    do {                                                                                           \
        struct record row = {0};                                                                   \
        sqlite3_stmt *rows = db_select(db, table, __VA_ARGS__);                                    \
        while (db_next(db, rows, table, &row) && visit(&row, data))                                \
            ;                                                                                      \
        sqlite3_reset(rows);                                                                       \
    } while (0)

/* ---- The schema ---- */

/* Fails, changing nothing, unless the file is empty or one of ours that we can bring up to date. */
void schema_check(struct db *db, int newest_format);
/* Runs steps[format .. count - 1] in one transaction; step i makes format i + 1. */
void schema_migrate(struct db *db, const char *const *steps, int count);
extern const char *const schema_steps[STORE_FORMAT];
