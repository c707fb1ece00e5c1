/* Rules for alerts about the field itself, such as "below 0 with probability 0.8". They are the
 * members of the setting `rules`, by name. */
#pragma once

#include "sonde/graph/graph.h"

#include <jansson.h>

enum { RULES_MOST = 16, RULE_MAX_NAME = 64 };

struct rule {
    const char *name;
    bool below; /* else above */
    double limit, probability;
    double within, resolve_after; /* seconds */
    json_t *nodes;                /* an array of ids, or NULL for all */
    const char *quantity;         /* NULL for a session's only one */
};

/* They point into `given`, which may be NULL. */
struct rules {
    struct rule each[RULES_MOST];
    int count;
};
bool rules_read(json_t *given, struct rules *rules, GError **error);

/* `quantities` is the session's setting of that name, or NULL. */
bool rules_suit_quantities(const struct rules *rules, json_t *quantities, int count,
                           GError **error);

/* With every default filled in; NULL if there are none. */
json_t *rules_to_json(json_t *given);

/* Refuses a node that the graph lacks. It is for rules as they are given: a node that is retired
 * later is only passed over. */
bool rules_suit_graph(json_t *given, const struct graph *graph, GError **error);
