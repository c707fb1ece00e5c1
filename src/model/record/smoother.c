#include "../constants.h"
#include "../infer/estimate.h"
#include "sonde/linalg/linalg.h"
#include "study.h"

struct smoother {
    struct graph *graph, *sites;
    struct prior *prior;
    struct basis basis;
    struct study *study;
    struct parameters anchor; /* of the fit to history, which the study is of */
    bool must_study;
    size_t stored;    /* readings in the map, at most */
    double *timeless; /* each column of a map, if times are ignored; or NULL */
    struct tape tape;
    struct window {
        GArray *samples; /* sorted: those about the time of the last part; or NULL */
        double time;
        bool to_the_end; /* there are no later ones */
    } window;
};

enum { MAP_COLUMNS = 5 };

bool tracker_has_passed(struct tracker *tracker, double time)
{
    tracker_condition(tracker);
    return tracker->prior->temporal_count > 1 &&
           tracker->posterior->latest - time > same_moment * prior_still_for(tracker->prior);
}

static void adopt(struct smoother *smoother, struct study *study)
{
    struct basis *basis = &smoother->basis;
    smoother->study = study;
    smoother->must_study = false;
    if (!study->calibrated)
        return;
    basis->prior = study->prior;
    basis->learned = study->learned;
    basis->deviation = study->prior->parameters.unit;
    memcpy(basis->calibration, study->calibration, sizeof basis->calibration);
    basis->calibrated_wait = longest_hidden / 2 * study->prior->parameters.cadence;
}

struct smoother *tracker_smoother(struct tracker *tracker)
{
    tracker_condition(tracker);
    struct smoother *smoother = g_new(struct smoother, 1);
    *smoother = (struct smoother){graph_ref(tracker->graph),
                                  graph_ref(tracker->sites),
                                  prior_ref(tracker->prior),
                                  tracker_basis(tracker),
                                  .anchor = tracker->schedule.anchor,
                                  .must_study = tracker->prior->climatology,
                                  .stored = tracker->log.used < MODEL_MAX_HISTORY / 2.0
                                                ? (size_t)(1.25 * tracker->log.used)
                                                : SIZE_MAX};
    if (tracker->study && tracker->study->prior->climatology != tracker->prior->climatology)
        g_clear_pointer(&tracker->study, study_unref);
    if (tracker->study)
        adopt(smoother, study_ref(tracker->study));
    if (tracker->prior->temporal_count == 1) {
        size_t n = tracker->graph->node_count;
        double *m = smoother->timeless = linalg_zeros(n, MAP_COLUMNS);
        tracker_estimate(tracker, 0, &(struct map){m, m + n, m + 2 * n, m + 3 * n, m + 4 * n});
    }
    return smoother;
}

void smoother_free(struct smoother *smoother)
{
    if (!smoother)
        return;
    graph_unref(smoother->graph);
    graph_unref(smoother->sites);
    prior_unref(smoother->prior);
    study_unref(smoother->study);
    tape_clear(&smoother->tape);
    g_clear_pointer(&smoother->window.samples, g_array_unref);
    g_free(smoother->timeless);
    g_free(smoother);
}

size_t smoother_footprint(const struct smoother *smoother, int rows)
{
    return fill_bytes(&smoother->basis, rows, smoother->stored) +
           (smoother->must_study ? study_work_bytes(&smoother->basis, smoother->stored) : 0);
}

bool smoother_must_study(const struct smoother *smoother)
{
    return smoother->must_study;
}

static bool read_samples(const struct smoother *smoother, const struct past *past, double time,
                         bool after, size_t most, GArray *samples, GError **error)
{
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(struct reading));
    if (!past->readings(past->data, time, after, most, readings, error))
        return false;
    g_autoptr(GArray) found = samples_of(smoother->graph, (void *)readings->data, readings->len);
    g_array_append_vals(samples, found->data, found->len);
    return true;
}

static bool read_bands(const struct smoother *smoother, const struct past *past, double from,
                       double to, GArray *bands, GError **error)
{
    if (past->bands && !past->bands(past->data, from, to, bands, error))
        return false;
    for (unsigned b = bands->len; b-- > 0;)
        if (!band_stands(&g_array_index(bands, struct band, b), smoother->basis.now))
            g_array_remove_index_fast(bands, b);
    return true;
}

/* Readings sent on change were chosen by their values, and are no fair test of anything. The study
 * is of those before the first band. */
