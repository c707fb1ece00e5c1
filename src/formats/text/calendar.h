/* The steps of reading a date and a time of day, shared by RFC 3339 and the spellings in tables. */
#pragma once

#include "sonde/formats/timestamp.h"

struct civil_time {
    int year, month, day, hour, minute, second;
    double fraction; /* of a second */
    bool zoned;
    int offset; /* seconds east of UTC */
};

/* Reads up to `most` (at most 9) digits, and returns how many. */
int calendar_take_number(const char **at, int most, int *number);

/* Reads all that follows a date: nothing, or H:MM[:SS[.f]] [AM|PM] [zone]. */
bool calendar_read_clock(const char *at, struct civil_time *civil);

bool calendar_is_valid(const struct civil_time *civil);

/* A local time that occurs twice, when clocks go back, gives the first; *repeat is then the
 * seconds to the second, and otherwise 0. `text` is for the message. */
bool calendar_to_time(const struct civil_time *civil, GTimeZone *zone, const char *text,
                      double *time, int *repeat, GError **error);
