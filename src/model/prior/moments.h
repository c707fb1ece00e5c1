/* How a climatology's nodes vary together over a long time. Each adds to out[count][count]. */
#pragma once

#include "climatology.h"

/* Of departures from normal, for that variance at a node scale of 1. */
void climatology_add_departures(const struct climatology *climatology, double variance, int count,
                                const int *nodes, double *out);

/* Of the harmonics, times the factor. */
void climatology_add_cycles(const struct climatology *climatology, double factor, int count,
                            const int *nodes, double *out);
