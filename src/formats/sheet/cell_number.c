#include "../text/text.h"
#include "cells.h"

#include "sonde/formats/number.h"

enum { LONGEST = 128 };

bool cell_is_missing(const char *cell)
{
    static const char *const words[] = {
        "na", "n/a", "#n/a",    "<na>",   "n.a.", "nan", "-nan", "null", "none",   "nil",
        "-",  "--",  "missing", "\u2013", ".",    "?",   "\\n",  " ",    "\u00a0", "\u2014"};
    if (!*cell || g_ascii_isdigit(*cell))
        return !*cell;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

/* The bytes of the thousands separator at `at`, or 0. */
static size_t separator_length(const char *at, char decimal)
{
    static const char *const spaces[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    if (*at == (decimal == '.' ? ',' : '.'))
        return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(spaces); i++)
        if (g_str_has_prefix(at, spaces[i]))
            return strlen(spaces[i]);
    return 0;
}

static bool read_number(const char *cell, char decimal, double *value)
{
    if (decimal == '.' && number_parse(cell, value))
        return true;
    if (strlen(cell) >= LONGEST)
        return false;
    char plain[LONGEST], *out = plain;
    const char *at = cell + strspn(cell, " \t");
    if (g_str_has_prefix(at, "\u2212")) {
        *out++ = '-';
        at += strlen("\u2212");
    } else if (*at == '-' || *at == '+') {
        *out++ = *at++;
    }
    size_t digits = strspn(at, "0123456789"), gap = 0;
    bool may_group = digits >= 1 && digits <= 3 && *at != '0';
    do {
        out = mempcpy(out, at + gap, digits);
        at += gap + digits;
        gap = may_group ? separator_length(at, decimal) : 0;
        digits = strspn(at + gap, "0123456789");
    } while (gap > 0 && digits == 3);
    if (*at == '.' && decimal != '.')
        return false;
    g_strlcpy(out, at, plain + LONGEST - out);
    if (*out == decimal)
        *out = '.';
    return number_parse(g_strchomp(plain), value);
}

void decimal_survey_add(struct decimal_survey *survey, const char *cell, size_t line)
{
    if (survey->mark != DECIMAL_AUTO || !strpbrk(cell, ".,"))
        return;
    double value = 0;
    bool point = read_number(cell, '.', &value), comma = read_number(cell, ',', &value);
    if (point != comma) {
        survey->mark = point ? DECIMAL_POINT : DECIMAL_COMMA;
    } else if (point &&
               (!survey->doubt_line || (strchr(cell, ',') && strchr(survey->doubt, '.')))) {
        survey->doubt_line = line;
        g_strlcpy(survey->doubt, cell, sizeof survey->doubt);
    }
}

bool decimal_survey_settle(struct decimal_survey *survey, char separator, GError **error)
{
    if (survey->mark != DECIMAL_AUTO)
        return true;
    /* Semicolons are what spreadsheets write where 1.234 is a thousand and more. */
    if (survey->doubt_line && (separator == ';' || strchr(survey->doubt, ',')))
        return fail(error, SONDE_ERROR_INVALID,
                    "line %zu: '%s' is ambiguous, as its mark may set off decimals or thousands: "
                    "set the option decimal to point or comma",
                    survey->doubt_line, EXCERPT(survey->doubt));
    survey->mark = DECIMAL_POINT;
    return true;
}

bool cell_number(const char *cell, enum decimal_mark mark, double *value, GError **error)
{
    bool comma = mark == DECIMAL_COMMA;
    if (read_number(cell, comma ? ',' : '.', value))
        return true;
    if (read_number(cell, comma ? '.' : ',', value))
        return fail(error, SONDE_ERROR_INVALID, "'%s' lacks this table's decimal mark, the %s",
                    EXCERPT(cell), comma ? "comma" : "point");
    return fail(error, SONDE_ERROR_INVALID, "'%s' is not a number", EXCERPT(cell));
}
