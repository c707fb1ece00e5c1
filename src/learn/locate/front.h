/* The one source of an event, from the times at which it came to the nodes. It holds for whatever
 * travels outwards, carried or diffusing. */
#pragma once

#include "event.h"

/* NULL if too few nodes were reached to tell. The suspects come in no order. */
struct location *front_locate(const struct graph *graph, const struct event *event, double window);
