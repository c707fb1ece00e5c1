/* Live feeds: InfluxDB line protocol, SenML and JSON webhooks. docs/feeds.md has the rules.
 *
 * A message holds many fields, and the mapping says which is the quantity. Until it does, nothing
 * is read: the fields go into a survey, from which feed_survey_choose() may complete the mapping.
 * With several quantities, each has its own choice. A set of them is a bit for each; 1 for a
 * session that names none.
 */
#pragma once

#include "sonde/formats/reading.h"
#include "sonde/graph/graph.h"

#include <jansson.h>

enum feed_protocol { FEED_INFLUX, FEED_SENML, FEED_WEBHOOK, FEED_PROTOCOLS };
enum { FEED_MAX_ITEMS = 1000000, FEED_MAX_FIELDS = 1000, FEED_MAX_QUANTITIES = 32 };

/* Its member of the mapping. */
const char *feed_protocol_name(enum feed_protocol protocol);

/* Refuses, by name, what is wrong in a session's `feed` setting. NULL is fine. */
bool feed_check(const json_t *mapping, GError **error);

/* The same for a named quantity's own, which has only the members that choose a field. */
bool feed_check_quantity(const json_t *mapping, GError **error);
/* Moves those members out of a session's setting, which may be NULL. NULL if it has none. */
json_t *feed_take_choice(json_t *mapping);

struct feed_quantity {
    const char *name, *unit; /* the unit may be NULL */
    const json_t *mapping;   /* its own, over the session's; or NULL */
};

/* What is wanted of the messages. */
struct feed_options {
    const json_t *mapping; /* the checked setting, or NULL */
    const struct graph *graph;
    GTimeZone *zone;         /* NULL is UTC */
    const char *name, *unit; /* of the quantity; either may be NULL */
    int quantity_count;      /* 0 if the session names none */
    struct feed_quantity quantities[FEED_MAX_QUANTITIES];
};

/* The quantities whose field the mapping has yet to say. */
uint32_t feed_open_quantities(enum feed_protocol protocol, const struct feed_options *options);

struct feed_message {
    enum feed_protocol protocol;
    const char *text;
    size_t length;
    double now;            /* when it came, for SenML's relative times */
    const char *precision; /* of line protocol's timestamps; NULL is ns */
    bool again; /* it has waited: what needed no choosing was given when it came, and is left out */
    uint32_t taken; /* and so are these quantities */
};

/* ---- The fields that one protocol's messages held, and the mapping did not take ---- */

struct feed_survey;

struct feed_survey *feed_survey_new(enum feed_protocol protocol);
void feed_survey_free(struct feed_survey *survey); /* accepts NULL */
typedef struct feed_survey FeedSurvey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FeedSurvey, feed_survey_free)

/* The members that the protocol's part of the mapping lacks, if names and units leave no doubt;
 * else NULL. For named quantities, an object of such members by name. */
json_t *feed_survey_choose(const struct feed_survey *survey, const struct feed_options *options);

/* A sentence that names the likeliest fields, and the setting, for the first of those quantities.
 * The caller frees it. */
char *feed_survey_explain(const struct feed_survey *survey, const struct feed_options *options,
                          uint32_t quantities);

/* [{mapping, value}], the likeliest first: the members that choose a field, and its last value. */
json_t *feed_survey_to_json(const struct feed_survey *survey, const struct feed_options *options);

/* ---- Reading a message ---- */

struct feed_batch {
    GArray *items;   /* of struct raw_reading, each node as the graph spells it */
    uint32_t mapped; /* the quantities of which the mapping picked out a field */
    uint32_t hinted; /* the open ones, among named, that a field which it passed could be */
    size_t passed;   /* numbers at known nodes that it did not take */
    size_t ignored;  /* those, and all other values that were not taken */
    GStringChunk *strings;
    int64_t lost; /* messages that a relay says it had to drop */
};

/* False if the message as a whole is unreadable. Clear the batch in either case. While a
 * quantity is open, or unless batch->mapped, the survey has gained every field that was passed. */
bool feed_read(const struct feed_message *message, const struct feed_options *options,
               struct feed_survey *survey, struct feed_batch *batch, GError **error);
void feed_batch_clear(struct feed_batch *batch);
typedef struct feed_batch FeedBatch;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FeedBatch, feed_batch_clear)
