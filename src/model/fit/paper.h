/* The published sampler's EM, in the space of the readings. */
#pragma once

#include "../infer/posterior.h"

/* What is known of all the readings at one node. */
struct tally {
    double count, mean, squares; /* squares: about the mean */
    double time, value;          /* of the latest */
    int64_t turn;                /* how many readings came before the last to arrive */
};

struct paper_fit {
    double ratio; /* rho = alpha / beta */
    double scale; /* 1 / alpha */
};

/* EM's fixed point of greatest evidence, for the prior covariance K / alpha. O(nodes read^3). */
struct paper_fit paper_em(const struct kernel *kernel, const struct tally *tallies);
