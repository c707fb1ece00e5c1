/* Whole cycles are dealt into folds. How far the folds disagree on a wave measures its error,
 * however the noise is correlated in time, and the wave is shrunk by that much. */
#include "cycles.h"

#include "sonde/linalg.h"

#include <math.h>

enum { MAX_FOLDS = 4 };
static const double common_caution = 4; /* one pair of amplitudes shows its error only roughly */
static const double own_caution = 1.5;  /* nodes' errors are correlated, and do not average out */

struct sums {
    double count[MAX_FOLDS], product[MAX_FOLDS][2];
};

struct wave {
    double amplitude[2], error, count; /* error: the variance of the pair; NAN if unknown */
};

void wave_at(double period, double time, double wave[2])
{
    double turns = time / period;
    sincos(2 * G_PI * (turns - floor(turns)), &wave[1], &wave[0]);
}

static struct wave estimate(const struct sums *sums)
{
    struct wave wave = {0};
    int folds = 0;
    for (int f = 0; f < MAX_FOLDS; f++) {
        wave.count += sums->count[f];
        folds += sums->count[f] > 0;
    }
    for (int k = 0; k < 2 && folds > 0; k++) {
        for (int f = 0; f < MAX_FOLDS; f++)
            wave.amplitude[k] += 2 * sums->product[f][k] / wave.count;
        for (int f = 0; f < MAX_FOLDS; f++)
            if (sums->count[f] > 0)
                wave.error += sums->count[f] *
                              pow(2 * sums->product[f][k] / sums->count[f] - wave.amplitude[k], 2);
    }
    wave.error = folds > 1 ? wave.error / (folds - 1) / wave.count : NAN;
    return wave;
}

static double power(const struct wave *wave)
{
    return wave->amplitude[0] * wave->amplitude[0] + wave->amplitude[1] * wave->amplitude[1];
}

/* Amplitudes in units of each node's spread: the network's wave, plus the node's departure. */
static bool shrink(int node_count, struct sums *sums, double *amplitudes)
{
    struct sums all = {0};
    for (int i = 0; i < node_count; i++)
        for (int f = 0; f < MAX_FOLDS; f++) {
            all.count[f] += sums[i].count[f];
            for (int k = 0; k < 2; k++)
                all.product[f][k] += sums[i].product[f][k];
        }
    struct wave common = estimate(&all);
    double trust = fmax(0, 1 - common_caution * common.error / power(&common));

    double total = 0, noise = 0, weight = 0, known = 0; /* a node's error is noise / its count */
    for (int i = 0; i < node_count; i++) {
        for (int f = 0; f < MAX_FOLDS; f++)
            for (int k = 0; k < 2 && sums[i].count[f] > 0; k++)
                sums[i].product[f][k] -= all.product[f][k] * sums[i].count[f] / all.count[f];
        struct wave own = estimate(&sums[i]);
        if (!isnan(own.error)) {
            total += own.count * power(&own);
            noise += own.count * own.error;
            weight += own.count;
            known++;
        }
    }
    double signal = known > 0 ? fmax(0, (total - own_caution * noise) / weight) : 0;
    for (int i = 0; i < node_count; i++) {
        struct wave own = estimate(&sums[i]);
        double share = signal > 0 ? signal * own.count / (signal * own.count + noise / known) : 0;
        for (int k = 0; k < 2; k++)
            amplitudes[2 * i + k] = trust * common.amplitude[k] + share * own.amplitude[k];
    }
    return trust > 0 || signal > 0;
}

static bool remove_wave(struct sample *samples, size_t count, int node_count, const double *spread,
                        double cycle, double period, double *amplitudes)
{
    g_autofree struct sums *sums = g_new0(struct sums, (unsigned)node_count);
    g_autofree double *waves = linalg_zeros(2, count);
    for (size_t k = 0; k < count; k++) {
        const struct sample *sample = &samples[k];
        double *wave = waves + 2 * k;
        if (k > 0 && sample->time == sample[-1].time)
            memcpy(wave, wave - 2, 2 * sizeof(double));
        else
            wave_at(period, sample->time, wave);
        int fold = (int)((samples[count - 1].time - sample->time) / cycle) % MAX_FOLDS;
        sums[sample->node].count[fold]++;
        for (int c = 0; c < 2; c++)
            sums[sample->node].product[fold][c] += wave[c] * sample->value / spread[sample->node];
    }
    if (!shrink(node_count, sums, amplitudes))
        return false;
    for (int i = 0; i < 2 * node_count; i++)
        amplitudes[i] *= spread[i / 2];
    for (size_t k = 0; k < count; k++) {
        const double *amplitude = amplitudes + 2 * (size_t)samples[k].node;
        samples[k].value -= amplitude[0] * waves[2 * k] + amplitude[1] * waves[2 * k + 1];
    }
    return true;
}

int cycles_remove(struct sample *samples, size_t count, int node_count, const double *spread,
                  double period[MAX_WAVES], double *amplitudes)
{
    static const struct {
        double length;
        int harmonics;
    } cycles[] = {{YEAR, 3}, {DAY, 8}, {7 * DAY, 23}};
    struct series series = {samples, count};
    double cadence = series_cadence(series), span = series_span(series, cadence);
    int found = 0;
    for (size_t c = 0; c < G_N_ELEMENTS(cycles); c++) {
        double length = cycles[c].length;
        for (int h = 1; h <= cycles[c].harmonics && span + cadence >= 2 * length; h++) {
            bool daily_again = length == 7 * DAY && h % 7 == 0;
            period[found] = length / h;
            if (!daily_again && period[found] > 2.2 * cadence)
                found += remove_wave(samples, count, node_count, spread, length, period[found],
                                     amplitudes + 2 * (size_t)found * node_count);
        }
    }
    return found;
}
