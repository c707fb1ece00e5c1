/* Numbers and dates as people spell them in tables. A spelling such as 1,234 or 03/04/2024 means
 * what the rest of its file shows it to mean, so a reader surveys its cells before it reads them.
 */
#pragma once

#include "sonde/formats/table.h"

/* Empty, NA, NaN, null and the like. */
bool cell_is_missing(const char *cell);

struct decimal_survey {
    enum decimal_mark mark; /* once a cell has settled it */
    size_t doubt_line;      /* of the first cell that has two meanings; 0 if none */
    char doubt[16];
};

void decimal_survey_add(struct decimal_survey *survey, const char *cell, size_t line);

/* Leaves a point or a comma in survey->mark, or says which cell is ambiguous. */
bool decimal_survey_settle(struct decimal_survey *survey, char separator, GError **error);

/* Takes thousands separators, and refuses a number written with the other decimal mark. */
bool cell_number(const char *cell, enum decimal_mark mark, double *value, GError **error);

struct date_survey {
    unsigned possible;            /* a bit for each `enum dates` that fits every cell; 0 at first */
    size_t doubt_line, sure_line; /* of the first cell with several meanings, and the last to cut */
    char doubt[48];
    size_t conflict_line;
};

/* True if the cell means the same whatever the rest of the file holds. */
bool date_survey_add(struct date_survey *survey, const char *cell, size_t line);
bool date_survey_settle(const struct date_survey *survey, enum dates *dates, GError **error);

/* Whether the cell is a date in some spelling other than a bare number. */
bool cell_is_date(const char *cell);

/* *repeat is as in calendar_to_time. */
bool cell_time(const char *cell, enum dates dates, GTimeZone *zone, double *time, int *repeat,
               GError **error);
