/* What history says is normal at each node, for warped values: its level, cycles and scale, and
 * how nodes vary together. Immutable once learned, and shared by reference. */
#pragma once

#include "harmonics.h"
#include "spatial.h"
#include "warp.h"

struct climatology {
    struct climatology_header {
        struct warp warp;
        double until; /* the latest time that it learned from */
        size_t readings;
        int harmonic_count;
        double period[MAX_HARMONICS];
        bool has_covariance;
    } header;
    int node_count;
    double *level;
    double *node_scale; /* relative: the root mean square over nodes is 1 */
    double *harmonics;  /* for each harmonic, every node's cosine and sine amplitude */
    struct kernel kernels[SPATIAL_COUNT - SPATIAL_HISTORY];
};

/* Zeroed arrays of the sizes that the header implies. */
struct climatology *climatology_new(int node_count, const struct climatology_header *header);

/* guess is a correlation between nodes that fills in where history is thin. */
struct climatology *climatology_learn(struct series history, const struct warp *warp,
                                      const struct kernel *guess);

/* Adds the normal at that time to values[count], for the nodes from `first` on. */
void climatology_add(const struct climatology *climatology, double time, int first, int count,
                     double *values);

size_t climatology_bytes(const struct climatology *climatology);
struct climatology *climatology_ref(struct climatology *climatology); /* both accept NULL */
void climatology_unref(struct climatology *climatology);
