/* Brings the rows of the store in line with a session's amendments. None of this needs its task. */
#pragma once

#include "sonde/store/amendment_records.h"

/* Visits at least the readings that the amendment changes: as their rows have them, or as amended
 * so far. */
void each_candidate(struct db *db, const struct amendment *amendment, bool as_stored,
                    reading_visitor *visit, void *data);

/* Rewrites them in short commits, until no amendment is left. No query can tell how far this has
 * come, so it may be cut short, or run twice at once. Counts those that a valid range moved. */
bool rewrite_amended(struct store *store, int64_t session, int64_t *by_range, GError **error);
