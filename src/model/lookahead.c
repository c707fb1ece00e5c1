#include "lookahead.h"

#include "field.h"
#include "sonde/linalg.h"

#include <cblas.h>
#include <math.h>

static const double shortlist_work = 1e7; /* multiply-adds for each pick */
static const double shortest_list = 4;
static const double longest_list = 12;
static const double reach_power = 1;
enum { NUMBERS_HELD = 1 << 22, MOST_COLUMNS = 96 }; /* in the pool, and again in the updates */

struct lookahead {
    const struct model *model;
    const struct view *view;
    const double *worth;
    size_t n;
    double *variance;
    double *reach; /* see guess_reach */

    int pool_size, pool_capacity; /* columns of C for candidates */
    int *pool_node;
    double *pool;
    bool *pooled; /* for each node */

    int update_count, update_capacity; /* a ring of c / sqrt(c_j + noise) */
    double *updates;
};

struct lookahead *lookahead_new(const struct model *model, const struct view *view,
                                const double *worth)
{
    size_t n = model->graph->node_count;
    int fitting = (int)MAX(NUMBERS_HELD / n, 2 * (size_t)longest_list);
    struct lookahead *l = g_new(struct lookahead, 1);
    *l = (struct lookahead){model,
                            view,
                            worth,
                            n,
                            g_memdup2(view->variance, n * sizeof(double)),
                            .pool_capacity = MIN(fitting, MAX(MOST_COLUMNS, 2 * (int)longest_list)),
                            .pooled = g_new0(bool, n),
                            .update_capacity = fitting};
    l->pool_node = g_new(int, (unsigned)l->pool_capacity);
    return l;
}

void lookahead_free(struct lookahead *l)
{
    void *owned[] = {l->variance, l->reach, l->pool_node, l->pool, l->pooled, l->updates, l};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

const double *lookahead_variance(const struct lookahead *l)
{
    return l->variance;
}

static double noisy_variance(const struct lookahead *l, int node)
{
    return l->variance[node] + prior_noise(l->model->prior, node);
}

static double removed_by(const struct lookahead *l, int slot)
{
    const double *column = l->pool + slot * l->n;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < l->n; i++)
        sum += l->worth[i] * column[i] * column[i];
    return sum / noisy_variance(l, l->pool_node[slot]);
}

static void drop(struct lookahead *l, int slot)
{
    l->pooled[l->pool_node[slot]] = false;
    l->pool_node[slot] = l->pool_node[--l->pool_size];
    memmove(l->pool + slot * l->n, l->pool + l->pool_size * l->n, l->n * sizeof(double));
}

static void make_room(struct lookahead *l, int count)
{
    while (l->pool_size + count > l->pool_capacity) {
        int worst = 0;
        double least = INFINITY;
        for (int slot = 0; slot < l->pool_size; slot++) {
            double removed = removed_by(l, slot);
            worst = removed < least ? slot : worst;
            least = fmin(least, removed);
        }
        if (l->reach)
            l->reach[l->pool_node[worst]] /= 2; /* or it would come straight back */
        drop(l, worst);
    }
    l->pool = g_realloc_n(l->pool, l->pool_size + count, l->n * sizeof(double));
}

static void add_to_pool(struct lookahead *l, int count, const int *nodes)
{
    int n = (int)l->n, updates = MIN(l->update_count, l->update_capacity);
    make_room(l, count);
    double *column = l->pool + l->pool_size * l->n;
    field_columns(l->model->posterior, l->view->time, count, nodes, column);
    const double *recalled = l->view->recalled;
    for (int b = 0; b < count; b++, column += n) {
        for (int i = 0; i < n; i++)
            column[i] *= sqrt(recalled[i] * recalled[nodes[b]]);
        if (updates > 0)
            cblas_dgemv(CblasColMajor, CblasNoTrans, n, updates, -1, l->updates, n,
                        l->updates + nodes[b], n, 1, column, 1);
        l->pooled[nodes[b]] = true;
        l->pool_node[l->pool_size++] = nodes[b];
    }
}

