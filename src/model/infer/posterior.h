/* The prior conditioned on a working set of W observations, in standardised units.
 * With G = cov(observations) + noise = (R'R)^-1 and R lower triangular, a new observation adds one
 * row to R in O(W^2) and changes no other. That work needs no values, and is done for a block of
 * expected observations at once. */
#pragma once

#include "../prior/prior.h"

struct observation {
    double time, value;
    double count; /* readings averaged into it */
    int node;
};

struct posterior {
    const struct prior *prior; /* borrowed */
    int count, capacity;
    struct observation *observations;
    int *nodes;     /* of the observations */
    double *values; /* z */
    double latest;  /* time */
    double *behind; /* for each observation, its state factors at `latest`, times its scale */

    double **panels;   /* R, PANEL_ROWS rows in each; see posterior_row */
    double *whitened;  /* R z */
    double *dual;      /* G^-1 z */
    double *precision; /* diag G^-1 */
    double quadratic;  /* z' G^-1 z */

    int distinct_count;
    int *distinct; /* the nodes observed, in order of first appearance */
    int *slot;     /* each node's place in distinct, or -1 */

    struct expected *expected; /* the block that is arriving; may be NULL */

    struct { /* scratch for each column of the prior */
        double *lags, *landmarks;
    } work;

    struct moments *moments;     /* kept by field.c; free with g_free */
    struct foresight *foresight; /* by foresight.c, likewise */
};

/* A panel's rows are as long as its last, and end in zeros. */
enum { PANEL_ROWS = 32 };

static inline int panel_stride(int panel)
{
    return PANEL_ROWS * (panel + 1) + 8; /* the 8 keeps rows from sharing cache sets */
}

static inline double *posterior_row(const struct posterior *posterior, int w)
{
    return posterior->panels[w / PANEL_ROWS] +
           (size_t)(w % PANEL_ROWS) * panel_stride(w / PANEL_ROWS);
}

struct posterior *posterior_new(const struct prior *prior, const struct observation *observations,
                                int count);
void posterior_free(struct posterior *posterior); /* accepts NULL */
size_t posterior_bytes(const struct posterior *posterior);

enum { MOST_EXPECTED = 64 }; /* more would gain little in BLAS, and each would cost more after */

/* Prepares for observations at these nodes and times, in this order, of which any may stay away.
 * It changes no result. Any other observation ends the block, and is a block of its own.
 * It takes over `half`, a column R k for each with k its covariances, and makes that if it is NULL.
 */
void posterior_expect(struct posterior *posterior, const struct sample *coming, int count,
                      double *half);
bool posterior_expects(const struct posterior *posterior, int node, double time);

/* The field's mean and variance at one node. */
void posterior_predict(struct posterior *posterior, int node, double time, double *mean,
                       double *variance);

void posterior_add(struct posterior *posterior, const struct observation *observation);

/* out[w + W temporal] = T(time - time_w) scale_w, for the first `count` observations.
 */
void posterior_lags(const struct posterior *posterior, double time, int count, double *out);

/* Column b of the result, W long, is G^-1 cov(observations, places[b]). The caller frees it. */
double *posterior_weights(const struct posterior *posterior, const struct sample *places,
                          int count);

/* The factor by which one EM step would scale the noise against the signal. O(W). */
double posterior_noise_step(const struct posterior *posterior);
