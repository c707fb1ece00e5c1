#include "copies.h"

#include "sonde/base/files.h"
#include "sonde/store/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

struct db *db_open_draft(const char *path)
{
    struct db *db = db_open(path, SQLITE_OPEN_READWRITE);
    db_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
                  "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON");
    return db;
}

void db_verify(struct db *db)
{
    schema_check(db, STORE_FORMAT);
    if (db_run(db, "PRAGMA user_version", "") == 0 && !db->error)
        db->error = g_error_new(SONDE_ERROR, SONDE_ERROR_INVALID, "it is empty");
    sqlite3_stmt *verdict = db_query(db, "PRAGMA integrity_check(1)", "");
    if (db_step(db, verdict) && g_strcmp0((const char *)sqlite3_column_text(verdict, 0), "ok") != 0)
        db->error = g_error_new(SONDE_ERROR, SONDE_ERROR_INVALID, "it is damaged: %s",
                                sqlite3_column_text(verdict, 0));
    sqlite3_reset(verdict);
}

/* In one step: a copy made in several would start again whenever the daemon wrote. */
static bool copy_pages(const char *from, const char *to, GError **error)
{
    if (access(from, R_OK) != 0)
        return fail(error, SONDE_ERROR_INVALID, "%s", g_strerror(errno));
    g_autoptr(Db) source = db_open(from, SQLITE_OPEN_READONLY);
    schema_check(source, STORE_FORMAT);
    if (!db_take_error(source, error))
        return false;
    g_autoptr(Db) copy = db_open_draft(to);
    sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", source->handle, "main");
    if (backup) {
        sqlite3_backup_step(backup, -1);
        sqlite3_backup_finish(backup);
    }
    db_check(copy, sqlite3_errcode(copy->handle));
    db_verify(copy);
    db_script(copy, "PRAGMA journal_mode = DELETE"); /* so that it is one file */
    return db_take_error(copy, error);
}

/* Returns the name of a verified copy of `from`, beside `destination`. */
static char *draft_copy(const char *from, const char *destination, GError **error)
{
    g_autofree char *draft = file_begin(destination, error);
    if (!draft || copy_pages(from, draft, error))
        return g_steal_pointer(&draft);
    g_prefix_error(error, "cannot copy %s: ", from);
    unlink(draft);
    return NULL;
}

bool store_back_up(const char *database, const char *copy, GError **error)
{
    if (access(copy, F_OK) == 0)
        return fail(error, SONDE_ERROR_CONFLICT, "%s exists, and is left as it is", copy);
    g_autofree char *draft = draft_copy(database, copy, error);
    return draft && file_publish(draft, copy, error);
}

/* The log goes with its database: left behind, it would be applied to the wrong file. */
static bool move_aside(const char *database, const char *set_aside, GError **error)
{
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *from = g_strconcat(database, suffixes[i], NULL);
        g_autofree char *to = g_strconcat(set_aside, suffixes[i], NULL);
        if (access(to, F_OK) == 0)
            return fail(error, SONDE_ERROR_CONFLICT, "%s exists, and is left as it is", to);
        if (rename(from, to) != 0 && errno != ENOENT)
            return fail_with_errno(error, "move", from);
    }
    return true;
}

bool store_restore(const char *backup, const char *database, const char *set_aside, GError **error)
{
    g_autofree char *draft = draft_copy(backup, database, error);
    if (!draft)
        return false;
    int lock = open(database, O_RDONLY | O_CLOEXEC);
    bool free_to_move = lock < 0 ? errno == ENOENT || fail_with_errno(error, "open", database)
                                 : flock(lock, LOCK_EX | LOCK_NB) == 0 ||
                                       fail(error, SONDE_ERROR_CONFLICT,
                                            "%s is in use: stop the daemon first", database);
    bool restored = free_to_move && move_aside(database, set_aside, error) &&
                    file_publish(draft, database, error);
    if (!restored)
        unlink(draft);
    if (lock >= 0)
        close(lock);
    return restored;
}
