/* Decimal numbers to and from text, exactly, whatever the locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { NUMBER_SIZE = 32 };

/* Reads all of text as [sign] digits [. digits] [e [sign] digits]. False for anything else: spaces,
 * hexadecimal, nan, inf, or a number too large for a double. */
bool number_parse(const char *text, double *value);

/* Writes a finite value as a JSON number that reads back as the same double, and returns its
 * length. 0.1 prints as 0.1. About ten times as fast as printf. */
size_t number_format(double value, char text[NUMBER_SIZE]);

/* The same, appended; "null" if the value is not finite. */
void number_append(GString *out, double value);
