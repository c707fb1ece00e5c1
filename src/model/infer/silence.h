/* What the silence of nodes that report on change says of the present. */
#pragma once

#include "../record/fill.h"
#include "../state.h"

/* The seconds without a message from any node, beyond which the network is more likely cut off than
 * calm; INFINITY until its pace is known. */
double silence_patience(const struct tracker *tracker);

/* For decisions: each band narrows its own node alone, as a reading of its middle would. */
void silence_narrow_view(const struct tracker *tracker, struct view *view);

/* For the map: the nodes whose bands are open are estimated anew, by filtering the latest bands and
 * readings together. So are all the others, if those nodes are many. */
void silence_estimate(struct tracker *tracker, const struct basis *basis, double time,
                      const struct map *map);
