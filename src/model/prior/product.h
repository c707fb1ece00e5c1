/* Kernels on one graph, applied to vectors that are zero outside a few nodes. All go through the
 * nodes' features together, and the result comes a stretch of nodes at a time, so that the work
 * stays in the cache however large the graph. */
#pragma once

#include "kernel.h"

enum { MOST_OPERANDS = 4 };

struct operand {
    const struct kernel *kernel;
    const double *in; /* `width` numbers for each of the sources, which may repeat */
    int width;
    int lane; /* where its results start in each node's row; those that overlap are summed */
};

struct product {
    size_t lanes;        /* the length of a row, padded */
    size_t first, count; /* this stretch's places, in an order that the kernels fix */
    const int *nodes;    /* at those places */
    double *rows;        /* row i has sum over sources u of K(nodes[i], u) in[u width + b] */
    struct product_parts *parts;
};

/* Borrows all that it is given. The operands' kernels share their knots, levels, modes and any
 * loading. */
struct product product_begin(const struct operand *operands, int operand_count, int count,
                             const int *sources);
/* Moves to the next stretch. After the last it frees the product, and returns false. */
bool product_next(struct product *product);

/* For one kernel: out[i width + b] += sum over u of K(i, nodes[u]) in[u width + b]. */
void kernel_apply(const struct kernel *kernel, int count, const int *nodes, int width,
                  const double *in, double *out);
