/* With G = A - D B, the misfit's gradient in L is twice the integral over s from 0 to 1 of
 * exp(-(1 - s) L) G exp(-s L). Gauss's rule takes it. Only the symmetric part counts, and for G +
 * G' the points s and 1 - s give each other's transposes, so half of them are enough. */
#include "expansion.h"
#include "chebyshev.h"
#include "pairs.h"
#include "panels.h"

#include "sonde/base/vectorised.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum {
    MOST_POINTS = 4,     /* of the half rule */
    FEWEST_NODES = 150,  /* below, the exact way takes little time */
    SPARSE_PRODUCTS = 4, /* of one entry, in the time that a spectrum spends on one */
};

struct expansion {
    size_t n, padded;
    struct sparse doubled, power; /* 2 M for M = 2 L / highest - I; and B */
    int points;
    double share[MOST_POINTS], weight[MOST_POINTS]; /* s below a half, and its weight */
    double highest, tolerance;                      /* the first bounds L's eigenvalues */
    Row *cross, *residual, *halfway[MOST_POINTS];   /* whole matrices: A', G', exp(-s L)(G + G') */
    Row *panels[MOST_POINTS], *scratch[2];
    GArray *series, *coefficients;
};

struct expansion *expansion_new(int n)
{
    struct expansion *e = g_new(struct expansion, 1);
    size_t padded = ((size_t)n + LANES - 1) / LANES * LANES;
    *e = (struct expansion){n,
                            padded,
                            sparse_make(n),
                            sparse_make(n),
                            .series = g_array_new(false, false, sizeof(double)),
                            .coefficients = g_array_new(false, true, sizeof(float))};
    e->cross = rows_new(padded * padded / LANES);
    e->residual = rows_new(padded * padded / LANES);
    for (int k = 0; k < MOST_POINTS; k++) {
        e->halfway[k] = rows_new(padded * padded / LANES);
        e->panels[k] = rows_new(padded);
    }
    e->scratch[0] = rows_new(padded);
    e->scratch[1] = rows_new(padded);
    return e;
}

void expansion_free(struct expansion *e)
{
    if (!e)
        return;
    sparse_clear(&e->doubled);
    sparse_clear(&e->power);
    Row *others[] = {e->cross, e->residual, e->scratch[0], e->scratch[1]};
    for (size_t k = 0; k < G_N_ELEMENTS(others); k++)
        g_aligned_free(others[k]);
    for (int k = 0; k < MOST_POINTS; k++) {
        g_aligned_free(e->halfway[k]);
        g_aligned_free(e->panels[k]);
    }
    g_array_unref(e->series);
    g_array_unref(e->coefficients);
    g_free(e);
}

/* ---- The matrix and its polynomials ---- */

struct link {
    int i, j;
    double weight;
};

/* The signless Laplacian's largest eigenvalue is no less than L's, and for any positive x no more
 * than the largest (Q x)_i / x_i. A few steps of the power method make that tight. */
static double bound_eigenvalues(size_t n, const GArray *links, const double *degree)
{
    g_autofree double *room = linalg_zeros(n, 2);
    double *x = room, *y = room + n, highest = INFINITY;
    for (size_t i = 0; i < n; i++)
        x[i] = 1;
    for (int step = 0; step < 4; step++) {
        for (size_t i = 0; i < n; i++)
            y[i] = degree[i] * x[i];
        for (unsigned k = 0; k < links->len; k++) {
            const struct link *link = &g_array_index(links, struct link, k);
            y[link->i] += link->weight * x[link->j];
            y[link->j] += link->weight * x[link->i];
        }
        double most = 0;
        for (size_t i = 0; i < n; i++) {
            most = fmax(most, y[i] / x[i]);
            x[i] += y[i];
        }
        highest = fmin(highest, most);
    }
    return fmax(highest, 1e-3);
}

