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
    struct spatial_model model; /* the rest waits for the first estimate */
    bool prepared;
    double *points;         /* of the nodes */
    struct neighbour *near; /* each node's nearest */
    int neighbours;
    double factor;    /* on the kriging variances */
    double tested;    /* about the largest of those at the nodes */
    double own_reach; /* of an interval, in the deviations that they give */
    double shift;     /* of the centre, that takes the bias out of a mean, */
    double untried;   /* and the share of the kriging variance that still enters it */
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
                                linalg_zeros(tracker->sites->node_count, 1)};
    for (int i = 0; i < count; i++) {
        int site = surface->site[i] = graph_site_at(tracker->graph, i, time);
        surface->mean[site] = map->mean[i];
        surface->sd[site] = map->sd[i];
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
    void *owned[] = {s->site, s->mean, s->sd, s->points, s->near, s};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}

size_t surface_footprint(int nodes)
{
    enum { FIXED = 4 << 20, A_NODE = 250 };
    return FIXED + (size_t)nodes * (A_NODE + kriging_reach(nodes) * sizeof(struct neighbour));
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
    struct kriging field, elevations;
};

/* A node's nearest, from the one of rank `first` on. */
static void gather(const struct surface *s, size_t node, int first, struct neighbourhood *around)
{
    const struct spatial_model *model = &s->model;
    int sites[KRIGING_MOST], count = s->neighbours - first;
    for (int k = 0; k < count; k++)
        sites[k] = s->site[s->near[node * s->neighbours + first + k].index];
    kriging_prepare(&around->field, &model->field, model->places, count, sites);
    if (model->elevation_sd > 0)
        kriging_prepare(&around->elevations, &model->elevations, model->flat_places, count, sites);
}

struct kriged {
    double mean;
    double own, inherited; /* variances: of the kriging, and from the nodes */
};

/* The nodes' errors count as one, but for the part that the nugget makes each node's own. */
static struct kriged krige(const struct surface *s, const struct neighbourhood *around,
                           const struct place *place)
{
    const int *sites = around->field.nodes;
    double weights[KRIGING_MOST], shared = 0, least = INFINITY;
    double nugget = s->model.field.weight[VARIOGRAM_NUGGET] + s->model.noise;
    struct kriged result = {.own = kriging_weights(&around->field, place, weights)};
    for (int k = 0; k < around->field.count; k++) {
        double value = s->mean[sites[k]], variance = s->sd[sites[k]] * s->sd[sites[k]];
        if (s->bounds.period > 0)
            value = s->mean[*sites] + remainder(value - s->mean[*sites], s->bounds.period);
        result.mean += weights[k] * value;
        double alone = fmin(variance, nugget), common = sqrt(variance - alone);
        result.inherited += weights[k] * weights[k] * alone;
        shared += weights[k] * common;
        least = fmin(least, common);
    }
    result.inherited += pow(fmax(shared, least), 2);
    return result;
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
        int site = s->site[s->near[(size_t)i * s->neighbours].index];
        gather(s, i, 1, around);
        struct kriged guess = krige(s, around, &s->model.places[site]);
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
    s->points = linalg_zeros(3, s->count);
    for (size_t i = 0; i < (size_t)s->count; i++) {
        int site = s->site[i];
        to_warped(&s->prior->parameters.warp, &s->mean[site], &s->sd[site]);
        memcpy(s->points + 3 * i, s->model.places[site].at, 3 * sizeof(double));
    }
    s->neighbours = kriging_reach(s->count);
    s->near = nearest_in_space(s->count, s->points, s->count, s->points, s->neighbours);
    cross_validate(s);
}

/* Without an elevation of its own, a point takes a kriged one, and the doubt of that. */
static struct place place_of(const struct surface *s, const struct neighbourhood *around,
                             const double at[3], double elevation)
{
    const struct spatial_model *model = &s->model;
    struct place place = {{at[0], at[1], at[2]}};
    if (model->elevation_sd > 0 && !isnan(elevation)) {
        place.elevation = (elevation - model->elevation_mean) / model->elevation_sd;
    } else if (model->elevation_sd > 0) {
        double weights[KRIGING_MOST], doubt = kriging_weights(&around->elevations, &place, weights);
        for (int k = 0; k < around->elevations.count; k++)
            place.elevation += weights[k] * model->places[around->elevations.nodes[k]].elevation;
        place.doubt = doubt;
    }
    return place;
}

static void write_node(const struct surface *s, int node, const struct map *map, size_t index)
{
    int site = s->site[node];
    struct marginal field = {&s->prior->parameters.warp, &s->bounds, s->mean[site], s->sd[site]};
    struct marginal reading = field;
    reading.deviation = hypot(field.deviation, sqrt(s->model.noise) * s->prior->node_scale[site]);
    marginal_write(&field, &reading, s->reach, map, index);
}

static void write_point(const struct surface *s, const struct neighbourhood *around,
                        struct place place, const struct map *map, size_t index)
{
    struct place exact = {{place.at[0], place.at[1], place.at[2]}, place.elevation};
    struct kriged guess = krige(s, around, &exact);
    if (place.doubt > 0) { /* costs what one deviation of elevation does to the mean */
        exact.elevation += sqrt(place.doubt);
        struct kriged higher = krige(s, around, &exact);
        guess.own = fmax(guess.own, higher.own);
        guess.inherited += pow(higher.mean - guess.mean, 2);
    }
    double variance = validated(s, guess.own) + guess.inherited;
    struct marginal field = {&s->prior->parameters.warp, &s->bounds, guess.mean, sqrt(variance)};
    struct marginal reading = field;
    reading.deviation = sqrt(variance + s->model.noise);
    double inherited = guess.inherited / (variance + DBL_MIN), reach[2];
    for (int side = 0; side < 2; side++)
        reach[side] = s->own_reach + inherited * (s->reach[side] - s->own_reach);
    marginal_write(&field, &reading, reach, map, index);
    if (map->mean && field.warp->bend > 0)
        map->mean[index] =
            mean_of(s, guess.mean + s->shift, guess.inherited + s->untried * guess.own);
}

static int by_node(const void *a, const void *b, void *nearest)
{
    const struct neighbour *node = nearest;
    return node[*(const guint32 *)a].index - node[*(const guint32 *)b].index;
}

void surface_estimate(struct surface *s, size_t count, const struct point *points,
                      const struct map *map)
{
    if (!s->prepared)
        prepare(s);
    g_autofree double *at = linalg_zeros(3, count);
    g_autofree guint32 *order = g_new(guint32, count);
    for (size_t k = 0; k < count; k++) {
        graph_point(&s->model.embedding, points[k].x, points[k].y, at + 3 * k);
        order[k] = k;
    }
    g_autofree struct neighbour *nearest = nearest_in_space(s->count, s->points, (int)count, at, 1);
    g_qsort_with_data(order, (int)count, sizeof *order, by_node, nearest);
    g_autofree struct neighbourhood *around = g_new(struct neighbourhood, 1);
    for (size_t j = 0; j < count; j++) {
        size_t k = order[j];
        int node = MAX(nearest[k].index, 0), site = s->site[node];
        if (j == 0 || (node != nearest[order[j - 1]].index && s->neighbours < s->count))
            gather(s, node, 0, around);
        const struct node *own = &s->sites->nodes[site];
        if (nearest[k].distance == 0 &&
            !(own->has_elevation && fabs(own->elevation - points[k].elevation) > 0))
            write_node(s, node, map, k);
        else
            write_point(s, around, place_of(s, around, at + 3 * k, points[k].elevation), map, k);
    }
}
