/* Measuring the sampler: on a recording, and on the published experiment's synthetic signals. Both
 * drive a tracker as the daemon does under the data clock. */
#pragma once

#include "sonde/learn/learn.h"
#include "sonde/model/tracker.h"

/* ---- Replaying a recording ---- */

/* values[row * graph->node_count + node] was read at times[row]; NAN if it was not. */
struct recording {
    struct graph *graph;
    int rows;
    double *times, *values;
    const struct model_options *options; /* to replay it under; NULL for the defaults */
};

/* The rows from `first` on are replayed, one round each, and the first fifth of them is not scored.
 * A replay never changes, so threads may share it. */
struct replay;

/* With `history`, every run starts knowing the earlier rows. The recording must outlive it. */
struct replay *replay_new(const struct recording *recording, int first, bool history,
                          GError **error);
void replay_free(struct replay *replay); /* accepts NULL */
typedef struct replay Replay;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

struct replay_score {
    double error;    /* root mean square over all recorded values; those read count as exact */
    double coverage; /* of the 95% intervals, at nodes not read; NAN without any */
    double busiest;  /* the share of rounds in which the busiest node was read */
};

/* Each round reads `budget` of the nodes that have a value, and estimates the rest. */
bool replay_run(const struct replay *replay, enum strategy strategy, int budget, uint32_t seed,
                const struct monitor *monitor, struct replay_score *score, GError **error);

/* The same with no model: nodes are read in turn, and each keeps its last value. */
struct replay_score replay_hold(const struct replay *replay, int budget, uint32_t seed);

/* The budget at which errors[count], measured at the rising budgets[count], fall to `wanted`.
 * *side is -1 if they start below it, 1 if they never reach it, and otherwise 0. */
double replay_budget_needed(int count, const int *budgets, const double *errors, double wanted,
                            int *side);

/* ---- From scattered readings to a recording ---- */

/* About the time in which a node is read again: the median over all such gaps, or INFINITY if no
 * node was read twice. readings[count] are in order of time. */
double sweep_seconds(int node_count, const struct reading *readings, size_t count);

/* Gathers those readings into rows that each span under `width` seconds, and keeps the latest
 * `most` rows. Readings of one node in a row are averaged. Borrows the graph. */
struct recording recording_gather(struct graph *graph, const struct reading *readings, size_t count,
                                  double width, int most);
void recording_clear(struct recording *recording); /* only one that was gathered */
typedef struct recording Recording;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

/* The nodes that have a value in a typical row, of those from `first` on. */
int recording_usual_readings(const struct recording *recording, int first);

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
