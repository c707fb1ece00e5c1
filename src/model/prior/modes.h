/* The leading modes of a table with gaps: its empirical orthogonal functions. */
#pragma once

#include "kernel.h"

enum { MOST_MODES = 32 };

/* rows[row_count][n] has zero mean, about unit variance, and NAN for gaps. Their covariance is
 * about U U' + diag(own[n]), where U has as many modes as they bear out, which may be none. Time
 * and memory are linear in the cells. */
struct modes *modes_with_gaps(int n, int row_count, const double *rows, double *own);
