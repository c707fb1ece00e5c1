/* The readings in the map, as far as a tracker keeps them: the latest few thousand, and a tally at
 * each node. */
#pragma once

#include "prior/series.h"
#include "stream.h"

struct tally {
    double count, mean, squares; /* squares: about the mean */
    double time, value;          /* of the latest */
    double steps, lags;          /* fading sums of its squared changes, and of the time they took */
    double turn;                 /* how many readings came before the last to arrive */
};

struct log {
    int node_count;
    struct tally *tallies;
    GArray *recent;             /* of struct sample */
    double used;                /* readings in all */
    double forgotten_until;     /* `recent` lacks readings up to this time */
    double lowest, highest;     /* of all that were ever added */
    double last_value, changes; /* and how many readings differed from the one before */
    double idle;                /* readings that log_wake() has set aside */
};

void log_init(struct log *log, int node_count);
void log_clear(struct log *log);
size_t log_bytes(const struct log *log);
void log_transfer(struct log *log, struct stream *stream);

void log_tally(struct log *log, const struct sample *sample); /* alone, where time does not count */
void log_add(struct log *log, const struct sample *sample);
/* A first night or dry spell says nothing of how the field varies, and its readings would swamp the
 * few that do. So before a value far beyond them all, most are set aside: if they were nearly all
 * equal, or their span is under a day. Returns whether any were. */
bool log_wake(struct log *log, const struct sample *sample, double span);
/* Values are compared modulo the period, if there is one. */
void log_remove(struct log *log, const struct sample *sample, double period);
/* After the values of `recent` have changed. */
void log_retally(struct log *log);

/* The readings that a fit can learn from. */
static inline double log_telling(const struct log *log)
{
    return log->used - log->idle;
}

/* The readings since the node's last, as a share of the nodes: 1 is its turn in a round robin. */
static inline double log_waited(const struct log *log, int node)
{
    const struct tally *tally = &log->tallies[node];
    double waited = (log->used - tally->turn) / log->node_count;
    return tally->count > 0 ? waited : MAX(waited, 1);
}
