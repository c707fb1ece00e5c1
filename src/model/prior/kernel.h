/* A covariance between nodes, used only as an operator:
 *     K = constant l l' + identity I + diag(own) + P dense P'
 *         + sum over levels of weight F F' + sum over factors of weight U U'. */
#pragma once

#include "sonde/base/vectorised.h"
#include "sonde/graph/graph.h"

#include <math.h>

enum { FEATURE_WIDTH = 10, FEATURE_LEVELS = 5, MOST_KNOTS = 256 };
enum factor { FACTOR_ELEVATION, FACTOR_HISTORY, FACTOR_HISTORY_STEPS, FACTOR_COUNT };

/* Each node's weights on its nearest landmarks. The rows of an F have unit length, so that
 * diag F F' = 1. Those of a P interpolate, and its landmarks are called knots. */
struct features {
    int landmark_count;
    /* The rows are in an order that keeps neighbours close, so that a pass over them finds its
     * landmarks in the cache. These are each node's row and each row's node, both borrowed. */
    const int *place, *order;
    struct feature_row {
        int landmark[FEATURE_WIDTH];
        float weight[FEATURE_WIDTH];
    } rows[];
};

/* U: a few patterns over all nodes. */
struct modes {
    int count;
    double values[]; /* `count` for each node */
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
    struct {
        const struct modes *modes; /* likewise */
        double weight;
    } factors[FACTOR_COUNT];
    const struct features *knots; /* P; borrowed; NULL if dense is among the nodes themselves */
    double *interpolated;         /* diag P dense P'; owned; only with knots */
};

static inline const struct feature_row *features_of(const struct features *features, int node)
{
    return &features->rows[features->place[node]];
}

/* sum += weight in. With a constant count, the sums stay in vector registers. */
__attribute__((always_inline)) static inline void
add_scaled(int count, double weight, const double *restrict in, double *restrict sum)
{
#pragma GCC unroll 48
    for (int k = 0; k < count; k++)
        sum[k] += weight * in[k];
}

/* Matern's correlation at x ranges, for a field with 0, 1 or 2 derivatives. */
static inline double matern(int derivatives, double x)
{
    x *= sqrt(2 * derivatives + 1);
    return (1 + (derivatives > 0 ? x : 0) + (derivatives > 1 ? x * x / 3 : 0)) * exp(-x);
}

static inline size_t kernel_dense_order(const struct kernel *kernel)
{
    return kernel->knots ? kernel->knots->landmark_count : kernel->node_count;
}

static inline double kernel_loading(const struct kernel *kernel, int node)
{
    return kernel->loading ? kernel->loading[node] : 1;
}

static inline double kernel_unshared(const struct kernel *kernel, int node)
{
    return kernel->identity + (kernel->own ? kernel->own[node] : 0);
}

/* All zero. The caller frees them with g_free. */
struct modes *modes_new(int node_count, int count);

/* Finishes features whose rows are in the order of the nodes. Unless the landmarks are knots, they
 * are numbered anew as the rows meet them. */
void features_arrange(struct features *features, int node_count, const int *place, const int *order,
                      bool knots);

/* Gives a kernel whose dense part is among knots the way from them to the nodes. */
void kernel_interpolate(struct kernel *kernel, const struct features *knots);

size_t kernel_bytes(const struct kernel *kernel); /* of what it owns */
bool kernel_is_zero(const struct kernel *kernel);
void kernel_clear(struct kernel *kernel);

/* sum += weight * term */
void kernel_add(struct kernel *sum, double weight, const struct kernel *term);

double kernel_diagonal(const struct kernel *kernel, int node);

/* out[u] = K(nodes[u], node). The workspace is a zero for each node, and is left so; a kernel
 * without levels needs none. */
void kernel_column(const struct kernel *kernel, int node, int count, const int *nodes,
                   double *workspace, double *out);

/* The same for several: out[u + count b] = K(nodes[u], columns[b]). */
void kernel_columns(const struct kernel *kernel, int width, const int *columns, int count,
                    const int *nodes, double *workspace, double *out);

/* Multiply-adds in applying K to a vector on `count` nodes, weighted by how slowly they run. */
double kernel_apply_cost(const struct kernel *kernel, int count);
