/* A dry run's stand-in for applying a chunk. */
#pragma once

#include "intake.h"

/* Counts what the chunk would do, and empties it. Fails only for lack of memory. */
bool rehearsal_apply(struct ingest *ingest, GError **error);
