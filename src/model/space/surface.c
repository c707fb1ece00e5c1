/* Given the field at all nodes, its value at a point is linear in theirs, plus an error of its own.
 * So the point's mean is that sum of the nodes' means, and its variance is the kriging variance
 * plus what is unknown of the nodes. All is in warped units. */
#include "sonde/model/surface.h"

#include "../constants.h"
#include "../infer/estimate.h"
#include "../prior/kriging.h"
#include "sonde/graph/moves.h"
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"
#include "spatial_model.h"

struct surface {
    struct graph *sites;
    struct prior *prior;
    struct bounds bounds;
    double reach[2], scale;
    int count, *site;           /* of each node, at the time */
    double *mean, *sd;          /* at each site; in the sensor's unit until `prepared` */
    double *stale;              /* the deviation that an outage adds there, which moves no mean */
    struct spatial_model model; /* the rest waits for the first estimate */
    bool prepared;
    struct kdtree *tree; /* of the nodes */
    int neighbours;      /* that a point is kriged from */
    double factor;       /* on the kriging variances */
    double tested;       /* about the largest of those at the nodes */
    double own_reach;    /* of an interval, in the deviations that they give */
    double shift;        /* of the centre, that takes the bias out of a mean, */
    double untried;      /* and the share of the kriging variance that still enters it */
};

struct surface *surface_new(struct tracker *tracker, double time, const struct map *map,
                            GError **error)
{
    if (!tracker->graph->coordinates) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "values between the nodes need coordinates for every node");
        return NULL;
    }
    tracker_condition(tracker);
    struct surface *surface = g_new(struct surface, 1);
    int count = tracker->graph->node_count;
    *surface = (struct surface){graph_ref(tracker->sites),
                                prior_ref(tracker->prior),
                                tracker_scaling(tracker).bounds,
                                {tracker->calibration.reach[0], tracker->calibration.reach[1]},
                                tracker_scale(tracker),
                                count,
                                g_new(int, (unsigned)count),
                                linalg_zeros(tracker->sites->node_count, 1),
                                linalg_zeros(tracker->sites->node_count, 1),
                                linalg_zeros(tracker->sites->node_count, 1)};
    for (int i = 0; i < count; i++) {
        int site = surface->site[i] = graph_site_at(tracker->graph, i, time);
        surface->mean[site] = map->mean[i];
        surface->sd[site] = map->fresh_sd[i];
        surface->stale[site] = map->stale[i];
    }
    return surface;
}

