#include "patch.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

enum { MOST_CANDIDATES = 96 }; /* for the halo, where kernels are costly to look up */

struct patches patches_new(const struct prior *prior, const struct graph *sites,
                           const struct table *table)
{
    unsigned n = prior->node_count;
    struct patches p = {
        prior,          sites,
        table,          n <= WHOLE_SITES ? 1 : (int)(n + PATCH_TARGETS - 1) / PATCH_TARGETS,
        g_new(int, n),  g_new0(bool, n),
        g_new0(int, n), linalg_zeros(n, 1)};
    for (unsigned i = 0; i < n; i++)
        p.order[prior->kernels->locality[i]] = (int)i;
    for (size_t k = 0; k < (size_t)table->steps * n; k++)
        p.heard[k % n] |= !isnan(table->cells[k].low);
    return p;
}

void patches_clear(struct patches *p)
{
    g_free(p->order);
    g_free(p->heard);
    g_free(p->listed);
    g_free(p->workspace);
    outline_free(p->outline);
}

static int first_of(const struct patches *p, int64_t index)
{
    return (int)(index * p->prior->node_count / p->count);
}

struct patch patch_begin(const struct patches *p, int index)
{
    int count = first_of(p, index + 1) - first_of(p, index);
    struct patch patch = {count, count};
    memcpy(patch.site, p->order + first_of(p, index), count * sizeof(int));
    return patch;
}

static void list(struct patches *p, int index, int site, GArray *candidates)
{
    if (p->listed[site] != index + 1 && p->heard[site])
        g_array_append_val(candidates, site);
    p->listed[site] = index + 1;
}

/* Neighbours along the edges, and then along the order. */
static GArray *list_candidates(struct patches *p, int index, const struct patch *patch)
{
    const struct graph *graph = p->sites;
    unsigned most = p->prior->kernels->dense ? graph->node_count : MOST_CANDIDATES;
    GArray *candidates = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < patch->targets; i++)
        p->listed[patch->site[i]] = index + 1;
    for (int i = 0; i < patch->targets; i++)
        for (int e = graph->first[patch->site[i]];
             e < graph->first[patch->site[i] + 1] && candidates->len < most; e++)
            list(p, index, graph->neighbour[e], candidates);
    int before = first_of(p, index) - 1, after = first_of(p, index + 1);
    for (unsigned k = 0; k < 8 * most && candidates->len < most; k++, before--, after++) {
        if (before >= 0)
            list(p, index, p->order[before], candidates);
        if (after < graph->node_count)
            list(p, index, p->order[after], candidates);
    }
    return candidates;
}

/* out[u + stride b] += cov(sites[u], columns[b]) under one temporal kernel. */
static void add_columns(const struct patches *p, enum temporal temporal, int width,
                        const int *columns, int count, const int *sites, size_t stride, double *out)
{
    const struct prior *prior = p->prior;
    if ((int)temporal >= prior->temporal_count)
        return;
    struct kernel kernel = prior_kernel_without_level(prior, temporal);
    g_autofree double *block = g_new(double, (size_t)width *count);
    kernel_columns(&kernel, width, columns, count, sites, p->workspace, block);
    for (size_t b = 0; b < (size_t)width; b++)
        for (size_t u = 0; u < (size_t)count; u++)
            out[b * stride + u] += block[b * count + u] *
                                   prior_node_scale(prior, temporal, columns[b]) *
                                   prior_node_scale(prior, temporal, sites[u]);
}

