/* A covariance between nodes, used only as an operator:
 *     K = constant l l' + identity I + diag(own) + dense + sum over levels of weight F F'. */
#pragma once

#include "sonde/graph/graph.h"

enum { FEATURE_WIDTH = 10, FEATURE_LEVELS = 5 };

/* F: each node's weights on its nearest landmarks. Rows have unit length, so diag F F' = 1. */
struct features {
    int landmark_count;
    struct feature_row {
        int landmark[FEATURE_WIDTH];
        float weight[FEATURE_WIDTH];
    } rows[];
};

struct kernel {
    int node_count;
    double constant, identity;
    const double *loading; /* l; borrowed; NULL for all ones */
    double *own, *dense;   /* owned; may be NULL */
    struct {
        const struct features *features; /* borrowed; NULL if the level is unused */
        double weight;
    } levels[FEATURE_LEVELS];
};

/* Hot loops are compiled twice and chosen at load time, which ThreadSanitizer cannot follow. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

bool kernel_is_zero(const struct kernel *kernel);
void kernel_clear(struct kernel *kernel);

/* sum += weight * term */
void kernel_add(struct kernel *sum, double weight, const struct kernel *term);

double kernel_diagonal(const struct kernel *kernel, int node);

/* out[u] = K(nodes[u], node). The workspace is a zero for each node, and is left so; a kernel
 * without levels needs none. */
void kernel_column(const struct kernel *kernel, int node, int count, const int *nodes,
                   double *workspace, double *out);

/* Applies K to `width` vectors that are zero outside nodes[count], which may repeat:
 *     out[i width + b] += sum over u of K(i, nodes[u]) in[u width + b]. */
void kernel_apply(const struct kernel *kernel, int count, const int *nodes, int width,
                  const double *in, double *out);

/* Multiply-adds in applying K to one such vector, weighted by how slowly they run. */
double kernel_apply_cost(const struct kernel *kernel, int count);
