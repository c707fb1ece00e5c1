/* Seeded draws that GLib's generator lacks. */
#pragma once

#include <glib.h>

double random_normal(GRand *generator);

/* Fills order[count] with a permutation of 0 .. count - 1. */
void random_permutation(GRand *generator, int count, int *order);

/* An index drawn in proportion to weights[count], which are >= 0 and not all zero. */
int random_weighted(GRand *generator, int count, const double *weights);
