/* A first pass over a whole table. It settles how dates, times of day and numbers are written, and
 * finds all that would refuse the table, before any reading is given out. */
#pragma once

#include "row_time.h"
#include "walk.h"

struct survey {
    enum dates dates;
    enum decimal_mark decimal;
    enum bare_clock clock;
    struct zones zones;
    bool has_units;    /* in any cell */
    GHashTable *units; /* each series to its struct unit_vote */
};

/* Clear the survey in either case. */
bool table_survey_run(struct survey *survey, struct walk *walk, GError **error);
void table_survey_clear(struct survey *survey);

/* The unit that most cells of a column have, or of a quantity where a column names them. */
const char *table_survey_unit(const struct survey *survey, const struct walk *walk, int column);
