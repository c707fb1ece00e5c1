/* Disk space set aside in a file beside the database. Deleting takes some before it frees any, so
 * without this a full disk could not be emptied. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct reserve {
    char *path;
    int64_t bytes;
    int64_t next_try; /* monotonic microseconds, before which it does not grow */
};

struct reserve reserve_find(const char *database); /* the caller frees its path */
bool reserve_is_due(const struct reserve *reserve, int64_t database_bytes); /* to grow */

/* Grows it with the database, if the disk has room to spare. */
void reserve_keep(struct reserve *reserve, int64_t database_bytes);

/* Gives its space back to the disk. False if it had none. */
bool reserve_spend(struct reserve *reserve);
