/* Copies of a store: backups of all of it, and archives of one session. Both are databases with the
 * store's own schema, so old ones are migrated like any store, and a session can be taken from a
 * backup as well as from an archive. */
#pragma once

#include "sonde/store/records.h"

#define ARCHIVE_TYPE "application/vnd.sqlite3"

/* Copies one committed state of a database that may be in use, and verifies the copy. */
bool store_back_up(const char *database, const char *copy, GError **error);

/* Puts a verified copy of `backup` in the place of `database`, which no daemon may be using. What
 * was there is kept under the name `set_aside`. */
bool store_restore(const char *backup, const char *database, const char *set_aside, GError **error);

/* One committed state of a session, as the bytes of a database file. */
GBytes *store_export(struct store *store, int64_t session, GError **error);

/* A session on its way into the store, where nothing sees it until db_publish_import(). */
struct import;

/* Copies in short transactions. `which` names a session of the archive, or is NULL for its only
 * one, or for the one called `name` if there are several. */
struct import *store_import(struct store *store, GBytes *archive, const char *which,
                            const char *name, GError **error);
store_writer db_publish_import;          /* its data is the import */
void import_free(struct import *import); /* removes the rows if they were not published */

/* Removes what imports left behind when the daemon died. Call before any can start. */
bool store_forget_imports(struct store *store, GError **error);

/* Deletes periodic snapshots so that older ones stand further apart. Adds to *deleted. */
bool store_thin_snapshots(struct store *store, int64_t session, double now, int *deleted,
                          GError **error);
