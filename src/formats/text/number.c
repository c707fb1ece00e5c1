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

/* Eight digits at once, in the lanes of one word: into halves, pairs, and then singles. */
static void write_eight(uint32_t whole, char *text)
{
    uint64_t fours = whole / 10000 | (uint64_t)(whole % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
    uint64_t digits = GUINT64_TO_LE((tens | (pairs - 10 * tens) << 8) + 0x3030303030303030);
    memcpy(text, &digits, sizeof digits);
}

/* Writes whole / 10^decimals, for 0 <= decimals <= EXACT_POWER. */
static size_t write_fixed(bool negative, uint64_t whole, int decimals, char *text)
{
    enum { DIGITS = 24, E8 = 100000000 };
    char digits[DIGITS];
    write_eight((uint32_t)(whole / E8 / E8), digits);
    write_eight((uint32_t)(whole / E8 % E8), digits + 8);
    write_eight((uint32_t)(whole % E8), digits + 16);
    const char *first = digits, *point = digits + DIGITS - decimals, *end = digits + DIGITS;
    while (first < point - 1 && *first == '0')
        first++;
    while (end > point && end[-1] == '0')
        end--;
    *text = '-';
    char *at = mempcpy(text + negative, first, point - first);
    if (end > point) {
        *at++ = '.';
        at = mempcpy(at, point, end - point);
    }
    *at = '\0';
    return at - text;
}

static bool is_written_fixed(double size)
{
    return size >= 1e-5 && size < 1e15;
}

static int decimals_for_15_digits(double size)
{
    int decimals = 14 - (int)floor(ilogb(size) * 0.30103); /* for 15 digits, or 16 */
    return decimals - (size * powers[decimals] >= 1e15 && decimals > 0);
}

size_t number_format(double value, char text[NUMBER_SIZE])
{
    double size = fabs(value);
    if (size == 0)
        return write_fixed(false, 0, 0, text);
    if (is_written_fixed(size) && LDBL_MANT_DIG >= 64) {
        int decimals = decimals_for_15_digits(size);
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

size_t number_format_rounded(double value, char text[NUMBER_SIZE])
{
    double size = fabs(value);
    if (!is_written_fixed(size))
        return number_format(value, text);
    int decimals = decimals_for_15_digits(size);
    return write_fixed(value < 0, (uint64_t)(size * powers[decimals] + 0.5), decimals, text);
}

void number_append(GString *out, double value)
{
    char text[NUMBER_SIZE] = "null";
    g_string_append_len(out, text, isfinite(value) ? (gssize)number_format(value, text) : 4);
}
