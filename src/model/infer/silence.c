#include "silence.h"

#include "../constants.h"
#include "../record/hearing.h"
#include "conditioning.h"
#include "marginal.h"
#include "nowcast.h"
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

/* The bands that are open at that time, by node. Those that span an outage are cut. */
static GArray *latest_bands(const struct tracker *tracker, double time)
{
    int n = tracker->graph->node_count;
    GArray *bands = g_array_sized_new(false, false, sizeof(struct band), n);
    for (int i = 0; i < n; i++) {
        const struct band *band = bands_open(&tracker->bands, i, time);
        if (band)
            g_array_append_vals(bands, band, 1);
    }
    struct hearing hearing = {silence_patience(tracker), tracker->log.forgotten_until, time};
    hearing_cut_outages(&hearing, tracker->log.recent, bands);
    return bands;
}

void silence_narrow_view(const struct tracker *tracker, struct view *view)
{
    if (!tracker->bands.kept)
        return;
    g_autoptr(GArray) bands = latest_bands(tracker, view->time);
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

/* With the recent readings, and the latest of each node that has none among them. Fills the arrays,
 * which the request borrows. */
static struct table_request request_at_hand(const struct tracker *tracker,
                                            const struct basis *basis, GArray *samples,
                                            GArray *bands)
{
    const struct log *log = &tracker->log;
    g_array_append_vals(samples, log->recent->data, log->recent->len);
    for (int i = 0; i < log->node_count; i++) {
        const struct tally *tally = &log->tallies[i];
        if (tally->count > 0 && tally->time < log->forgotten_until)
            g_array_append_vals(samples, &(struct sample){tally->time, tally->value, i}, 1);
    }
    bands_list(&tracker->bands, basis->now, bands);
    return basis_request(basis, samples, log->forgotten_until, bands);
}

static void bring_up_to_date(struct tracker *tracker, const struct basis *basis,
                             const GArray *latest, const bool *wanted)
{
    unsigned sites = tracker->sites->node_count;
    g_autofree struct news *news = g_new(struct news, sites);
    for (int i = 0; i < (int)sites; i++) {
        const struct tally *tally = &tracker->log.tallies[i];
        news[i] = (struct news){tally->count, tally->time, tally->value,
                                .variance = prior_variance(basis->prior, i, NULL),
                                .noise = prior_noise(basis->prior, i)};
    }
    double interval = INFINITY;
    for (unsigned b = 0; b < latest->len; b++) {
        const struct band *band = &g_array_index(latest, struct band, b);
        news[graph_site_at(tracker->graph, band->node, band->from)].until = band->until;
        interval = MIN(interval, band->interval);
    }
    if (!tracker->nowcast)
        tracker->nowcast = nowcast_new((int)sites);
    g_autofree bool *unknown = g_memdup2(wanted, sites * sizeof *wanted);
    if (!nowcast_review(tracker->nowcast, basis, news, nowcast_lifetime * interval, unknown))
        return;
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct sample));
    g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
    nowcast_renew(tracker->nowcast, basis, request_at_hand(tracker, basis, samples, bands),
                  unknown);
}

/* For a time after the latest reading, when the silence has gone on since. */
static void look_back(const struct tracker *tracker, const struct basis *basis, double time,
                      const bool *wanted, struct finding *findings)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct sample));
    g_autoptr(GArray) bands = g_array_new(false, false, sizeof(struct band));
    g_auto(Tape) tape = {0};
    fill_findings(basis, request_at_hand(tracker, basis, samples, bands), time, wanted, findings,
                  &tape);
}

/* A long pause may be a calm after all, as between two storms. So while the interval is that of an
 * outage, the mean stays in the band. */
static void allow_for_calm(const struct band *band, const struct bounds *bounds,
                           const struct map *map)
{
    int i = band->node;
    double half = (band->high - band->low) / 2;
    if (map->mean) {
        double shift = band_offset(band, map->mean[i], bounds->period);
        map->mean[i] = bounds_confine(bounds, band->low + half + CLAMP(shift, -half, half) / 2);
    }
    if (map->lower && bounds->period == 0)
        map->lower[i] = fmin(map->lower[i], bounds_confine(bounds, band->low));
    if (map->upper && bounds->period == 0)
        map->upper[i] = fmax(map->upper[i], bounds_confine(bounds, band->high));
}

void silence_estimate(struct tracker *tracker, const struct basis *basis, double time,
                      const struct map *map)
{
    if (!tracker->bands.kept)
        return;
    const struct graph *graph = tracker->graph;
    g_autoptr(GArray) latest = latest_bands(tracker, basis->now);
    const struct band *band = (struct band *)latest->data;
    if (latest->len == 0)
        return;
    unsigned sites = tracker->sites->node_count;
    g_autofree bool *wanted = g_new0(bool, sites);
    bool all = latest->len >= silent_share * graph->node_count;
    for (int k = 0; k < (all ? graph->node_count : (int)latest->len); k++)
        wanted[graph_site_at(graph, all ? k : band[k].node, time)] = true;

    g_autofree struct finding *findings = g_new(struct finding, sites);
    if (time < basis->now) {
        look_back(tracker, basis, time, wanted, findings);
    } else {
        bring_up_to_date(tracker, basis, latest, wanted);
        nowcast_find(tracker->nowcast, basis, time, findings);
    }
    /* Until its next sample bears it out, a step's scale would take a lone change for noise. The
     * working set knows a node just read better. */
    for (unsigned b = 0; b < latest->len; b++)
        if (time >= band[b].from && time < band[b].from + band[b].interval / 2)
            wanted[graph_site_at(graph, band[b].node, time)] = false;
    for (int site = 0; site < (int)sites; site++)
        if (wanted[site])
            finding_write(basis, &findings[site], map, graph_node_of_site(graph, site));
    for (unsigned b = 0; b < latest->len; b++)
        if (band[b].end != BAND_OPEN && wanted[graph_site_at(graph, band[b].node, time)] &&
            bands_open(&tracker->bands, band[b].node, time))
            allow_for_calm(&band[b], &basis->bounds, map);
}
