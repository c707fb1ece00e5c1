/* An ingest under way. */
#pragma once

#include "inner.h"
#include "sonde/session/ingest.h"

struct gathered {
    struct reading_record record;
    int node;
    const char *failure; /* the cause, if this is a failed measurement and no reading */
};

struct ingest {
    struct session *session;
    struct ingest_options options;
    char *digest;   /* of the body, with an idempotency key */
    json_t *replay; /* the outcome, if that key is known */

    /* The chunk in hand. */
    struct gathered *chunk;
    size_t count, room;
    GStringChunk *strings;
    GHashTable *ids;      /* of its readings, to index + 1 */
    GHashTable *contents; /* a set of its first `indexed` records, by node, time and value */
    size_t indexed;
    struct db *reader; /* lent while duplicates are being looked for */
    bool importing;    /* there are too many to take one by one */
    GArray *screened;  /* of struct reading: the end of the chunk before */

    int64_t stored, held, duplicates, failed, rejected;
    json_t *rejects; /* the first few */
};

/* ---- duplicates.c ---- */

struct db *intake_reader(struct ingest *ingest);
bool intake_give_back_reader(struct ingest *ingest, GError **error);

bool intake_knows_content(struct ingest *ingest, const struct gathered *new);
void intake_forget_contents(struct ingest *ingest); /* when the chunk moves or empties */

enum id_use { ID_NEW, ID_REPEATED, ID_REUSED }; /* the last: for other content */
enum id_use intake_look_up_id(struct ingest *ingest, const struct reading_record *new);

/* ---- intake.c ---- */

bool intake_is_table(const struct ingest *ingest);
/* Empties the chunk into the session, for its next commit. */
void intake_apply(struct ingest *ingest);
