/* Measuring the sampler: on a recording, and on the published experiment's synthetic signals. Both
 * drive a tracker as the daemon does under the data clock. */
#pragma once

#include "sonde/learn/learn.h"
#include "sonde/model/tracker.h"

/* ---- From scattered readings to a recording ---- */

enum { RECORDING_MAX_QUANTITIES = 32 };

/* A sensor is one quantity at one node, and has the number quantity * node_count + node.
 * values[row * sensor count + sensor] was read at about times[row]; NAN if it was not. */
struct recording {
    struct graph *graph;
    int quantity_count, rows;
    double *times, *values;
    const struct model_options *options; /* to replay it under; NULL for the defaults */
};

/* About the time in which a sensor is read again: the median sensor's median gap, or INFINITY if
 * none was read twice. readings[count] are in order of time, and their `node` is a sensor. */
double sweep_seconds(int sensor_count, const struct reading *readings, size_t count);

struct gathering {
    double width; /* each row spans fewer seconds, and ends early where the next sweep begins */
    int most;     /* rows kept, the latest */
    bool average; /* a sensor's readings in one row; or else take the last */
};

/* Gathers those readings into rows. Borrows the graph. */
struct recording recording_gather(struct graph *graph, int quantity_count,
                                  const struct reading *readings, size_t count,
                                  struct gathering gathering);
void recording_clear(struct recording *recording);
typedef struct recording Recording;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

/* These are of the rows from `first` on. */
int recording_usual_readings(const struct recording *recording, int first); /* nodes, in a row */
double recording_step(const struct recording *recording, int first); /* seconds, from row to row */

/* Blanks values so far from all others that they must be error codes, and says how many. */
size_t recording_drop_codes(struct recording *recording, int first);

/* ---- Replaying a recording ---- */

/* The rows from `first` on are replayed, one round each, and the first fifth of them is not scored.
 * A replay never changes, so threads may share it. */
struct replay;

/* With `history`, every run starts knowing the earlier rows. The recording must outlive it. */
struct replay *replay_new(const struct recording *recording, int first, bool history,
                          GError **error);
void replay_free(struct replay *replay); /* accepts NULL */
typedef struct replay Replay;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* Who decides that a node sends. Its message brings all of its quantities. */
enum way {
    WAY_POLLED,    /* a gateway, which asks the model */
    WAY_PLANNED,   /* its own clock, which the model's plan sets after each message */
    WAY_ON_CHANGE, /* its own readings, once one has moved by its delta */
    WAY_IN_TURN,   /* a fixed rota */
};

struct deadbands {
    double delta[RECORDING_MAX_QUANTITIES];
    double heartbeat; /* seconds */
};

/* A way to run a network, on a budget or in closed loop. */
struct regime {
    enum way way;
    enum strategy strategy;     /* of polls */
    double budget;              /* messages a round; whole for polls */
    struct deadbands deadbands; /* in the place of a budget, on change */
    const double *targets;      /* in the place of either: target_sd for each quantity; or NULL */
    uint32_t seed;
};

struct replay_score {
    double messages; /* a round; a run that has none counts one */
    /* Root mean squares over all recorded values, of which those sent count as exact: for the map,
     * and for holding each node's last value. NAN for a quantity that has no values. */
    double errors[RECORDING_MAX_QUANTITIES], held_errors[RECORDING_MAX_QUANTITIES];
    double coverage;            /* of the 95% intervals, at values not sent; NAN without any */
    double busiest;             /* the share of rounds in which the busiest node sent */
    struct deadbands deadbands; /* those used, on change */
};

bool replay_run(const struct replay *replay, const struct regime *regime,
                const struct monitor *monitor, struct replay_score *score, GError **error);

/* With no model, and so next to no cost: in turn or on change, and without targets. Holding is
 * then the map. */
struct replay_score replay_hold(const struct replay *replay, const struct regime *regime);

/* The deltas, in proportion to scales[], and the heartbeat, that come nearest to a budget. */
struct deadbands replay_tune_deadbands(const struct replay *replay, const double *scales,
                                       double budget);

/* One figure for all quantities: the root mean square of errors[] over scales[]. */
double replay_joint_error(const struct replay *replay, const double *errors, const double *scales);

/* Joint errors at rising numbers of messages a round. */
enum { CURVE_MAX_POINTS = 48 };
struct curve {
    int count;
    double messages[CURVE_MAX_POINTS], errors[CURVE_MAX_POINTS];
};

/* Of holding: in turn from next to no messages up to all, or on change with multiples of the
 * regime's deltas. */
struct curve replay_holding_curve(const struct replay *replay, const struct regime *regime,
                                  const double *scales);

/* A number of messages; with side 1 or -1, more or fewer, where the curve did not reach. */
struct need {
    double messages;
    int side;
};
struct need curve_need(const struct curve *curve, double error);

/* ---- The published experiment ---- */

enum experiment_graph { EXPERIMENT_G1, EXPERIMENT_G2, EXPERIMENT_GRAPHS };

enum { EXPERIMENT_SAMPLERS = 4 };
extern const enum strategy experiment_samplers[EXPERIMENT_SAMPLERS]; /* the active one first */

struct experiment {
    enum experiment_graph graph;
    int nodes, signals;
    double snr;      /* dB */
    int step, steps; /* the error is taken after step, 2 step, ... readings */
    uint32_t seed;
};

/* errors[sampler * steps + k] is the mean over the signals of |estimate - signal| / |signal|. */
bool experiment_run(const struct experiment *experiment, const struct monitor *monitor,
                    double *errors, GError **error);
