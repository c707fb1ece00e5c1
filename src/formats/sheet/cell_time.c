#include "../text/calendar.h"
#include "../text/text.h"
#include "cells.h"

#include "sonde/formats/number.h"

#include <math.h>

#define BIT(dates) (1U << (dates))

/* A spreadsheet's serial numbers count days from 1899-12-30. These are 1901 and 2119. */
enum { FIRST_LIKELY_SERIAL = 367, LAST_LIKELY_SERIAL = 80000, SERIAL_OF_1970 = 25569 };

/* A date taken apart, before it is known which number is which. */
struct spelling {
    enum { SPELT_PLAINLY, SPELT_IN_SOME_ORDER, SPELT_AS_NUMBER } kind;
    struct civil_time civil; /* the clock; the date too if spelt plainly */
    int part[3], digits[3];  /* 0 digits for a month's name */
    char mark;               /* between the parts */
    double number;
    struct stated_zone zone;
};

static int take_name(const char **at, const char *const *names, int count)
{
    size_t length = 0;
    while (g_ascii_isalpha((*at)[length]))
        length++;
    for (int i = 0; i < count && length >= 3; i++) {
        if (g_ascii_strncasecmp(*at, names[i], length) == 0) {
            *at += length;
            return i + 1;
        }
    }
    return 0;
}

static bool take_part(const char **at, struct spelling *spelling, int i)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const ordinals[] = {"st", "nd", "rd", "th"};
    spelling->digits[i] = calendar_take_number(at, 4, &spelling->part[i]);
    if (spelling->digits[i] == 0)
        return (spelling->part[i] = take_name(at, months, G_N_ELEMENTS(months))) > 0;
    for (size_t k = 0; k < G_N_ELEMENTS(ordinals) && **at >= 'n'; k++)
        if (g_str_has_prefix(*at, ordinals[k]))
            *at += 2;
    return true;
}

/* Readings are from the past, so 48 is 1948. */
static int full_year(int year, int digits)
{
    int latest = 1971 + (int)(g_get_real_time() / G_USEC_PER_SEC / 31556952);
    return digits > 2 ? year : latest - (latest - year) % 100;
}

static bool arrange(const struct spelling *spelling, enum dates order, struct civil_time *civil)
{
    static const int places[][3] = {/* of the year, the month and the day */
                                    [DATES_DMY] = {2, 1, 0},
                                    [DATES_MDY] = {2, 0, 1},
                                    [DATES_YMD] = {0, 1, 2}};
    const int *place = places[order], *digits = spelling->digits;
    *civil = spelling->civil;
    civil->year = full_year(spelling->part[place[0]], digits[place[0]]);
    civil->month = spelling->part[place[1]];
    civil->day = spelling->part[place[2]];
    return (digits[place[0]] == 2 || digits[place[0]] == 4) && digits[place[1]] <= 2 &&
           digits[place[2]] >= 1 && digits[place[2]] <= 2;
}

/* 2024, 20240304, 2024030412 and so on up to seconds, or 20240304T1230. */
static bool read_compact(const char *at, struct civil_time *civil)
{
    size_t digits = strspn(at, "0123456789");
    *civil = (struct civil_time){.month = 1, .day = 1};
    int *fields[] = {&civil->month, &civil->day, &civil->hour, &civil->minute, &civil->second};
    if (digits != 4 && (digits < 8 || digits > 14 || digits % 2))
        return false;
    calendar_take_number(&at, 4, &civil->year);
    for (size_t i = 0; i < (digits - 4) / 2; i++)
        calendar_take_number(&at, 2, fields[i]);
    return (digits == 8 ? calendar_read_clock(at, civil) : !*at) && civil->year >= 1800 &&
           civil->year <= 2200 && calendar_is_valid(civil);
}

static bool read_serial(double days, struct civil_time *civil)
{
    if (!(days >= 61 && days < 110000)) /* from March 1900, past Excel's false leap day */
        return false;
    gint64 milliseconds = llround(days * 86400e3);
    if (llabs((milliseconds + 500) % 1000 - 500) <= 50) /* the last digits were not saved */
        milliseconds = (milliseconds + 500) / 1000 * 1000;
    struct tm tm;
    gmtime_r(&(time_t){milliseconds / 1000 - (time_t)SERIAL_OF_1970 * 86400}, &tm);
    *civil = (struct civil_time){tm.tm_year + 1900,
                                 tm.tm_mon + 1,
                                 tm.tm_mday,
                                 tm.tm_hour,
                                 tm.tm_min,
                                 tm.tm_sec,
                                 (double)(milliseconds % 1000) / 1000};
    return true;
}

static bool read_month_alone(struct spelling *spelling)
{
    int year = spelling->digits[1] == 4;
    spelling->civil.year = spelling->part[year];
    spelling->civil.month = spelling->part[!year];
    spelling->civil.day = 1;
    return spelling->digits[year] == 4 && spelling->digits[!year] <= 2;
}

