#include "zones.h"

#include "../text/text.h"
#include "heading.h"

#include <math.h>

enum { SEVERAL = INT_MAX, HOME_STANDARD = INT_MIN, HALF_YEAR = 182 * 86400 };

/* In minutes east of UTC. */
static const struct abbreviation {
    const char *name;
    int minutes;
} abbreviations[] = {
    {"WET", 0},       {"WEST", 60},     {"CET", 60},
    {"CEST", 120},    {"MEZ", 60},      {"MESZ", 120},
    {"EET", 120},     {"EEST", 180},    {"MSK", 180},
    {"WAT", 60},      {"CAT", 120},     {"SAST", 120},
    {"EAT", 180},     {"PKT", 300},     {"ICT", 420},
    {"WIB", 420},     {"HKT", 480},     {"SGT", 480},
    {"JST", 540},     {"KST", 540},     {"AWST", 480},
    {"ACST", 570},    {"ACDT", 630},    {"AEST", 600},
    {"AEDT", 660},    {"NZST", 720},    {"NZDT", 780},
    {"NST", -210},    {"NDT", -150},    {"ADT", -180},
    {"BRT", -180},    {"EST", -300},    {"EDT", -240},
    {"CDT", -300},    {"MST", -420},    {"MDT", -360},
    {"PST", -480},    {"PDT", -420},    {"AKST", -540},
    {"AKDT", -480},   {"HST", -600},    {"CST", SEVERAL},
    {"IST", SEVERAL}, {"BST", SEVERAL}, {"AST", SEVERAL},
    {"GST", SEVERAL}, {"SST", SEVERAL}, {"LST", HOME_STANDARD}, /* local standard time */
};

static const struct abbreviation *find_abbreviation(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(abbreviations); i++)
        if (g_ascii_strcasecmp(name, abbreviations[i].name) == 0)
            return &abbreviations[i];
    return NULL;
}

