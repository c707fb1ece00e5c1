#include "reserve.h"

#include "sonde/base/log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MOST_BYTES = 16 << 20, /* enough to move a full log into the database, and begin another */
    PAUSE_SECONDS = 60,
};

struct reserve reserve_find(const char *database)
{
    struct reserve reserve = {g_strconcat(database, "-reserve", NULL)};
    struct stat file;
    reserve.bytes = stat(reserve.path, &file) == 0 ? file.st_size : 0;
    return reserve;
}

bool reserve_is_due(const struct reserve *reserve, int64_t database_bytes)
{
    return reserve->bytes < MIN(2 * database_bytes, MOST_BYTES) &&
           g_get_monotonic_time() >= reserve->next_try;
}

static void pause_growth(struct reserve *reserve)
{
    reserve->next_try = g_get_monotonic_time() + PAUSE_SECONDS * G_TIME_SPAN_SECOND;
}

void reserve_keep(struct reserve *reserve, int64_t database_bytes)
{
    if (!reserve_is_due(reserve, database_bytes))
        return;
    int64_t wanted = MIN(4 * database_bytes, MOST_BYTES);
    int file = open(reserve->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct statvfs disk;
    if (file >= 0 && fstatvfs(file, &disk) == 0 &&
        (int64_t)(disk.f_bavail * disk.f_frsize) > 2 * (wanted - reserve->bytes) &&
        posix_fallocate(file, 0, wanted) == 0)
        reserve->bytes = wanted;
    else
        pause_growth(reserve);
    if (file >= 0)
        close(file);
}

bool reserve_spend(struct reserve *reserve)
{
    if (reserve->bytes == 0 || truncate(reserve->path, 0) != 0)
        return false;
    log_warning("disk_reserve_spent", "bytes", log_number(reserve->bytes));
    reserve->bytes = 0;
    pause_growth(reserve);
    return true;
}
