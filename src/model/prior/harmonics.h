/* Each node's daily, weekly and yearly cycle. */
#pragma once

#include "series.h"

enum { MAX_HARMONICS = 32 };

/* Finds the harmonics that repeat from one cycle to the next, subtracts them from the values of
 * samples[count] (in time order, with zero mean at each node) and returns how many there are.
 * amplitudes[2 (harmonic node_count + node)] is of the cosine, and the next of the sine. */
int harmonics_remove(struct sample *samples, size_t count, int node_count, const double *node_scale,
                     double period[MAX_HARMONICS], double *amplitudes);

/* The cosine and sine of the time's phase. */
void harmonic_at(double period, double time, double harmonic[2]);
