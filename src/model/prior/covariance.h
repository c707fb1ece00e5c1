/* The covariance of a table with gaps. */
#pragma once

/* rows[row_count][n] has zero mean, about unit variance, and NAN for gaps. out (n x n) is their
 * covariance by EM, shrunk toward guess. Only the latest rows that fit a budget of work are used.
 */
void covariance_with_gaps(int n, int row_count, const double *rows, const double *guess,
                          double *out);
