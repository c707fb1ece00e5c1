/* Chooses the prior's parameters by evidence, under weak log-normal hyperpriors about them. */
#pragma once

#include "../prior/prior.h"

struct fit_request {
    struct graph *graph;
    struct spatial_kernels *kernels;
    struct climatology *climatology; /* may be NULL */
    const struct series *windows;    /* of successive rounds; the last is the newest */
    int window_count;
    double resolution;
    const struct prior *start;       /* to go on from; NULL starts afresh */
    const struct parameters *anchor; /* a fit on longer history, to stay near; may be NULL */
    struct series whole;             /* a warp is bent over the range of these */
    bool unwarped;
    double least_noise_sd; /* in the warped unit */
};

/* The prior that the hyperpriors alone give, at the readings' scale and cadence. */
struct prior *fit_guess(const struct fit_request *request);

/* NULL if the evidence cannot be computed. *cost, if wanted, is in nats for each reading: less is
 * better. */
struct prior *fit_prior(const struct fit_request *request, double *cost);
