/* What every parser gives: a reading as its sender stated it, before a session has judged it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct raw_reading {
    int64_t position;     /* its line from 1, or its index in an array from 0 */
    const char *node;     /* may be NULL beside a fault */
    const char *id;       /* or NULL */
    double time;          /* NAN if none was stated */
    double value;         /* NAN if the measurement failed, */
    const char *cause;    /* for this reason, or NULL */
    const char *fault;    /* why it cannot be taken, or NULL */
    bool id_may_recur;    /* the sender can give the same id to another reading */
    int index;            /* from a table: its node's place in the graph, or in order of mention */
    const char *quantity; /* its name, or NULL if none was stated */
    int64_t frame;        /* its message's counter + 1, or 0 if there is none */
};
