/* How long a silence may last before it is news, learned from the gaps that were seen. */
#pragma once

#include "sonde/store/watch_records.h"

void rhythm_add(struct rhythm *rhythm, double gap);  /* passes over NAN */
double rhythm_patience(const struct rhythm *rhythm); /* seconds; NAN until enough has been seen */
double rhythm_patience_for(double interval);         /* of one that is known to keep it */
