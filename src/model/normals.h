/* What history says is normal at each node, for warped values: its level, cycles and spread, and
 * how nodes vary together. Immutable once learned, and shared by reference. */
#pragma once

#include "cycles.h"
#include "shapes.h"
#include "warp.h"

struct normals {
    struct normals_header {
        struct warp warp;
        double until; /* the latest time that it learned from */
        size_t readings;
        int wave_count;
        double period[MAX_WAVES];
        bool has_covariance;
    } header;
    int node_count;
    double *level;
    double *spread; /* relative: the root mean square over nodes is 1 */
    double *waves;  /* for each wave, every node's cosine and sine amplitude */
    struct kernel kernels[SHAPE_COUNT - SHAPE_HISTORY];
};

/* Zeroed arrays of the sizes that the header implies. */
struct normals *normals_new(int node_count, const struct normals_header *header);

/* guess is a correlation between nodes that fills in where history is thin. */
struct normals *normals_learn(struct series history, const struct warp *warp,
                              const struct kernel *guess);

/* Adds the normal at that time to values[count], for the nodes from `first` on. */
void normals_add(const struct normals *normals, double time, int first, int count, double *values);

size_t normals_bytes(const struct normals *normals);
struct normals *normals_ref(struct normals *normals); /* both accept NULL */
void normals_unref(struct normals *normals);