static void set_matrix(struct expansion *e, const GArray *links, const double *degree)
{
    int *starts = e->doubled.starts;
    memset(starts, 0, (e->n + 1) * sizeof(int));
    const struct link *first = (const struct link *)links->data;
    for (unsigned k = 0; k < links->len; k++) {
        starts[first[k].i]++;
        starts[first[k].j]++;
    }
    for (size_t i = 0; i <= e->n; i++) /* each row's end, from which it is filled backwards */
        starts[i] += (i < e->n) + (i ? starts[i - 1] : 0);
    struct entry *entries =
        (struct entry *)g_array_set_size(e->doubled.entries, starts[e->n])->data;
    for (size_t i = 0; i < e->n; i++)
        entries[--starts[i]] = (struct entry){(int)i, (float)(4 * degree[i] / e->highest - 2)};
    for (unsigned k = 0; k < links->len; k++) {
        float value = (float)(-4 * first[k].weight / e->highest);
        entries[--starts[first[k].i]] = (struct entry){first[k].j, value};
        entries[--starts[first[k].j]] = (struct entry){first[k].i, value};
    }
}

/* Golub and Welsch: the points are the eigenvalues of the Legendre recurrence. */
static void set_rule(struct expansion *e, int points)
{
    double jacobi[4 * MOST_POINTS * MOST_POINTS] = {0}, values[2 * MOST_POINTS] = {0};
    size_t size = 2 * (size_t)points;
    for (size_t k = 1; k < size; k++)
        jacobi[(k - 1) * size + k] = (double)k / sqrt(4.0 * (double)(k * k) - 1);
    linalg_eigen((int)size, jacobi, values);
    e->points = points;
    for (int k = 0; k < points; k++) {
        e->share[k] = (1 + values[k]) / 2;
        e->weight[k] = pow(jacobi[k * size], 2);
    }
}

bool expansion_set(struct expansion *e, const double *w, double tolerance)
{
    if (e->n < FEWEST_NODES)
        return false;
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(struct link));
    g_autofree double *degree = linalg_zeros(e->n, 1);
    double total = 0;
    FOR_PAIRS (e->n, i, j, p) {
        if (w[p] == 0)
            continue;
        g_array_append_vals(links, &(struct link){(int)i, (int)j, w[p]}, 1);
        degree[i] += w[p];
        degree[j] += w[p];
        total += w[p];
    }
    e->highest = bound_eigenvalues(e->n, links, degree);
    e->tolerance = tolerance;
    double points = ceil(0.4 * sqrt(e->highest) + 0.5); /* the rule is then right to about 1% */
    if (!isfinite(total) || points > MOST_POINTS)
        return false;
    chebyshev_decay(e->highest / 2, tolerance, e->series);
    double entries = 2.0 * links->len / (double)e->n + 3 * points;
    if (e->series->len * entries > SPARSE_PRODUCTS * (double)e->n)
        return false;
    set_matrix(e, links, degree);
    set_rule(e, (int)points);
    return true;
}

/* weights[f] exp(-scales[f] L). They last until the next call. */
static struct filters filters_for(struct expansion *e, int count, const double *scales,
                                  const double *weights, double tolerance)
{
    double widest = 0;
    for (int f = 0; f < count; f++)
        widest = fmax(widest, scales[f]);
    chebyshev_decay(widest * e->highest / 2, tolerance, e->series);
    size_t terms = e->series->len;
    float *c = (float *)g_array_set_size(e->coefficients, count * terms)->data;
    for (int f = 0; f < count; f++) {
        chebyshev_decay(scales[f] * e->highest / 2, 0, e->series);
        for (size_t k = 0; k < terms; k++)
            c[f * terms + k] =
                k >= e->series->len
                    ? 0
                    : (float)((weights ? weights[f] : 1) * g_array_index(e->series, double, k));
    }
    return (struct filters){&e->doubled, count, (int)terms, c, {e->scratch[0], e->scratch[1]}};
}

/* ---- The work, panel by panel ---- */

/* Columns of a symmetric matrix, or of a transpose. */
static struct window across(const struct expansion *e, size_t first)
{
    return (struct window){e->n, MIN(LANES, e->n - first), e->n, 1};
}

