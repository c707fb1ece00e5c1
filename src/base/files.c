#include "sonde/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool fail_with_errno(GError **error, const char *verb, const char *path)
{
    const char *reason = g_strerror(errno);
    return fail(error, SONDE_ERROR_INVALID, "cannot %s %s: %s", verb, path, reason);
}

int file_open_unnamed(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, ".sonde-spool-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 || unlink(path) == 0)
        return fd;
    close(fd);
    return -1;
}

char *file_begin(const char *path, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, FILE_DRAFT_MARK "XXXXXX", NULL);
    struct stat owner;
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    bool made = fd >= 0 && (geteuid() != 0 || (stat(directory, &owner) == 0 &&
                                               fchown(fd, owner.st_uid, owner.st_gid) == 0));
    if (!made)
        fail_with_errno(error, "write", path);
    if (fd >= 0)
        close(fd);
    return made ? g_steal_pointer(&draft) : NULL;
}

static bool sync_path(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool synced = fsync(fd) == 0;
    return close(fd) == 0 && synced;
}

bool file_publish(const char *draft, const char *path, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    if (sync_path(draft) && rename(draft, path) == 0 && sync_path(directory))
        return true;
    fail_with_errno(error, "write", path);
    unlink(draft);
    return false;
}

bool file_replace(const char *path, const char *text, GError **error)
{
    g_autofree char *draft = file_begin(path, error);
    if (!draft)
        return false;
    if (g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return file_publish(draft, path, error);
    unlink(draft);
    return false;
}

int file_lock(const char *path, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    int lock = open(directory, O_RDONLY | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX) == 0)
        return lock;
    fail_with_errno(error, "lock", directory);
    if (lock >= 0)
        close(lock);
    return -1;
}
