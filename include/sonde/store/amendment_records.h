/* Second thoughts about stored readings, however many. Storing an amendment is all that it takes:
 * from then on every query sees the readings as amended. Their rows are rewritten afterwards, a few
 * at a time, and the amendment is deleted with the last of them. */
#pragma once

#include "sonde/store/records.h"

enum { READING_MAX_ID = 256 };

enum amendment_kind {
    AMEND_RETRACT,
    AMEND_RESTORE,
    AMEND_ACCEPT,
    AMEND_RANGE, /* holds the readings to a new valid_range */
    AMEND_UNDO,  /* the import that has these keys, and what it replaced */
};

struct valid_range {
    int64_t quantity;   /* its number; QUANTITY_ANY in an unused place */
    double least, most; /* NAN for none */
};

struct amendment {
    int64_t session, number;
    int kind;                    /* enum amendment_kind */
    int64_t first_key, last_key; /* inclusive, like the times */
    double from, to;
    char node[GRAPH_MAX_ID_BYTES + 1];                 /* empty for any */
    char id[READING_MAX_ID + 1];                       /* likewise */
    int quantity;                                      /* a number, or QUANTITY_ANY */
    struct valid_range ranges[SESSION_MAX_QUANTITIES]; /* of the quantities that it had */
    double present;                                    /* no reading of a later time is accepted */
    int64_t next_key;                                  /* the rows before it are rewritten */
};

void db_save_amendment(struct db *db, const struct amendment *amendment);
void db_delete_amendment(struct db *db, const struct amendment *amendment);
GArray *db_read_amendments(struct db *db, int64_t session); /* oldest first; NULL for none */

bool amendment_selects(const struct amendment *amendment, const struct reading_record *reading);
/* Changes the record, not its row. False if the amendment leaves it as it is. */
bool amendment_apply(struct db *db, const struct amendment *amendment,
                     struct reading_record *reading);
void db_rewrite_reading(struct db *db, const struct reading_record *amended);

/* A table of readings that was posted. Its readings have consecutive keys. */
struct table_import {
    int64_t session, number, first_key, last_key;
    double received;
    const char *name, *actor; /* or NULL */
    double first_time, last_time;
    int64_t replaced;
    int complete;  /* not if it was cut short */
    double undone; /* when */
};
typedef bool table_import_visitor(const struct table_import *record, void *data);
void db_save_table_import(struct db *db, const struct table_import *record);
void db_mark_import_undone(struct db *db, const struct table_import *record);
/* Newest first, from the number `last` down. */
void db_each_table_import(struct db *db, int64_t session, int64_t last, table_import_visitor *visit,
                          void *data);
