/* What a band says. Within a step, each is replaced by the Gaussian reading that has the same
 * effect on the mean and the variance, by expectation propagation. */
#pragma once

#include "../infer/marginal.h"

/* A reading if low == high, or else a band; and the reading that it becomes. */
struct evidence {
    double low, high;
    double value, variance; /* the latter is 0 for a reading */
};

/* mean[count] and covariance (count x count) are of new readings, and the former is overwritten.
 * loss is the share of messages that never arrive. */
void truncation_propagate(int count, struct evidence *evidence, double *mean,
                          const double *covariance, double loss);

struct silence {
    double low, high; /* the band, in warped values */
    double loss;
    double drift; /* the expected heading of the node's next message, -1 to 1, from its last */
};

/* Writes at `index` the distribution of a silent node. `others` is that of a new reading, given
 * everything but this band. */
void truncation_write(const struct marginal *others, const struct silence *silence,
                      const struct map *map, size_t index);