/* The candidates that move most like one of the targets. */
static void choose_halo(struct patches *p, int index, struct patch *patch)
{
    static const double moving[TEMPORAL_COUNT] = {[TEMPORAL_SLOW] = 1, [TEMPORAL_FAST] = 1};
    g_autoptr(GArray) candidates = list_candidates(p, index, patch);
    const int *site = (int *)candidates->data;
    int count = (int)candidates->len;
    g_autofree double *likeness = linalg_zeros(count, 1);
    if (count > PATCH_HALO) {
        g_autofree double *shared = linalg_zeros(count, patch->targets);
        add_columns(p, TEMPORAL_SLOW, patch->targets, patch->site, count, site, count, shared);
        add_columns(p, TEMPORAL_FAST, patch->targets, patch->site, count, site, count, shared);
        for (size_t i = 0; i < (size_t)patch->targets; i++) {
            const double *column = shared + i * count;
            double own = 1 / prior_variance(p->prior, patch->site[i], moving);
            for (int u = 0; u < count; u++)
                likeness[u] = fmax(likeness[u], column[u] * column[u] * own);
        }
        for (int u = 0; u < count; u++)
            likeness[u] = fmax(likeness[u] / prior_variance(p->prior, site[u], moving), 0);
    }
    for (int k = 0; k < MIN(count, PATCH_HALO); k++) {
        int best = 0;
        for (int u = 1; u < count; u++)
            best = likeness[u] > likeness[best] ? u : best;
        patch->site[patch->count++] = site[best];
        likeness[best] = -1;
    }
}

static bool is_thin(const struct patches *p, const struct patch *patch, size_t step)
{
    int cells = 0;
    for (int i = 0; i < patch->count; i++)
        cells += !isnan(p->table->cells[step * p->table->sites + patch->site[i]].low);
    return p->table->step[step].listened && 2 * cells < PATCH_TARGETS + PATCH_HALO;
}

void patch_surround(struct patches *p, int index, int first_step, int steps, struct patch *patch)
{
    if (p->count == 1)
        return;
    choose_halo(p, index, patch);
    for (int t = first_step; t < first_step + steps && !patch->outlined; t++)
        patch->outlined = is_thin(p, patch, t);
    if (patch->outlined && !p->outline)
        p->outline = outline_new(p->prior, p->table);
}

struct system *patch_system(const struct patches *p, const struct patch *patch, bool with_level)
{
    size_t count = patch->count, n = count + (patch->outlined ? OUTLINE_PATTERNS : 0);
    g_autofree double *numbers = linalg_zeros(n, TEMPORAL_COUNT * n + 1);
    double *covariance[TEMPORAL_COUNT], *level = numbers + TEMPORAL_COUNT * n * n;
    for (int t = 0; t < TEMPORAL_COUNT; t++) {
        covariance[t] = numbers + t * n * n;
        add_columns(p, t, patch->count, patch->site, patch->count, patch->site, n, covariance[t]);
        linalg_mirror((int)n, covariance[t]);
        if (patch->outlined)
            outline_covariance(p->outline, t, patch->count, patch->site, covariance[t]);
    }
    double *noise = linalg_zeros(n, 1);
    for (size_t i = 0; i < count; i++)
        noise[i] = prior_noise(p->prior, patch->site[i]);
    for (size_t i = 0; i < MIN(count + 1, n); i++) /* the outline's first pattern is the level */
        level[i] = 1;
    return system_new(p->prior, (int)n, covariance, with_level ? level : NULL, noise);
}

struct course patch_course(const struct patches *p, const struct patch *patch, int first_step,
                           int steps)
{
    const struct table *table = p->table;
    size_t joint = patch->outlined ? OUTLINE_PATTERNS : 0, n = patch->count + joint;
    struct course course =
        course_new(table->step + first_step, steps, (int)n, patch->targets, (int)joint);
    for (size_t t = 0; t < (size_t)steps; t++) {
        size_t step = first_step + t;
        for (int i = 0; i < patch->count; i++)
            course.cells[t * n + i] = table->cells[step * table->sites + patch->site[i]];
        if (patch->outlined && is_thin(p, patch, step))
            outline_read(p->outline, (int)step, patch->count, patch->site,
                         course.cells + t * n + patch->count,
                         course.joint_noise + t * joint * joint);
    }
    return course;
}
