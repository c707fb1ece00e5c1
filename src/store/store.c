/* Group commit without a writer thread: a caller that finds the connection free leads, and commits
 * its own write with all that are waiting. A lone write thus costs no change of thread. */
#include "db.h"
#include "reserve.h"
#include "sqlite/log_writes.h"

#include "sonde/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    IDLE_READERS = 16,
    LOG_BYTES = 4500 * 1024, /* a little over the 1,000 pages at which SQLite reuses its log */
    LOG_PIECE = 64 * 1024,   /* Linux caches a write as one unit, and each sync walks all of it */
};

struct waiting_write {
    GList link;
    store_writer *write;
    void *data;
    GError *error;
    bool done;
    GCond wake; /* it is done, or it is to lead */
};

struct store {
    char *path;
    int lock_file;
    struct db *writer;              /* the leader's, */
    struct reserve reserve;         /* and these */
    int64_t most_pages, page_bytes; /* that the database can have by now */

    GMutex lock; /* guards what follows */
    GQueue waiting;
    unsigned group_size; /* of the leader; 0 if there is none */
    GPtrArray *idle_readers;
    struct store_statistics statistics;
};

static bool lock_file(struct store *store, GError **error)
{
    /* SQLite gives its log and index files the mode of this one. */
    store->lock_file = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->lock_file >= 0 && flock(store->lock_file, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return fail(error, SONDE_ERROR_CONFLICT, "it is in use by another sonde");
    return fail(error, SONDE_ERROR_INVALID, "%s", g_strerror(errno));
}

/* Syncing a file that has grown takes five times as long as syncing one that was overwritten, so
 * the log gets its full size at once. SQLite ignores what follows the last valid frame. It has no
 * setting for this, and blocks from fallocate() still need their metadata synced on first use. */
static void lengthen_log(const struct store *store)
{
    g_autofree char *path = g_strconcat(store->path, "-wal", NULL);
    int log = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (log < 0)
        return;
    static char zeros[LOG_PIECE];
    off_t missing = LOG_BYTES - lseek(log, 0, SEEK_END), left = missing;
    while (left > 0 && write(log, zeros, LOG_PIECE) == LOG_PIECE) /* a full disk is only slower */
        left -= LOG_PIECE;
    if (left < missing)
        fdatasync(log);
    close(log);
}

/* The database grows by no more than is written, so it is seldom measured. */
static void keep_reserve(struct store *store)
{
    struct db *db = store->writer;
    int written = 0, unused = 0;
    sqlite3_db_status(db->handle, SQLITE_DBSTATUS_CACHE_WRITE, &written, &unused, true);
    store->most_pages += written;
    if (store->page_bytes &&
        !reserve_is_due(&store->reserve, store->most_pages * store->page_bytes))
        return;
    store->most_pages = db_run(db, "PRAGMA page_count", "");
    store->page_bytes = db_run(db, "PRAGMA page_size", "");
    reserve_keep(&store->reserve, store->most_pages * store->page_bytes);
    db_take_error(db, NULL);
}

static bool is_unavailable(const GError *error)
{
    return g_error_matches(error, SONDE_ERROR, SONDE_ERROR_UNAVAILABLE);
}

static bool try_writer(struct store *store, const char *vfs)
{
    db_close(store->writer);
    struct db *db = store->writer = db_open_through(vfs, store->path, SQLITE_OPEN_READWRITE);
    db->store = store;
    schema_check(db, STORE_FORMAT);
    db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF;"
                  "PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY;"
                  "PRAGMA journal_size_limit = 67108864");
    schema_migrate(db, schema_steps, STORE_FORMAT);
    return !is_unavailable(db->error);
}

/* On a full disk there is no room for the log's index. If the reserve does not make any, the index
 * is kept in memory, where other processes cannot share it. */
static bool open_writer(struct store *store, GError **error)
{
    if (!try_writer(store, LOG_WRITES_VFS) &&
        !(reserve_spend(&store->reserve) && try_writer(store, LOG_WRITES_VFS)) &&
        try_writer(store, "unix-excl"))
        log_warning("database_not_shared", "hint",
                    "the disk is full; restart once it has room, or 'sonde backup' cannot read it");
    if (!db_take_error(store->writer, error))
        return false;
    keep_reserve(store);
    lengthen_log(store);
    return true;
}