static bool take_date_apart(const char *at, struct spelling *spelling)
{
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    *spelling = (struct spelling){.kind = SPELT_AS_NUMBER};
    const char *comma = strchr(at, ','), *point = strchr(at, '.');
    bool by_comma = comma && (!point || point < comma);
    if (!strchr(at, ':') && point == strrchr(at, '.') &&
        cell_number(at, by_comma ? DECIMAL_COMMA : DECIMAL_POINT, &spelling->number, NULL))
        return true;
    spelling->kind = SPELT_PLAINLY;
    if (strspn(at, "0123456789") == 8)
        return read_compact(at, &spelling->civil);
    int days = 0;
    if (strspn(at, "0123456789") == 5) /* only a spreadsheet's day is followed by a time of day */
        return calendar_take_number(&at, 5, &days) && read_serial(days, &spelling->civil) &&
               calendar_read_clock(at, &spelling->civil);
    if (take_name(&at, weekdays, G_N_ELEMENTS(weekdays)))
        at += strspn(at, "., ");
    for (int i = 0; i < 3; i++) {
        if (i == 2 && !*at)
            return read_month_alone(spelling);
        size_t gap = i ? strspn(at, "-/., ") : 0;
        if (i == 1)
            spelling->mark = *at;
        at += gap;
        if ((i && !gap) || !take_part(&at, spelling, i))
            return false;
    }
    if (!calendar_read_clock(at, &spelling->civil))
        return false;
    const int *digits = spelling->digits;
    enum dates order = digits[0] == 4 ? DATES_YMD : digits[0] == 0 ? DATES_MDY : DATES_DMY;
    if (digits[0] == 4 || digits[0] == 0 || digits[1] == 0)
        return arrange(spelling, order, &spelling->civil);
    spelling->kind = SPELT_IN_SOME_ORDER;
    return true;
}

const char *cell_zone_word(const char *cell, struct stated_zone *zone)
{
    size_t end = strlen(cell);
    if (end < 8 || g_ascii_isdigit(cell[end - 1]) || g_ascii_isdigit(cell[end - 2]))
        return NULL;
    end -= cell[end - 1] == ')' || cell[end - 1] == ']';
    size_t start = end;
    while (start > 0 && !strchr(" ([", cell[start - 1]))
        start--;
    char word[sizeof zone->name] = "";
    memcpy(word, cell + start, MIN(end - start, sizeof word - 1));
    if (!memchr(cell, ':', start) || !zone_parse(word, zone))
        return NULL;
    while (strchr(" ([", cell[start - 1]))
        start--;
    return cell + start;
}

static bool take_apart(const char *cell, struct spelling *spelling)
{
    struct stated_zone zone;
    const char *end = cell_zone_word(cell, &zone);
    if (!end)
        return take_date_apart(cell, spelling);
    g_autofree char *time = g_strndup(cell, end - cell);
    bool ok = take_date_apart(time, spelling);
    spelling->zone = zone;
    return ok;
}

/* The settings under which the cell is a likely time. */
static unsigned meanings(const char *cell, const struct spelling *spelling)
{
    struct civil_time civil;
    unsigned found = 0;
    if (spelling->kind == SPELT_AS_NUMBER) {
        bool serial =
            spelling->number >= FIRST_LIKELY_SERIAL && spelling->number <= LAST_LIKELY_SERIAL;
        return BIT(DATES_UNIX) | (serial ? BIT(DATES_SERIAL) : 0) |
               (read_compact(cell, &civil) ? BIT(DATES_YMD) : 0);
    }
    for (enum dates order = DATES_DMY; order <= DATES_YMD; order++)
        if (arrange(spelling, order, &civil) && calendar_is_valid(&civil))
            found |= BIT(order);
    return found;
}

/* Where custom leaves one meaning: 03.04.2024 starts with the day, and 20240304 is no Unix time. */
static unsigned customary(const char *cell, const struct spelling *spelling)
{
    if (spelling->kind == SPELT_IN_SOME_ORDER)
        return spelling->mark == '.' ? BIT(DATES_DMY) : 0;
    return strlen(cell) == 8 || strlen(cell) > 10 ? BIT(DATES_YMD) : 0;
}

bool cell_is_date(const char *cell)
{
    struct spelling spelling;
    return take_apart(cell, &spelling) && spelling.kind != SPELT_AS_NUMBER;
}

struct date_shape cell_date_shape(const char *cell)
{
    struct spelling spelling;
    if (!take_apart(cell, &spelling))
        return (struct date_shape){0};
    const struct civil_time *civil = &spelling.civil;
    if (spelling.kind == SPELT_AS_NUMBER) {
        bool unix_time = spelling.number >= 1e9 && meanings(cell, &spelling) == BIT(DATES_UNIX);
        return (struct date_shape){.clock = unix_time, .absolute = unix_time};
    }
    if (spelling.kind == SPELT_IN_SOME_ORDER && !meanings(cell, &spelling))
        return (struct date_shape){0};
    return (struct date_shape){true, civil->hour || civil->minute || civil->second, civil->zoned,
                               civil->zoned || spelling.zone.kind};
}

