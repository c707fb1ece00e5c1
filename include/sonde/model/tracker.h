/* Tracks one field: readings in; estimates and the next nodes out. A tracker knows nothing of
 * clocks, threads or storage, and is used by one thread at a time. Times are Unix seconds, and
 * nodes are indices into the graph. Its numbers are finite unless said otherwise. */
#pragma once

#include "sonde/graph/graph.h"

#include <math.h>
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
    double period;        /* at which the values wrap; 0 if they do not, NAN to let them tell */
    struct {
        double min, max; /* NAN for none */
    } valid_range;       /* bounds the estimates; the caller keeps other readings away */
    bool signed_values;  /* zero is no floor, whatever the readings suggest */
};
#define MODEL_DEFAULTS                                                                             \
    ((struct model_options){PRESET_AUTO, FILTER_DEFAULT, .period = NAN, .valid_range = {NAN, NAN}})

struct tracker;

/* Keeps a reference to the graph. NULL for an improper filter or too many nodes. */
struct tracker *tracker_new(struct graph *graph, const struct model_options *options,
                            GError **error);
void tracker_free(struct tracker *tracker); /* accepts NULL */
typedef struct tracker Tracker;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, tracker_free)

/* One with the same graph and parameters, and no readings. It shares what was costly to make. */
struct tracker *tracker_twin(struct tracker *tracker);

size_t tracker_bytes(const struct tracker *tracker); /* memory held, for a budget */

/* ---- Readings ----
 * One outlier filter judges them all, added or imported. Later readings may turn its verdict on
 * earlier ones: each such reading is appended to `turned` (of struct reading) with its new `held`.
 */

enum trust {
    TRUST_USUAL,
    TRUST_ACCEPTED, /* by an operator: never held */
    TRUST_VOUCHED,  /* its sensor is known to be sound, and so may bear itself out */
};

struct reading {
    int64_t key; /* the caller's name for it, which no other reading has */
    double time, value;
    int node;
    guint8 trust;   /* enum trust */
    bool held;      /* kept out of the map */
    bool on_change; /* its sensor reports so: equal values are its heartbeats, and no sign that it
                       is stuck */
};

int reading_order(const void *a, const void *b); /* by time, node and key */

/* What was expected of a reading before it was seen; NAN while warming up. */
struct prediction {
    double mean, sd;
    double outlying; /* how far out it then lay: 0 at the median, 1 at the map's lower or upper */
};

/* Takes one reading, at any time, late or not, and sets its `held`. */
struct prediction tracker_add(struct tracker *tracker, struct reading *reading, GArray *turned);

/* Announces, in any number of calls, the readings that will be added next, which makes that many
 * times faster. For hundreds, the working set may be shed before them instead of after. */
void tracker_expect(struct tracker *tracker, const struct reading *readings, size_t count);

/* Takes out a reading that it was given, with its present `held`. What was fitted to it stays until
 * the next refit. False, with nothing done, if only a rebuild can do that. */
bool tracker_withdraw(struct tracker *tracker, const struct reading *reading);

/* Takes many readings in any order and any number of calls, at constant cost each. They are judged
 * in time order when the import ends, and those whose `held` was wrong are turned. It is also the
 * way to rebuild: a new tracker, the latest readings (all for the paper preset), then a refit. */
void tracker_import(struct tracker *tracker, const struct reading *readings, size_t count);
bool tracker_end_import(struct tracker *tracker, GArray *turned); /* false if there was none */

/* Should a batch of this many be imported, rather than added? A live one is worth predicting
 * reading by reading, once there is a fit to predict with. */
enum { MODEL_IMPORT_FROM = 512 };
bool tracker_would_import(const struct tracker *tracker, size_t count, bool live);

/* A lasting fault. While a sensor has one, its readings are held. */
enum suspicion {
    SUSPECT_NONE,
    SUSPECT_STUCK,
    SUSPECT_ERROR_CODE,
    SUSPECT_OFFSET,
    SUSPECT_DRIFT,
    SUSPECT_ERRATIC,
    SUSPICION_COUNT,
};
enum suspicion tracker_suspicion(const struct tracker *tracker, int node);

