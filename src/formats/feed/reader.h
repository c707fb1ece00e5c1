/* What the readers of the feeds share. */
#pragma once

#include "../text/node_names.h"

#include "sonde/formats/feed.h"

struct feed_reader {
    enum feed_protocol protocol;
    const struct feed_options *options;
    struct feed_batch *batch;
    struct node_names nodes;
    const char *wanted[FEED_LABELS]; /* NULL where the mapping leaves it open */
    bool full;                       /* FEED_MAX_ITEMS were passed */
};

/* A member of this protocol's part of the mapping, or NULL. */
const char *feed_setting(const struct feed_reader *reader, const char *name);

/* The id of the node that a sender's name stands for, by alias or by itself; else NULL. */
const char *feed_find_node(struct feed_reader *reader, const char *name, GError **error);

const char *feed_keep(struct feed_reader *reader, const char *text);

/* Adds a copy of the item, unless its labels show it to be of another quantity. */
void feed_add(struct feed_reader *reader, const struct feed_item *item);

/* Adds a fault that is of no quantity in particular, and frees it. */
void feed_add_fault(struct feed_reader *reader, int64_t position, GError *fault);

bool read_line_protocol(struct feed_reader *reader, const char *text, size_t length,
                        GError **error);
bool read_senml(struct feed_reader *reader, const json_t *pack, GError **error);
bool read_webhook(struct feed_reader *reader, const json_t *message, GError **error);

bool webhook_check_mapping(const json_t *mapping, GError **error);
