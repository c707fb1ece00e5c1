#include "lookahead.h"

#include "../infer/field.h"
#include "sonde/linalg/linalg.h"

#include <cblas.h>
#include <math.h>

/* The shortlist has the usual length if that takes under ample_work multiply-adds, and is longer,
 * up to spare_work, for the first readings: each of those moves the map a lot. */
static const double ample_work = 1e7;
static const double spare_work = 2e6;
enum { FIRST_READINGS = 48 };
static const double shortest_list = 3;
enum { USUAL_LIST = 6 };
/* Pending nodes beyond this much work are not counted as read. */
static const double pending_work = 2e8;
static const double fewest_pending = 12;
enum { POOLED_NUMBERS = 1 << 17, MOST_COLUMNS = 128, UPDATE_NUMBERS = 1 << 22 };

struct lookahead {
    const struct tracker *tracker;
    const struct view *view;
    const double *worth;
    size_t n;
    double *variance;

    int pool_size, pool_allocated, pool_capacity; /* columns of C for candidates */
    int pool_node[MOST_COLUMNS];
    double pool_score[MOST_COLUMNS];
    double *pool;
    bool *pooled; /* for each node */

    int update_count, update_capacity; /* a ring of c / sqrt(c_j + noise) */
    double *updates;
};

struct lookahead *lookahead_new(const struct tracker *tracker, const struct view *view,
                                const double *worth)
{
    size_t n = tracker->sites->node_count;
    int fitting = (int)(UPDATE_NUMBERS / n);
    struct lookahead *l = g_new(struct lookahead, 1);
    *l = (struct lookahead){tracker,
                            view,
                            worth,
                            n,
                            g_memdup2(view->variance, n * sizeof(double)),
                            .pool_capacity =
                                CLAMP(POOLED_NUMBERS / (int)n, 2 * USUAL_LIST, MOST_COLUMNS),
                            .pooled = g_new0(bool, n),
                            .update_capacity = fitting};
    return l;
}

void lookahead_free(struct lookahead *l)
{
    void *owned[] = {l->variance, l->pool, l->pooled, l->updates, l};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

const double *lookahead_variance(const struct lookahead *l)
{
    return l->variance;
}

double lookahead_total(const struct lookahead *l)
{
    return cblas_ddot((int)l->n, l->worth, 1, l->variance, 1) + DBL_MIN;
}

static double noisy_variance(const struct lookahead *l, int node)
{
    return l->variance[node] + prior_noise(l->tracker->prior, node);
}

VECTORISED static double removed_by(const struct lookahead *l, int slot)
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
    l->pool_score[slot] = l->pool_score[l->pool_size];
    memmove(l->pool + slot * l->n, l->pool + l->pool_size * l->n, l->n * sizeof(double));
}

/* Drops the candidates that scored least when last looked at. */
static void make_room(struct lookahead *l, int count)
{
    while (l->pool_size + count > l->pool_capacity) {
        int worst = 0;
        for (int slot = 1; slot < l->pool_size; slot++)
            worst = l->pool_score[slot] < l->pool_score[worst] ? slot : worst;
        drop(l, worst);
    }
}

/* The updates do not fit the cache, so each piece serves all the columns while it is there. */
static void apply_updates(const struct lookahead *l, int count, const int *nodes, double *columns)
{
    enum { NODES = 4096, UPDATES = 8 };
    int n = (int)l->n, updates = MIN(l->update_count, l->update_capacity);
    for (int i = 0; i < n; i += NODES)
        for (int k = 0; k < updates; k += UPDATES) {
            const double *some = l->updates + k * l->n;
            for (int b = 0; b < count; b++)
                cblas_dgemv(CblasColMajor, CblasNoTrans, MIN(NODES, n - i),
                            MIN(UPDATES, updates - k), -1, some + i, n, some + nodes[b], n, 1,
                            columns + b * l->n + i, 1);
        }
}

VECTORISED static void add_to_pool(struct lookahead *l, int count, const int *nodes)
{
    int n = (int)l->n;
    make_room(l, count);
    if (l->pool_size + count > l->pool_allocated) {
        l->pool_allocated = l->pool ? l->pool_capacity : count; /* most requests want one pick */
        l->pool = g_realloc_n(l->pool, l->pool_allocated, l->n * sizeof(double));
    }
    double *column = l->pool + l->pool_size * l->n;
    field_columns(l->tracker->posterior, l->view->time, count, nodes, column);
    const double *correction = l->view->correction;
    for (int b = 0; b < count; b++, column += n) {
        for (int i = 0; i < n; i++)
            column[i] *= sqrt(correction[i] * correction[nodes[b]]);
        l->pooled[nodes[b]] = true;
        l->pool_score[l->pool_size] = 0;
        l->pool_node[l->pool_size++] = nodes[b];
    }
    apply_updates(l, count, nodes, column - count * l->n);
}

static int slot_of(struct lookahead *l, int node)
{
    if (!l->pooled[node])
        add_to_pool(l, 1, &node);
    int slot = 0;
    while (l->pool_node[slot] != node)
        slot++;
    return slot;
}

/* The root of the sum of squares. A plain sum would favour the node that is middling for all
 * fields, and leave unread the few at which one of them varies most. */
static double join_gains(double so_far, double gain)
{
    return so_far == 0 ? gain : hypot(so_far, gain);
}

