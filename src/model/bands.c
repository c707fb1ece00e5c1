#include "bands.h"

#include "constants.h"

static bool is_set(const struct band *band)
{
    return band->until > band->from;
}

double band_offset(const struct band *band, double value, double period)
{
    return shortest_way(value - (band->low + band->high) / 2, period);
}

void band_close(struct band *band, double time, double value, double period, double excused)
{
    bool inside =
        fabs(band_offset(band, value, period)) < (1 - delta_slack) * (band->high - band->low) / 2;
    if (time > band->until)
        band->end = BAND_LOST;
    else if (isnan(value))
        band->end = BAND_CUT;
    else
        band->end = inside && time < excused - band->interval ? BAND_CONTRADICTED : BAND_KEPT;
    band->until = fmin(time, band->until);
}

static void count_endings(struct bands *bands, const struct band *kept, int sign)
{
    for (int k = 0; k < MODEL_BANDS_KEPT && is_set(&kept[k]); k++) {
        bands->ended[kept[k].end] += sign;
        if (k == 0 || kept[k].end != BAND_KEPT)
            continue;
        double jump = fabs(kept[k - 1].low + kept[k - 1].high - kept[k].low - kept[k].high);
        double over = jump / (kept[k].high - kept[k].low) - (2 - delta_slack); /* deltas */
        bands->doubled += fabs(over) < doubled_within ? over < 0 ? -sign : sign : 0;
    }
}

void bands_set(struct bands *bands, const struct band *band)
{
    if (!bands->kept && !is_set(band))
        return;
    if (!bands->kept)
        bands->kept = g_new0(struct band, (size_t)bands->node_count * MODEL_BANDS_KEPT);
    struct band *kept = bands->kept + (size_t)band->node * MODEL_BANDS_KEPT;
    struct band sorted[MODEL_BANDS_KEPT + 1] = {0};
    int count = 0;
    bool placed = !is_set(band);
    for (const struct band *old = kept; old < kept + MODEL_BANDS_KEPT && is_set(old); old++) {
        if (!placed && band->from >= old->from) {
            sorted[count++] = *band;
            placed = true;
        }
        if (old->from != band->from)
            sorted[count++] = *old;
    }
    if (!placed)
        sorted[count] = *band;
    count_endings(bands, kept, -1);
    memcpy(kept, sorted, MODEL_BANDS_KEPT * sizeof *kept);
    count_endings(bands, kept, 1);
}

size_t bands_bytes(const struct bands *bands)
{
    return bands->kept ? sizeof(struct band) * MODEL_BANDS_KEPT * bands->node_count : 0;
}

const struct band *bands_open(const struct bands *bands, int node, double time)
{
    const struct band *band = bands->kept ? &bands->kept[(size_t)node * MODEL_BANDS_KEPT] : NULL;
    return band && band->end == BAND_OPEN && time >= band->from && time < band->until ? band : NULL;
}

double bands_interval(const struct bands *bands, int node)
{
    return bands->kept && node < bands->node_count
               ? bands->kept[(size_t)node * MODEL_BANDS_KEPT].interval
               : 0;
}

bool band_stands(const struct band *band, double now)
{
    return is_set(band) && band->low < band->high &&
           (band->end == BAND_OPEN ? band->until > now
                                   : band->end == BAND_KEPT || band->end == BAND_CUT);
}

void bands_list(const struct bands *bands, double now, GArray *list)
{
    for (size_t k = 0; bands->kept && k < (size_t)bands->node_count * MODEL_BANDS_KEPT; k++)
        if (band_stands(&bands->kept[k], now))
            g_array_append_val(list, bands->kept[k]);
}

/* After a lost message the value either turns back, and the next one contradicts the band; or it
 * goes on, and the next one jumps by two deltas. Such jumps show only where the values move
 * smoothly. Elsewhere the two are taken to be as common as each other. */
double bands_loss(const struct bands *bands)
{
    const int *ended = bands->ended;
    double lost =
        ended[BAND_LOST] + ended[BAND_CONTRADICTED] + MAX(ended[BAND_CONTRADICTED], bands->doubled);
    return fmin(
        (lost + typical_loss * loss_messages) /
            (ended[BAND_LOST] + ended[BAND_CONTRADICTED] + ended[BAND_KEPT] + loss_messages),
        most_loss);
}
