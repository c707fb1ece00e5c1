/* Whole cycles are dealt into folds. How far the folds disagree on a harmonic measures its error,
 * however the noise is correlated in time, and the harmonic is shrunk by that much. */
#include "harmonics.h"

#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum { MAX_FOLDS = 4 };

struct sums {
    double count[MAX_FOLDS], product[MAX_FOLDS][2];
};

struct harmonic {
    double amplitude[2], error, count; /* error: the variance of the pair; NAN if unknown */
};

void harmonic_at(double period, double time, double harmonic[2])
{
    double turns = time / period;
    sincos(2 * G_PI * (turns - floor(turns)), &harmonic[1], &harmonic[0]);
}

static struct harmonic estimate(const struct sums *sums)
{
    struct harmonic harmonic = {0};
    int folds = 0;
    for (int f = 0; f < MAX_FOLDS; f++) {
        harmonic.count += sums->count[f];
        folds += sums->count[f] > 0;
    }
    for (int k = 0; k < 2 && folds > 0; k++) {
        for (int f = 0; f < MAX_FOLDS; f++)
            harmonic.amplitude[k] += 2 * sums->product[f][k] / harmonic.count;
        for (int f = 0; f < MAX_FOLDS; f++)
            if (sums->count[f] > 0)
                harmonic.error +=
                    sums->count[f] *
                    pow(2 * sums->product[f][k] / sums->count[f] - harmonic.amplitude[k], 2);
    }
    harmonic.error = folds > 1 ? harmonic.error / (folds - 1) / harmonic.count : NAN;
    return harmonic;
}

static double power(const struct harmonic *harmonic)
{
    return harmonic->amplitude[0] * harmonic->amplitude[0] +
           harmonic->amplitude[1] * harmonic->amplitude[1];
}

/* Amplitudes in units of each node's scale: the network's harmonic, plus the node's departure. */
static bool shrink(int node_count, struct sums *sums, double *amplitudes)
{
    struct sums all = {0};
    for (int i = 0; i < node_count; i++)
        for (int f = 0; f < MAX_FOLDS; f++) {
            all.count[f] += sums[i].count[f];
            for (int k = 0; k < 2; k++)
                all.product[f][k] += sums[i].product[f][k];
        }
    struct harmonic common = estimate(&all);
    double trust = fmax(0, 1 - common_caution * common.error / power(&common));

    double total = 0, noise = 0, weight = 0, known = 0; /* a node's error is noise / its count */
    for (int i = 0; i < node_count; i++) {
        for (int f = 0; f < MAX_FOLDS; f++)
            for (int k = 0; k < 2 && sums[i].count[f] > 0; k++)
                sums[i].product[f][k] -= all.product[f][k] * sums[i].count[f] / all.count[f];
        struct harmonic own = estimate(&sums[i]);
        if (!isnan(own.error)) {
            total += own.count * power(&own);
            noise += own.count * own.error;
            weight += own.count;
            known++;
        }
    }
    double signal = known > 0 ? fmax(0, (total - own_caution * noise) / weight) : 0;
    for (int i = 0; i < node_count; i++) {
        struct harmonic own = estimate(&sums[i]);
        double share = signal > 0 ? signal * own.count / (signal * own.count + noise / known) : 0;
        for (int k = 0; k < 2; k++)
            amplitudes[2 * i + k] = trust * common.amplitude[k] + share * own.amplitude[k];
    }
    return trust > 0 || signal > 0;
}

static bool remove_harmonic(struct sample *samples, size_t count, int node_count,
                            const double *node_scale, double cycle, double period,
                            double *amplitudes)
{
    g_autofree struct sums *sums = g_new0(struct sums, (unsigned)node_count);
    g_autofree double *harmonics = linalg_zeros(2, count);
    for (size_t k = 0; k < count; k++) {
        const struct sample *sample = &samples[k];
        double *harmonic = harmonics + 2 * k;
        if (k > 0 && sample->time == sample[-1].time)
            memcpy(harmonic, harmonic - 2, 2 * sizeof(double));
        else
            harmonic_at(period, sample->time, harmonic);
        int fold = (int)((samples[count - 1].time - sample->time) / cycle) % MAX_FOLDS;
        sums[sample->node].count[fold]++;
        for (int c = 0; c < 2; c++)
            sums[sample->node].product[fold][c] +=
                harmonic[c] * sample->value / node_scale[sample->node];
    }
    if (!shrink(node_count, sums, amplitudes))
        return false;
    for (int i = 0; i < 2 * node_count; i++)
        amplitudes[i] *= node_scale[i / 2];
    for (size_t k = 0; k < count; k++) {
        const double *amplitude = amplitudes + 2 * (size_t)samples[k].node;
        samples[k].value -= amplitude[0] * harmonics[2 * k] + amplitude[1] * harmonics[2 * k + 1];
    }
    return true;
}

int harmonics_remove(struct sample *samples, size_t count, int node_count, const double *node_scale,
                     double period[MAX_HARMONICS], double *amplitudes)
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
                found +=
                    remove_harmonic(samples, count, node_count, node_scale, length, period[found],
                                    amplitudes + 2 * (size_t)found * node_count);
        }
    }
    return found;
}
