#include "places.h"

#include "../text/text.h"
#include "cells.h"
#include "heading.h"

#include <math.h>

static int axis_of_word(const char *word)
{
    const char *const *const names[AXIS_COUNT] = {
        WORDS("lon", "longitude", "lng", "long", "longitud", "laenge", "länge"),
        WORDS("lat", "latitude", "latitud", "breite"),
        WORDS("x", "easting", "eastings", "east", "e", "rechtswert"),
        WORDS("y", "northing", "northings", "north", "n", "hochwert"),
        WORDS("elevation", "elev", "altitude", "alt", "ele", "z", "masl")};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (g_strv_contains(names[axis], word))
            return axis;
    return -1;
}

/* Words that may stand beside an axis and leave it that axis. The first few promise decimals. */
enum { DECIMAL_WORDS = 3 };
static const char *const companions[] = {
    "dec",  "decimal", "dd",     "deg",    "degree", "degrees",    "dms",         "va",
    "gps",  "geo",     "wgs",    "nad",    "etrs",   "epsg",       "utm",         "osgb",
    "bng",  "lambert", "l",      "lv",     "rd",     "mga",        "grid",        "map",
    "pos",  "point",   "coord",  "coords", "coor",   "coordinate", "coordinates", "position",
    "site", "station", "node",   "sensor", "device", "location",   "centroid",    "m",
    "ft",   "feet",    "metres", "meters", "asl",    "msl",        "°",           NULL};

/* Also where nothing parts the two words, as in XCOORD or utmx. */
static int axis_of_joined(const char *word)
{
    int axis = axis_of_word(word);
    size_t length = strlen(word);
    for (const char *const *other = companions; axis < 0 && *other; other++) {
        size_t size = strlen(*other);
        char rest[HEADING_WORD_SIZE] = "";
        if (size < 2 || size >= length)
            continue;
        if (g_str_has_prefix(word, *other))
            memcpy(rest, word + size, length - size);
        else if (g_str_has_suffix(word, *other))
            memcpy(rest, word, length - size);
        if (rest[1] || *rest == 'x' || *rest == 'y' || g_str_equal(*other, "utm"))
            axis = axis_of_word(rest);
    }
    return axis;
}

struct axis_heading heading_axis(const char *heading)
{
    struct heading_words words;
    heading_split(heading, &words);
    struct axis_heading found = {-1}, none = {-1};
    for (int i = 0; i < words.count; i++) {
        const char *word = words.word[i].text;
        bool angle = found.axis == AXIS_LONGITUDE || found.axis == AXIS_LATITUDE;
        if (angle && g_strv_contains(found.axis == AXIS_LONGITUDE ? WORDS("w", "west", "°w")
                                                                  : WORDS("s", "south", "°s"),
                                     word)) {
            found.reversed = true;
            continue;
        }
        if (words.word[i].bracketed)
            continue;
        int axis = axis_of_joined(word), companion = text_find_heading(word, companions);
        bool number = g_ascii_isdigit(*word); /* the 84 of WGS84, but not the 1 of x1 */
        if (number && (i == 0 || axis_of_word(words.word[i - 1].text) >= 0) && strlen(word) < 4)
            return none;
        if (axis >= 0 && (found.axis < 0 || axis < found.axis)) /* "lat_n", "X_LON" */
            found.axis = axis;
        else if (axis < 0 && companion < 0 && !number)
            return none;
        found.rank += companion >= 0 && companion < DECIMAL_WORDS ? -2 : strlen(word) == 1 ? 2 : 1;
    }
    return found;
}

static void skip_angle_marks(const char **at)
{
    static const char *const marks[] = {" ",  "°", "º", "˚", "'", "′",   "’",
                                        "\"", "″", "”", "´", ":", "deg", "\u00a0"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks);) {
        bool found = g_str_has_prefix(*at, marks[i]);
        *at += found ? strlen(marks[i]) : 0;
        i = found ? 0 : i + 1;
    }
}

