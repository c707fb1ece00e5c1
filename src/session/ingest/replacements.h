/* A line-protocol point or an imported row replaces what earlier requests said of its node,
 * quantity and time. */
#pragma once

#include "intake.h"

/* Finds what the chunk replaces. The reader must be given back afterwards. */
void replacements_find(struct ingest *ingest);
/* Takes those out of the session, before the chunk goes in. */
void replacements_apply(struct ingest *ingest);
/* Once the tracker has judged a reading that replaced another. */
void replacement_judged(struct session *session, int node, int quantity,
                        const struct reading_record *reading);
