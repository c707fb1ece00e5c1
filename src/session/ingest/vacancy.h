/* A stretch of time in which nothing was stored when an import began. A reading there is new, with
 * no look in the store, unless it lies among those that the import has brought of its sensor. So a
 * file that has its newest row first, or fills a gap in the past, is as quick as any. */
#pragma once

#include "intake.h"

/* Around the end of the first chunk, before that is applied. The caller frees it. */
struct vacancy *vacancy_find(const struct ingest *ingest, struct db *db);
void vacancy_fill(struct vacancy *vacancy, const struct gathered *new);
bool vacancy_has_room(const struct vacancy *vacancy, const struct gathered *new);
