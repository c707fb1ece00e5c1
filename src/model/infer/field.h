/* The posterior over all N nodes, without an N x N or N x W array. Row w of R explains
 *     v_w(i, t) = sum over v of R[w][v] cov(observation v, (i, t))
 * of the field: the mean is sum v_w whitened_w, and the variance is the prior's less sum v_w^2. */
#pragma once

#include "posterior.h"

/* From the latest observation on this costs O(N), after one kernel application for each new row.
 * An earlier time costs one for every row. */
void field_moments(struct posterior *posterior, double time, double *mean, double *variance);

/* Does that work for the new rows now. */
void field_catch_up(struct posterior *posterior);

/* out[b N + i] = posterior cov(node i, nodes[b]) at the time. */
void field_columns(const struct posterior *posterior, double time, int count, const int *nodes,
                   double *out);

/* About the multiply-adds in one such column. */
double field_column_cost(const struct posterior *posterior);
