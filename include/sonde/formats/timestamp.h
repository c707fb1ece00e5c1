/* Times, as doubles of Unix seconds, from the year 1 to the year 2200. */
#pragma once

#include "sonde/base/error.h"

#include <jansson.h>

#define TIMESTAMP_EARLIEST (-62135596800.0) /* 0001-01-01 */
#define TIMESTAMP_LATEST 7289654400.0       /* 2201-01-01, itself refused */

enum { TIMESTAMP_SIZE = 48 };

/* Reads RFC 3339, a date alone, a time without a zone (taken in `zone`; NULL is UTC) or Unix
 * seconds. The message quotes the text; the caller prefixes the field. */
bool timestamp_parse(const char *text, GTimeZone *zone, double *time, GError **error);

/* A JSON string as above, or a number of Unix seconds. */
bool timestamp_from_json(const json_t *json, GTimeZone *zone, double *time, GError **error);

/* Refuses Unix seconds outside the range. */
bool timestamp_check(double time, GError **error);

/* Writes RFC 3339 in UTC, with the fewest of 0, 3, 6, 9 or 18 decimals that read back as the same
 * double, and returns its length. A time outside the range is clamped. */
size_t timestamp_format(double time, char text[TIMESTAMP_SIZE]);

/* That text as a JSON string; JSON null if the time is not finite. */
json_t *timestamp_to_json(double time);

/* Reads seconds, or a number with a unit, as Grafana and pandas write them: 500ms, 10m, 10min, 1h.
 */
bool duration_parse(const char *text, double *seconds);

/* A zone by its IANA name or offset, such as Europe/Paris or +02:00. */
GTimeZone *timestamp_zone(const char *name, GError **error);
