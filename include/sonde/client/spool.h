/* Results that the daemon has not acknowledged yet: one JSON file each, so that a power cut can
 * tear none of them. One process at a time holds a spool. */
#pragma once

#include "sonde/base/error.h"

#include <jansson.h>

enum {
    SPOOL_BATCH = 100,             /* as many rejects as a reply lists */
    SPOOL_BATCH_BYTES = 256 << 10, /* a batch ends with the result that passes this */
};

struct spool;

/* Makes the folder if need be, and finds what an earlier run left there. */
struct spool *spool_open(const char *folder, GError **error);
void spool_close(struct spool *spool); /* accepts NULL */
typedef struct spool Spool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_close)

unsigned spool_size(const struct spool *spool);
guint64 spool_disk_bytes(const struct spool *spool); /* in whole blocks of 4 KiB */

/* Returns once the result is on the disk. */
bool spool_add(struct spool *spool, const json_t *result, GError **error);

/* The oldest results, as an array that stays the same until spool_settle, so that a retry is the
 * same request. Borrowed. */
json_t *spool_batch(struct spool *spool);

/* Removes the batch. Those at the `index` of one of `rejects` move to the folder "rejected". */
void spool_settle(struct spool *spool, const json_t *rejects);
