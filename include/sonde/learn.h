/* Learning a graph from signals, and scoring it. Nothing here knows of threads, clocks or storage.
 */
#pragma once

#include "sonde/graph.h"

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
    bool *left_out;     /* for each node: it was empty or constant, so it has no edge */
    int nodes_used, signals_used, iterations;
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

/* The nodes of `like`, joined by the given edges. */
struct graph *graph_with_edges(const struct graph *like, int edge_count, const struct edge *edges,
                               GError **error);

/* ---- Scores ---- */

struct recovery {
    double precision, recall, f_measure;
    double nmi;          /* of the two splits of all pairs into edges and others */
    double weight_error; /* |w - w0| / |w0|, each scaled to the same sum */
};

/* Both lists are sorted, as a graph's are. */
struct recovery score_recovery(int node_count, int found_count, const struct edge *found,
                               int true_count, const struct edge *truth);

/* errors[k] = |X - D H|^2 / |X|^2 over the values present, where each signal takes k + 1 of
 * `atoms` columns of D = exp(-tau L) by orthogonal least squares, and tr L = N. */
bool score_approximation(const struct graph *graph, double tau, const struct signals *signals,
                         int atoms, double *errors, GError **error);