/* Up to three numbers, of which only the last may have a fraction. */
static bool take_sexagesimal(const char **at, double *degrees)
{
    *degrees = 0;
    int parts = 0;
    for (double scale = 1, part = 0; parts < 3 && g_ascii_isdigit(**at); scale *= 60, parts++) {
        char digits[NUMBER_SIZE] = "";
        size_t length = strspn(*at, "0123456789.,");
        if (length >= sizeof digits || part != floor(part))
            return false;
        memcpy(digits, *at, length);
        if (!number_parse(g_strdelimit(digits, ",", '.'), &part) || (parts > 0 && part > 60))
            return false;
        *degrees += part / scale;
        *at += length;
        *at += **at == '-' && g_ascii_isdigit((*at)[1]);
        skip_angle_marks(at);
    }
    return parts > 0;
}

static int take_hemisphere(const char **at, enum axis axis)
{
    const char *letters = axis == AXIS_LONGITUDE ? "EW" : "NS";
    const char *letter = **at ? strchr(letters, g_ascii_toupper(**at)) : NULL;
    if (!letter)
        return 0;
    *at += 1 + strspn(*at + 1, " ");
    return letter == letters ? 1 : -1;
}

bool cell_degrees(const char *cell, enum axis axis, enum decimal_mark mark, double *degrees,
                  GError **error)
{
    if (!cell[strspn(cell, "+-0123456789.,")] || number_parse(cell, degrees))
        return cell_number(cell, mark, degrees, error);
    const char *at = cell;
    int side = take_hemisphere(&at, axis);
    if (!side && (*at == '-' || *at == '+' || g_str_has_prefix(at, "\u2212"))) {
        side = *at == '+' ? 1 : -1;
        at = g_utf8_next_char(at);
    }
    bool read = take_sexagesimal(&at, degrees);
    side = side ? side : take_hemisphere(&at, axis);
    *degrees *= side ? side : 1;
    return (read && !*at) || fail(error, SONDE_ERROR_INVALID, "'%s' is not a %s", EXCERPT(cell),
                                  axis == AXIS_LONGITUDE ? "longitude such as -3.25 or 3°15'W"
                                                         : "latitude such as 44.5 or 44°30'N");
}

bool cell_metres(const char *cell, enum decimal_mark mark, double *metres, GError **error)
{
    char figure[FIGURE_SIZE];
    const char *unit = NULL, *number = cell_figure(cell, figure, &unit);
    bool feet = g_str_equal(unit, "ft");
    if (!cell_number(feet || g_str_equal(unit, "m") ? number : cell, mark, metres, error))
        return false;
    *metres *= feet ? 0.3048 : 1;
    return true;
}

bool cell_point(const char *cell, struct point *point)
{
    *point = (struct point){.z = NAN};
    const char *at = cell;
    if (!g_ascii_strncasecmp(at, "srid=", 5)) {
        at += 5;
        if (!calendar_take_number(&at, 9, &point->srid) || *at++ != ';')
            return false;
    }
    at += g_ascii_strncasecmp(at, "multi", 5) ? 0 : 5;
    if (g_ascii_strncasecmp(at, "point", 5) != 0)
        return false;
    at += 5 + strspn(at + 5, " ");
    bool measure_only = g_ascii_toupper(*at) == 'M';
    at += strspn(at, "ZMzm ");
    if (*at != '(')
        return false;
    double numbers[4] = {0};
    int count = 0;
    for (at += strspn(at, "( "); count < 4 && *at != ')'; at += strspn(at, " ")) {
        char *end = NULL;
        numbers[count] = g_ascii_strtod(at, &end);
        if (end == at || !isfinite(numbers[count++]))
            return false;
        at = end;
    }
    point->x = numbers[0];
    point->y = numbers[1];
    point->z = count > 2 && !measure_only ? numbers[2] : NAN;
    return count >= 2 && *at == ')' && !at[strspn(at, ") ")];
}
