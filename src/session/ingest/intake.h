/* An ingest under way. */
#pragma once

#include "../tracking.h"
#include "resent.h"
#include "sonde/formats/causes.h"
#include "sonde/session/ingest.h"
#include "sonde/store/amendment_records.h"

struct rejects {
    int64_t count;
    json_t *listed;
    struct causes causes;
    GHashTable *logged;              /* by earlier imports; NULL until it is needed */
    int64_t unlogged, last_position; /* not yet in the session's count, and the last of them */
    char *last_reason;
};

struct ingest {
    struct session *session;
    struct ingest_options options;
    char *digest;          /* of the body, with an idempotency key */
    json_t *first_outcome; /* if that key is known */

    /* The chunk in hand. */
    struct gathered *chunk;
    size_t count, room;
    GStringChunk *strings;
    GHashTable *ids;      /* of its readings, to the index + 1 of the latest that has it */
    GHashTable *contents; /* a set of its first `indexed` records, by sensor, time and value */
    size_t indexed;
    struct db *reader;       /* lent while duplicates are being looked for */
    struct resent resent;    /* what it has read ahead */
    struct vacancy *vacancy; /* or NULL */
    bool importing;          /* there are too many to take one by one */
    GArray *replacements;    /* of struct replacement; NULL for none */

    int64_t first_key;                         /* that the request gives out */
    int64_t last_keys[SESSION_MAX_QUANTITIES]; /* that it has given to each quantity */
    GHashTable *settled; /* earlier readings that it has repeated or replaced: key / 32 to bits */
    struct table_import import; /* whose number is 0 until a table has stored something */
    int64_t stored, held, replaced, duplicates, failed, waiting;
    struct rejects rejects;
    GHashTable *rehearsed; /* a dry run's marks of what it would have stored */
};

static inline bool intake_is_table(const struct ingest *ingest)
{
    return g_str_equal(ingest->options.source, "csv");
}

/* A sender's text, fit to be kept. The caller frees it. */
static inline char *intake_shortened(const char *text)
{
    enum { MOST_BYTES = 400 };
    return g_utf8_make_valid(text, (gssize)strnlen(text, MOST_BYTES));
}

/* Empties the chunk into the session, for its next commit. */
void intake_apply(struct ingest *ingest);
void intake_save_import(struct ingest *ingest);
/* Has the tracker judge what was imported. */
void intake_end(struct ingest *ingest);
