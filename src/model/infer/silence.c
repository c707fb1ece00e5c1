#include "silence.h"

#include "../constants.h"
#include "../record/hearing.h"
#include "conditioning.h"
#include "marginal.h"
#include "sonde/graph/moves.h"
#include "sonde/linalg/linalg.h"

/* Of the pauses so far, the longest may itself have been an outage. */
double silence_patience(const struct tracker *tracker)
{
    enum { FEWEST = 32, MOST = 512 };
    const GArray *recent = tracker->log.recent;
    unsigned count = MIN(recent->len, (unsigned)MIN(tracker->bands.ended[BAND_KEPT], MOST));
    if (count < FEWEST)
        return INFINITY;
    const struct sample *sample = &g_array_index(recent, struct sample, recent->len - count);
    double latest = sample->time, sum = 0, longest = 0, second = 0, interval = 0;
    for (unsigned k = 1; k < count; k++) {
        double pause = fmax(sample[k].time - latest, 0);
        latest += pause;
        sum += pause;
        second = fmax(second, fmin(pause, longest));
        longest = fmax(longest, pause);
        interval = fmax(interval, bands_interval(&tracker->bands, sample[k].node));
    }
    return fmax(outage_pauses * (sum - longest) / count, outlasting_calm * fmax(second, interval));
}

void silence_narrow_view(const struct tracker *tracker, struct view *view)
{
    if (!tracker->bands.kept)
        return;
    g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
    for (int i = 0; i < tracker->graph->node_count; i++) {
        const struct band *band = bands_open(&tracker->bands, i, view->time);
        if (band)
            g_array_append_vals(bands, band, 1);
    }
    struct hearing hearing = {silence_patience(tracker), tracker->log.forgotten_until, view->time};
    hearing_cut_outages(&hearing, tracker->log.recent, bands);

    const struct parameters *parameters = &tracker->prior->parameters;
    double doubt = band_variance + bands_loss(&tracker->bands);
    double scale = bands->len > 0 ? tracker_scale(tracker) : 1;
    double turn = support_period(&tracker->support, &tracker->options) / parameters->unit;
    for (unsigned b = 0; b < bands->len; b++) {
        const struct band *band = &g_array_index(bands, struct band, b);
        if (band->end != BAND_OPEN)
            continue;
        int i = band->node;
        double edges[2];
        for (int up = 0; up < 2; up++)
            edges[up] = standardise(parameters, tracker->prior->climatology,
                                    &(struct sample){view->time, up ? band->high : band->low, i});
        double error = pow((edges[1] - edges[0]) / 2, 2) * doubt / scale;
        double kept = error / (view->variance[i] + error);
        view->mean[i] += (1 - kept) * shortest_way((edges[0] + edges[1]) / 2 - view->mean[i], turn);
        view->variance[i] *= kept;
        view->correction[i] *= kept;
    }
}

/* The recent readings, and the latest of each node that has none among them. */
static GArray *samples_at_hand(const struct log *log)
{
    GArray *samples = g_array_copy(log->recent);
    for (int i = 0; i < log->node_count; i++) {
        const struct tally *tally = &log->tallies[i];
        if (tally->count > 0 && tally->time < log->forgotten_until)
            g_array_append_vals(samples, &(struct sample){tally->time, tally->value, i}, 1);
    }
    return samples;
}

/* A long pause may be a calm after all, as between two storms. So while the interval is that of an
 * outage, the mean stays in the band. */
static void allow_for_calm(const struct band *band, const struct bounds *bounds,
                           const struct map *map, size_t k)
{
    double half = (band->high - band->low) / 2,
           shift = band_offset(band, map->mean[k], bounds->period);
    map->mean[k] = bounds_confine(bounds, band->low + half + CLAMP(shift, -half, half) / 2);
    if (bounds->period > 0)
        return;
    map->lower[k] = fmin(map->lower[k], bounds_confine(bounds, band->low));
    map->upper[k] = fmax(map->upper[k], bounds_confine(bounds, band->high));
}

void silence_estimate(const struct tracker *tracker, const struct basis *basis, double time,
                      const struct map *map)
{
    int n = tracker->graph->node_count, count = 0;
    g_autofree int *nodes = tracker->bands.kept ? g_new(int, (unsigned)n) : NULL;
    for (int i = 0; nodes && i < n; i++)
        if (bands_open(&tracker->bands, i, basis->now))
            nodes[count++] = i;
    if (count == 0)
        return;
    g_autoptr(GArray) samples = samples_at_hand(&tracker->log);
    g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
    bands_list(&tracker->bands, basis->now, bands);

    double *const columns[] = {map->mean,  map->sd,    map->predictive_sd,
                               map->lower, map->upper, map->above};
    bool all = count >= silent_share * n;
    size_t width = all ? n : count;
    g_autofree double *m = linalg_zeros(width, G_N_ELEMENTS(columns));
    struct rows rows = {time,
                        1,
                        1,
                        (int)width,
                        all ? NULL : nodes,
                        {m, m + width, m + 2 * width, m + 3 * width, m + 4 * width,
                         map->above ? m + 5 * width : NULL, map->limit}};
    g_auto(Tape) tape = {0};
    fill_rows(basis, basis_request(basis, samples, tracker->log.forgotten_until, bands), &rows, 0,
              &tape);
    g_autofree bool *uncut = g_new0(bool, (unsigned)basis->sites->node_count);
    for (unsigned b = 0; b < bands->len; b++) {
        const struct band *band = &g_array_index(bands, struct band, b);
        uncut[band->node] |= band->end == BAND_OPEN;
    }
    for (size_t k = 0; k < width; k++) {
        int node = all ? (int)k : nodes[k];
        const struct band *band = bands_open(&tracker->bands, node, time);
        if (band && !uncut[graph_site_at(tracker->graph, node, band->from)])
            allow_for_calm(band, &basis->bounds, &rows.map, k);
        for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
            if (columns[c])
                columns[c][node] = m[c * width + k];
    }
}
