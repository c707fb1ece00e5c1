/* What backups and archives share. */
#pragma once

#include "../db.h"

typedef struct db Db;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

/* Opens a file that is still being made. It has no journal: a failure discards it whole. */
struct db *db_open_draft(const char *path);

/* Fails unless the file is a sonde database, of a format we know, and undamaged. */
void db_verify(struct db *db);
