/* A file or a backlog that is sent again repeats stored readings in the order of their keys.
 * Reading those in a run takes a quarter of the time of looking each one up. */
#pragma once

#include "sonde/store/records.h"

struct resent {
    int64_t next_key; /* after the last that was repeated */
    int run;          /* of repeats with consecutive keys */
    GArray *ahead;    /* of struct reading_record, from first_key on; or NULL */
    GStringChunk *strings;
    int64_t first_key;
};

void resent_note(struct resent *resent, int64_t key); /* that stored reading was repeated */
bool resent_wants_more(const struct resent *resent);
/* Takes more from the session's readings that the query would give. */
void resent_read(struct resent *resent, struct db *db, struct reading_query query);
/* The stored reading that is likely to be repeated next, or NULL. */
const struct reading_record *resent_expected(const struct resent *resent);
void resent_forget(struct resent *resent); /* what was read, before it changes */
