#pragma once

#include "posterior.h"

/* For `count` columns, each W long: adds R k to `half` unless k is NULL, and R' half to `whole`. */
void factor_apply(const struct posterior *posterior, int count, const double *k, double *half,
                  double *whole);