/* Takes "UTC", "GMT +2", "-07:00" or nothing. */
static bool take_offset(const char **at, int *offset)
{
    const char *next = *at;
    *offset = 0;
    if (!g_ascii_strncasecmp(next, "utc", 3) || !g_ascii_strncasecmp(next, "gmt", 3)) {
        *at = next + 3;
        next = *at + strspn(*at, " ");
    }
    bool minus = g_str_has_prefix(next, "\u2212");
    if (!minus && *next != '+' && *next != '-')
        return true;
    int sign = *next == '+' ? 1 : -1, hours = 0, minutes = 0;
    next += minus ? strlen("\u2212") : 1;
    next += strspn(next, " ");
    int digits = calendar_take_number(&next, 4, &hours);
    if (digits > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if ((*next == ':' || *next == '.') && g_ascii_isdigit(next[1])) {
        bool decimal = *next++ == '.';
        int places = calendar_take_number(&next, 2, &minutes);
        if (decimal && minutes != 30) /* +5.30 is never 18 minutes */
            minutes = minutes * 60 / (places == 1 ? 10 : 100);
    }
    if (digits == 0)
        return true;
    if (hours > 14 || minutes % 15 || minutes > 45)
        return false;
    *at = next;
    *offset = sign * (hours * 3600 + minutes * 60);
    return true;
}

static bool take_place(const char **at)
{
    static const char *const areas[] = {"Africa/",   "America/",   "Antarctica/", "Asia/",
                                        "Atlantic/", "Australia/", "Europe/",     "Indian/",
                                        "Pacific/",  "Etc/",       "US/",         "Canada/"};
    for (size_t i = 0; i < G_N_ELEMENTS(areas); i++) {
        if (g_str_has_prefix(*at, areas[i])) {
            while (**at && (g_ascii_isalnum(**at) || strchr("/_+-", **at)))
                ++*at;
            return true;
        }
    }
    return false;
}

/* Returns where the zone at `start` ends, or NULL. */
static const char *take_zone(const char *start, bool any_capitals, struct stated_zone *zone)
{
    const char *at = start;
    struct stated_zone found = {ZONE_OFFSET};
    if (take_place(&at)) {
        found.kind = ZONE_NAMED;
    } else if (!take_offset(&at, &found.offset) || at == start) {
        found.kind = ZONE_ABBREVIATED;
        for (at = start; g_ascii_isalpha(*at);)
            at++;
    }
    size_t length = at - start;
    if (length >= sizeof found.name)
        return NULL;
    memcpy(found.name, start, length);
    bool capitals =
        length >= 3 && length <= 5 && strspn(found.name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == length;
    if (found.kind == ZONE_ABBREVIATED && !(any_capitals && capitals) &&
        !find_abbreviation(found.name))
        return NULL;
    size_t second = *at == '/' ? strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    if (found.kind != ZONE_NAMED && second >= 3 && second <= 5 && length <= 5) { /* EST/EDT */
        found.kind = ZONE_ABBREVIATED;
        memcpy(found.name + length, at, 1 + second);
        at += 1 + second;
    }
    *zone = found;
    return at;
}

bool zone_parse(const char *text, struct stated_zone *zone)
{
    const char *end = take_zone(g_str_equal(text, "Z") ? "UTC" : text, true, zone);
    return end && !*end;
}

bool zone_parse_cell(const char *cell, int unit_seconds, struct stated_zone *zone)
{
    double count = 0;
    bool clock_like = strlen(cell) == 5 && strspn(cell + 1, "0123456789") == 4; /* -0700 */
    if (!number_parse(cell, &count) || (clock_like && unit_seconds == 3600))
        return zone_parse(cell, zone);
    double seconds = count * unit_seconds;
    if (fabs(seconds) > 14 * 3600 || fmod(seconds, 900) != 0)
        return false;
    *zone = (struct stated_zone){ZONE_OFFSET, (int)seconds};
    g_strlcpy(zone->name, cell, sizeof zone->name);
    return true;
}

char *zone_find(const char *text, struct stated_zone *zone)
{
    struct heading_words words;
    heading_split(text, &words);
    for (int i = 0; i < words.count; i++) {
        const char *start = words.word[i].start;
        if (g_ascii_isdigit(*start) && start > text &&
            (start - 1 == text || strchr(" ([", start[-2])))
            start--; /* the sign of an offset */
        else if (g_str_has_suffix(words.word[i].text, "utc"))
            start = words.word[i].end - 3; /* "dateutc" */
        const char *end = take_zone(start, false, zone);
        if (end)
            return g_strdup_printf("%.*s%s", (int)(start - text), text, end);
    }
    return NULL;
}

void zones_clear(struct zones *zones)
{
    g_clear_pointer(&zones->named, g_hash_table_unref);
}

static GTimeZone *open_named(struct zones *zones, const char *name, GError **error)
{
    if (!zones->named)
        zones->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                             (GDestroyNotify)g_time_zone_unref);
    GTimeZone *zone = g_hash_table_lookup(zones->named, name);
    if (!zone && (zone = timestamp_zone(name, error)))
        g_hash_table_insert(zones->named, g_strdup(name), zone);
    return zone;
}

/* What the zone meant by an abbreviation in the year around a time; with no name, its standard
 * offset. */
static bool find_at_home(GTimeZone *home, const char *name, const struct civil_time *civil,
                         int *offset)
{
    struct tm day = {
        .tm_year = civil->year - 1900, .tm_mon = civil->month - 1, .tm_mday = civil->day};
    gint64 time = timegm(&day);
    static const int shifts[] = {0, -HALF_YEAR / 2, HALF_YEAR / 2, -HALF_YEAR, HALF_YEAR};
    for (size_t i = 0; home && i < G_N_ELEMENTS(shifts); i++) {
        int interval = g_time_zone_find_interval(home, G_TIME_TYPE_UNIVERSAL, time + shifts[i]);
        if (name ? !g_ascii_strcasecmp(g_time_zone_get_abbreviation(home, interval), name)
                 : !g_time_zone_is_dst(home, interval)) {
            *offset = g_time_zone_get_offset(home, interval);
            return true;
        }
    }
    return false;
}

static bool explain(const struct zones *zones, const char *name, struct civil_time *civil,
                    GError **error)
{
    const struct abbreviation *known = find_abbreviation(name);
    int minutes = known ? known->minutes : SEVERAL;
    const char *slash = strchr(name, '/');
    civil->offset = 0;
    if (slash && find_at_home(zones->home, slash + 1, civil, &civil->offset)) {
        civil->zoned = false; /* the clocks changed as they did at home */
        return true;
    }
    if (find_at_home(zones->home, minutes == HOME_STANDARD ? NULL : name, civil, &civil->offset) ||
        minutes == HOME_STANDARD)
        return true;
    if (zones->american && !g_ascii_strcasecmp(name, "CST"))
        minutes = -360;
    if (minutes == SEVERAL)
        return fail(error, SONDE_ERROR_INVALID,
                    "the zone '%s' %s: set the option zone to a place that keeps it, such as "
                    "America/Chicago for CST",
                    EXCERPT(name), known || slash ? "has several meanings" : "is not known");
    civil->offset = 60 * minutes;
    return true;
}

bool zones_explain(const struct zones *zones, const struct stated_zone *stated, GError **error)
{
    return explain(zones, stated->name, &(struct civil_time){2024, 1, 1}, error);
}

bool zones_apply(struct zones *zones, const struct stated_zone *stated, struct civil_time *civil,
                 GTimeZone **local, GError **error)
{
    *local = zones->home;
    if (civil->zoned || !stated || stated->kind == ZONE_UNSTATED)
        return true;
    if (stated->kind == ZONE_NAMED)
        return (*local = open_named(zones, stated->name, error));
    civil->zoned = true;
    civil->offset = stated->offset;
    return stated->kind == ZONE_OFFSET || explain(zones, stated->name, civil, error);
}
