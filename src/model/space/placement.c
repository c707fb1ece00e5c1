/* Both choices are greedy, on the total variance that is left. */
#include "sonde/model/placement.h"

#include "../constants.h"
#include "../infer/estimate.h"
#include "../prior/moments.h"
#include "sonde/base/vectorised.h"
#include "sonde/graph/nearest.h"
#include "sonde/linalg/linalg.h"
#include "spatial_model.h"

#include <cblas.h>

struct siting {
    struct graph *sites;
    struct prior *prior;
    double scale;
    double *stretch; /* at each node: the sensor's variance for a warped variance of 1 */
};

struct siting *siting_new(struct tracker *tracker)
{
    tracker_condition(tracker);
    const struct prior *prior = tracker->prior;
    const struct warp *warp = &prior->parameters.warp;
    struct siting *siting = g_new(struct siting, 1);
    *siting = (struct siting){graph_ref(tracker->sites), prior_ref(tracker->prior),
                              tracker_scale(tracker), linalg_zeros(prior->node_count, 1)};
    for (int i = 0; i < prior->node_count; i++) {
        const struct tally *tally = &tracker->log.tallies[i];
        double normal =
            prior->parameters.centre + (prior->climatology ? prior->climatology->level[i] : 0);
        double mean = tally->count > 0 ? tally->mean : warp_back(warp, normal);
        double sd = tally->count > 0 ? sqrt(tally->squares / tally->count) : 0;
        for (int side = -1; side <= 1; side += 2)
            siting->stretch[i] += pow(warp_slope(warp, mean + side * sd), -2) / 2;
    }
    return siting;
}

void siting_free(struct siting *siting)
{
    if (!siting)
        return;
    graph_unref(siting->sites);
    prior_unref(siting->prior);
    g_free(siting->stretch);
    g_free(siting);
}

size_t siting_footprint(int nodes, int sensors, int points)
{
    size_t order = (size_t)sensors + MAX(points, sensors * 3 / 4);
    return surface_footprint(nodes) + sizeof(double) * order * order;
}

static bool fail_to_factor(GError **error)
{
    return fail(error, SONDE_ERROR_CONFLICT, "the readings do not yet tell how the field varies");
}

/* ---- Adding ---- */

/* Places are the targets, then the candidates. */
struct outlook {
    size_t targets, count;
    struct place *places;
    double *weight;     /* of each target's variance */
    double *covariance; /* of readings at all places with those at candidates, given the sensors' */
    double total;       /* the weighted variance of the field at the targets */
};

/* One without an elevation is taken to lie as high as the nearest sensor, give or take. */
static void locate(const struct siting *siting, const struct spatial_model *model,
                   const struct sensors *sensors, const struct additions *additions,
                   struct outlook *o)
{
    g_autofree double *at = linalg_zeros(3, sensors->count);
    for (size_t k = 0; k < (size_t)sensors->count; k++)
        memcpy(at + 3 * k, model->places[sensors->nodes[k]].at, 3 * sizeof(double));
    g_autofree struct kdtree *tree = kdtree_new(sensors->count, at);
    for (size_t u = 0; u < o->count; u++) {
        const struct point *point =
            u < o->targets ? &additions->targets[u] : &additions->candidates[u - o->targets];
        struct place *place = &o->places[u];
        graph_point(&model->embedding, point->x, point->y, place->at);
        struct neighbour found;
        kdtree_nearest(tree, place->at, 1, &found);
        int nearest = sensors->nodes[MAX(found.index, 0)];
        if (u < o->targets)
            o->weight[u] = siting->stretch[nearest] / (double)o->targets;
        if (model->elevation_sd > 0 && !isnan(point->elevation)) {
            place->elevation = (point->elevation - model->elevation_mean) / model->elevation_sd;
        } else if (model->elevation_sd > 0) {
            double doubt =
                2 * variogram_between(&model->elevations, &model->flat_places[nearest], place);
            place->elevation = model->places[nearest].elevation;
            place->doubt = doubt;
        }
    }
}

/* out[j rows + i] = the covariance of the differences of a[i] and b[j] from the origin. If b lies
 * within a, it starts at a[shared]; otherwise that is `rows`. */
static void write_differences(const struct variogram *variogram, const struct place *origin,
                              size_t rows, const struct place *a, size_t columns,
                              const struct place *b, size_t shared, double *out)
{
    g_autofree double *of_a = linalg_zeros(rows, 1), *of_b = linalg_zeros(columns, 1);
    variogram_table(variogram, rows, a, 1, origin, of_a);
    variogram_table(variogram, columns, b, 1, origin, of_b);
    variogram_table(variogram, rows, a, columns, b, out);
    for (size_t j = 0; j < columns; j++, out += rows) {
        if (shared < rows)
            out[shared + j] = 0;
        for (size_t i = 0; i < rows; i++)
            out[i] = of_a[i] + of_b[j] - out[i];
    }
}

