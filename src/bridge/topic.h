/* Topic patterns, such as orchard/{node}/{quantity}. A name stays text in a topic: whatever MQTT
 * would read otherwise is percent-encoded on the way out, and decoded on the way in. */
#pragma once

#include "sonde/base/error.h"

struct pattern {
    char *text;
    char *filter; /* to subscribe to */
    GRegex *regex;
    bool has_node, has_quantity;
};

/* One to subscribe to may have + and #, and may end in {node...}, a name of several levels. */
struct pattern *pattern_new(const char *text, bool to_publish, GError **error);
void pattern_free(struct pattern *pattern); /* accepts NULL */
typedef struct pattern Pattern;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/* Gives the names that the pattern has, and NULL for the others. The caller frees them. */
bool pattern_match(const struct pattern *pattern, const char *topic, char **node, char **quantity);

/* A quantity that the pattern has no place for becomes a last level. The caller frees the topic. */
char *pattern_fill(const struct pattern *pattern, const char *node, const char *quantity);

/* Whether some topic could match both. */
bool patterns_overlap(const struct pattern *a, const struct pattern *b);