static bool is_open(const struct prospect *prospects, int count, int node)
{
    while (count > 0 && !prospects[count - 1].open[node])
        count--;
    return count > 0;
}

/* By what the node would remove of its own variance. */
static double guess_gain(const struct prospect *prospects, int count, int i)
{
    double guess = 0;
    for (const struct prospect *p = prospects; p < prospects + count; p++) {
        const struct lookahead *l = p->lookahead;
        if (p->open[i])
            guess = join_gains(guess, p->weight * l->worth[i] * l->variance[i] * l->variance[i] /
                                          noisy_variance(l, i) / p->price[i]);
    }
    return guess;
}

/* The best guesses outside the first pool, which holds the candidates of all: one from each of
 * `length` regions. Without regions the list would hold only outposts, or one cluster. */
static int shortlist(const struct prospect *prospects, int fields, int length, int *nodes)
{
    const struct lookahead *l = prospects->lookahead;
    const int *locality = l->tracker->kernels->locality;
    g_autofree double *guesses = linalg_zeros(length, 1);
    memset(nodes, -1, length * sizeof *nodes);
    for (int i = 0; i < (int)l->n; i++) {
        if (l->pooled[i] || !is_open(prospects, fields, i))
            continue;
        double guess = guess_gain(prospects, fields, i);

        unsigned region = (unsigned)(locality ? locality[i] : i) * length / (unsigned)l->n;
        if (nodes[region] < 0 || clearly_above(guess, guesses[region])) {
            nodes[region] = i;
            guesses[region] = guess;
        }
    }
    int count = 0;
    for (int region = 0; region < length; region++)
        if (nodes[region] >= 0)
            nodes[count++] = nodes[region];
    return count;
}

static void pool_open(const struct prospect *prospect, int count, const int *nodes)
{
    int fresh[MOST_COLUMNS], length = 0;
    for (int k = 0; k < count; k++)
        if (prospect->open[nodes[k]] && !prospect->lookahead->pooled[nodes[k]])
            fresh[length++] = nodes[k];
    if (length > 0)
        add_to_pool(prospect->lookahead, length, fresh);
}

/* Each pool that has the node keeps that score. */
static double score_node(const struct prospect *prospects, int count, int node)
{
    double score = 0;
    for (const struct prospect *p = prospects; p < prospects + count; p++)
        if (p->open[node])
            score = join_gains(score, p->weight *
                                          removed_by(p->lookahead, slot_of(p->lookahead, node)) /
                                          p->price[node]);
    for (const struct prospect *p = prospects; p < prospects + count; p++)
        if (p->lookahead->pooled[node])
            p->lookahead->pool_score[slot_of(p->lookahead, node)] = score;
    return score;
}

int lookahead_best(const struct prospect *prospects, int fields)
{
    struct lookahead *l = prospects->lookahead;
    double column_cost = field_column_cost(l->tracker->posterior) + (double)l->n * l->update_count;
    double least = CLAMP(ample_work / column_cost, shortest_list, USUAL_LIST);
    double spare = l->tracker->posterior->count < FIRST_READINGS ? spare_work / column_cost : 0;
    int length = (int)MIN(MAX(least, spare), l->pool_capacity / 2.0);
    g_autofree int *nodes = g_new(int, (unsigned)length);
    int count = shortlist(prospects, fields, length, nodes);
    if (count > 0)
        add_to_pool(l, count, nodes);
    for (int k = 1; k < fields; k++)
        pool_open(&prospects[k], count, nodes);

    int best = -1;
    double most = 0;
    for (int slot = 0; slot < l->pool_size; slot++) {
        int node = l->pool_node[slot];
        double score = score_node(prospects, fields, node);
        if (is_open(prospects, fields, node) && (best < 0 || clearly_above(score, most))) {
            best = node;
            most = score;
        }
    }
    return best;
}

VECTORISED double lookahead_read(struct lookahead *l, int node)
{
    int n = (int)l->n, slot = slot_of(l, node);
    double share = removed_by(l, slot) / lookahead_total(l);

    if (l->update_count < l->update_capacity)
        l->updates = g_realloc_n(l->updates, l->update_count + 1, l->n * sizeof(double));
    double *update = l->updates + (l->update_count++ % l->update_capacity) * l->n;
    double scale = 1 / sqrt(noisy_variance(l, node));
    for (int i = 0; i < n; i++) {
        update[i] = scale * l->pool[slot * l->n + i];
        l->variance[i] = MAX(l->variance[i] - update[i] * update[i], 1e-9 * l->variance[i]);
    }
    drop(l, slot);
    for (int other = 0; other < l->pool_size; other++)
        cblas_daxpy(n, -update[l->pool_node[other]], update, 1, l->pool + other * l->n, 1);
    return CLAMP(share, 0, 1);
}

void lookahead_expect(struct lookahead *l, int count, const int *nodes)
{
    double affordable = pending_work / field_column_cost(l->tracker->posterior);
    count = (int)fmin(count, fmax(affordable, fewest_pending));
    for (int first = 0, batch = 0; first < count; first += batch) {
        batch = MIN(count - first, USUAL_LIST);
        add_to_pool(l, batch, nodes + first);
        for (int k = first; k < first + batch; k++)
            lookahead_read(l, nodes[k]);
    }
}
