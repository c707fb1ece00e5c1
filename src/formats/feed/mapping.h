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

/* What is looked for in one protocol's messages, for one quantity. */
struct sought {
    struct field wanted;     /* the labels that the mapping gives */
    const char *pointer;     /* to a webhook's value, in their place; or NULL */
    const char *name, *unit; /* of the quantity; either may be NULL */
    bool named;              /* that is a name among several, and not the session's */
    bool open;               /* the mapping has yet to choose */
};
/* Fills sought[FEED_MAX_QUANTITIES], and returns how many there are: at least one. */
int mapping_list(const struct feed_options *options, enum feed_protocol protocol,
                 struct sought *sought);

/* Whether a field's name is a named quantity's, in any letter case, or that within `values`. */
bool label_bears_name(const char *label, const struct sought *sought);
/* Whether the field is the one that has been chosen. */
bool field_is_sought(const struct field *field, const struct sought *sought);

/* Whether no label of the field differs from a wanted one. */
bool field_agrees(const struct field *field, const struct field *wanted);
