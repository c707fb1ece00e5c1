#include "row_time.h"

#include "../text/text.h"

#include <math.h>

static const char *clock_cell(const struct layout *layout, const struct sheet *sheet)
{
    return layout_cell(layout, sheet, layout->column_of[ROLE_CLOCK] >= 0 ? ROLE_CLOCK : ROLE_HOUR);
}

/* Also 9.0, as pandas writes a column that has a gap. */
static bool read_whole(const char *cell, int *number)
{
    double value = 0;
    bool ok = number_parse(cell, &value) && value >= 0 && value < 1e6 && value == floor(value);
    *number = ok ? (int)value : 0;
    return ok;
}

int row_clock_form(const struct layout *layout, const struct sheet *sheet)
{
    const char *cell = clock_cell(layout, sheet);
    int number = 0;
    if (!*cell || !read_whole(cell, &number))
        return -1;
    size_t digits = strspn(cell, "0123456789");
    return digits > 4 ? CLOCK_HHMMSS : digits > 2 ? CLOCK_HHMM : CLOCK_HOURS;
}

static void append(char text[TIME_TEXT_SIZE], const char *gap, const char *cell)
{
    g_strlcat(text, gap, TIME_TEXT_SIZE);
    g_strlcat(text, cell, TIME_TEXT_SIZE);
}

/* A cell that is no whole number goes in as it is: a month's name, or a fault to be quoted. */
static void append_part(char text[TIME_TEXT_SIZE], const char *gap, const char *cell)
{
    char digits[NUMBER_SIZE];
    double number = 0;
    if (!number_parse(cell, &number) || number < 0) {
        append(text, gap, cell);
        return;
    }
    number_format(number, digits);
    append(text, gap, number < 10 ? "0" : "");
    append(text, "", digits);
}

static void join_date(const struct layout *layout, const struct sheet *sheet,
                      char text[TIME_TEXT_SIZE])
{
    int year = 0, ordinal = 0;
    append_part(text, "", layout_cell(layout, sheet, ROLE_YEAR));
    if (layout->column_of[ROLE_DAY_OF_YEAR] < 0) {
        append_part(text, "-", layout_cell(layout, sheet, ROLE_MONTH));
        append_part(text, "-",
                    layout->column_of[ROLE_DAY] < 0 ? "1" : layout_cell(layout, sheet, ROLE_DAY));
    } else if (read_whole(text, &year) && year >= 1000 && year <= 9999 &&
               read_whole(layout_cell(layout, sheet, ROLE_DAY_OF_YEAR), &ordinal) && ordinal >= 1 &&
               ordinal <= 365 + g_date_is_leap_year(year)) {
        GDate date = {0};
        g_date_set_dmy(&date, 1, G_DATE_JANUARY, year);
        g_date_add_days(&date, ordinal - 1);
        g_snprintf(text, TIME_TEXT_SIZE, "%d-%02d-%02d", year, g_date_get_month(&date),
                   g_date_get_day(&date));
    } else {
        append(text, " day ", layout_cell(layout, sheet, ROLE_DAY_OF_YEAR));
    }
}

/* 01:00-02:00 is an hour, and no time with an offset. */
static bool is_span(const char *cell)
{
    size_t start = strspn(cell, "0123456789:");
    const char *end = cell + start + strspn(cell + start, " -");
    return start <= 5 && end > cell + start && strchr(end, ':') && !end[strspn(end, "0123456789:")];
}

static void join_clock(const struct layout *layout, const struct sheet *sheet, enum bare_clock form,
                       char text[TIME_TEXT_SIZE])
{
    const char *cell = clock_cell(layout, sheet);
    char clock[NUMBER_SIZE];
    double hours = 0;
    int number = 0;
    if (layout->column_of[ROLE_MINUTE] >= 0) {
        append_part(text, " ", cell);
        append_part(text, ":", layout_cell(layout, sheet, ROLE_MINUTE));
        if (layout->column_of[ROLE_SECOND] >= 0)
            append_part(text, ":", layout_cell(layout, sheet, ROLE_SECOND));
    } else if (form != CLOCK_HOURS && read_whole(cell, &number)) {
        number *= form == CLOCK_HHMM ? 100 : 1;
        g_snprintf(clock, sizeof clock, "%02d:%02d:%02d", number / 10000, number / 100 % 100,
                   number % 100);
        append(text, " ", clock);
    } else if (number_parse(cell, &hours) && hours >= 0 && hours < 100 &&
               (hours == floor(hours) || layout->column_of[ROLE_HOUR] >= 0)) {
        number = (int)lround(hours * 3600);
        g_snprintf(clock, sizeof clock, "%02d:%02d:%02d", number / 3600, number / 60 % 60,
                   number % 60);
        append(text, " ", clock);
    } else if (is_span(cell)) {
        g_snprintf(clock, sizeof clock, "%.*s", (int)strspn(cell, "0123456789:"), cell);
        append(text, " ", clock);
    } else {
        size_t digits = strspn(cell, "0123456789"); /* "9 AM" lacks its minutes */
        bool half = digits > 0 && strpbrk(cell, "Mm") && !strchr(cell, ':');
        g_snprintf(clock, sizeof clock, "%.*s:00", (int)digits, cell);
        append(text, " ", half ? clock : cell);
        append(text, "", half ? cell + digits : "");
    }
}

const char *row_time_text(const struct layout *layout, const struct sheet *sheet,
                          enum bare_clock form, char joined[TIME_TEXT_SIZE])
{
    bool parted = layout->column_of[ROLE_TIME] < 0;
    bool clocked = layout->column_of[ROLE_CLOCK] >= 0 || layout->column_of[ROLE_HOUR] >= 0;
    const char *date = layout_cell(layout, sheet, parted ? ROLE_YEAR : ROLE_TIME), *zone = "";
    const char *colon = clocked ? strchr(date, ':') : NULL;
    if (!*date || (!parted && !clocked) || (colon && cell_date_shape(date).clock))
        return date;
    *joined = 0;
    if (parted)
        join_date(layout, sheet, joined);
    else
        g_strlcpy(joined, date, TIME_TEXT_SIZE);
    if (colon && !parted && colon - date < TIME_TEXT_SIZE) { /* a date that was given a midnight */
        zone = colon + strspn(colon, ":0. ");
        zone += g_ascii_strncasecmp(zone, "am", 2) ? 0 : 2;
        while (colon > date && g_ascii_isdigit(colon[-1]))
            colon--;
        joined[MAX(colon - date, 1) - 1] = 0;
    }
    if (clocked)
        join_clock(layout, sheet, form, joined);
    append(joined, *zone ? " " : "", zone);
    return joined;
}

bool row_zone(const struct layout *layout, const struct sheet *sheet, struct stated_zone *zone,
              GError **error)
{
    const char *cell = layout_cell(layout, sheet, ROLE_ZONE);
    if (cell_is_missing(cell)) {
        *zone = layout->zone;
        return true;
    }
    return zone_parse_cell(cell, layout->zone_unit, zone) ||
           fail(error, SONDE_ERROR_INVALID,
                "'%s' is not a zone such as -7, +05:30, EDT or Europe/Paris", EXCERPT(cell));
}
