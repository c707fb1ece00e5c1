#include "times.h"

#include "../sheet/heading.h"
#include "../text/text.h"
#include "choosing.h"

/* Best first, and without their zones: "utc" alone is "". Those up to PLAIN_NAMES say no more than
 * "the time", so two of them in a header are one moment written in two ways. */
enum { PLAIN_NAMES = 12 };
static const char *const time_names[] = {
    "time",          "timestamp",  "datetime",   "date",        "timestamps",
    "unixtime",      "epoch",      "ts",         "yyyymmdd",    "unix",
    "unixtimestamp", "",           "day",        "createdat",   "observedat",
    "measuredat",    "recordedat", "receivedat", "lastchanged", "lastupdated",
    "month",         "year",       NULL};
static const char *const clock_names[] = {"time",       "timeofday", "hhmm", "hhmmss", "hrmn",
                                          "hourminute", "uhrzeit",   "zeit", "clock",  NULL};
static const char *const part_names[][16] = {
    [ROLE_YEAR] = {"year", "yr", "yyyy", "yy"},
    [ROLE_MONTH] = {"month", "mo", "mon", "mm"},
    [ROLE_DAY] = {"day", "dy", "dd", "dayofmonth"},
    [ROLE_DAY_OF_YEAR] = {"doy", "dayofyear", "julianday", "jday", "yday"},
    [ROLE_HOUR] = {"hour", "hr", "hh", "hours", "hourofday", "hourending", "hourbeginning", "he",
                   "stunde", "heure", "hora", "ora", "uur", "h"},
    [ROLE_MINUTE] = {"minute", "minutes", "mn", "mi", "mm", "min"},
    [ROLE_SECOND] = {"second", "seconds", "sec", "ss"},
};

/* The heading's place among the names, once its zone or the word "local" is taken out. */
static int rank_heading(const char *heading, const char *const *names, struct stated_zone *zone)
{
    enum { LONGEST = 80 };
    *zone = (struct stated_zone){0};
    char after_word = heading[strcspn(heading, "0123456789 ([,+-")]; /* a digit, in most nodes */
    if (!*heading || g_ascii_isdigit(after_word) || strnlen(heading, LONGEST) == LONGEST)
        return -1;
    g_autofree char *zoneless = zone_find(heading, zone);
    g_autofree char *bare = g_ascii_strdown(zoneless ? zoneless : heading, -1);
    char *local = strstr(bare, "local");
    if (local)
        memset(local, ' ', strlen("local"));
    if (!*heading_trim(bare) || *bare == '(' || *bare == '[' ||
        !strpbrk(bare, "abcdefghijklmnopqrstuvwxyz"))
        return names == time_names && zone->kind == ZONE_OFFSET && g_ascii_isalpha(*heading)
                   ? PLAIN_NAMES - 1
                   : -1;
    return text_find_heading(bare, names);
}

bool heading_is_of_year(const char *heading)
{
    return text_find_heading(heading, part_names[ROLE_YEAR]) >= 0;
}

bool heading_is_of_time(const char *heading)
{
    struct stated_zone zone;
    int rank = rank_heading(heading, time_names, &zone);
    return (rank >= 0 && *time_names[rank]) || heading_is_of_year(heading);
}

/* Ids may look like dates, or like times of day as hardware addresses do. */
static bool is_spoken_for(const struct column *column)
{
    return (column->nodes && !column->numbers) ||
           text_find_heading(column->name, node_headings) >= 0 ||
           text_find_heading(column->name, value_headings) >= 0 ||
           text_find_heading(column->name, id_headings) >= 0;
}

static bool holds_clocks(const struct column *column)
{
    const char *colon = column->example + strspn(column->example, "0123456789");
    return colon > column->example && colon <= column->example + 2 && *colon == ':' &&
           g_ascii_isdigit(colon[1]) && !is_spoken_for(column);
}

/* The free column that bears the earliest of the names. Among equals, one in the zone of `beside`.
 */
static int find_part(const struct layout *layout, struct reading_context *context,
                     const char *const *names, const struct stated_zone *beside)
{
    int found = -1, best = INT_MAX;
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        struct stated_zone zone;
        int rank =
            column->dates || column->absolute ? -1 : rank_heading(column->heading, names, &zone);
        if (rank < 0 || !column_is_free(layout, context, i))
            continue;
        /* "h" and "min" may well be measurements. */
        bool terse = g_str_equal(names[rank], "h") || g_str_equal(names[rank], "min");
        if (terse && column->wholes < column->numbers)
            continue;
        rank += g_str_equal(zone.name, beside->name) ? 0 : 100;
        if (rank < best) {
            best = rank;
            found = i;
        }
    }
    return found;
}

static struct stated_zone zone_of_heading(const struct layout *layout, int column)
{
    struct stated_zone zone = {0};
    if (column < 0)
        return zone;
    g_free(zone_find(layout->columns[column].heading, &zone));
    if (!zone.kind && *layout->columns[column].unit)
        g_free(zone_find(layout->columns[column].unit, &zone));
    return zone;
}

