/* A tracker with its readings in memory instead of a database, for studies and tests. Posting to it
 * does what a request does to a session under the data clock. */
#pragma once

#include "sonde/model/record.h"

struct logbook {
    struct tracker *tracker;
    GArray *readings; /* of struct reading, by key, with the verdicts so far */
    GArray *by_time;  /* those in the map, for logbook_past(); NULL when out of date */
    GArray *bands;    /* of struct band, as they were opened */
    GArray *open;     /* each node's place in bands + 1, or 0 */
};

/* Takes over the tracker. */
struct logbook logbook_open(struct tracker *tracker);
void logbook_close(struct logbook *logbook);
typedef struct logbook Logbook;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Logbook, logbook_close)

enum post { POST_LIVE, POST_TABLE, POST_IMPORT }; /* the last is imported however small */

/* Adds or imports the readings, and does not refit. Their keys ascend; 0 takes the next.
 * Returns what was predicted of the last. */
struct prediction logbook_take(struct logbook *logbook, const struct reading *readings,
                               size_t count, enum post post);

/* The same, and then any refit that is due. */
struct prediction logbook_post(struct logbook *logbook, const struct reading *readings,
                               size_t count, enum post post);

/* Posts live readings of nodes that report on change, each later than its node's last. One ends
 * its node's band and opens another; a value of NAN is a failure, which only ends it. */
struct on_change {
    double delta, sample_interval, heartbeat;
};
void logbook_report(struct logbook *logbook, const struct on_change *policy,
                    const struct reading *readings, size_t count);

struct past logbook_past(struct logbook *logbook);

history_reader logbook_history; /* its data is the logbook */

int reading_key_order(const void *a, const void *b);
