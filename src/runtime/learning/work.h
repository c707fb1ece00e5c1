/* The work of one learning job: read the history, learn from most of it, and score the result
 * against the current graph on the rest. It touches no session. */
#pragma once

#include "sonde/learn/learn.h"
#include "sonde/model/tracker.h"
#include "sonde/session/fields.h"
#include "sonde/store/store.h"

enum adoption { ADOPT_NEVER, ADOPT_IF_BETTER, ADOPT_ALWAYS };

struct learning_spec {
    struct learn_options options;
    enum adoption adoption;
    double from, to;            /* of the readings to use */
    double interval;            /* seconds that a row spans; NAN to judge from the readings */
    struct model_options model; /* the quantity's, under which the graphs are compared */
    int quantity;               /* the number of the one to learn from */
};

/* Reads a request, and rewrites its times in UTC, so that it means the same after a restart. */
bool learning_spec_read(json_t *request, GTimeZone *zone, struct learning_spec *spec,
                        GError **error);

/* Returns the members that describe the result, and the learned edges as an array in *edges. */
json_t *learning_run(const struct learning_spec *spec, struct store *store, int64_t session,
                     struct graph *graph, const struct monitor *monitor, json_t **edges,
                     GError **error);

/* The current graph's nodes under the learned edges, scaled to its total weight. A node without a
 * learned edge keeps those it has, and edges to nodes that have gone are dropped. */
struct graph *learning_apply_edges(const struct graph *current, json_t *edges, GError **error);