/* The time of day for a column of dates that have none, or -1. */
static int find_clock(const struct layout *layout, struct reading_context *context, int date,
                      enum role *role)
{
    if (layout->columns[date].with_clock)
        return -1;
    struct stated_zone zone = zone_of_heading(layout, date);
    int clock = find_part(layout, context, clock_names, &zone);
    *role = ROLE_CLOCK;
    if (clock >= 0 && clock != date &&
        (holds_clocks(&layout->columns[clock]) || !column_is_text(&layout->columns[clock])))
        return clock;
    int hour = find_part(layout, context, part_names[ROLE_HOUR], &zone);
    if (date + 1 < layout->width && holds_clocks(&layout->columns[date + 1]) && hour != date + 1)
        return date + 1;
    *role = ROLE_HOUR;
    return hour == date ? -1 : hour;
}

/* Minutes count only right after the hours, and seconds after the minutes. */
static void assign_clock(struct layout *layout, struct reading_context *context, int date)
{
    enum role role = ROLE_CLOCK;
    int column = find_clock(layout, context, date, &role);
    layout_assign(layout, column, role);
    while (column >= 0 && role >= ROLE_HOUR && role < ROLE_SECOND &&
           !holds_clocks(&layout->columns[column])) {
        int next = find_part(layout, context, part_names[++role], &(struct stated_zone){0});
        bool terse = next >= 0 && strlen(layout->columns[next].name) <= 3;
        column = terse && next != column + 1 ? -1 : next;
        layout_assign(layout, column, role);
    }
}

/* Lower is better. A column of whole moments that need no zone beats any other. */
static int score_time(const struct layout *layout, struct reading_context *context, int index)
{
    enum { UNNAMED = 50, DATELESS = 100, LOCAL = 1000, NONE = INT_MAX };
    const struct column *column = &layout->columns[index];
    struct stated_zone zone;
    int rank = rank_heading(column->heading, time_names, &zone);
    bool dated = column->dates > 0 && column->dates >= column->numbers;
    bool compact = column->wholes && strlen(column->example) == 8;
    if ((rank < 0 && !dated) || (holds_clocks(column) && !dated) ||
        !column_is_free(layout, context, index))
        return NONE;
    enum role role = ROLE_CLOCK;
    int clock = rank >= 0 && zone.kind && (dated || compact) && index < LEADING_COLUMNS
                    ? find_clock(layout, context, index, &role)
                    : -1;
    bool whole = column->with_clock || (clock >= 0 && zone_of_heading(layout, clock).kind) ||
                 (zone.kind && dated && strchr(column->example, ':'));
    bool absolute = rank >= 0 && rank < PLAIN_NAMES && whole && (zone.kind || column->absolute);
    return (absolute ? 0 : LOCAL) + (rank < 0 ? UNNAMED : rank) +
           (dated || compact || column->absolute ? 0 : DATELESS);
}

static int find_whole_time(const struct layout *layout, struct reading_context *context)
{
    int found = -1, best = INT_MAX;
    for (int column = 0; column < layout->width; column++) {
        int score = score_time(layout, context, column);
        if (score < best) {
            best = score;
            found = column;
        }
    }
    return found;
}

/* A year, with a month or a day of the year, in a column each. */
static bool assign_parts(struct layout *layout, struct reading_context *context)
{
    struct stated_zone none = {0};
    int year = find_part(layout, context, part_names[ROLE_YEAR], &none);
    int month = find_part(layout, context, part_names[ROLE_MONTH], &none);
    int day = find_part(layout, context, part_names[ROLE_DAY], &none);
    int ordinal = find_part(layout, context, part_names[ROLE_DAY_OF_YEAR], &none);
    bool by_month = month >= 0 && (day >= 0 || ordinal < 0);
    if (year < 0 || (month < 0 && ordinal < 0))
        return false;
    layout_assign(layout, year, ROLE_YEAR);
    layout_assign(layout, by_month ? month : ordinal, by_month ? ROLE_MONTH : ROLE_DAY_OF_YEAR);
    layout_assign(layout, by_month ? day : -1, ROLE_DAY);
    if (day >= 0 || !by_month)
        assign_clock(layout, context, by_month ? day : ordinal);
    return true;
}

/* A heading, or several joined by plus signs: a date and a time of day, or a year, month and day,
 * and perhaps an hour, minute and second. */
static bool assign_chosen(struct layout *layout, struct reading_context *context, GError **error)
{
    static const enum role pair[] = {ROLE_TIME, ROLE_CLOCK},
                           parts[] = {ROLE_YEAR, ROLE_MONTH,  ROLE_DAY,
                                      ROLE_HOUR, ROLE_MINUTE, ROLE_SECOND};
    const char *chosen = context->options->words.time_column;
    bool single = column_by_option(layout, context, "time_column", chosen, false, NULL) >= 0;
    g_auto(GStrv) names = g_strsplit(chosen, "+", single ? 1 : G_N_ELEMENTS(parts));
    unsigned count = g_strv_length(names);
    for (unsigned i = 0; i < count; i++) {
        int column = column_by_option(layout, context, "time_column", names[i], false, error);
        if (column < 0)
            return false;
        layout_assign(layout, column, count <= 2 ? pair[i] : parts[i]);
    }
    if (count == 1)
        assign_clock(layout, context, layout->column_of[ROLE_TIME]);
    return true;
}

