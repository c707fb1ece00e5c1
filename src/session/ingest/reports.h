/* What a chunk's readings and failures say of the silence before them. */
#pragma once

#include "intake.h"

/* Each takes the chunk's next item, before anything else is made of it. `record` has its key. */
void report_reading(struct ingest *ingest, const struct gathered *item,
                    struct reading_record *record);
void report_failure(struct ingest *ingest, const struct gathered *item);
