/* What the learners share. Each fills fit->w from a prepared problem. */
#pragma once

#include "sonde/learn/learn.h"

#include <math.h>

/* The usable part of a table. */
struct problem {
    int n, m;    /* nodes and signals */
    double *x;   /* n x m, with unit root mean square and the gaps filled */
    bool *gap;   /* n x m; NULL if there is none */
    double unit; /* x times this is in the table's unit */
    bool centred;
    int *node; /* the table's column for each of the n */
    int *twin; /* for each of the table's columns, the earlier one that it repeats, or -1 */

    const struct learn_options *options;
    const struct monitor *monitor;
    GRand *generator;
};

struct fit {
    double *w;  /* over the pairs, at any scale */
    double cut; /* the method's own, in typical edges */
    struct learned *report;
};

/* Sets aside the nodes and rows that say nothing, centres, scales and fills gaps. */
bool problem_prepare(struct problem *problem, const struct signals *signals,
                     const char *const *names, struct learned *report, GError **error);
void problem_clear(struct problem *problem);
typedef struct problem Problem;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Problem, problem_clear)

/* Draws the gaps, which hold zeros, from a Gaussian fitted to the rest. */
bool problem_fill_gaps(struct problem *problem, GError **error);

/* True if the nodes agree no more than independent ones would. In a series, rows that follow
 * each other closely count as fewer. Gaps must hold zeros. */
bool problem_is_noise(const struct problem *problem, bool series);

/* w = the positive part of log(x x') / 2, which is tau L's weights when sources are independent.
 * *floor gets the smallest eigenvalue trusted. */
bool logarithm_weights(const struct problem *problem, double *w, double *floor, GError **error);

/* Kalofolias's weights. A NAN theta and a zero limit on the iterations are the defaults. */
bool smooth_weights(const struct problem *problem, double theta, int limit, double *w, int *done,
                    GError **error);

typedef bool learner(struct problem *problem, struct fit *fit, GError **error);
learner learn_heat, learn_palm, learn_accelerated, learn_logarithm, learn_smooth, learn_templates;

#define note(report, ...) g_ptr_array_add((report)->notes, g_strdup_printf(__VA_ARGS__))

static inline double or_default(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}