static bool condition(const struct spatial_model *model, const struct sensors *sensors,
                      struct outlook *o)
{
    struct variogram variogram = model->field;
    variogram.weight[VARIOGRAM_NUGGET] += model->noise;
    const struct place *origin = &model->places[*sensors->nodes];
    int m = sensors->count - 1, count = (int)o->count, candidates = count - (int)o->targets;
    g_autofree struct place *others = g_new(struct place, (unsigned)m);
    for (int k = 0; k < m; k++)
        others[k] = model->places[sensors->nodes[k + 1]];
    g_autofree double *factor = linalg_zeros(m, m), *explained = linalg_zeros(m, count);
    write_differences(&variogram, origin, m, others, m, others, 0, factor);
    write_differences(&variogram, origin, m, others, count, o->places, m, explained);
    write_differences(&variogram, origin, count, o->places, candidates, o->places + o->targets,
                      o->targets, o->covariance);
    if (!linalg_cholesky(m, factor, m))
        return false;
    if (m > 0) {
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, m, count, 1,
                    factor, m, explained, m);
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, candidates, m, -1, explained, m,
                    explained + o->targets * m, m, 1, o->covariance, count);
    }
    for (size_t t = 0; t < o->targets; t++)
        o->total += o->weight[t] *
                    (2 * variogram_between(&variogram, origin, &o->places[t]) - model->noise -
                     (m > 0 ? cblas_ddot(m, explained + t * m, 1, explained + t * m, 1) : 0));
    return true;
}

/* A sensor at a target itself also reads what is peculiar to it. */
static void join_sites(const struct spatial_model *model, struct outlook *o)
{
    for (size_t c = o->targets; c < o->count; c++)
        for (size_t t = 0; t < o->targets; t++)
            if (distance_between(o->places[t].at, o->places[c].at) == 0 &&
                o->places[t].elevation == o->places[c].elevation) {
                o->covariance[(c - o->targets) * o->count + t] +=
                    variogram_between(&model->field, &o->places[t], &o->places[c]);
                break;
            }
}

VECTORISED static struct choice add_best(struct outlook *o, bool *taken)
{
    size_t candidates = o->count - o->targets, best = 0;
    double most = -1;
    for (size_t c = 0; c < candidates; c++) {
        const double *column = o->covariance + c * o->count;
        double gain = 0;
#pragma omp simd reduction(+ : gain)
        for (size_t t = 0; t < o->targets; t++)
            gain += o->weight[t] * column[t] * column[t];
        gain = column[o->targets + c] > 0 ? gain / column[o->targets + c] : 0;
        if (!taken[c] && gain > most) {
            most = gain;
            best = c;
        }
    }
    taken[best] = true;
    o->total -= most;
    g_autofree double *column =
        g_memdup2(o->covariance + best * o->count, o->count * sizeof(double));
    if (most > 0)
        cblas_dger(CblasColMajor, (int)o->count, (int)candidates, -1 / column[o->targets + best],
                   column, 1, column + o->targets, 1, o->covariance, (int)o->count);
    return (struct choice){(int)best, sqrt(fmax(o->total, 0))};
}

bool siting_add(const struct siting *siting, const struct sensors *sensors,
                const struct additions *additions, int count, struct choice *choices,
                double *before, GError **error)
{
    struct spatial_model model;
    spatial_model_init(&model, siting->sites, siting->prior, siting->scale);
    size_t targets = additions->target_count, all = targets + additions->candidate_count;
    g_autofree struct place *places = g_new0(struct place, all);
    g_autofree double *weight = linalg_zeros(targets, 1),
                      *covariance = linalg_zeros(all, all - targets);
    g_autofree bool *taken = g_new0(bool, all - targets);
    struct outlook outlook = {targets, all, places, weight, covariance};
    locate(siting, &model, sensors, additions, &outlook);
    bool sound = condition(&model, sensors, &outlook);
    if (additions->candidates != additions->targets)
        join_sites(&model, &outlook);
    *before = sqrt(fmax(outlook.total, 0));
    for (int k = 0; k < count && sound; k++)
        choices[k] = add_best(&outlook, taken);
    spatial_model_clear(&model);
    return sound || fail_to_factor(error);
}

/* ---- Removing ----
 * A starts as the precision of the sensors' readings, and is swept on each that goes. Then 1 / A_jj
 * is the variance of j given the others that stay, and A_rj its weight in predicting a gone r. */

