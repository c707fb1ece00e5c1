/* Input that is not taken: listed for the reply, counted by cause, and logged once. */
#pragma once

#include "intake.h"

/* Logs what is still to be counted. */
void rejects_end(struct ingest *ingest);
json_t *rejects_by_cause(const struct ingest *ingest);
void rejects_clear(struct rejects *rejects);
