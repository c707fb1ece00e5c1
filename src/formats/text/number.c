#include "sonde/formats/number.h"

#include <math.h>
#include <stdint.h>

/* A whole number up to 2^53 times or over one of these is rounded once, and so correctly (Clinger,
 * 1990). */
enum { EXACT_POWER = 22 };
static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
static const uint64_t exact_whole = UINT64_C(1) << 53;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t take_digits(const char **at, uint64_t *whole)
{
    const char *start = *at;
    for (; is_digit(**at); ++*at)
        *whole = *whole * 10 + (**at - '0');
    return *at - start;
}

bool number_parse(const char *text, double *value)
{
    const char *at = text + (*text == '-' || *text == '+');
    uint64_t whole = 0, exponent = 0;
    size_t digits = take_digits(&at, &whole), decimals = 0;
    if (*at == '.') {
        at++;
        digits += decimals = take_digits(&at, &whole);
    }
    bool plain = *at != 'e' && *at != 'E';
    if (!plain) {
        at += 1 + (at[1] == '-' || at[1] == '+');
        if (take_digits(&at, &exponent) == 0)
            return false;
    }
    if (digits == 0 || *at)
        return false;
    if (plain && digits <= 19 && whole <= exact_whole)
        *value = (*text == '-' ? -1 : 1) * ((double)whole / powers[decimals]);
    else
        *value = g_ascii_strtod(text, NULL);
    return isfinite(*value);
}

/* Writes whole / 10^decimals, for 0 <= decimals <= EXACT_POWER. */
static size_t write_fixed(bool negative, uint64_t whole, int decimals, char *text)
{
    for (; decimals >= 4 && whole % 10000 == 0; decimals -= 4)
        whole /= 10000;
    for (; decimals > 0 && whole % 10 == 0; decimals--)
        whole /= 10;
    char reversed[NUMBER_SIZE], *end = reversed + sizeof reversed, *at = end;
    for (int place = 0; whole > 0 || place <= decimals; place++, whole /= 10) {
        if (place == decimals && place > 0)
            *--at = '.';
        *--at = (char)('0' + whole % 10);
    }
    if (negative)
        *--at = '-';
    memcpy(text, at, end - at);
    text[end - at] = 0;
    return end - at;
}

size_t number_format(double value, char text[NUMBER_SIZE])
{
    double size = fabs(value);
    if (size == 0)
        return write_fixed(false, 0, 0, text);
    if (size >= 1e-5 && size < 1e15 && LDBL_MANT_DIG >= 64) {
        int decimals = 14 - (int)floor(ilogb(size) * 0.30103); /* for 15 digits, or 16 */
        decimals -= size * powers[decimals] >= 1e15 && decimals > 0;
        uint64_t whole = (uint64_t)(size * powers[decimals] + 0.5);
        if ((double)whole / powers[decimals] != size) {
            /* 17 digits always read back, with room for this product's error of 2^-64. */
            decimals += 2;
            whole = (uint64_t)llrintl((long double)size * powers[decimals]);
        }
        return write_fixed(value < 0, whole, decimals, text);
    }
    g_ascii_formatd(text, NUMBER_SIZE, "%.15g", value);
    if (g_ascii_strtod(text, NULL) != value)
        g_ascii_formatd(text, NUMBER_SIZE, "%.17g", value);
    return strlen(text);
}

void number_append(GString *out, double value)
{
    char text[NUMBER_SIZE] = "null";
    g_string_append_len(out, text, isfinite(value) ? (gssize)number_format(value, text) : 4);
}
