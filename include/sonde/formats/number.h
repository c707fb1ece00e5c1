/* Decimal numbers to and from text, exactly, whatever the locale. Common ones bypass GLib, which
 * takes 4 times as long to read 21.37 (40 ns) and 4 to 10 times as long to print a double. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { NUMBER_SIZE = 32 };

/* Reads all of text as [sign] digits [. digits] [e [sign] digits]. False for anything else: spaces,
 * hexadecimal, nan, inf, or a number too large for a double. */
bool number_parse(const char *text, double *value);

/* Writes a finite value as a JSON number that reads back as the same double, and returns its
 * length. 0.1 prints as 0.1. */
size_t number_format(double value, char text[NUMBER_SIZE]);
/* To about 15 digits, for a computed value whose last bits mean nothing. Parsers read so few
 * without long arithmetic: Python's in a third of the time. */
size_t number_format_rounded(double value, char text[NUMBER_SIZE]);

/* number_format(), appended; "null" if the value is not finite. */
void number_append(GString *out, double value);
