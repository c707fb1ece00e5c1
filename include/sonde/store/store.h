/* The SQLite file: one writer that commits many sessions' work together, and a pool of readers.
 * Every function may be called from any thread. The rows themselves are in records.h. */
#pragma once

#include "sonde/base/error.h"

#include <stdint.h>

enum {
    STORE_APPLICATION_ID = 0x536f6e64, /* "Sond" */
    STORE_FORMAT = 2,
};

struct store;

/* One connection, lent for the length of a call. Code in src/store sees inside it (db.h). The first
 * failure sticks: later statements do nothing, and the call that lent the connection reports it. */
struct db;

/* Creates the file, private to its user, or migrates it. Refuses, untouched, a file that another
 * daemon holds, that another program made, or whose format is newer than STORE_FORMAT. */
struct store *store_open(const char *path, GError **error);
void store_close(struct store *store); /* accepts NULL */
typedef struct store Store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_path(const struct store *store);

/* Runs write(db, data) in a transaction, perhaps on another caller's thread, and returns once that
 * is durable. If it fails, none of it is stored. It runs again if another write fails beside it, so
 * it must not consume its data. A full or failing disk is SONDE_ERROR_UNAVAILABLE. */
typedef void store_writer(struct db *db, void *data);
bool store_write(struct store *store, store_writer *write, void *data, GError **error);
/* For a long write to ask: whether another waits for it to end, in its commit or the next. */
bool store_is_awaited(struct store *store);

/* Lends a read-only connection that sees one committed state until it is given back. Keep it
 * briefly: the log cannot be reused past the oldest reader. */
struct db *store_begin_read(struct store *store);
bool store_end_read(struct db *db, GError **error); /* false if a statement failed */
/* The calling thread runs this before each read, to wait for writes that it has left to another.
 * NULL for none. */
void store_set_read_barrier(void (*barrier)(void));

struct store_statistics {
    uint64_t commits, writes, failed_writes; /* writes / commits is the size of a group */
    double commit_seconds;                   /* in all */
    int64_t cache_bytes;                     /* pages held in memory */
    bool failing;                            /* the last commit found the disk full or faulty */
};
struct store_statistics store_statistics(struct store *store);