/* A column headed just "zone" may be a part of a farm. */
static void find_zone(struct layout *layout, struct reading_context *context)
{
    static const char *const names[] = {"tz",
                                        "tzcd",
                                        "timezone",
                                        "tzname",
                                        "tzid",
                                        "utcoffset",
                                        "gmtoffset",
                                        "tzoffset",
                                        "timezoneoffset",
                                        "offsetutc",
                                        "utcoffsethours",
                                        "utcoffsetminutes",
                                        "utcoffsetseconds",
                                        "zone",
                                        NULL};
    for (enum role role = ROLE_TIME; role <= ROLE_HOUR && !layout->zone.kind; role++)
        layout->zone = zone_of_heading(layout, layout->column_of[role]);
    int index = column_by_names(layout, context, names);
    if (index >= 0) {
        const struct column *column = &layout->columns[index];
        struct stated_zone zone;
        g_autofree char *rest = zone_find(column->example, &zone);
        bool vague = !g_ascii_strcasecmp(column->name, "zone") && (!rest || *rest);
        layout->zone_unit = heading_fit(column->heading, "sec", NULL)   ? 1
                            : heading_fit(column->heading, "min", NULL) ? 60
                                                                        : 3600;
        if (!vague && layout->zone.kind)
            layout_assign(layout, index, ROLE_RECORD);
        else if (!vague)
            layout_assign(layout, index, ROLE_ZONE);
    }
    if (!layout->zone.kind)
        layout->zone = layout->noted_zone;
}

/* The other ways in which a header writes the same time are neither nodes nor values. */
static void set_aside_other_times(struct layout *layout, struct reading_context *context)
{
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        bool of_time = column->dates > column->numbers || holds_clocks(column) ||
                       heading_is_of_time(column->heading);
        for (enum role role = ROLE_YEAR; role <= ROLE_MINUTE && !of_time; role++)
            of_time = text_find_heading(column->name, WORDS(part_names[role][0])) >= 0;
        if (of_time && !is_spoken_for(column) && column_is_free(layout, context, i) &&
            !context_has_node(context, column->name))
            layout_assign(layout, i, ROLE_RECORD);
    }
}

/* An hour under an unusual heading would be dropped, and every reading would land at midnight. */
static bool check_no_hour_is_left(const struct layout *layout, struct reading_context *context,
                                  GError **error)
{
    int date = layout->column_of[ROLE_TIME];
    const struct table_words *words = &context->options->words;
    if (date < 0 || words->time_column || layout->columns[date].with_clock ||
        layout->column_of[ROLE_CLOCK] >= 0 || layout->column_of[ROLE_HOUR] >= 0)
        return true;
    for (int i = 0; i < layout->width; i++) {
        const struct column *column = &layout->columns[i];
        if (column->wholes < MAX(layout->sampled_rows, 1) || !column_is_free(layout, context, i) ||
            (heading_fit(column->name, "hour", NULL) < FIT_WORDS &&
             heading_fit(column->name, "hr", NULL) < FIT_WORDS) ||
            (words->value_column && heading_fit(column->heading, words->value_column, NULL)))
            continue;
        g_autofree char *both =
            g_strconcat(layout->columns[date].heading, "+", column->heading, NULL);
        question_ask(&context->question, "time_column");
        question_offer(&context->question, both);
        question_offer(&context->question, layout->columns[date].heading);
        g_autofree char *list = question_list(&context->question);
        return fail(error, SONDE_ERROR_INVALID,
                    "the column '%s' may be the time of day: set the option time_column to %s",
                    EXCERPT(column->heading), list);
    }
    return true;
}

bool times_find(struct layout *layout, struct reading_context *context, GError **error)
{
    if (context->options->words.time_column) {
        if (!assign_chosen(layout, context, error))
            return false;
    } else {
        int whole = find_whole_time(layout, context);
        const struct column *column = whole < 0 ? NULL : &layout->columns[whole];
        bool complete =
            column && (column->dates || column->absolute || strlen(column->example) >= 8);
        if ((complete || !assign_parts(layout, context)) && column) {
            layout_assign(layout, whole, ROLE_TIME);
            assign_clock(layout, context, whole);
        }
    }
    int time = layout->column_of[ROLE_TIME];
    int part = column_by_names(layout, context, WORDS("year", "month", "day"));
    if (time >= 0 && part >= 0 && !context->options->words.time_column &&
        !layout->columns[time].dates && strlen(layout->columns[time].example) <= 4) {
        question_ask(&context->question, "time_column");
        return fail(error, SONDE_ERROR_INVALID,
                    "the columns '%s' and '%s' make no whole date: name those that do with the "
                    "option time_column, as in year+month+day",
                    EXCERPT(layout->columns[time].heading), EXCERPT(layout->columns[part].heading));
    }
    if (layout_is_timed(layout)) {
        find_zone(layout, context);
        set_aside_other_times(layout, context);
    }
    return check_no_hour_is_left(layout, context, error);
}