/* The variance of the readings about what they share, summed over the nodes. */
static double spread_of(size_t n, const double *covariance)
{
    double sum = 0;
    for (size_t e = 0; e < n * n; e++)
        sum += covariance[e] * ((e % (n + 1) == 0) - 1 / (double)n);
    return sum;
}

/* The prior was fitted to the next few rounds, and a sensor goes for good. So history's own
 * covariance has most of the say, and harmonics count, since their strength changes. */
static void lasting_covariance(const struct prior *prior, const struct sensors *sensors,
                               double *out)
{
    size_t n = sensors->count;
    prior_covariance(prior, sensors->count, sensors->nodes, out);
    if (!prior->climatology)
        return;
    g_autofree double *history = linalg_zeros(n, n);
    climatology_add_departures(prior->climatology, 1, sensors->count, sensors->nodes, history);
    double fitted = spread_of(n, out), seen = spread_of(n, history);
    for (size_t e = 0; e < n * n && seen > 0; e++)
        out[e] += history_say * (history[e] * fitted / seen - out[e]);
    climatology_add_cycles(prior->climatology, pow(prior->parameters.unit, -2), sensors->count,
                           sensors->nodes, out);
}

/* Only what the choices need of A is kept up to date. Each array has n numbers for each sweep. */
struct sweeps {
    size_t n, count;
    const double *start;     /* A before any */
    double *diagonal, *loss; /* A_jj, and the sum over the gone r of weight_r A_rj^2 */
    double *columns;         /* that of each j as it went, over the root of A_jj */
    double *rows, *weights;  /* A_r. of each gone r, and its weight */
};

VECTORISED static void sweep(struct sweeps *s, size_t j, double weight)
{
    size_t n = s->n;
    double *restrict column = s->columns + s->count * n, *restrict own = s->rows + s->count * n;
    double *restrict loss = s->loss;
    memcpy(column, s->start + j * n, n * sizeof(double));
    cblas_dgemv(CblasColMajor, CblasNoTrans, (int)n, (int)s->count, -1, s->columns, (int)n,
                s->columns + j, (int)n, 1, column, 1);
    double pivot = s->diagonal[j], root = sqrt(pivot);
    for (size_t i = 0; i < n; i++) {
        own[i] = column[i] / pivot;
        column[i] /= root;
        s->diagonal[i] -= column[i] * column[i];
        loss[i] = weight * own[i] * own[i];
    }
    for (size_t r = 0; r < s->count; r++) {
        double *restrict row = s->rows + r * n, through = row[j], its_weight = s->weights[r];
        for (size_t i = 0; i < n; i++) {
            row[i] -= through * own[i];
            loss[i] += its_weight * row[i] * row[i];
        }
    }
    s->weights[s->count++] = weight;
}

bool siting_remove(const struct siting *siting, const struct sensors *sensors, const bool *may_go,
                   int count, struct choice *choices, GError **error)
{
    size_t n = sensors->count;
    double unit = siting->prior->parameters.unit * sqrt(siting->scale), total = 0;
    g_autofree double *a = linalg_zeros(n, n), *weight = linalg_zeros(n, 1);
    g_autofree bool *open = g_memdup2(may_go, n * sizeof(bool));
    lasting_covariance(siting->prior, sensors, a);
    if (!linalg_invert(sensors->count, a, NULL))
        return fail_to_factor(error);
    double importance = cblas_dasum(sensors->count, sensors->importance, 1) + DBL_MIN;
    for (size_t i = 0; i < n; i++)
        weight[i] = sensors->importance[i] / importance * siting->stretch[sensors->nodes[i]];
    g_autofree double *m = linalg_zeros(n, 3 + 2 * (size_t)count);
    struct sweeps s = {n, 0, a, m, m + n, m + 3 * n, m + (3 + count) * n, m + 2 * n};
    cblas_dcopy((int)n, a, (int)n + 1, s.diagonal, 1);
    for (int k = 0; k < count; k++) {
        size_t best = n;
        double least = INFINITY;
        for (size_t j = 0; j < n; j++)
            if (open[j] && s.diagonal[j] > 0 && (weight[j] + s.loss[j]) / s.diagonal[j] < least) {
                least = (weight[j] + s.loss[j]) / s.diagonal[j];
                best = j;
            }
        if (best == n)
            return fail_to_factor(error);
        sweep(&s, best, weight[best]);
        open[best] = false;
        choices[k] = (struct choice){sensors->nodes[best], unit * sqrt(total += least)};
    }
    return true;
}