struct store *store_open(const char *path, GError **error)
{
    g_autoptr(Store) store = g_new0(struct store, 1);
    store->path = g_canonicalize_filename(path, NULL);
    store->reserve = reserve_find(store->path);
    store->idle_readers = g_ptr_array_new();
    if (!lock_file(store, error) || !open_writer(store, error)) {
        g_prefix_error(error, "cannot open the database '%s': ", path);
        return NULL;
    }
    return g_steal_pointer(&store);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    for (unsigned i = 0; i < store->idle_readers->len; i++)
        db_close(store->idle_readers->pdata[i]);
    g_ptr_array_unref(store->idle_readers);
    db_close(store->writer);
    if (store->lock_file >= 0)
        close(store->lock_file); /* last: closing it drops SQLite's own locks on the file */
    g_free(store->reserve.path);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

/* One transaction for the writes from `first` up to, but without, `end`. */
static bool transact(struct db *db, GList *first, const GList *end, GError **error)
{
    db_run(db, "BEGIN IMMEDIATE", "");
    for (GList *link = first; link != end && !db->error; link = link->next) {
        struct waiting_write *waiting = link->data;
        waiting->write(db, waiting->data);
    }
    db_run(db, "COMMIT", "");
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    return db_take_error(db, error);
}

static void commit_alone(struct db *db, GList *link)
{
    struct waiting_write *waiting = link->data;
    db->frees_space = false;
    if (transact(db, link, link->next, &waiting->error) || !db->frees_space ||
        !is_unavailable(waiting->error))
        return;
    /* The log can begin again only once the database has taken all of it. */
    reserve_spend(&db->store->reserve);
    sqlite3_wal_checkpoint(db->handle, NULL);
    g_clear_error(&waiting->error);
    transact(db, link, link->next, &waiting->error);
}

static void commit_group(struct db *db, const GQueue *group)
{
    if (group->length > 1 && transact(db, group->head, NULL, NULL))
        return;
    for (GList *link = group->head; link; link = link->next) /* so that none fails for another */
        commit_alone(db, link);
}

static int64_t cache_bytes(struct db *db)
{
    int bytes = 0, unused = 0;
    sqlite3_db_status(db->handle, SQLITE_DBSTATUS_CACHE_USED, &bytes, &unused, false);
    return bytes;
}

/* Called and returns with the lock held. */
static void lead(struct store *store)
{
    GQueue group = store->waiting;
    g_queue_init(&store->waiting);
    store->group_size = group.length;
    g_mutex_unlock(&store->lock);

    int64_t start = g_get_monotonic_time();
    commit_group(store->writer, &group);
    keep_reserve(store);
    double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;

    g_mutex_lock(&store->lock);
    store->group_size = 0;
    if (store->waiting.head)
        g_cond_signal(&((struct waiting_write *)store->waiting.head->data)->wake);
    struct store_statistics *statistics = &store->statistics;
    statistics->commits++;
    statistics->cache_bytes = cache_bytes(store->writer);
    statistics->commit_seconds += seconds;
    statistics->writes += group.length;
    statistics->failing = false;
    for (GList *link = group.head; link; link = link->next) {
        struct waiting_write *waiting = link->data;
        statistics->failed_writes += waiting->error != NULL;
        statistics->failing |= is_unavailable(waiting->error);
        waiting->done = true;
        g_cond_signal(&waiting->wake);
    }
}

bool store_write(struct store *store, store_writer *write, void *data, GError **error)
{
    struct waiting_write waiting = {.link.data = &waiting, .write = write, .data = data};
    g_cond_init(&waiting.wake);
    g_mutex_lock(&store->lock);
    g_queue_push_tail_link(&store->waiting, &waiting.link);
    while (!waiting.done) {
        if (store->group_size)
            g_cond_wait(&waiting.wake, &store->lock);
        else
            lead(store);
    }
    g_mutex_unlock(&store->lock);
    g_cond_clear(&waiting.wake);
    if (waiting.error)
        g_propagate_error(error, waiting.error);
    return !waiting.error;
}

bool store_is_awaited(struct store *store)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&store->lock);
    return store->waiting.head || store->group_size > 1;
}

static _Thread_local void (*read_barrier)(void);

void store_set_read_barrier(void (*barrier)(void))
{
    read_barrier = barrier;
}

struct db *store_begin_read(struct store *store)
{
    if (read_barrier)
        read_barrier();
    g_mutex_lock(&store->lock);
    GPtrArray *idle = store->idle_readers;
    struct db *db = idle->len ? g_ptr_array_steal_index(idle, idle->len - 1) : NULL;
    g_mutex_unlock(&store->lock);
    if (!db) {
        db = db_open(store->path, SQLITE_OPEN_READONLY);
        db->store = store;
        db_script(db, "PRAGMA cache_size = -4096; PRAGMA temp_store = MEMORY");
    }
    db_run(db, "BEGIN", "");
    return db;
}

bool store_end_read(struct db *db, GError **error)
{
    struct store *store = db->store;
    db_run(db, "COMMIT", "");
    bool ok = db_take_error(db, error);
    g_mutex_lock(&store->lock);
    if (ok && store->idle_readers->len < IDLE_READERS)
        g_ptr_array_add(store->idle_readers, g_steal_pointer(&db));
    g_mutex_unlock(&store->lock);
    db_close(db);
    return ok;
}

struct store_statistics store_statistics(struct store *store)
{
    g_mutex_lock(&store->lock);
    struct store_statistics statistics = store->statistics;
    for (unsigned i = 0; i < store->idle_readers->len; i++)
        statistics.cache_bytes += cache_bytes(store->idle_readers->pdata[i]);
    g_mutex_unlock(&store->lock);
    return statistics;
}
