/* What the readers of the feeds share. A reader offers every field of a message, and leaves it to
 * feed_offer() which of them are readings. */
#pragma once

#include "../text/node_names.h"
#include "../text/text.h"
#include "mapping.h"

struct feed_reader {
    const struct feed_message *message;
    const struct feed_options *options;
    struct feed_survey *survey;
    struct feed_batch *batch;
    struct node_names nodes;
    GHashTable *folded_aliases; /* made on the first miss */
    struct sought sought[FEED_MAX_QUANTITIES];
    int sought_count;
    uint32_t open; /* of those */
    bool full;     /* FEED_MAX_ITEMS were passed */
};

/* A member of this protocol's part of the mapping, or NULL. */
const char *feed_setting(const struct feed_reader *reader, const char *name);

/* The id of the node that a sender's name stands for, by alias or by itself; else NULL. */
const char *feed_find_node(struct feed_reader *reader, const char *name, GError **error);

/* Adds a copy of a reading or fault. `mapped` is the quantity that the mapping picked it out for,
 * or -1. */
void feed_add(struct feed_reader *reader, const struct raw_reading *item, int mapped);

/* Adds a fault that is of no field in particular, and frees it. */
void feed_add_fault(struct feed_reader *reader, int64_t position, GError *fault);

/* Adds the item if its field is a quantity, or if it is a fault and may be. True if it did. */
bool feed_offer(struct feed_reader *reader, const struct raw_reading *item,
                const struct field *field);

/* The same for what is no number, and so of interest only in a field that the mapping names. */
bool feed_offer_if_named(struct feed_reader *reader, const struct raw_reading *item,
                         const struct field *field);

bool read_line_protocol(struct feed_reader *reader, GError **error);
bool read_senml(struct feed_reader *reader, const json_t *pack, GError **error);
bool read_webhook(struct feed_reader *reader, const json_t *message, GError **error);