/* At which the values wrap, as given or as they have shown; 0 if they do not. */
double tracker_period(const struct tracker *tracker);

/* ---- Silence ----
 * A node that reports on change has stayed within a band about its last reading. Bands are no part
 * of a checkpoint: give a restored or rebuilt tracker each node's latest again. */

enum { MODEL_BANDS_KEPT = 8 }; /* for each node */

enum band_end {
    BAND_OPEN,
    BAND_KEPT,         /* by a reading that fits it: a change, a heartbeat or an answer */
    BAND_CUT,          /* by a failure, or a change of policy */
    BAND_LOST,         /* a frame is missing, or a heartbeat */
    BAND_CONTRADICTED, /* a reading came from inside it for no reason, so another was lost */
    BAND_END_COUNT,
};

struct band {
    int node;
    double from, until; /* its reading's time; when it ended, or when a heartbeat is overdue */
    double low, high;
    double interval; /* between the node's measurements */
    enum band_end end;
};

/* How far the value lies above the band's middle. See tracker_period() for the period. */
double band_offset(const struct band *band, double value, double period);

/* Ends an open band by its node's next reading, or with a value of NAN by a failure. From the time
 * `excused` on, a reading needs no change to explain it. */
void band_close(struct band *band, double time, double value, double period, double excused);

/* Adds the band, or replaces that of its node and `from`. until <= from removes it. */
void tracker_set_band(struct tracker *tracker, const struct band *band);

/* Open bands are known to have held up to this time, or up to the latest reading. */
void tracker_hear_until(struct tracker *tracker, double now);

/* ---- Estimates ---- */

/* Arrays of one number for each node; any may be NULL. */
struct map {
    double *mean, *sd;     /* of the field */
    double *predictive_sd; /* of a new reading, as are the rest */
    double *lower, *upper; /* its 2.5% and 97.5% points */
    double *above, limit;  /* the probability that it is above the limit */
    /* For a surface, both or neither: sd as if no outage had widened it, and the warped deviation
     * that one has added. */
    double *fresh_sd, *stale;
};

/* For the present and the future; see record.h for the past. */
void tracker_estimate(struct tracker *tracker, double time, const struct map *map);

struct model_summary {
    bool warming_up;       /* too few or all-equal readings: no stopping rule may fire */
    double alpha, beta;    /* precision of the signal and of the noise */
    double expected_error; /* root mean square of sd, weighted by importance */
    double variance_ratio; /* the paper's tr C / mu'mu; INFINITY while mu = 0 */
    double coverage;       /* share of recent readings inside their 95% interval; NAN if none */
    int coverage_count;
    /* Root mean squares over the readings lately audited: of the deviations predicted for them, and
     * of their misses. NAN before any. The weight is about how many they are. */
    double promised_error, audited_error, audit_weight;
    double fast_timescale, slow_timescale; /* seconds; INFINITY for a still field */
    double cycle;                          /* its period in seconds; 0 if none */
    double skew;                           /* of the transform; 0 if none */
    double period;                         /* at which the values wrap; 0 if they do not */
    double lowest, highest;                /* that an estimate can be; infinite if unbounded */
    size_t history_readings;               /* behind the nodes' climatology and covariance */
    int working_set;
    int failed_refits; /* in a row; the last good fit stays in use */
};

/* importance: one weight >= 0 for each node, or NULL for all ones. */
void tracker_summarise(struct tracker *model, double time, const double *importance,
                       struct model_summary *summary);

/* The first time from `time` on at which the expected error passes target_sd if nothing more is
 * read; INFINITY if it never does. */
double tracker_time_to_exceed(struct tracker *model, double time, const double *importance,
                              double target_sd);

/* A field may change while nobody looks, so a tracker that has reached its target is still audited
 * by readings that it did not ask for. This is when the next is due; INFINITY for the paper preset.
 * slack is the target error over the expected one. */
