/* The prior conditioned on a working set of W observations, in standardised units.
 * With G = cov(observations) + noise = (R'R)^-1 and R lower triangular, a new observation adds one
 * row to R in O(W^2) and changes no other. */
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
    double latest;  /* time */
    double *behind; /* for each observation, its state factors at `latest`, times its scale */

    double *rows;      /* R', so that row w of R starts at rows[w capacity] */
    double *whitened;  /* R z */
    double *dual;      /* G^-1 z */
    double *precision; /* diag G^-1 */
    double quadratic;  /* z' G^-1 z */

    int distinct_count;
    int *distinct; /* the nodes observed, in order of first appearance */
    int *slot;     /* each node's place in distinct, or -1 */

    struct { /* the last prediction, which posterior_add reuses */
        int node, count;
        double time, mean, variance;
        double *solved; /* R k */
    } last;

    struct { /* scratch for each column of the prior */
        double *lags, *spatial, *landmarks;
    } work;

    struct moments *moments; /* kept by field.c; free with g_free */
};

struct posterior *posterior_new(const struct prior *prior, const struct observation *observations,
                                int count);
void posterior_free(struct posterior *posterior); /* accepts NULL */
size_t posterior_bytes(const struct posterior *posterior);

/* The field's mean and variance at one node, in O(W^2). */
void posterior_predict(struct posterior *posterior, int node, double time, double *mean,
                       double *variance);

void posterior_add(struct posterior *posterior, const struct observation *observation);

/* out[w + W temporal] = T(time - time_w) scale_w, for the first `count` observations.
 */
void posterior_lags(const struct posterior *posterior, double time, int count, double *out);

/* out[w] = prior cov(observation w, node), given their posterior_lags. */
void posterior_prior_column(const struct posterior *posterior, int node, int count,
                            const double *lags, double *out);

/* The factor by which one EM step would scale the noise against the signal. O(W). */
double posterior_noise_step(const struct posterior *posterior);
