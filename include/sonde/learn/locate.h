/* Where a signal came from. One sweep of readings is taken for background + exp(-tau L) h + noise,
 * with few non-zeros in h, and L scaled to trace N as learned graphs are. A record also shows where
 * and when an event began, even if it has drifted since. docs/learning.md has the method. */
#pragma once

#include "sonde/graph/graph.h"

#include <math.h>
#include <stdint.h>

enum {
    LOCATE_MAX_SOURCES = 8,
    LOCATE_MAX_TAU = 1000,
    /* How far back callers look for an onset. */
    LOCATE_RECORD_SWEEPS = 200,
    LOCATE_RECORD_READINGS = 500000,
};

/* NAN and 0 sources mean unknown: inferred along with the rest. */
struct locate_options {
    int sources;
    double tau, background;
    bool departures; /* take each node's mean before the signal from its readings */
    bool onset;      /* go back to where the latest event began, unless tau is given */
    uint32_t seed;
};
#define LOCATE_DEFAULTS ((struct locate_options){.tau = NAN, .background = NAN, .onset = true})

bool locate_check_options(const struct locate_options *options, GError **error);

struct measurement {
    int node;
    double time, value;
};

/* The readings up to `time`, oldest first. The latest sweep is those in (time - window, time]. */
struct field_record {
    const struct measurement *readings;
    size_t count;
    double time, window; /* the window may be INFINITY */
};

struct suspect {
    int node;
    double probability; /* that it is a source */
    double amplitude;   /* its expected strength if it is, in the signal's unit */
};

struct location {
    int suspect_count;
    struct suspect *suspects; /* likeliest first; on a large graph, only a shortlist */
    double credibility;       /* that the field has sources; the probabilities include it */
    double sources;           /* their expected number, if it has */
    double onset;             /* when the event began; NAN if the latest sweep was used */
    int arrivals;             /* nodes whose times of arrival decided; 0 if a diffusion did */

    /* The diffusion that fits the onset's sweep, or the latest. */
    int observed;
    double tau, noise_sd; /* posterior means */
    double explained;     /* share of the sweep's variation */
};

struct location *locate_sources(const struct graph *graph, const struct field_record *record,
                                const struct locate_options *options, GError **error);
void location_free(struct location *location); /* accepts NULL */
typedef struct location Location;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Location, location_free)