bool smoother_study(struct smoother *smoother, const struct past *past, GError **error)
{
    if (!smoother->must_study)
        return true;
    struct climatology *climatology = smoother->prior->climatology;
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct sample));
    g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
    double until = climatology->header.until;
    if (!read_samples(smoother, past, until, false, study_readings(&smoother->basis), samples,
                      error))
        return false;
    struct series history = series_of(samples);
    if (history.count > 0 &&
        !read_bands(smoother, past, history.samples->time, until, bands, error))
        return false;
    for (unsigned b = 0; b < bands->len; b++)
        until = fmin(until, g_array_index(bands, struct band, b).from);
    g_array_set_size(samples, history.count - series_after(history, until).count);
    g_array_set_size(bands, 0);

    struct basis basis = smoother->basis;
    struct prior *prior = prior_new(smoother->prior->kernels, climatology, &smoother->anchor,
                                    climatology->node_scale);
    basis.prior = prior;
    basis.deviation = prior->parameters.unit;
    adopt(smoother, study_new(prior, &basis, basis_request(&basis, samples, -INFINITY, bands)));
    prior_unref(prior);
    return true;
}

void tracker_keep_study(struct tracker *tracker, const struct smoother *smoother)
{
    study_unref(tracker->study);
    tracker->study = study_ref(smoother->study);
}

static void repeat_map(const struct smoother *smoother, const struct rows *rows)
{
    const struct map *map = &rows->map;
    double *const columns[MAP_COLUMNS] = {map->mean, map->sd, map->predictive_sd, map->lower,
                                          map->upper};
    size_t n = smoother->graph->node_count, width = rows->node_count;
    for (size_t c = 0; c < MAP_COLUMNS; c++)
        for (size_t k = 0; columns[c] && k < rows->count * width; k++)
            columns[c][k] =
                smoother
                    ->timeless[c * n + (rows->nodes ? (size_t)rows->nodes[k % width] : k % width)];
}

/* Moves the window to hold the latest `before` samples up to the time, and at least the first
 * `after` beyond it. Parts mostly follow each other, and then only the new ones are read. */
static bool move_window(struct smoother *smoother, const struct past *past, double time,
                        size_t before, size_t after, GError **error)
{
    struct window *window = &smoother->window;
    g_autoptr(GArray) samples = g_steal_pointer(&window->samples);
    struct series held =
        samples ? (struct series){(void *)samples->data, samples->len} : (struct series){0};
    size_t later = series_after(held, time).count;
    if (samples && time >= window->time && (later > 0 || window->to_the_end)) {
        g_array_remove_range(samples, 0, held.count - later - MIN(held.count - later, before));
    } else {
        g_clear_pointer(&samples, g_array_unref);
        samples = g_array_new(false, false, sizeof(struct sample));
        later = 0;
        window->to_the_end = false;
        if (!read_samples(smoother, past, time, false, before, samples, error))
            return false;
    }
    if (later < after && !window->to_the_end) {
        const struct sample *all = (struct sample *)samples->data;
        size_t kept = samples->len, cut = kept;
        while (later > 0 && all[kept - 1].time == all[cut - 1].time) { /* it may be half a round */
            kept--;
            later--;
        }
        double since = later > 0 ? all[kept - 1].time : time;
        g_array_set_size(samples, kept);
        if (!read_samples(smoother, past, since, true, after - later, samples, error))
            return false;
        window->to_the_end = samples->len - kept < after - later;
        series_of(samples);
    }
    window->time = time;
    window->samples = g_steal_pointer(&samples);
    return true;
}

/* Returns how many rows it filled, from `first` on; 0 with an error. */
static int fill_part(struct smoother *smoother, const struct past *past, const struct rows *rows,
                     int first, GError **error)
{
    const struct basis *basis = &smoother->basis;
    g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
    double time = rows->first + first * rows->step;
    size_t beside = fill_readings_beside(basis);
    size_t between = rows->count - first > 1 ? fill_readings_between(basis) : 0;
    if (!move_window(smoother, past, time, beside, between + beside, error))
        return 0;
    const GArray *held = smoother->window.samples;
    struct series all = {(void *)held->data, held->len};
    size_t before = all.count - series_after(all, time).count;
    all.count = MIN(all.count, before + between + beside);
    g_autoptr(GArray) samples = g_array_sized_new(false, false, sizeof(struct sample), all.count);
    g_array_append_vals(samples, all.samples, all.count);
    bool cut = all.count == before + between + beside;
    double complete_until = cut ? all.samples[before + between].time : INFINITY;
    if (!read_bands(smoother, past, before == beside ? all.samples->time : -INFINITY,
                    cut ? all.samples[all.count - 1].time : INFINITY, bands, error))
        return 0;
    struct table_request request = basis_request(basis, samples, -INFINITY, bands);
    request.complete_until = complete_until;
    return fill_rows(basis, request, rows, first, &smoother->tape);
}

bool smoother_fill(struct smoother *smoother, const struct past *past, const struct rows *rows,
                   GError **error)
{
    if (!smoother_study(smoother, past, error))
        return false;
    if (smoother->timeless)
        repeat_map(smoother, rows);
    for (int first = 0, count = 0; first < rows->count && !smoother->timeless; first += count)
        if (!(count = fill_part(smoother, past, rows, first, error)))
            return false;
    return true;
}

int smoother_rows_at_once(const struct smoother *smoother)
{
    return MAX((int)(fill_readings_between(&smoother->basis) / smoother->sites->node_count), 1);
}
