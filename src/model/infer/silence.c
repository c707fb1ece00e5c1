#include "silence.h"

#include "../constants.h"
#include "conditioning.h"
#include "sonde/linalg/linalg.h"

void silence_narrow_view(const struct tracker *tracker, struct view *view)
{
    const struct prior *prior = tracker->prior;
    double loss = bands_loss(&tracker->bands), scale = 0;
    for (int i = 0; tracker->bands.kept && i < tracker->graph->node_count; i++) {
        const struct band *band = bands_open(&tracker->bands, i, view->time);
        if (!band)
            continue;
        double edges[2];
        for (int up = 0; up < 2; up++)
            edges[up] = standardise(&prior->parameters, prior->climatology,
                                    &(struct sample){view->time, up ? band->high : band->low, i});
        scale = scale > 0 ? scale : tracker_scale(tracker);
        double error = pow((edges[1] - edges[0]) / 2, 2) * (band_variance + loss) / scale;
        double kept = error / (view->variance[i] + error);
        view->mean[i] += (1 - kept) * ((edges[0] + edges[1]) / 2 - view->mean[i]);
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
    fill_rows(basis, basis_request(basis, samples, bands), &rows, 0, &tape);
    for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
        for (size_t k = 0; columns[c] && k < width; k++)
            columns[c][all ? k : (size_t)nodes[k]] = m[c * width + k];
}
