/* Live feeds: InfluxDB line protocol, SenML and JSON webhooks. docs/feeds.md has the rules.
 *
 * A sender reports many quantities, and a session maps one. Up to two labels tell them apart, such
 * as a measurement and a field. A label that the mapping leaves open is taken from the message if
 * only one value is on offer there, and the caller should then store it. */
#pragma once

#include "sonde/graph/graph.h"

#include <jansson.h>
#include <stdint.h>

enum feed_protocol { FEED_INFLUX, FEED_SENML, FEED_WEBHOOK };
extern const char *const feed_protocol_names[]; /* each one's member of the mapping */

enum { FEED_MAX_ITEMS = 1000000, FEED_LABELS = 2 };

/* Refuses, by name, what is wrong in a session's `feed` setting. NULL is fine. */
bool feed_check(const json_t *mapping, GError **error);

struct feed_options {
    const json_t *mapping; /* the checked setting, or NULL */
    const struct graph *graph;
    GTimeZone *zone;       /* NULL is UTC */
    double now;            /* for SenML's relative times */
    const char *precision; /* of line protocol's timestamps; NULL is ns */
};

struct feed_item {
    int64_t position;   /* its line, or its index in an array */
    const char *node;   /* as the graph spells it; may be NULL in a fault */
    const char *fault;  /* why it is rejected, or NULL */
    const char *id;     /* or NULL */
    double time, value; /* NAN for now, and for a measurement that failed */
    const char *labels[FEED_LABELS];
};

struct feed_batch {
    GArray *items;  /* of struct feed_item */
    size_t ignored; /* values of other quantities */
    json_t *chosen; /* the labels taken from this message, as members of the mapping; or NULL */
    GStringChunk *strings;
};

/* False if the message as a whole is unreadable. Clear the batch in either case. */
bool feed_read(enum feed_protocol protocol, const char *text, size_t length,
               const struct feed_options *options, struct feed_batch *batch, GError **error);
void feed_batch_clear(struct feed_batch *batch);
typedef struct feed_batch FeedBatch;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FeedBatch, feed_batch_clear)
