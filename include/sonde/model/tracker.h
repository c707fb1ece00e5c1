/* The belief about one field: readings in; estimates and the next nodes out. A model knows nothing
 * of clocks, threads or storage, and is used by one thread at a time. Times are Unix seconds, and
 * nodes are indices into the graph. Its numbers are finite unless said otherwise. */
#pragma once

#include "sonde/graph/graph.h"

#include <stdint.h>

enum {
    MODEL_PAPER_MAX_NODES = 3000,
    MODEL_MAX_FILTER_TERMS = 16,
    MODEL_MAX_PICKS = 1000,
    MODEL_MAX_HISTORY = 500000, /* the latest readings that a refit or a rebuild can use */
};

enum preset { PRESET_AUTO, PRESET_PAPER };

/* The paper's H = h(L). */
struct filter {
    enum { FILTER_HIGH_PASS, FILTER_RATIONAL } kind;
    bool normalised_laplacian;
    /* High pass: h = floor + (1 - floor) x^order / (x^order + cutoff^order), x = lambda / max. */
    double cutoff, order, floor;
    /* Rational: h = sum numerator[k] lambda^k / sum denominator[k] lambda^k. A polynomial has no
     * denominator terms. */
    int numerator_terms, denominator_terms;
    double numerator[MODEL_MAX_FILTER_TERMS], denominator[MODEL_MAX_FILTER_TERMS];
};
#define FILTER_DEFAULT ((struct filter){.cutoff = 0.1, .order = 4, .floor = 0.01})

struct model_options {
    enum preset preset;
    struct filter filter; /* paper only */
    double resolution;    /* the sensors' step in their unit, a floor for the noise; 0 if unknown */
};

struct reading {
    int64_t key; /* the caller's name for it, which verdicts repeat */
    double time, value;
    int node;
    bool trusted; /* accepted by an operator: never held */
};

struct tracker;

/* Keeps a reference to the graph. NULL for an improper filter or too many nodes. */
struct tracker *tracker_new(struct graph *graph, const struct model_options *options,
                            GError **error);
void tracker_free(struct tracker *model); /* accepts NULL */
typedef struct tracker Tracker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, tracker_free)

size_t tracker_bytes(const struct tracker *model); /* memory held, for a budget */

/* ---- Readings ---- */

/* A reading left out of the map as a suspected glitch, or let back in. */
struct verdict {
    int64_t key;
    int node;
    bool held;
};

enum { MODEL_MAX_VERDICTS = 32 };

struct arrival {
    double predicted, predictive_sd; /* before the reading was seen; NAN while warming up */
    bool held;                       /* this reading */
    int verdict_count;               /* changes to earlier readings */
    struct verdict verdicts[MODEL_MAX_VERDICTS];
};

/* Takes one reading, at any time, late or not. arrival may be NULL. */
void tracker_add(struct tracker *model, const struct reading *reading, struct arrival *arrival);

/* Takes many readings in any order, in any number of calls, at constant cost each, and holds none.
 * It is the way in for a batch of over MODEL_IMPORT_FROM readings, and the way to rebuild after a
 * retraction or a new graph: a new model, the latest readings that are not held (all of them for
 * the paper preset), then a refit. */
enum { MODEL_IMPORT_FROM = 512 };
void tracker_import(struct tracker *model, const struct reading *readings, size_t count);

/* Marks, in a batch bound for tracker_import, the readings to hold instead: values far outside the
 * rest that stand alone at their node, or repeat exactly there like a logger's -9999. */
void tracker_screen(const struct reading *readings, size_t count, bool *held);

/* ---- Estimates ---- */

/* Fills arrays of one number for each node; any may be NULL. sd is of the field, predictive_sd of
 * a new reading. A time before the latest reading costs more, and sees only the readings that the
 * model still has at hand: see model_summary.complete_from. */
void tracker_estimate(struct tracker *model, double time, double *mean, double *sd,
                      double *predictive_sd);

/* The probability that the field is above the limit, at each node. */
void tracker_probability_above(struct tracker *model, double time, double limit,
                               double *probability);

/* A model with this one's parameters and only the given readings, to estimate a time long past
 * from the readings around it (up to MODEL_RECALL_READINGS are used). */
enum { MODEL_RECALL_READINGS = 640 };
struct tracker *tracker_smoother(const struct tracker *model, const struct reading *readings,
                                 size_t count);

