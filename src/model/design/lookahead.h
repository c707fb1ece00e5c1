/* The covariance C at one time, as readings that have yet to arrive would leave it. What a reading
 * removes does not depend on its value: C <- C - c c' / (c_j + noise), with c = C e_j. */
#pragma once

#include "../state.h"

struct lookahead;

/* worth[i] weighs node i's variance; it is borrowed. */
struct lookahead *lookahead_new(const struct tracker *tracker, const struct view *view,
                                const double *worth);
void lookahead_free(struct lookahead *lookahead);

const double *lookahead_variance(const struct lookahead *lookahead);

/* What one field stands to gain from a visit: at each open node, weight times the weighted variance
 * that its reading removes, over its price. */
struct prospect {
    struct lookahead *lookahead;
    const bool *open;
    double *price, weight;
};

/* The node with the greatest sum of their squares, or -1 if none is open. Exact scores are computed
 * for a shortlist. */
int lookahead_best(const struct prospect *prospects, int count);

double lookahead_total(const struct lookahead *lookahead); /* of the weighted variance */

/* Counts the node as read, and returns the share of the weighted variance that this removes. */
double lookahead_read(struct lookahead *lookahead, int node);

/* The same for many distinct nodes, as far as a budget of work allows. */
void lookahead_expect(struct lookahead *lookahead, int count, const int *nodes);

/* Is a better than b by more than rounding, which a change of unit would alter? */
static inline bool clearly_above(double a, double b)
{
    return a > b * (1 + 1e-9);
}