double tracker_audit_time(const struct tracker *tracker, double slack);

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
    bool resting;  /* at the target: only picks that settle a held reading, */
    bool audit;    /* and those of an audit, if one is due */
    uint32_t seed; /* the same seed and readings give the same picks */
    double weight; /* among several trackers: what all of this one's variance counts for */
};

struct pick {
    int node;
    double gain; /* expected share of the total variance that the reading removes, 0 to 1 */
    enum { PICK_GAIN, PICK_CONFIRM, PICK_AUDIT } reason;
};

/* Writes up to request->count distinct picks, best first, and returns how many. Changes nothing. */
int tracker_pick(struct tracker *model, const struct pick_request *request, struct pick *picks);

/* The same for fields on one graph whose readings come together, by all of their gains. Each
 * has its own request, in which only the nodes that measure it are eligible or pending. The first
 * request's strategy, count and seed hold for all. */
int trackers_pick(struct tracker *const *trackers, const struct pick_request *requests, int count,
                  struct pick *picks);

/* A schedule for nodes that cannot be polled. One of target_sd and readings_per_day is 0. */
struct plan_request {
    double time, target_sd, readings_per_day;
    const bool *eligible;
    const double *cost, *importance;
    double weight; /* as in a pick; it shares out readings_per_day */
};

/* Fills interval[] (seconds between a node's reports) and next_time[], both INFINITY for a node
 * that need not report, and returns the error expected under the plan. */
double tracker_plan(struct tracker *model, const struct plan_request *request, double *interval,
                    double *next_time);

/* One schedule for several fields, which meets every target_sd that is not 0, or spends the
 * readings_per_day that they all give. Fills errors[], one for each. */
void trackers_plan(struct tracker *const *trackers, const struct plan_request *requests, int count,
                   double *interval, double *next_time, double *errors);

/* One delta and heartbeat for nodes that report on change, for a target or a number of messages.
 * A sample_interval of 0 takes that of the rounds so far. Costs are ignored. */
struct on_change_plan {
    double delta, sample_interval, heartbeat;
    double messages_per_day, expected_error;
};
struct on_change_plan tracker_plan_on_change(struct tracker *tracker,
                                             const struct plan_request *request,
                                             double sample_interval);

/* ---- Refits: the slow work ---- */

/* Gives the latest MODEL_MAX_HISTORY readings by time that are in the map, in any order, as a new
 * array of struct reading; or NULL with an error. */
typedef GArray *history_reader(void *data, GError **error);

/* Ask after each batch of readings. False while one is under way. */
bool tracker_refit_due(const struct tracker *tracker);

/* Runs one here, if it is due. After false, the tracker is as it was. */
bool tracker_refit(struct tracker *tracker, history_reader *read, void *data, GError **error);

/* The same in three steps, of which the second may run on another thread. It touches only the
 * refit, so the tracker may go on taking readings meanwhile, or be freed. */
struct refit;
struct refit *refit_begin(struct tracker *tracker);
bool refit_run(struct refit *refit, history_reader *read, void *data, GError **error);
/* Swaps in the result, if it ran, with the readings taken since; and frees it. */
void tracker_adopt(struct tracker *tracker, struct refit *refit);
void refit_free(struct refit *refit); /* instead of adopting, when that tracker is gone */

/* ---- Checkpoints ----
 * A tracker is restored exactly by tracker_restore of its last checkpoint, then tracker_add of
 * every reading since (held ones too) in arrival order. That holds if a checkpoint is stored
 * whenever tracker_checkpoint_due says so: after an adoption or an import, and every few hundred
 * readings. */

bool tracker_checkpoint_due(const struct tracker *tracker);

/* Returns the small, often changing part. *climatology gets the large part learned from history if
 * it has changed since the last call, and NULL otherwise. Not during an import. */
GBytes *tracker_checkpoint(struct tracker *tracker, GBytes **climatology);

/* Loads a checkpoint into a new tracker of the same graph and options; climatology is the last one
 * given, or NULL if none was. Damage, or another version's layout, is an error that leaves the
 * tracker new: rebuild it from the readings. */
bool tracker_restore(struct tracker *tracker, GBytes *state, GBytes *climatology, GError **error);
