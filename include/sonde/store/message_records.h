/* Feed messages that wait for their quantity to be chosen, in the manner of records.h. */
#pragma once

#include "sonde/store/store.h"

struct message_record {
    int64_t session, number; /* numbers rise in order of arrival */
    const char *protocol;
    double received, time; /* by the wall clock, and by the session's */
    const char *gateway, *precision;
    const char
        *awaits; /* the numbers of the quantities that it waits for, as " 1 3 "; NULL for all */
};

struct message_totals {
    int64_t count, bytes;
};

void db_add_message(struct db *db, const struct message_record *record, GBytes *body);
struct message_totals db_total_messages(struct db *db, int64_t session, const char *protocol);
/* Replaces *record by the next of its session and protocol, with its strings kept in `strings`, and
 * returns the body; NULL after the last. */
GBytes *db_next_message(struct db *db, struct message_record *record, GStringChunk *strings);
void db_change_message(struct db *db, const struct message_record *record); /* what it awaits */
/* The record's message; or for the number 0, all of its session and protocol. */
void db_delete_messages(struct db *db, const struct message_record *record);
