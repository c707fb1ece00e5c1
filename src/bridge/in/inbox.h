/* Wraps what the broker delivers for the daemon's webhook, which reads the values:
 *     {"mqtt": {topic, received, node, quiet, fault}, "payload": ...} */
#pragma once

#include "../broker.h"
#include "../topic.h"

struct inbox;

struct inbox *inbox_new(const struct inbox_options *options, const struct context *context,
                        GError **error);
void inbox_free(struct inbox *inbox); /* accepts NULL */
const GPtrArray *inbox_patterns(const struct inbox *inbox);

/* The device that a topic names, or NULL. The caller frees it. */
char *inbox_device(const struct inbox *inbox, const char *topic);

/* Appends the delivery's messages, if it holds anything new, and says whether it did. */
bool inbox_wrap(struct inbox *inbox, const struct delivery *delivery, json_t *messages);

/* Says whether the messages since the last call were kept. If not, their values are new again. */
void inbox_settle(struct inbox *inbox, bool kept);
/* Writes down the values seen, if they have changed and it is due, or else `now`. */
void inbox_save(struct inbox *inbox, bool now);
