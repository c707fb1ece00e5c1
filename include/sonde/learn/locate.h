/* Where a diffused signal came from. The signal is background + exp(-tau L) h + noise, with few
 * non-zeros in h, and L scaled to trace N as learned graphs are. */
#pragma once

#include "sonde/graph/graph.h"

#include <math.h>
#include <stdint.h>

enum { LOCATE_MAX_SOURCES = 8, LOCATE_MAX_TAU = 1000 };

/* NAN and 0 sources mean unknown: inferred along with the rest. */
struct locate_options {
    int sources;
    double tau, background;
    uint32_t seed;
};
#define LOCATE_DEFAULTS ((struct locate_options){.tau = NAN, .background = NAN})

bool locate_check_options(const struct locate_options *options, GError **error);

struct suspect {
    int node;
    double probability; /* that it is a source */
    double amplitude;   /* its expected strength if it is, in the signal's unit */
};

struct location {
    int suspect_count;
    struct suspect *suspects; /* likeliest first; on a large graph, only a shortlist */
    int observed;
    double tau, sources, noise_sd; /* posterior means */
    double explained;              /* share of the signal's variation */
};

/* values[graph->node_count] has NAN where a node was not read. */
struct location *locate_sources(const struct graph *graph, const double *values,
                                const struct locate_options *options, GError **error);
void location_free(struct location *location); /* accepts NULL */
typedef struct location Location;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Location, location_free)
