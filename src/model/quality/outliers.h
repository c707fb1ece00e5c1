/* The outlier filter: one rule for live and imported readings. A reading far from what its buddies
 * predict is held until other nodes bear it out, and a sensor that stays at odds with them becomes
 * suspect. It looks only at the readings, so its verdicts do not depend on when refits happen. */
#pragma once

#include "../stream.h"
#include "sonde/model/tracker.h"

struct outliers;

struct outliers *outliers_new(const struct graph *graph, const struct model_options *options);
void outliers_free(struct outliers *filter); /* accepts NULL */
size_t outliers_bytes(const struct outliers *filter);
void outliers_transfer(struct outliers *filter, struct stream *stream);

/* Sets reading->held, and appends to `changes` the earlier readings whose `held` it turns. With a
 * period the values are angles, of which none within a turn of zero is far. */
void outliers_judge(struct outliers *filter, struct reading *reading, double period,
                    GArray *changes);

/* Its verdict will not be turned. False among the early readings, which are judged together. */
bool outliers_withdraw(struct outliers *filter, const struct reading *reading);

enum suspicion outliers_suspicion(const struct outliers *filter, int node);

/* The time of the node's latest reading, held or not; -INFINITY if it has none. */
double outliers_heard(const struct outliers *filter, int node);

/* For each node, whether it is worth asking: not if its latest reading was held, until the others
 * have had their turn. NULL if all are. The caller frees it. */
bool *outliers_active(const struct outliers *filter);

/* A node whose latest reading is held, and which is not suspect yet. */
struct dispute {
    int node;
    double time, value; /* of that reading */
    bool insistent;     /* it has said much the same too often for a chance glitch */
    int ask;            /* the node whose reading would best settle it, or -1 */
};

enum { MOST_DISPUTES = 32 };

/* Writes the newest, and returns how many. */
int outliers_disputes(const struct outliers *filter, struct dispute disputes[MOST_DISPUTES]);
