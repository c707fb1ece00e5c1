/* A session's `feed` setting, and the fields of a message that it chooses among. */
#pragma once

#include "sonde/formats/feed.h"

/* What tells one field from another. A label that its protocol lacks is NULL. */
enum label { LABEL_GROUP, LABEL_NAME, LABEL_UNIT, LABEL_COUNT };
enum { MAX_LABEL_BYTES = 256 };

struct field {
    const char *labels[LABEL_COUNT];
    bool loose; /* a member of a message of no known shape, which may hold anything */
};

/* The member of the mapping that gives a label, or NULL if the protocol has none. */
const char *mapping_member(enum feed_protocol protocol, enum label label);

/* A member of one protocol's part of the mapping, or NULL. */
const char *mapping_get(const json_t *mapping, enum feed_protocol protocol, const char *member);

/* The labels that the mapping gives. */
struct field mapping_wanted(const json_t *mapping, enum feed_protocol protocol);

/* Whether no label of the field differs from a wanted one. */
bool field_agrees(const struct field *field, const struct field *wanted);
