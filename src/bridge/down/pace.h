/* When one node is worth a command. It has no clock and no input or output of its own: times are
 * the session's. */
#pragma once

#include "reporting.h"

#include <jansson.h>
#include <stdbool.h>

enum { PACE_MOST_DAILY = 48 };

struct pace {
    double heard, counter;  /* the time and the frame counter of its last uplink */
    double odd_gap;         /* the last gap, if nothing explained it */
    double frames_each;     /* that it sends for one that is heard, of late */
    struct reporting kept;  /* what it is known to do */
    struct reporting floor; /* the least that the plan has lately wanted, */
    double floor_time;      /* as of then */
    struct reporting asked;
    int chances; /* uplinks since then, while the command's fate is open; else -1 */
    double sent[PACE_MOST_DAILY]; /* times of commands, the latest first */
};

void pace_init(struct pace *pace);
json_t *pace_to_json(const struct pace *pace);
void pace_from_json(struct pace *pace, const json_t *json);

/* Takes an uplink, whose counter may be NAN. False if it is no later than the last. Unless the
 * network acknowledges commands, the gaps between uplinks show whether one was obeyed. */
bool pace_hear(struct pace *pace, double time, double counter, bool acknowledges);
void pace_acknowledge(struct pace *pace);

/* The plan's wish, shortened for the uplinks that get lost, and held down by what it has wished in
 * the last hours. */
struct reporting pace_smooth(struct pace *pace, double now, struct reporting planned);

bool pace_is_worth(const struct pace *pace, double now, const struct reporting *wanted,
                   int daily_limit);
void pace_send(struct pace *pace, double now, const struct reporting *wanted);
