/* The one way in for readings, whatever their format. Inside a TASK_LOADED task: begin, offer or
 * reject each item in turn, then finish. A large batch is flushed and committed in chunks. */
#pragma once

#include "sonde/formats/reading.h"
#include "sonde/session/session.h"

enum {
    INGEST_CHUNK_READINGS = 5000,
    INGEST_LARGEST_CHUNK = 20000,       /* after the first, in a session of many sensors */
    INGEST_LISTED_REJECTS = 100,        /* and after those, the first few of each new cause */
    INGEST_RECEIPT_SECONDS = 24 * 3600, /* how long an Idempotency-Key is remembered, at least */
};

struct ingest_arrival {
    double received, time; /* by the wall clock, and by the session's */
};

struct ingest_options {
    const char *source;                   /* "json", "csv", ...: shown beside rejected input */
    const char *gateway;                  /* or NULL */
    bool by_line;                         /* positions are line numbers, not indices from 0 */
    const char *idempotency_key;          /* or NULL */
    GBytes *body;                         /* what a retry repeats; NULL with no key and one chunk */
    const struct ingest_arrival *arrival; /* of a message that has waited; NULL for now */
    const char *name;                     /* of a table, for the list of imports; or NULL */
    const char *quantity;                 /* of the readings that name none; or NULL */
    bool dry_run; /* count what would happen, and change nothing; for tables only */
};

struct ingest;

struct ingest *ingest_begin(struct session *session, const struct ingest_options *options,
                            GError **error);
void ingest_free(struct ingest *ingest); /* accepts NULL; without finishing, drops the last chunk */
typedef struct ingest Ingest;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ingest, ingest_free)

/* True if the key was seen before: go straight to ingest_finish(), which gives the first outcome.
 */
bool ingest_is_retry(const struct ingest *ingest);

/* Stores the reading, counts it as a duplicate, or rejects it. Copies the strings. False, with
 * nothing done, if the chunk is full: flush it, yield, and offer this one again. */
bool ingest_offer(struct ingest *ingest, const struct raw_reading *offer);
bool ingest_flush(struct ingest *ingest, GError **error);

/* Input that could not be read. node may be NULL. */
void ingest_reject(struct ingest *ingest, int64_t position, const char *node, const char *reason);

/* Values that are neither taken nor lost, as their message is kept. */
void ingest_count_waiting(struct ingest *ingest, int64_t values);
/* Messages that the gateway had to drop. */
void ingest_count_lost(struct ingest *ingest, int64_t messages);
const char *ingest_gateway(const struct ingest *ingest);

/* Updates the model and returns the outcome, or NULL when the store fails:
 *   {accepted, duplicates, held, failed, rejected_count, rejected: [{index or line, node, reason}]}
 * Each item counts once. `held` is all that was stored but is outside the map. `causes` comes with
 * any reject. `waiting` is there too, unless it is 0. Tables and line protocol add `replaced`, a
 * count of earlier readings, and a table that stored anything its id as `import`. */
json_t *ingest_finish(struct ingest *ingest, GError **error);
