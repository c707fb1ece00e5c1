/* What the outlier filter remembers: each sensor's latest reading, and its episode, which is the
 * run of unusual readings whose verdicts may yet be turned. */
#pragma once

#include "buddies.h"
#include "health.h"
#include "roll.h"

enum {
    LONGEST_EPISODE = 64,
    RECENT_NODES = 6, /* those read last, which may witness from afar */
};

struct entry {
    struct reading reading;
    struct departure departure;
};

struct sensor {
    double time, value, residual; /* of its latest reading */
    double tails;                 /* how far that was from its buddies */
    double lead_in;               /* the residual before its episode */
    double turn;                  /* 0 before the first */
    int held_run;                 /* its latest readings that are held, and of like size */
    struct health health;
    GArray *episode; /* of struct entry; NULL if there is none */
};

struct docket {
    int node_count;
    struct buddies *buddies;
    struct sensor *sensors;
    double turn;              /* readings so far */
    double glitches, watched; /* lone held readings, and all readings; both fade */
    struct roll recent;
};

static inline struct entry *episode_of(const struct sensor *sensor, unsigned *count)
{
    *count = sensor->episode ? sensor->episode->len : 0;
    return *count ? (struct entry *)sensor->episode->data : NULL;
}

void docket_init(struct docket *docket, const struct graph *graph);
void docket_clear(struct docket *docket);
/* Forgets everything, given every reading that it has seen. */
void docket_reset(struct docket *docket, const struct reading *readings, size_t count);
void docket_transfer(struct docket *docket, struct stream *stream);

enum standing {
    USUAL,
    UNUSUAL,
    ON_TRIAL, /* unusual and in the map, but no yardstick for other nodes */
};

/* An unusual reading joins its node's episode. A usual one ends it: its readings are then final,
 * and teach what is usual, or how often there are glitches. */
void docket_file(struct docket *docket, const struct entry *entry, enum standing standing);

/* Each appends the readings whose verdict it turns to `changes`. The first ends the episode. */
void docket_let_in(struct docket *docket, int node, unsigned latest_count, GArray *changes);
void docket_let_in_on_trial(struct docket *docket, int node, GArray *changes);
void docket_take_back(struct docket *docket, int node, bool only_equal, GArray *changes);
