/* The whole network in a few numbers, so that a patch can learn from readings outside it. With V
 * the prior's leading patterns, those numbers are g = V' field / sites, and a reading of site j
 * measures V_j g, with what the patterns leave of that site as its noise. */
#pragma once

#include "table.h"

enum { OUTLINE_PATTERNS = 12 };

struct outline;
struct outline *outline_new(const struct prior *prior, const struct table *table);
void outline_free(struct outline *outline); /* accepts NULL */

/* Fills the last rows and columns of a covariance (members x members) of one temporal kernel, whose
 * first `count` members are these sites and whose others are g. */
void outline_covariance(const struct outline *outline, enum temporal temporal, int count,
                        const int *sites, double *covariance);

/* What the readings of a step, but for those of these sites, say of g: a cell for each pattern, and
 * the covariance of their noise. Does nothing if there are none. */
void outline_read(const struct outline *outline, int step, int count, const int *sites,
                  struct cell *cells, double *noise);
