/* Each node's daily, weekly and yearly cycle. */
#pragma once

#include "series.h"

enum { MAX_WAVES = 32 };

/* Finds the waves that repeat from one cycle to the next, subtracts them from the values of
 * samples[count] (in time order, with zero mean at each node) and returns how many there are.
 * amplitudes[2 (wave node_count + node)] is of the cosine, and the next of the sine. */
int cycles_remove(struct sample *samples, size_t count, int node_count, const double *spread,
                  double period[MAX_WAVES], double *amplitudes);

/* The cosine and sine of the time's phase. */
void wave_at(double period, double time, double wave[2]);
