/* Learning a graph from signals, and scoring it. Nothing here knows of threads, clocks or storage.
 */
#pragma once

#include "sonde/graph/graph.h"

#include <math.h>
#include <stdint.h>

enum {
    LEARN_MAX_NODES = 2000,    /* time grows with the cube of this */
    LEARN_MAX_SIGNALS = 10000, /* of a longer table, this many evenly spaced rows are used */
    LEARN_MAX_SCALES = 8,
    LEARN_MAX_ITERATIONS = 100000,
};

/* Node i's value in signal t is values[t * nodes + i]; NAN is a gap. */
struct signals {
    int nodes, count;
    const double *values;
};

/* report gets the share of the work done, and cancels it by returning false. It may be NULL. */
struct monitor {
    bool (*report)(void *data, double share);
    void *data;
};

/* False, with SONDE_ERROR_CANCELLED, when the work is to stop. monitor may be NULL. */
bool monitor_report(const struct monitor *monitor, double share, GError **error);

enum learn_method {
    LEARN_HEAT,        /* stochastic EM over sparse sources; needs no parameters */
    LEARN_PALM,        /* LearnHeat as published */
    LEARN_ACCELERATED, /* the same objective, with inertia and one fixed scale */
    LEARN_LOGARITHM,   /* of the covariance matrix */
    LEARN_SMOOTH,      /* Kalofolias */
    LEARN_TEMPLATES,   /* spectral templates */
    LEARN_METHOD_COUNT,
};
extern const char *const learn_method_names[LEARN_METHOD_COUNT + 1]; /* ends with NULL */

enum learn_choice { LEARN_AUTO, LEARN_YES, LEARN_NO };
extern const char *const learn_choice_names[]; /* likewise */

/* NAN and 0 counts stand for the method's default. */
struct learn_options {
    enum learn_method method;
    uint32_t seed;
    int iterations;
    double cut; /* edges weigh more than this many typical edges; 0 keeps all */
    enum learn_choice centre, standardise;

    double alpha, beta; /* LearnHeat's penalties, in the data's unit and its square */
    int scale_count;
    double tau[LEARN_MAX_SCALES];
    bool learn_tau; /* PALM only */
    double theta;   /* smooth: more gives fewer edges */
    double eta;     /* templates: likewise */
};
#define LEARN_DEFAULTS                                                                             \
    ((struct learn_options){.cut = NAN, .alpha = NAN, .beta = NAN, .theta = NAN, .eta = NAN})

/* Refuses a value out of range, and a parameter that the method does not take. */
bool learn_check_options(const struct learn_options *options, GError **error);

struct learned {
    int edge_count;
    struct edge *edges; /* sorted; before the cut, the weights sum to half the node count */
    int signals_used, iterations;
    int scale_count; /* 0 for a method without diffusion */
    double tau[LEARN_MAX_SCALES];
    double noise_share; /* the noise's sd over the signals' root mean square; NAN if not fitted */
    double sources;     /* for each signal; NAN if not fitted */
    double objective;   /* PALM's; NAN for other methods */
    GPtrArray *notes;   /* sentences for the user: what was done to the data, and warnings */
};

/* names[signals->nodes] serve the notes. NULL for bad options, too little data, or cancellation. */
struct learned *learn_graph(const struct signals *signals, const char *const *names,
                            const struct learn_options *options, const struct monitor *monitor,
                            GError **error);
void learned_free(struct learned *learned); /* accepts NULL */
typedef struct learned Learned;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Learned, learned_free)

/* ---- Scores ---- */

struct recovery {
    double precision, recall, f_measure;
    double nmi;          /* of the two splits of all pairs into edges and others */
    double weight_error; /* |w - w0| / |w0|, each scaled to the same sum */
};

/* The graphs have the same nodes in the same order. */
struct recovery score_recovery(const struct graph *learned, const struct graph *known);
