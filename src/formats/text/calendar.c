#include "calendar.h"
#include "text.h"

enum { DAY = 86400, UNIX_EPOCH_DAY = 719163 /* as GDate counts */ };

int calendar_take_number(const char **at, int most, int *number)
{
    int count = 0;
    for (*number = 0; count < most && g_ascii_isdigit(**at); count++)
        *number = *number * 10 + (*(*at)++ - '0');
    return count;
}

static bool take_word(const char **at, const char *word)
{
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(*at, word, length) != 0)
        return false;
    *at += length;
    return true;
}

static void skip_spaces(const char **at)
{
    while (**at && (take_word(at, " ") || take_word(at, "\u00a0") || take_word(at, "\u202f")))
        ;
}

static bool take_time_of_day(const char **at, struct civil_time *civil)
{
    int digits = calendar_take_number(at, 2, &civil->hour);
    bool colons = take_word(at, ":");
    if (digits < (colons ? 1 : 2) || calendar_take_number(at, 2, &civil->minute) != 2)
        return false;
    if (colons ? !take_word(at, ":") : !g_ascii_isdigit(**at))
        return true;
    if (calendar_take_number(at, 2, &civil->second) != 2)
        return false;
    if (**at != '.' && **at != ',')
        return true;
    char fraction[NUMBER_SIZE] = ".";
    size_t decimals = strspn(++*at, "0123456789");
    memcpy(fraction + 1, *at, MIN(decimals, sizeof fraction - 2));
    *at += decimals;
    return number_parse(fraction, &civil->fraction);
}

static bool take_half_of_day(const char **at, struct civil_time *civil)
{
    bool afternoon = take_word(at, "pm") || take_word(at, "p.m.");
    if (!afternoon && !take_word(at, "am") && !take_word(at, "a.m."))
        return true;
    bool valid = civil->hour <= 12;
    civil->hour = civil->hour % 12 + 12 * afternoon;
    return valid;
}

static bool take_zone(const char **at, struct civil_time *civil)
{
    civil->zoned = take_word(at, "z") || take_word(at, "utc") || take_word(at, "gmt");
    if (**at != '+' && **at != '-')
        return true;
    int sign = *(*at)++ == '-' ? -1 : 1, hours = 0, minutes = 0;
    if (calendar_take_number(at, 2, &hours) == 0)
        return false;
    if ((take_word(at, ":") || g_ascii_isdigit(**at)) && calendar_take_number(at, 2, &minutes) != 2)
        return false;
    civil->zoned = true;
    civil->offset = sign * (hours * 3600 + minutes * 60);
    return hours < 24 && minutes < 60;
}

bool calendar_read_clock(const char *at, struct civil_time *civil)
{
    if (!*at)
        return true;
    const char *date_end = at;
    at += strchr("Tt,_", *at) != NULL;
    skip_spaces(&at);
    if (at == date_end || !take_time_of_day(&at, civil))
        return false;
    skip_spaces(&at);
    if (*at && *at != 'Z' && !take_half_of_day(&at, civil))
        return false;
    skip_spaces(&at);
    return !*at || (take_zone(&at, civil) && (!*at || g_str_equal(at, " UTC")));
}

bool calendar_is_valid(const struct civil_time *c)
{
    bool end_of_day = c->hour == 24 && c->minute == 0 && c->second == 0;
    return c->year <= 9999 && c->month <= 12 && c->day <= 31 &&
           g_date_valid_dmy(c->day, c->month, c->year) && (c->hour < 24 || end_of_day) &&
           c->minute < 60 && c->second <= 60;
}

static int offset_at(GTimeZone *zone, gint64 time)
{
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time));
}

bool timestamp_check(double time, GError **error)
{
    if (time >= TIMESTAMP_EARLIEST && time < TIMESTAMP_LATEST)
        return true;
    return fail(error, SONDE_ERROR_INVALID, "%.15g is %s", time,
                time > 0 ? "past the year 2200: times are in seconds, not milliseconds"
                         : "before the year 1");
}

bool calendar_to_time(const struct civil_time *civil, GTimeZone *zone, const char *text,
                      double *time, int *repeat, GError **error)
{
    if (!calendar_is_valid(civil))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is no real date or time", EXCERPT(text));
    GDate date = {0};
    g_date_set_dmy(&date, civil->day, civil->month, civil->year);
    gint64 local = ((gint64)g_date_get_julian(&date) - UNIX_EPOCH_DAY) * DAY +
                   (civil->hour * 3600 + civil->minute * 60 + civil->second);
    int offset = civil->offset;
    *repeat = 0;
    if (zone && !civil->zoned) {
        int before = offset_at(zone, local - DAY), after = offset_at(zone, local + DAY);
        bool fits_before = before == after || offset_at(zone, local - before) == before;
        bool fits_after = before == after || offset_at(zone, local - after) == after;
        bool midnight = local % DAY == 0; /* a date alone starts when its day does */
        if (!fits_before && !fits_after && !midnight)
            return fail(error, SONDE_ERROR_INVALID,
                        "'%s' does not exist in %s, where clocks went forward", EXCERPT(text),
                        g_time_zone_get_identifier(zone));
        offset = fits_after && !fits_before ? after : before;
        *repeat = fits_before && fits_after ? before - after : 0;
    }
    *time = (double)(local - offset) + civil->fraction;
    if (!timestamp_check(*time, NULL))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is outside the years 1 to 2200",
                    EXCERPT(text));
    return true;
}
