/* Runs the user's command for one node. */
#pragma once

#include "sonde/base/error.h"

struct measurement {
    double value;
    char *failure; /* why there is no value, or NULL; the caller frees it */
};

/* The id replaces each argument that is {}, or else comes last; it is also in SONDE_NODE. No shell
 * sees it. The value is the last line printed. False only if the command cannot be started, which
 * is no fault of the node's. */
bool measure(char *const *command, const char *node, double timeout_seconds,
             struct measurement *measurement, GError **error);