void surface_free(struct surface *s)
{
    if (!s)
        return;
    graph_unref(s->sites);
    prior_unref(s->prior);
    spatial_model_clear(&s->model);
    void *owned[] = {s->site, s->mean, s->sd, s->stale, s->tree, s};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

size_t surface_footprint(int nodes)
{
    enum { FIXED = 4 << 20, A_NODE = 360 };
    return FIXED + (size_t)nodes * A_NODE;
}

/* Replaces a mean and sd by those of the normal distribution that the warp takes to them. */
static void to_warped(const struct warp *warp, double *mean, double *sd)
{
    enum { CORRECTIONS = 4 };
    const struct bounds none = {-INFINITY, INFINITY};
    double slope = warp_slope(warp, *mean), target = warp_forward(warp, *mean);
    struct marginal guess = {warp, &none, target, *sd * slope};
    for (int k = 0; k < CORRECTIONS && warp->bend > 0 && *sd > 0; k++) {
        double has_mean = 0, has_sd = 0;
        marginal_moments(&guess, &has_mean, &has_sd);
        guess.centre += target - warp_forward(warp, has_mean);
        guess.deviation *= has_sd > 0 ? *sd * slope / (has_sd * warp_slope(warp, has_mean)) : 1;
    }
    *mean = guess.centre;
    *sd = guess.deviation;
}

struct neighbourhood {
    int nearest; /* the site of rank 0 */
    struct kriging field, elevations;
    /* The nodes' errors count as one, but for the part that the nugget makes each node's own. */
    double value[KRIGING_MOST], alone[KRIGING_MOST], common[KRIGING_MOST], least_common;
    double stale[KRIGING_MOST];
    double weights[KRIGING_MOST * KRIGING_AT_ONCE]; /* scratch */
};

/* A node's nearest, from the one of rank `first` on. */
static void gather(const struct surface *s, int node, int first, struct neighbourhood *around)
{
    const struct spatial_model *model = &s->model;
    struct neighbour near[KRIGING_MOST];
    int sites[KRIGING_MOST], count = s->neighbours - first;
    double nugget = model->field.weight[VARIOGRAM_NUGGET] + model->noise;
    kdtree_nearest(s->tree, model->places[s->site[node]].at, s->neighbours, near);
    around->nearest = s->site[near->index];
    around->least_common = INFINITY;
    for (int k = 0; k < count; k++) {
        int site = sites[k] = s->site[near[first + k].index];
        double variance = s->sd[site] * s->sd[site], origin = s->mean[*sites];
        around->value[k] = s->bounds.period > 0
                               ? origin + remainder(s->mean[site] - origin, s->bounds.period)
                               : s->mean[site];
        around->stale[k] = s->stale[site];
        around->alone[k] = fmin(variance, nugget);
        around->common[k] = sqrt(variance - around->alone[k]);
        around->least_common = fmin(around->least_common, around->common[k]);
    }
    kriging_prepare(&around->field, &model->field, model->places, count, sites);
    if (model->elevation_sd > 0)
        kriging_prepare(&around->elevations, &model->elevations, model->flat_places, count, sites);
}

struct kriged {
    double mean;
    double own, inherited; /* variances: of the kriging, and from the nodes */
    double stale;          /* a variance too */
};

VECTORISED static void krige(struct neighbourhood *around, int count, const struct place *places,
                             struct kriged *results)
{
    double own[KRIGING_AT_ONCE], mean[KRIGING_AT_ONCE] = {0};
    double alone[KRIGING_AT_ONCE] = {0}, shared[KRIGING_AT_ONCE] = {0},
           stale[KRIGING_AT_ONCE] = {0};
    kriging_weights(&around->field, count, places, around->weights, own);
    for (int k = 0; k < around->field.count; k++)
        for (int p = 0; p < count; p++) {
            double weight = around->weights[k * count + p];
            mean[p] += weight * around->value[k];
            alone[p] += weight * weight * around->alone[k];
            shared[p] += weight * around->common[k];
            stale[p] += weight * around->stale[k];
        }
    for (int p = 0; p < count; p++)
        results[p] = (struct kriged){mean[p], own[p],
                                     alone[p] + pow(MAX(shared[p], around->least_common), 2),
                                     stale[p] * stale[p]};
}

static double mean_of(const struct surface *s, double centre, double variance)
{
    double mean = 0, sd = 0;
    marginal_moments(
        &(struct marginal){&s->prior->parameters.warp, &s->bounds, centre, sqrt(variance)}, &mean,
        &sd);
    return mean;
}

/* That neighbours agree says nothing of places much farther off, so a factor below 1 shrinks only
 * as much of a variance as was tested. */
static double validated(const struct surface *s, double variance)
{
    return variance + (s->factor - 1) * (s->factor < 1 ? fmin(variance, s->tested) : variance);
}

/* Some nodes are each kriged from the others, to see how rough the field is at this time, and how
 * far the warp's way back biases a mean. As far as a node is unknown, it bears the model out. */
static void cross_validate(struct surface *s)
{
    enum { MOST_TRIED = 256 };
    struct trial {
        struct kriged guess;
        double value, known;
    } trials[MOST_TRIED];
    int count = 0;
    double ratios = own_doubt;
    g_autofree struct neighbourhood *around = g_new(struct neighbourhood, 1);
    for (int i = 0; i < s->count && s->neighbours > 2; i += (s->count - 1) / MOST_TRIED + 1) {
        gather(s, i, 1, around);
        int site = around->nearest;
        struct kriged guess;
        krige(around, 1, &s->model.places[site], &guess);
        if (!(guess.own > 0))
            continue;
        double miss = s->mean[site] - guess.mean,
               unknown = fmin(pow(s->sd[site], 2) / guess.own, 1);
        miss = s->bounds.period > 0 ? remainder(miss, s->bounds.period) : miss;
        ratios += fmin(miss * miss / guess.own, most_audit_square) + unknown;
        trials[count++] = (struct trial){guess, mean_of(s, s->mean[site], 0), 1 - unknown};
    }
    s->factor = ratios / (own_doubt + count);
    s->own_reach =
        1.96 + 2.4 * square_variance / 2 / (own_doubt + count); /* Student's, to first order */
    for (const struct trial *t = trials; t < trials + count; t++)
        s->tested += 2 * t->guess.own / count;
    double bias = 0, stretch = DBL_MIN, known = 0;
    for (const struct trial *t = trials; t < trials + count; t++) {
        double plain = mean_of(s, t->guess.mean, t->guess.inherited);
        bias += t->known * (t->value - plain);
        stretch += t->known / warp_slope(&s->prior->parameters.warp, plain);
        known += t->known;
    }
    s->shift = bias / stretch * known / (known + bias_doubt);
    s->untried = 1 / (1 + known);
}

static void prepare(struct surface *s)
{
    s->prepared = true;
    spatial_model_init(&s->model, s->sites, s->prior, s->scale);
    g_autofree double *points = linalg_zeros(3, s->count);
    for (size_t i = 0; i < (size_t)s->count; i++) {
        int site = s->site[i];
        to_warped(&s->prior->parameters.warp, &s->mean[site], &s->sd[site]);
        memcpy(points + 3 * i, s->model.places[site].at, 3 * sizeof(double));
    }
    s->neighbours = kriging_reach(s->count);
    s->tree = kdtree_new(s->count, points);
    cross_validate(s);
}

static void write_node(const struct surface *s, int node, const struct map *map, size_t index)
{
    int site = s->site[node];
    struct marginal field = {&s->prior->parameters.warp, &s->bounds, s->mean[site],
                             hypot(s->sd[site], s->stale[site]), s->sd[site]};
    struct marginal reading = field;
    reading.deviation = hypot(field.deviation, sqrt(s->model.noise) * s->prior->node_scale[site]);
    marginal_write(&field, &reading, s->reach, map, index);
}

/* Points that wait to be kriged from one neighbourhood. */
struct bunch {
    int count;
    size_t index[KRIGING_AT_ONCE];
    struct place places[KRIGING_AT_ONCE]; /* with elevations as given, which may be NAN */
};

/* Without an elevation of its own, a point takes a kriged one. Returns whether any has the doubt of
 * that. */
static bool find_elevations(const struct surface *s, struct neighbourhood *around,
                            struct bunch *bunch, double *doubt)
{
    const struct spatial_model *model = &s->model;
    double given[KRIGING_AT_ONCE];
    bool unknown = false;
    for (int p = 0; p < bunch->count; p++) {
        unknown |= isnan(given[p] = bunch->places[p].elevation);
        bunch->places[p].elevation = 0;
    }
    if (!(model->elevation_sd > 0))
        return false;
    if (unknown)
        kriging_weights(&around->elevations, bunch->count, bunch->places, around->weights, doubt);
    for (int p = 0; p < bunch->count; p++) {
        double *elevation = &bunch->places[p].elevation;
        for (int k = 0; k < around->elevations.count && isnan(given[p]); k++)
            *elevation += around->weights[k * bunch->count + p] *
                          model->places[around->elevations.nodes[k]].elevation;
        if (!isnan(given[p])) {
            *elevation = (given[p] - model->elevation_mean) / model->elevation_sd;
            doubt[p] = 0;
        }
    }
    return unknown;
}

static void write_points(const struct surface *s, const struct bunch *bunch,
                         const struct kriged *guesses, const struct map *map)
{
    G_STATIC_ASSERT((int)KRIGING_AT_ONCE <= (int)MOST_MARGINALS);
    struct marginal fields[KRIGING_AT_ONCE], centres[KRIGING_AT_ONCE];
    struct map of_readings = *map;
    of_readings.mean = of_readings.sd = NULL;
    const struct warp *warp = &s->prior->parameters.warp;
    bool stale = false;
    for (int p = 0; p < bunch->count; p++) {
        const struct kriged *guess = &guesses[p];
        stale |= guess->stale > 0;
        double fresh = validated(s, guess->own) + guess->inherited, variance = fresh + guess->stale;
        fields[p] = (struct marginal){warp, &s->bounds, guess->mean, sqrt(variance)};
        centres[p] = warp->bend > 0
                         ? (struct marginal){warp, &s->bounds, guess->mean + s->shift,
                                             sqrt(guess->inherited + s->untried * guess->own)}
                         : (struct marginal){warp, &s->bounds, guess->mean, sqrt(fresh)};
        struct marginal reading = {warp, &s->bounds, guess->mean, sqrt(variance + s->model.noise)};
        double inherited = (guess->inherited + guess->stale) / (variance + DBL_MIN), reach[2];
        for (int side = 0; side < 2; side++)
            reach[side] = s->own_reach + inherited * (s->reach[side] - s->own_reach);
        marginal_write(&fields[p], &reading, reach, &of_readings, bunch->index[p]);
    }
    double means[KRIGING_AT_ONCE], sds[KRIGING_AT_ONCE], unused[KRIGING_AT_ONCE];
    marginals_moments(fields, bunch->count, means, sds);
    if (warp->bend > 0 || stale)
        marginals_moments(centres, bunch->count, means, unused);
    for (int p = 0; p < bunch->count; p++) {
        if (map->mean)
            map->mean[bunch->index[p]] = means[p];
        if (map->sd)
            map->sd[bunch->index[p]] = sds[p];
    }
}

/* Empties the bunch. */
static void estimate_bunch(const struct surface *s, struct neighbourhood *around,
                           struct bunch *bunch, const struct map *map)
{
    double doubt[KRIGING_AT_ONCE];
    struct kriged guesses[KRIGING_AT_ONCE], higher[KRIGING_AT_ONCE];
    bool doubtful = find_elevations(s, around, bunch, doubt);
    krige(around, bunch->count, bunch->places, guesses);
    if (doubtful) { /* costs what one deviation of elevation does to the mean */
        for (int p = 0; p < bunch->count; p++)
            bunch->places[p].elevation += sqrt(doubt[p]);
        krige(around, bunch->count, bunch->places, higher);
        for (int p = 0; p < bunch->count; p++) {
            guesses[p].own = fmax(guesses[p].own, higher[p].own);
            guesses[p].inherited += pow(higher[p].mean - guesses[p].mean, 2);
        }
    }
    write_points(s, bunch, guesses, map);
    bunch->count = 0;
}

/* The points go by their nearest nodes, each of which keeps a list of them. */
void surface_estimate(struct surface *s, size_t count, const struct point *points,
                      const struct map *map)
{
    if (!s->prepared)
        prepare(s);
    g_autofree double *at = linalg_zeros(3, count);
    g_autofree size_t *first = g_new0(size_t, (unsigned)s->count); /* index + 1 */
    g_autofree size_t *next = g_new(size_t, count);
    for (size_t k = count; k-- > 0;) {
        struct neighbour nearest;
        graph_point(&s->model.embedding, points[k].x, points[k].y, at + 3 * k);
        kdtree_nearest(s->tree, at + 3 * k, 1, &nearest);
        int node = MAX(nearest.index, 0);
        const struct node *own = &s->sites->nodes[s->site[node]];
        if (nearest.distance == 0 &&
            !(own->has_elevation && fabs(own->elevation - points[k].elevation) > 0)) {
            write_node(s, node, map, k);
            continue;
        }
        next[k] = first[node];
        first[node] = k + 1;
    }
    g_autofree struct neighbourhood *around = g_new(struct neighbourhood, 1);
    struct bunch bunch = {0};
    for (int node = 0, gathered = 0; node < s->count; node++) {
        if (first[node] && (gathered++ == 0 || s->neighbours < s->count))
            gather(s, node, 0, around);
        for (size_t listed = first[node]; listed; listed = next[listed - 1]) {
            size_t k = bunch.index[bunch.count] = listed - 1;
            bunch.places[bunch.count++] =
                (struct place){{at[3 * k], at[3 * k + 1], at[3 * k + 2]}, points[k].elevation};
            if (bunch.count == KRIGING_AT_ONCE || !next[k])
                estimate_bunch(s, around, &bunch, map);
        }
    }
}
