/* What readings outside the working set add to the posterior. */
#pragma once

#include "../state.h"

/* Corrects it at a node that has left the working set, by its latest reading. */
void correct_node(struct tracker *tracker, int node, double time, double *mean, double *variance);

/* The same for a whole view, where on a large graph the reading also corrects the mean nearby; and
 * a sensor that insists on held readings moves its own estimate, but no other. */
void correct_view(struct tracker *tracker, struct view *view);
