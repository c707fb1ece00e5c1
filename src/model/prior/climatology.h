/* What history says is normal at each node, for warped values: its level, cycles and scale, and
 * how nodes vary together. Immutable once learned, and shared by reference. */
#pragma once

#include "../stream.h"
#include "harmonics.h"
#include "spatial.h"
#include "variogram.h"
#include "warp.h"

struct climatology {
    struct climatology_header {
        struct warp warp;
        double until; /* the latest time that it learned from */
        size_t readings;
        int harmonic_count;
        double period[MAX_HARMONICS];
        bool dense;                 /* covariances are whole matrices, */
        int mode_count[2];          /* or else so many modes, of values and of their changes */
        struct variogram variogram; /* of the whole value; nothing without coordinates */
    } header;
    int node_count;
    double *level;
    double *node_scale; /* relative: the root mean square over nodes is 1 */
    double *harmonics;  /* for each harmonic, every node's cosine and sine amplitude */
    struct kernel kernels[SPATIAL_COUNT - SPATIAL_HISTORY];
    struct modes *modes[2]; /* which those borrow */
};

enum { CLIMATOLOGY_READINGS = 12 }; /* for each node, before one is learned */

/* guess is a correlation between nodes that fills in where history is thin. */
struct climatology *climatology_learn(struct series history, const struct warp *warp,
                                      const struct graph *graph, const struct kernel *guess,
                                      bool dense);

/* Adds the normal at that time to values[count], for the nodes from `first` on. */
void climatology_add(const struct climatology *climatology, double time, int first, int count,
                     double *values);

GBytes *climatology_save(struct climatology *climatology);
/* NULL unless it is whole, suits the kernels and learned up to that time. */
struct climatology *climatology_load(GBytes *bytes, const struct spatial_kernels *kernels,
                                     double until);

size_t climatology_bytes(const struct climatology *climatology);
struct climatology *climatology_ref(struct climatology *climatology); /* both accept NULL */
void climatology_unref(struct climatology *climatology);