/* Stands in for sum over i of worth_i C_ij^2 / C_jj: the weighted variance around each node, as far
 * as the prior says that a reading tells of it. */
static void guess_reach(struct lookahead *l)
{
    const struct prior *prior = l->model->prior;
    int n = (int)l->n;
    g_autofree int *nodes = g_new(int, l->n);
    g_autofree double *doubt = linalg_zeros(n, 1);
    for (int i = 0; i < n; i++) {
        nodes[i] = i;
        doubt[i] = l->worth[i] * l->variance[i];
    }
    l->reach = linalg_zeros(n, 1);
    if (!prior->nearness.node_count)
        prior_add_nearness(l->model->prior);
    kernel_apply(&prior->nearness, n, nodes, 1, doubt, l->reach);
    for (int i = 0; i < n; i++)
        l->reach[i] =
            pow(fmax(l->reach[i], doubt[i]) / (doubt[i] + DBL_MIN), reach_power) * l->worth[i];
}

/* The best guesses among the open nodes that are not in the pool. */
static int shortlist(const struct lookahead *l, const bool *open, const double *cost, int length,
                     int *nodes)
{
    g_autofree double *guesses = linalg_zeros(length + 1, 1);
    int count = 0;
    for (int i = 0; i < (int)l->n; i++) {
        if (!open[i] || l->pooled[i])
            continue;
        double guess = l->reach[i] * l->variance[i] * l->variance[i] / noisy_variance(l, i) /
                       (cost ? cost[i] : 1);
        int place = count;
        for (; place > 0 && clearly_above(guess, guesses[place - 1]); place--) {
            guesses[place] = guesses[place - 1];
            nodes[place] = nodes[place - 1];
        }
        guesses[place] = guess;
        nodes[place] = i;
        count = MIN(count + 1, length);
    }
    return count;
}

int lookahead_best(struct lookahead *l, const bool *open, const double *cost)
{
    if (!l->reach)
        guess_reach(l);
    double affordable = shortlist_work / field_column_cost(l->model->posterior);
    int length = (int)CLAMP(affordable, shortest_list, longest_list);
    g_autofree int *nodes = g_new(int, length + 1U);
    int count = shortlist(l, open, cost, length, nodes);
    if (count > 0)
        add_to_pool(l, count, nodes);

    int best = -1;
    double most = 0;
    for (int slot = 0; slot < l->pool_size; slot++) {
        int node = l->pool_node[slot];
        double score = open[node] ? removed_by(l, slot) / (cost ? cost[node] : 1) : 0;
        if (open[node] && (best < 0 || clearly_above(score, most))) {
            best = node;
            most = score;
        }
    }
    return best;
}

double lookahead_read(struct lookahead *l, int node)
{
    int n = (int)l->n, slot = 0;
    if (!l->pooled[node])
        add_to_pool(l, 1, &node);
    while (l->pool_node[slot] != node)
        slot++;
    double share = removed_by(l, slot) / (cblas_ddot(n, l->worth, 1, l->variance, 1) + DBL_MIN);

    if (l->update_count < l->update_capacity)
        l->updates = g_realloc_n(l->updates, l->update_count + 1, l->n * sizeof(double));
    double *update = l->updates + (l->update_count++ % l->update_capacity) * l->n;
    double scale = 1 / sqrt(noisy_variance(l, node));
    for (int i = 0; i < n; i++) {
        update[i] = scale * l->pool[slot * l->n + i];
        l->variance[i] = fmax(l->variance[i] - update[i] * update[i], 1e-9 * l->variance[i]);
    }
    drop(l, slot);
    for (int other = 0; other < l->pool_size; other++)
        cblas_daxpy(n, -update[l->pool_node[other]], update, 1, l->pool + other * l->n, 1);
    return CLAMP(share, 0, 1);
}

void lookahead_expect(struct lookahead *l, int count, const int *nodes)
{
    for (int first = 0, batch = 0; first < count; first += batch) {
        batch = MIN(count - first, (int)longest_list);
        add_to_pool(l, batch, nodes + first);
        for (int k = first; k < first + batch; k++)
            lookahead_read(l, nodes[k]);
    }
}