bool date_survey_add(struct date_survey *survey, const char *cell, size_t line)
{
    struct spelling spelling;
    if (!take_apart(cell, &spelling))
        return false;
    if (spelling.kind == SPELT_PLAINLY)
        return true;
    unsigned found = meanings(cell, &spelling);
    if (!found)
        return false;
    if (!survey->doubt_line) {
        survey->doubt_line = survey->sure_line = line;
        survey->possible = found;
        g_strlcpy(survey->doubt, cell, sizeof survey->doubt);
    } else if (!(survey->possible & found)) {
        /* A stray number among dates is a bad row, and no reason to doubt the others. */
        if (!survey->conflict_line && spelling.kind != SPELT_AS_NUMBER)
            survey->conflict_line = line;
    } else if (survey->possible & ~found) {
        survey->possible &= found;
        survey->sure_line = line;
    }
    return survey->possible == BIT(DATES_UNIX);
}

static bool is_single(unsigned bits)
{
    return bits && !(bits & (bits - 1));
}

static bool refuse_ambiguous(const char *cell, unsigned possible, GError **error)
{
    static const char *const advice[DATES_COUNT] = {[DATES_DMY] = "dmy (day first)",
                                                    [DATES_MDY] = "mdy (month first)",
                                                    [DATES_YMD] = "ymd (year first)",
                                                    [DATES_UNIX] = "unix (seconds since 1970)",
                                                    [DATES_SERIAL] =
                                                        "serial (a spreadsheet's count of days)"};
    g_autoptr(GString) choices = g_string_new(NULL);
    for (int dates = DATES_DMY; dates < DATES_COUNT; dates++)
        if (possible & BIT(dates))
            g_string_append_printf(choices, "%s%s", choices->len ? " or " : "", advice[dates]);
    return fail(error, SONDE_ERROR_INVALID,
                "the date '%s' is ambiguous: set the option dates to %s", EXCERPT(cell),
                choices->str);
}

static unsigned narrow(const char *cell, const struct spelling *spelling, unsigned possible)
{
    unsigned usual = possible & customary(cell, spelling);
    return usual ? usual : possible;
}

bool date_survey_settle(const struct date_survey *survey, enum dates *dates, GError **error)
{
    struct spelling spelling;
    if (!survey->doubt_line || !take_apart(survey->doubt, &spelling))
        return true;
    if (survey->conflict_line)
        return fail(error, SONDE_ERROR_INVALID,
                    "the dates on lines %zu and %zu are written in different orders: make them "
                    "alike, or set the option dates to dmy, mdy or ymd",
                    survey->sure_line, survey->conflict_line);
    unsigned possible = narrow(survey->doubt, &spelling, survey->possible);
    if (is_single(possible)) {
        *dates = g_bit_nth_lsf(possible, -1);
        return true;
    }
    refuse_ambiguous(survey->doubt, possible, error);
    g_prefix_error(error, "line %zu: ", survey->doubt_line);
    return false;
}

/* Counts too large to be seconds are milliseconds, microseconds or nanoseconds. */
static double unix_seconds(double count)
{
    return count / (count >= 1e17 ? 1e9 : count >= 1e14 ? 1e6 : count >= 1e11 ? 1e3 : 1);
}

static bool resolve(const char *cell, struct spelling *spelling, enum dates dates)
{
    if (spelling->kind == SPELT_IN_SOME_ORDER)
        return dates >= DATES_DMY && dates <= DATES_YMD &&
               arrange(spelling, dates, &spelling->civil);
    if (spelling->kind == SPELT_AS_NUMBER && dates == DATES_SERIAL)
        return read_serial(spelling->number, &spelling->civil);
    return spelling->kind == SPELT_PLAINLY ||
           (dates == DATES_YMD && read_compact(cell, &spelling->civil));
}

bool cell_time(const char *cell, enum dates dates, struct zones *zones,
               const struct stated_zone *stated, double *time, int *repeat, GError **error)
{
    struct spelling spelling;
    *repeat = 0;
    if (!take_apart(cell, &spelling))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is not a time such as 2024-03-04 12:30",
                    EXCERPT(cell));
    if (dates == DATES_AUTO && spelling.kind != SPELT_PLAINLY) { /* a stray among plain dates */
        unsigned possible = narrow(cell, &spelling, meanings(cell, &spelling));
        if (possible && !is_single(possible))
            return refuse_ambiguous(cell, possible, error);
        dates = possible ? g_bit_nth_lsf(possible, -1) : DATES_DMY;
    }
    if (spelling.kind == SPELT_AS_NUMBER && dates == DATES_UNIX)
        return timestamp_check(*time = unix_seconds(spelling.number), error);
    if (!resolve(cell, &spelling, dates))
        return fail(error, SONDE_ERROR_INVALID, "'%s' is not written as this table's dates are",
                    EXCERPT(cell));
    GTimeZone *zone = NULL;
    return zones_apply(zones, spelling.zone.kind ? &spelling.zone : stated, &spelling.civil, &zone,
                       error) &&
           calendar_to_time(&spelling.civil, zone, cell, time, repeat, error);
}
