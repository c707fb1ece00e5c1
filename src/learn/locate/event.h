/* The latest event in a record: a spell in which neighbouring nodes stood far from their usual
 * levels, and when it came to each of them. */
#pragma once

#include "sonde/learn/locate.h"

struct arrival {
    int node;
    double after, by; /* its last quiet reading before, or -INFINITY, and its first raised one */
    double peak;      /* its greatest departure, above zero */
};

typedef struct event {
    int sign;                 /* of the departures */
    double onset, end;        /* the first and last raised readings */
    int count;                /* 0 if there is no event */
    struct arrival *arrivals; /* earliest first */
    bool *quiet;              /* for each node: read as the event began, and not raised */
} Event;

/* `background` may be NAN. The sign is 1 to look for a rise, and -1 for a fall. */
struct event event_find(const struct graph *graph, const struct field_record *record,
                        double background, int sign);
void event_clear(struct event *event);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Event, event_clear)

/* The correlation of a node's departures from one reading to its next; 0 if it cannot be told. */
double record_persistence(const struct graph *graph, const struct field_record *record);
