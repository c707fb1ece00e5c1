/* The interval that a node is seen to keep, beside the one that it was told to. A command may be
 * lost, so only what is seen or acknowledged counts. */
#pragma once

#include "sonde/session/session.h"

struct node_command {
    int node;
    double interval;
    double delta, sample_interval; /* NAN unless it is to report on change */
    int quantity;                  /* of the delta */
    bool acknowledged;
};

/* A delta also changes the node's report_on_change. */
void session_note_command(struct session *session, const struct node_command *command);

/* A live reading, before it is tallied. */
void schedule_hear(struct session *session, int node, double time);

bool schedule_is_kept(const struct schedule *schedule);
