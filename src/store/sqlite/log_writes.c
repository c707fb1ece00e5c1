#include "log_writes.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

enum { GATHERED_BYTES = 127 * 1024 }; /* SQLite's own VFS writes less than 128 KiB at once */

/* It follows the real file, whose methods it keeps but for those that must see the writes. */
struct gathered {
    const sqlite3_io_methods *real;
    sqlite3_io_methods methods;
    sqlite3_int64 offset;
    int size;
    char *bytes;
};

static sqlite3_vfs *real_vfs;

static struct gathered *gathered_of(sqlite3_file *file)
{
    return (struct gathered *)((char *)file + real_vfs->szOsFile);
}

static int flush(sqlite3_file *file)
{
    struct gathered *gathered = gathered_of(file);
    int size = gathered->size;
    gathered->size = 0;
    return size ? gathered->real->xWrite(file, gathered->bytes, size, gathered->offset) : SQLITE_OK;
}

static int log_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    struct gathered *gathered = gathered_of(file);
    bool follows = offset == gathered->offset + gathered->size;
    int result = follows && gathered->size + size <= GATHERED_BYTES ? SQLITE_OK : flush(file);
    if (result != SQLITE_OK)
        return result;
    g_assert(size <= GATHERED_BYTES); /* a page has at most 64 KiB */
    gathered->offset = offset - gathered->size;
    memcpy(gathered->bytes + gathered->size, bytes, size);
    gathered->size += size;
    return SQLITE_OK;
}

static int log_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    return flush(file) ?: gathered_of(file)->real->xRead(file, bytes, size, offset);
}

static int log_sync(sqlite3_file *file, int flags)
{
    return flush(file) ?: gathered_of(file)->real->xSync(file, flags);
}

static int log_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    return flush(file) ?: gathered_of(file)->real->xTruncate(file, size);
}

static int log_size(sqlite3_file *file, sqlite3_int64 *size)
{
    return flush(file) ?: gathered_of(file)->real->xFileSize(file, size);
}

/* What is left over belongs to no commit. */
static int log_close(sqlite3_file *file)
{
    g_free(gathered_of(file)->bytes);
    return gathered_of(file)->real->xClose(file);
}

static int open_file(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *file,
                     int flags, int *granted)
{
    int result = real_vfs->xOpen(real_vfs, name, file, flags, granted);
    if (result != SQLITE_OK || !(flags & SQLITE_OPEN_WAL))
        return result;
    struct gathered *gathered = gathered_of(file);
    *gathered =
        (struct gathered){file->pMethods, *file->pMethods, .bytes = g_malloc(GATHERED_BYTES)};
    gathered->methods.xWrite = log_write;
    gathered->methods.xRead = log_read;
    gathered->methods.xSync = log_sync;
    gathered->methods.xTruncate = log_truncate;
    gathered->methods.xFileSize = log_size;
    gathered->methods.xClose = log_close;
    file->pMethods = &gathered->methods;
    return SQLITE_OK;
}

void log_writes_register(void)
{
    static sqlite3_vfs vfs;
    real_vfs = sqlite3_vfs_find(NULL);
    g_assert(real_vfs->szOsFile % _Alignof(struct gathered) == 0);
    vfs = *real_vfs;
    vfs.zName = LOG_WRITES_VFS;
    vfs.szOsFile += sizeof(struct gathered);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
}
