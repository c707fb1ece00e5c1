/* What a band says. Within a step, each is replaced by the Gaussian reading that has the same
 * effect on the mean and the variance, by expectation propagation. */
#pragma once

#include "../infer/marginal.h"

/* A reading if low == high, or else a band; and the reading that it becomes. */
struct evidence {
    double low, high;
    double value, variance; /* the latter is 0 for a reading */
};

/* mean[count] and covariance (count x count) are of new readings, and are overwritten. loss is the
 * share of messages that never arrive. */
void truncation_propagate(int count, struct evidence *evidence, double *mean, double *covariance,
                          double loss);

/* Writes at `index` the distribution of a silent node, whose band runs from low to high in warped
 * values. `others` is that of a new reading, given everything but this band. */
void truncation_write(const struct marginal *others, double low, double high, double loss,
                      const struct map *map, size_t index);
