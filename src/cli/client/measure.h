/* Runs the user's command for one node. */
#pragma once

#include "sonde/base/error.h"

#include <jansson.h>

struct measurement {
    json_t *value; /* a number, an object of numbers and nulls by quantity, or NULL; the caller's */
    char *failure; /* why there is no value, or NULL; the caller frees it */
};

/* The id replaces each argument that is {}, or else comes last; it is also in SONDE_NODE. No shell
 * sees it. The value is the last line printed: a number, NAME=NUMBER pairs or a JSON object. False
 * only if the command cannot be started, which is no fault of the node's. */
bool measure(char *const *command, const char *node, double timeout_seconds,
             struct measurement *measurement, GError **error);
