/* Numbers and dates as people spell them in tables. A spelling such as 1,234 or 03/04/2024 means
 * what the rest of its file shows it to mean, so a reader surveys its cells before it reads them.
 */
#pragma once

#include "zones.h"

#include "sonde/formats/table.h"

/* Empty, NA, NaN, null and the like. */
bool cell_is_missing(const char *cell);

/* The number in "17.5 °C" or in "'-0.25", copied to `figure` if need be. *unit is what follows it,
 * or "". A cell of any other shape is given back whole. */
enum { FIGURE_SIZE = 64, UNIT_SIZE = 24 };
const char *cell_figure(const char *cell, char figure[FIGURE_SIZE], const char **unit);

/* Whether it is a number by either decimal mark. */
bool cell_is_number(const char *cell);

/* "15s" and "20d" give widths and types, under the header of a tab-delimited RDB file. */
bool cell_is_format(const char *cell);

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

/* What a cell says of a moment, whatever the order of its date. */
struct date_shape {
    bool date, clock; /* a clock at midnight does not count */
    bool zoned;       /* it has an offset */
    bool absolute;    /* that, or another zone, or it is a likely Unix time */
};
struct date_shape cell_date_shape(const char *cell);

/* The zone that follows a time as a word of its own, as in "12:00 CEST". Returns where the time
 * ends, or NULL. */
const char *cell_zone_word(const char *cell, struct stated_zone *zone);

/* `stated`, which may be NULL, is the zone of a cell that has none of its own. *repeat is as in
 * calendar_to_time. */
bool cell_time(const char *cell, enum dates dates, struct zones *zones,
               const struct stated_zone *stated, double *time, int *repeat, GError **error);
