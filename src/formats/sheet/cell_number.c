#include "../text/text.h"
#include "cells.h"

#include "sonde/formats/number.h"

enum { LONGEST = 128 };

bool cell_is_missing(const char *cell)
{
    static const char *const words[] = {
        "na",   "n/a", "#n/a",        "<na>",    "n.a.",      "nan",     "-nan",  "null",
        "none", "nil", "-",           "--",      "missing",   "\u2013",  ".",     "?",
        "\\n",  " ",   "\u00a0",      "\u2014",  "---",       "'-",      "m",     "mm",
        "nat",  "n/d", "unavailable", "unknown", "undefined", "no data", "nodata"};
    if (!*cell || g_ascii_isdigit(cell[*cell == '-']))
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

/* Such as °C, %, m/s, ug/m3 or "deg C"; not the x10 of 0x10. */
static bool is_unit(const char *unit)
{
    size_t length = strnlen(unit, UNIT_SIZE);
    if (length == UNIT_SIZE ||
        !(g_ascii_isalpha(*unit) || *unit == '%' || (unsigned char)*unit >= 0x80))
        return false;
    for (size_t i = 1; i < length; i++)
        if (g_ascii_isdigit(unit[i]) && (!strchr("123", unit[i]) || g_ascii_isdigit(unit[i + 1])))
            return false;
    return true;
}

static const char *pass_figure(const char *at)
{
    for (;;) {
        size_t gap = separator_length(at, '.');
        bool exponent =
            (*at == 'e' || *at == 'E') && g_ascii_isdigit(at[1 + (at[1] == '-' || at[1] == '+')]);
        if (g_str_has_prefix(at, "\u2212"))
            at += strlen("\u2212");
        else if (gap || exponent || (*at && strchr("0123456789.+-", *at)))
            at += MAX(gap, 1);
        else
            return at;
    }
}

const char *cell_figure(const char *cell, char figure[FIGURE_SIZE], const char **unit)
{
    const char *start = cell + (*cell == '\'' && (cell[1] == '-' || cell[1] == '+')), *end = start;
    while (g_ascii_isdigit(*end) || *end == '.' || *end == '-')
        end++;
    *unit = "";
    if (!*end || !*(end = pass_figure(end)))
        return start;
    const char *digits_end = end;
    while (digits_end > start && !g_ascii_isdigit(digits_end[-1]))
        digits_end--;
    if (digits_end == start || digits_end - start >= FIGURE_SIZE || !is_unit(end) ||
        strchr("+-,", *digits_end))
        return cell;
    *unit = end;
    *(char *)mempcpy(figure, start, digits_end - start) = 0;
    return figure;
}

bool cell_is_number(const char *cell)
{
    double value = 0;
    return read_number(cell, '.', &value) || read_number(cell, ',', &value);
}

bool cell_is_format(const char *cell)
{
    const char *type = cell + strspn(cell, "0123456789");
    return type > cell && *type && strchr("sdn", *type) && !type[1];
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