static void kernel_panel(const struct expansion *e, const struct filters *decay, size_t first,
                         Row *out)
{
    Row *unit = e->panels[1];
    memset(unit, 0, e->n * sizeof(Row));
    for (size_t lane = 0; lane < LANES && first + lane < e->n; lane++)
        unit[first + lane][lane] = 1;
    filters_spread(decay, unit, &out);
}

void expansion_apply(struct expansion *e, double *kernel, double *gram, int columns,
                     const double *x, double *applied)
{
    struct filters decay = filters_for(e, 1, &(double){1}, NULL, e->tolerance);
    for (size_t first = 0; first < e->n; first += LANES) {
        kernel_panel(e, &decay, first, e->panels[0]);
        panel_store(across(e, first), e->panels[0], kernel + first);
        panel_store(across(e, first), filters_gather(&decay, e->panels), gram + first);
    }
    for (size_t first = 0; first < (size_t)columns; first += LANES) {
        struct window down = {e->n, MIN(LANES, columns - first), 1, e->n};
        panel_load(down, x + first * e->n, e->panels[0]);
        panel_store(down, filters_gather(&decay, e->panels), applied + first * e->n);
    }
}

static Row *panel_of(const struct expansion *e, Row *matrix, size_t first)
{
    return matrix + first / LANES * e->padded;
}

void expansion_set_moments(struct expansion *e, const double *cross, const double *power)
{
    sparse_take(&e->power, power);
    for (size_t first = 0; first < e->n; first += LANES)
        panel_load(across(e, first), cross + first, panel_of(e, e->cross, first));
}

/* The sum over a panel of d (a + g). */
VECTORISED static double weigh(size_t n, const Row *d, const Row *a, const Row *g)
{
    double sums[LANES] = {0}, sum = 0;
    for (size_t i = 0; i < n; i++)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += (double)d[i][lane] * (a[i][lane] + g[i][lane]);
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

static double find_residual(struct expansion *e)
{
    struct filters decay = filters_for(e, 1, &(double){1}, NULL, e->tolerance);
    double misfit = 0;
    for (size_t first = 0; first < e->n; first += LANES) {
        Row *kernel = e->panels[0], *residual = panel_of(e, e->residual, first);
        kernel_panel(e, &decay, first, kernel);
        panel_subtract_product(&e->power, kernel, panel_of(e, e->cross, first), residual);
        misfit -= weigh(e->n, kernel, panel_of(e, e->cross, first), residual);
    }
    return misfit;
}

double expansion_misfit(struct expansion *e, double *matrix, double *gradient)
{
    const double rough = 2e-3; /* an error here scales with G, so it moves no minimum far */
    double misfit = find_residual(e), rest[MOST_POINTS] = {0};
    struct filters filters = filters_for(e, e->points, e->share, NULL, rough);
    for (size_t first = 0; first < e->n; first += LANES) {
        Row *both = e->panels[0], *out[MOST_POINTS] = {NULL};
        const Row *residual = panel_of(e, e->residual, first);
        panels_turn(e->padded, e->residual, first / LANES, both);
        for (size_t i = 0; i < e->n; i++)
            for (int lane = 0; lane < LANES; lane++)
                both[i][lane] += residual[i][lane];
        for (int k = 0; k < e->points; k++)
            out[k] = panel_of(e, e->halfway[k], first);
        filters_spread(&filters, both, out);
    }
    for (int k = 0; k < e->points; k++)
        rest[k] = 1 - e->share[k];
    filters = filters_for(e, e->points, rest, e->weight, rough);
    for (size_t first = 0; first < e->n; first += LANES) {
        for (int k = 0; k < e->points; k++)
            panels_turn(e->padded, e->halfway[k], first / LANES, e->panels[k]);
        panel_store(across(e, first), filters_gather(&filters, e->panels), matrix + first);
    }
    pairs_adjoint((int)e->n, 2, matrix, gradient);
    return misfit;
}
