/* The published sampler's EM, in the space of the readings. */
#pragma once

#include "../log.h"
#include "../prior/kernel.h"

struct paper_fit {
    double ratio; /* rho = alpha / beta */
    double scale; /* 1 / alpha */
};

/* EM's fixed point of greatest evidence, for the prior covariance K / alpha. O(nodes read^3). */
struct paper_fit paper_em(const struct kernel *kernel, const struct tally *tallies);
