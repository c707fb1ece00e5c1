/* Who sends in each round, for each way to run a network. */
#pragma once

#include "run.h"

/* What the nodes and the gateway remember from round to round. */
struct network {
    double *due;   /* for each node: when its clock or its heartbeat next wakes it */
    int *absences; /* for each sensor: rounds in a row without a value */
    struct deadbands deadbands;
    int *rota;
    double credit; /* messages that the rota may still send */
};

struct network network_open(const struct run *run);
void network_close(struct network *network);
typedef struct network Network;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Network, network_close)

/* Has nodes send, and gives their readings to the trackers, if there are any. */
void network_play_round(struct network *network, struct run *run);
