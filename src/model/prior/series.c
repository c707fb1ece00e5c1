#include "series.h"

#include "sonde/linalg/linalg.h"

#include <math.h>

static const double burst_gap = 0.5; /* seconds; closer readings share a round */
static const double outage_cadences = 50;
static const double unknown_cadence = 600; /* seconds, until a second round is seen */

int sample_order(const void *a, const void *b)
{
    const struct sample *x = a, *y = b;
    uint32_t p = (uint32_t)x->node * 2654435761U, q = (uint32_t)y->node * 2654435761U;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    if (p != q)
        return p < q ? -1 : 1;
    return (x->value > y->value) - (x->value < y->value);
}

void series_sort(struct sample *samples, size_t count)
{
    if (count > 1)
        qsort(samples, count, sizeof *samples, sample_order);
}

struct series series_of(GArray *samples)
{
    series_sort((void *)samples->data, samples->len);
    return (struct series){(void *)samples->data, samples->len};
}

double series_span(struct series series, double cadence)
{
    double span = 0, longest = fmax(DAY, outage_cadences * cadence);
    for (size_t k = 1; k < series.count; k++)
        span += fmin(series.samples[k].time - series.samples[k - 1].time, longest);
    return span;
}

double series_cadence(struct series series)
{
    g_autofree double *gaps = linalg_zeros(series.count, 1);
    size_t count = 0;
    for (size_t k = 1; k < series.count; k++) {
        gaps[count] = series.samples[k].time - series.samples[k - 1].time;
        count += gaps[count] >= burst_gap;
    }
    if (count > 0)
        return linalg_quantile(count, gaps, 0.5);
    return series_span(series, 0) > 60 ? 1 : unknown_cadence; /* a steady stream is no burst */
}

struct series series_after(struct series series, double time)
{
    size_t first = series.count;
    while (first > 0 && series.samples[first - 1].time > time)
        first--;
    return (struct series){series.samples + first, series.count - first};
}

struct series series_tail(struct series series, double cadence, int rounds, size_t count)
{
    if (series.count <= count)
        return series;
    double latest = series.samples[series.count - 1].time;
    count = MAX(count, series_after(series, latest - (rounds - 0.5) * cadence).count);
    return (struct series){series.samples + series.count - count, count};
}