struct model_summary {
    bool warming_up;       /* too few or all-equal readings: no stopping rule may fire */
    double alpha, beta;    /* precision of the signal and of the noise */
    double expected_error; /* root mean square of sd, weighted by importance */
    double variance_ratio; /* the paper's tr C / mu'mu; INFINITY while mu = 0 */
    double coverage;       /* share of recent readings inside their 95% interval; NAN if none */
    int coverage_count;
    double fast_timescale, slow_timescale; /* seconds; INFINITY for a still field */
    double cycle;                          /* its period in seconds; 0 if none */
    double skew;                           /* of the transform; 0 if none */
    size_t history_readings;               /* behind the nodes' normals and covariance */
    int working_set;
    double complete_from; /* earlier times need tracker_smoother; -INFINITY if none do */
    int failed_refits;    /* in a row; the last good fit stays in use */
};

/* importance: one weight >= 0 for each node, or NULL for all ones. */
void tracker_summarise(struct tracker *model, double time, const double *importance,
                       struct model_summary *summary);

/* The first time from `time` on at which the expected error passes target_sd if nothing more is
 * read; INFINITY if it never does. */
double tracker_time_to_exceed(struct tracker *model, double time, const double *importance,
                              double target_sd);

/* ---- Choosing nodes ---- */

enum strategy {
    STRATEGY_AUTO,              /* drop in total variance; largest variance for the paper preset */
    STRATEGY_VARIANCE,          /* largest predictive variance */
    STRATEGY_RANDOM,            /* uniform */
    STRATEGY_ROUND_ROBIN,       /* longest unread */
    STRATEGY_THRESHOLD,         /* settles which nodes are above `limit` */
    STRATEGY_LOCAL_UNCERTAINTY, /* Perraudin et al. */
    STRATEGY_SPECTRAL_PROXY,    /* Anis et al.; both need up to MODEL_PAPER_MAX_NODES nodes */
    STRATEGY_COUNT,
};
extern const char *const strategy_names[STRATEGY_COUNT]; /* "auto", "round_robin", ... */

struct pick_request {
    enum strategy strategy;
    double time;
    int count;
    const bool *eligible;     /* for each node; NULL for all */
    const double *cost;       /* for each node, above zero; NULL for all ones */
    const double *importance; /* as in tracker_summarise */
    const int *pending;       /* nodes about to be read: never picked, and counted as known */
    int pending_count;
    double limit;  /* STRATEGY_THRESHOLD */
    uint32_t seed; /* the same seed and readings give the same picks */
};

struct pick {
    int node;
    double gain;     /* expected share of the total variance that the reading removes, 0 to 1 */
    bool confirming; /* asked again because its last reading is held */
};

/* Writes up to request->count distinct picks, best first, and returns how many. Changes nothing. */
int tracker_pick(struct tracker *model, const struct pick_request *request, struct pick *picks);

/* A schedule for nodes that cannot be polled. One of target_sd and readings_per_day is 0. */
struct plan_request {
    double time, target_sd, readings_per_day;
    const bool *eligible;
    const double *cost, *importance;
};

/* Fills interval[] (seconds between a node's reports) and next_time[], both INFINITY for a node
 * that need not report, and returns the error expected under the plan. */
double tracker_plan(struct tracker *model, const struct plan_request *request, double *interval,
                    double *next_time);

/* ---- Refits: the slow work, which may run on another thread ---- */

struct refit;

/* Ask after each batch of readings. False while one is under way. */
bool tracker_refit_due(const struct tracker *model);

/* Copies what the refit needs. The model goes on taking readings meanwhile. */
struct refit *refit_begin(struct tracker *model);

/* True if refit_run needs the stored readings: the latest MODEL_MAX_HISTORY by time that are
 * neither held nor retracted, in any order. */
bool refit_wants_history(const struct refit *refit);

/* Touches only the refit, so the model may be in use, or freed. */
void refit_run(struct refit *refit, const struct reading *history, size_t count);

/* Swaps the result into the model that began it, with the readings taken since, and frees it. */
void tracker_adopt(struct tracker *model, struct refit *refit);
void refit_free(struct refit *refit); /* instead of adopting, when that model is gone */

/* ---- Checkpoints ----
 * A model is restored exactly by tracker_restore of its last checkpoint, then tracker_add of every
 * reading since (held ones too) in arrival order. That holds if a checkpoint is stored whenever
 * tracker_checkpoint_due says so: after an adoption or an import, and every few hundred readings.
 */

bool tracker_checkpoint_due(const struct tracker *model);

/* Returns the small, often changing part. *normals gets the large part learned from history if it
 * has changed since the last call, and NULL otherwise. */
GBytes *tracker_checkpoint(struct tracker *model, GBytes **normals);

/* Loads a checkpoint into a new model of the same graph and options; normals is the last one given,
 * or NULL if none was. Damage, or another version's layout, is an error that leaves the model
 * new: rebuild it from the readings. */
bool tracker_restore(struct tracker *model, GBytes *state, GBytes *normals, GError **error);
