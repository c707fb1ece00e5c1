#include "calendar.h"
#include "text.h"

#include "sonde/formats/number.h"

#include <math.h>
#include <time.h>

bool timestamp_parse(const char *text, GTimeZone *zone, double *time, GError **error)
{
    if (number_parse(text, time))
        return timestamp_check(*time, error);
    struct civil_time civil = {0};
    const char *at = text;
    int repeat = 0;
    if (calendar_take_number(&at, 4, &civil.year) == 4 && *at++ == '-' &&
        calendar_take_number(&at, 2, &civil.month) == 2 && *at++ == '-' &&
        calendar_take_number(&at, 2, &civil.day) == 2 && calendar_read_clock(at, &civil))
        return calendar_to_time(&civil, zone, text, time, &repeat, error);
    return fail(error, SONDE_ERROR_INVALID,
                "'%s' is not a time such as 2024-03-04T12:30:00Z, or Unix seconds", EXCERPT(text));
}

bool duration_parse(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ms", 1},   {"s", 1e3},   {"m", 6e4},   {"min", 6e4}, {"h", 36e5},
                 {"H", 36e5}, {"d", 864e5}, {"D", 864e5}, {"w", 6048e5}};
    for (size_t k = 0; k < G_N_ELEMENTS(units); k++) {
        if (!g_str_has_suffix(text, units[k].name))
            continue;
        g_autofree char *count = g_strndup(text, strlen(text) - strlen(units[k].name));
        if (number_parse(g_strchomp(count), seconds))
            return isfinite(*seconds = *seconds * units[k].milliseconds / 1e3);
    }
    return number_parse(text, seconds);
}

bool timestamp_from_json(const json_t *json, GTimeZone *zone, double *time, GError **error)
{
    if (json_is_string(json))
        return timestamp_parse(json_string_value(json), zone, time, error);
    if (!json_is_number(json))
        return fail(error, SONDE_ERROR_INVALID, "a time is an RFC 3339 string or Unix seconds");
    *time = json_number_value(json);
    return timestamp_check(*time, error);
}

static char *put_digits(char *at, int number, int count, char then)
{
    for (int i = count - 1; i >= 0; i--, number /= 10)
        at[i] = (char)('0' + number % 10);
    at[count] = then;
    return at + count + 1;
}

size_t timestamp_format(double time, char text[TIMESTAMP_SIZE])
{
    time = fmin(fmax(time, TIMESTAMP_EARLIEST), TIMESTAMP_LATEST);
    double whole = floor(time), scale = 1, fraction = 0;
    int decimals = 0;
    for (; decimals < 9 && whole + fraction / scale != time; decimals += 3) {
        scale *= 1000;
        fraction = fmin(round((time - whole) * scale), scale - 1);
    }
    struct tm civil;
    gmtime_r(&(time_t){(time_t)whole}, &civil);
    char *at = put_digits(text, civil.tm_year + 1900, 4, '-');
    at = put_digits(at, civil.tm_mon + 1, 2, '-');
    at = put_digits(at, civil.tm_mday, 2, 'T');
    at = put_digits(at, civil.tm_hour, 2, ':');
    at = put_digits(at, civil.tm_min, 2, ':');
    at = put_digits(at, civil.tm_sec, 2, decimals ? '.' : 'Z');
    if (whole + fraction / scale != time) /* near 1970, doubles are finer than nanoseconds */
        at += g_snprintf(at, 20, "%018lldZ",
                         MIN(llrintl((time - whole) * 1e18L), 999999999999999999));
    else if (decimals)
        at = put_digits(at, (int)fraction, decimals, 'Z');
    *at = 0;
    return at - text;
}

json_t *timestamp_to_json(double time)
{
    char text[TIMESTAMP_SIZE];
    return isfinite(time) ? json_stringn_nocheck(text, timestamp_format(time, text)) : json_null();
}

GTimeZone *timestamp_zone(const char *name, GError **error)
{
    /* GLib would also open a path, and read "UTC+2" as POSIX does: two hours west. */
    bool plausible = g_regex_match_simple(
        "^([+-]\\d\\d(:?\\d\\d)?|[A-Za-z_]+(/[A-Za-z][\\w+-]*){0,2})\\z", name, G_REGEX_RAW, 0);
    GTimeZone *zone = plausible ? g_time_zone_new_identifier(name) : NULL;
    if (!zone)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "'%s' is not a time zone such as Europe/Paris, UTC or +02:00", EXCERPT(name));
    return zone;
}
