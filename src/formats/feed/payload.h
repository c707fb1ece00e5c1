/* The values inside a JSON message. */
#pragma once

#include "reader.h"

/* What a JSON pointer (RFC 6901) leads to, or NULL. */
const json_t *point_at(const json_t *json, const char *pointer);

/* A number, also one in a string; null gives NAN, for a measurement that failed. */
bool payload_read_value(const json_t *json, double *value);

enum payload_form {
    PAYLOAD_DECODED,    /* from a device's codec */
    PAYLOAD_NORMALIZED, /* in the schema and units of The Things Stack */
    PAYLOAD_LOOSE,      /* a whole message, whose node, time and id are no fields */
};

/* Offers each value, at any depth, as `item` under a name such as air.temperature. */
void payload_offer(struct feed_reader *reader, const json_t *payload, enum payload_form form,
                   const struct raw_reading *item);
