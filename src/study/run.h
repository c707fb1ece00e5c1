/* One pass over a replay's rounds. */
#pragma once

#include "sonde/model/logbook.h"
#include "sonde/study/study.h"

struct replay {
    struct recording recording;
    struct model_options options;
    int nodes, quantities, first, scored_from;
    double step;
    struct start {
        GArray *history;             /* of struct reading */
        GBytes *state, *climatology; /* the tracker after the history; NULL without one */
        double period;               /* at which the history wraps, or 0 */
    } starts[RECORDING_MAX_QUANTITIES];
    double *last; /* each sensor's last value in the history, or NAN */
};

struct run {
    const struct replay *replay;
    const struct regime *regime;
    bool modelled;
    struct logbook logbooks[RECORDING_MAX_QUANTITIES];
    struct tracker *trackers[RECORDING_MAX_QUANTITIES]; /* theirs */

    int round; /* its row */
    double time;
    const double *row;
    bool *waiting;   /* for each node: it has a value this round, and has not sent it */
    GArray *senders; /* this round's nodes, in the order in which they sent */
    double *last;    /* each sensor's last value sent, or NAN */
};

static inline double run_value(const struct run *run, int quantity, int node)
{
    return run->row[(size_t)quantity * run->replay->nodes + node];
}
