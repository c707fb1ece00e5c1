/* The field at any times, smoothed with what was read and what was not sent on both sides of each.
 * A smoother shares nothing that changes with its tracker, so it may work on another thread. */
#pragma once

#include "sonde/model/tracker.h"

/* Where it finds the past. Each appends to an array, or fails with an error. */
struct past {
    /* Readings in the map: the latest `most` up to the time, or else the first `most` after it. */
    bool (*readings)(void *data, double time, bool after, size_t most, GArray *readings,
                     GError **error);
    /* The bands that overlap a span. NULL if there are none. */
    bool (*bands)(void *data, double from, double to, GArray *bands, GError **error);
    void *data;
};

struct smoother;

/* Is the map at this time a smoother's work, rather than tracker_estimate()'s? */
bool tracker_has_passed(struct tracker *tracker, double time);

struct smoother *tracker_smoother(struct tracker *tracker);
void smoother_free(struct smoother *smoother); /* accepts NULL */
typedef struct smoother Smoother;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Smoother, smoother_free)

/* The most memory that it takes to study, if it must, and to fill that many rows. */
size_t smoother_footprint(const struct smoother *smoother, int rows);

/* Before it fills anything, a smoother studies the history that its tracker was fitted to. That
 * takes up to a few seconds, so the tracker can keep the result until it has fitted more. */
bool smoother_must_study(const struct smoother *smoother);
bool smoother_study(struct smoother *smoother, const struct past *past, GError **error);
void tracker_keep_study(struct tracker *tracker, const struct smoother *smoother);

/* Evenly spaced times, by nodes. Each array has a number for each node, for each row in turn. */
struct rows {
    double first, step; /* seconds; the step is above zero */
    int count;
    int node_count;
    const int *nodes; /* distinct; NULL for all, in order */
    struct map map;
};

/* Its memory does not grow with the rows, and a cell hardly depends on which others are asked. It
 * keeps some of the past for the next call, so that must stay the same. */
bool smoother_fill(struct smoother *smoother, const struct past *past, const struct rows *rows,
                   GError **error);

int smoother_rows_at_once(const struct smoother *smoother); /* fewer take longer for each */
