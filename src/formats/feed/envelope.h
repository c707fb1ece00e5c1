/* What a relay, such as `sonde bridge`, knows about a message beyond its payload. */
#pragma once

#include "sonde/base/error.h"

#include <jansson.h>

struct envelope {
    const json_t *payload;
    const char *topic, *node, *fault; /* or NULL */
    double received;                  /* NAN for a message that came in no envelope */
    int64_t lost;                     /* messages that the relay had to drop */
    /* Others publish there too, so that it is no fault to lack the quantity, or to be of no node.
     */
    bool may_lack_value, may_lack_node;
};

/* Anything but {"mqtt": {"received": TIME, ...}, "payload": ...} is its own payload. */
struct envelope envelope_open(const json_t *message);

/* What the envelope itself reports, as a fault; else true. */
bool envelope_check(const struct envelope *envelope, GError **error);
