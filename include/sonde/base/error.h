/* The one GError domain. A message names the field, line or node at fault and reads as a sentence
 * without its full stop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SONDE_ERROR sonde_error_quark()
GQuark sonde_error_quark(void);

enum sonde_error {
    SONDE_ERROR_SYNTAX,       /* the input cannot be read at all */
    SONDE_ERROR_INVALID,      /* it can be read, but a value is wrong */
    SONDE_ERROR_TOO_LARGE,    /* a stated limit is passed */
    SONDE_ERROR_NOT_FOUND,    /* no such session, node, reading or job */
    SONDE_ERROR_CONFLICT,     /* it contradicts what is stored */
    SONDE_ERROR_UNAUTHORIZED, /* no valid token */
    SONDE_ERROR_FORBIDDEN,    /* a token without the right */
    SONDE_ERROR_UNAVAILABLE,  /* temporary: the same request may work later */
    SONDE_ERROR_CANCELLED,
    SONDE_ERROR_INTERNAL,
};

/* Sets *error and is false, so that a check reads `return fail(error, ...)`. */
#define fail(error, code, ...) (g_set_error(error, SONDE_ERROR, code, __VA_ARGS__), false)
