#pragma once

#include "intake.h"

struct db *intake_reader(struct ingest *ingest);
bool intake_give_back_reader(struct ingest *ingest, GError **error);

/* Visits the readings of that node, quantity and time, but for the chunk's, as they will be stored.
 */
void intake_each_at(struct ingest *ingest, const struct reading_record *like,
                    reading_visitor *visit, void *data);
/* Whether it stands, is an earlier request's, and has not been repeated or replaced by this one. */
bool intake_may_replace(const struct ingest *ingest, const struct reading_record *known);
void intake_settle(struct ingest *ingest, int64_t key); /* it has been, now */

/* If the new one may replace others, and there are some, that sets its `corrects`. */
bool intake_knows_content(struct ingest *ingest, struct gathered *new, bool replaces);
void intake_forget_contents(struct ingest *ingest); /* when the chunk moves */
void intake_empty_chunk(struct ingest *ingest);

enum id_use { ID_NEW, ID_REPEATED, ID_REUSED }; /* the last: for other content */
enum id_use intake_look_up_id(struct ingest *ingest, const struct reading_record *new);
/* For a full chunk: if it is the first, and needed the store, the rest may not. */
void intake_seek_vacancy(struct ingest *ingest);
