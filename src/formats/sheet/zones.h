/* Time zones as files state them: after a time, in a column, in a heading or in a note. */
#pragma once

#include "../text/calendar.h"

struct stated_zone {
    enum { ZONE_UNSTATED, ZONE_OFFSET, ZONE_ABBREVIATED, ZONE_NAMED } kind;
    int offset;    /* seconds east of UTC */
    char name[48]; /* as it was stated */
};

/* Reads all of "UTC", "GMT-07:00", "+0530", "CEST" or "Europe/Paris". */
bool zone_parse(const char *text, struct stated_zone *zone);

/* The same, or a bare offset such as -7 or 5.5, in units of so many seconds. */
bool zone_parse_cell(const char *cell, int unit_seconds, struct stated_zone *zone);

/* Finds a zone among other words, as in "Date Time, GMT-07:00". Gives the text without it, which
 * the caller frees, or NULL if it states none. */
char *zone_find(const char *text, struct stated_zone *zone);

/* What stated zones are understood by. */
struct zones {
    GTimeZone *home;   /* of times that state none, and the first to explain an abbreviation */
    bool american;     /* the file has CDT, which says whose CST it means */
    GHashTable *named; /* those opened so far */
};

void zones_clear(struct zones *zones);
typedef struct zones Zones;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Zones, zones_clear)

/* Whether an abbreviation has a clear meaning, these days. */
bool zones_explain(const struct zones *zones, const struct stated_zone *stated, GError **error);

/* Gives the time its offset, or else sets *local to the zone that it is in (NULL for UTC). */
bool zones_apply(struct zones *zones, const struct stated_zone *stated, struct civil_time *civil,
                 GTimeZone **local, GError **error);
