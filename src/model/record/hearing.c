#include "hearing.h"

#include "../constants.h"

#include <math.h>

struct pause {
    double from, until;
};

/* Passes over late samples, and returns whether there are any. */
static bool find_outages(const struct hearing *hearing, const GArray *samples, GArray *outages)
{
    const struct sample *sample = (const struct sample *)samples->data;
    double latest = samples->len > 0 ? sample->time : hearing->now;
    bool late = false;
    g_array_set_size(outages, 0);
    for (unsigned k = 1; k <= samples->len; k++) {
        double time = k < samples->len ? sample[k].time : hearing->now;
        if (time - latest > hearing->patience && latest >= hearing->complete_from)
            g_array_append_vals(outages, &(struct pause){latest, time}, 1);
        late |= time < latest;
        latest = MAX(latest, time);
    }
    return late;
}

void hearing_cut_outages(const struct hearing *hearing, const GArray *samples, GArray *bands)
{
    g_autoptr(GArray) outages = g_array_new(false, false, sizeof(struct pause));
    if (bands->len > 0 && find_outages(hearing, samples, outages) && outages->len > 0) {
        g_autoptr(GArray) sorted = g_array_copy((GArray *)samples); /* they may fill a pause */
        series_of(sorted);
        find_outages(hearing, sorted, outages);
    }
    const struct pause *outage = (const struct pause *)outages->data;
    for (unsigned b = 0; b < bands->len && outages->len > 0; b++) {
        struct band *band = &g_array_index(bands, struct band, b);
        unsigned k = 0;
        for (unsigned end = outages->len; k < end;) {
            unsigned middle = (k + end) / 2;
            if (outage[middle].until <= band->from)
                k = middle + 1;
            else
                end = middle;
        }
        if (k < outages->len && outage[k].from < band->until) {
            band->until = nextafter(outage[k].from, INFINITY); /* it held at the last message */
            band->end = BAND_CUT;
        }
    }
}

/* The index of the first band of the sample's site that begins at its time or later. */
static unsigned place_of(const GArray *bands, const struct sample *sample)
{
    unsigned first = 0;
    for (unsigned end = bands->len; first < end;) {
        unsigned middle = (first + end) / 2;
        const struct band *band = &g_array_index(bands, struct band, middle);
        if (band->node != sample->node ? band->node < sample->node : band->from < sample->time)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* If the later sample was sent as a change too soon after the earlier: half of its interval. */
static double haste_of(const GArray *bands, const struct sample *earlier,
                       const struct sample *later)
{
    unsigned place = place_of(bands, later);
    const struct band *band = (const struct band *)bands->data + place;
    if (place == bands->len || band->node != later->node || band->from != later->time)
        return 0;
    double change = (1 - delta_slack) * (band->high - band->low) / 2;
    return later->time - earlier->time < band->interval / 2 &&
                   fabs(later->value - earlier->value) >= change
               ? band->interval / 2
               : 0;
}

/* The band that the sample ended is known to have held only until then. */
static void cut_before(GArray *bands, const struct sample *sample, double time)
{
    unsigned place = place_of(bands, sample);
    struct band *band = place > 0 ? &g_array_index(bands, struct band, place - 1) : NULL;
    if (band && band->node == sample->node && band->until == sample->time) {
        band->until = fmax(band->from, time);
        band->end = BAND_CUT;
    }
}

void hearing_cut_backlogs(int sites, GArray *samples, GArray *bands)
{
    double longest = 0;
    for (unsigned b = 0; b < bands->len; b++)
        longest = MAX(longest, g_array_index(bands, struct band, b).interval);
    if (longest == 0)
        return;
    struct sample *sample = (struct sample *)samples->data;
    g_autofree struct sample **last = g_new0(struct sample *, (unsigned)sites);
    /* Those of the present burst before `cut` have had their bands cut. */
    for (unsigned k = 0, burst = 0, cut = 0; k < samples->len; k++) {
        if (k > 0 && sample[k].time - sample[k - 1].time >= burst_gap)
            burst = cut = k;
        struct sample *earlier = last[sample[k].node];
        last[sample[k].node] = &sample[k];
        if (!earlier || sample[k].time - earlier->time >= longest / 2)
            continue;
        double haste = haste_of(bands, earlier, &sample[k]);
        if (haste == 0)
            continue;
        cut_before(bands, earlier, -INFINITY); /* it may have waited for any length of time */
        earlier->value = NAN;
        if (burst == 0 || sample[k].time >= sample[burst].time + haste)
            continue;
        for (; cut < samples->len && sample[cut].time < sample[burst].time + haste; cut++)
            cut_before(bands, &sample[cut], sample[burst - 1].time);
    }
    unsigned kept = 0;
    for (unsigned k = 0; k < samples->len; k++)
        if (!isnan(sample[k].value))
            sample[kept++] = sample[k];
    g_array_set_size(samples, kept);
}
