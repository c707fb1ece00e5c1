/* How a field's values at two places differ, by how far apart they are: half the expected square of
 * the difference. Unlike the prior's kernels it is known everywhere, not only at nodes. */
#pragma once

#include "sonde/graph/graph.h"

struct place {
    double at[3];     /* see graph_point() */
    double elevation; /* standardised, */
    double doubt;     /* and the variance of that */
};

/* The nodes as places. The caller frees them. Needs coordinates. */
struct place *places_of(const struct graph *graph);

/* Each is one shape, with a weight. The last two have no sill, so that doubt grows for ever with
 * the distance from the network. */
enum {
    VARIOGRAM_NUGGET,
    VARIOGRAM_LAPSE,  /* half the squared difference in elevation */
    VARIOGRAM_ROUGH,  /* exponential, at the nodes' spacing */
    VARIOGRAM_MIDDLE, /* the same, between that and their extent */
    VARIOGRAM_SMOOTH, /* Matern 5/2, at their extent */
    VARIOGRAM_LINEAR,
    VARIOGRAM_SHAPES,
};

struct variogram {
    double weight[VARIOGRAM_SHAPES];
    double spacing, extent;
    double metric[3][3]; /* stretches one direction and shrinks the other */
};

/* Between two distinct places, which may lie at one point. */
double variogram_between(const struct variogram *variogram, const struct place *a,
                         const struct place *b);

/* The same for all pairs: out[i + rows j] is between a[i] and b[j]. Fastest with many rows. */
void variogram_table(const struct variogram *variogram, size_t rows, const struct place *a,
                     size_t columns, const struct place *b, double *out);

/* Fills out[count][count] with the mean products of the field's values at those nodes. What all
 * nodes share need not be removed. */
typedef void moment_reader(const void *data, int count, const int *nodes, double *out);

struct variogram_request {
    const struct graph *graph;
    const struct place *places; /* of its nodes */
    const int *nodes;           /* those to go by */
    int count;
    moment_reader *read;
    const void *data;
    double fields; /* how many independent ones the moments are worth */
};

/* By restricted likelihood, on a few blocks of nodes: the cost does not grow with their number. */
struct variogram variogram_fit(const struct variogram_request *request);

/* The same for one field, given by a value for each node of the graph. */
struct variogram variogram_of_values(struct variogram_request request, const double *values);
