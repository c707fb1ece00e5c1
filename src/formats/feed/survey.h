#pragma once

#include "mapping.h"

/* Notes a field and its latest value, which may be NAN. Copies the labels. */
void survey_add(struct feed_survey *survey, const struct field *field, double value);
