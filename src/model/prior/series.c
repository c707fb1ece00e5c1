#include "series.h"

#include "../constants.h"
#include "sonde/graph/moves.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

GArray *samples_of(const struct graph *graph, const struct reading *readings, size_t count)
{
    GArray *samples = g_array_sized_new(false, false, sizeof(struct sample), count);
    for (const struct reading *r = readings; count-- > 0; r++) {
        struct sample sample = {r->time, r->value, graph_site_at(graph, r->node, r->time)};
        g_array_append_val(samples, sample);
    }
    return samples;
}

static uint32_t scrambled(int node)
{
    return (uint32_t)node * 2654435761U;
}

int sample_order(const void *a, const void *b)
{
    const struct sample *x = a, *y = b;
    uint32_t p = scrambled(x->node), q = scrambled(y->node);
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    if (p != q)
        return p < q ? -1 : 1;
    return (x->value > y->value) - (x->value < y->value);
}

/* Scrambled nodes spread evenly, so dealing them into as many bins as there are samples leaves
 * next to nothing to sort. False if they do not, as when a node is repeated. */
static bool deal_round(struct sample *samples, size_t count, struct sample *dealt, size_t *ends)
{
    enum { FULLEST_BIN = 8 };
    memset(ends, 0, (count + 1) * sizeof *ends);
    for (size_t k = 0; k < count; k++)
        if (++ends[1 + ((uint64_t)scrambled(samples[k].node) * count >> 32)] > FULLEST_BIN)
            return false;
    for (size_t bin = 1; bin < count; bin++)
        ends[bin] += ends[bin - 1];
    for (size_t k = 0; k < count; k++)
        dealt[ends[(uint64_t)scrambled(samples[k].node) * count >> 32]++] = samples[k];
    for (size_t next = 0; next < count; next++) {
        size_t k = next;
        for (; k > 0 && sample_order(&samples[k - 1], &dealt[next]) > 0; k--)
            samples[k] = samples[k - 1];
        samples[k] = dealt[next];
    }
    return true;
}

/* Samples mostly come in order of time, and then only those of one time need sorting. */
void series_sort(struct sample *samples, size_t count)
{
    size_t longest = 1;
    for (size_t k = 1, run = 1; k < count; k++) {
        if (samples[k].time < samples[k - 1].time) {
            qsort(samples, count, sizeof *samples, sample_order);
            return;
        }
        run = samples[k].time == samples[k - 1].time ? run + 1 : 1;
        longest = MAX(longest, run);
    }
    g_autofree struct sample *dealt = g_new0(struct sample, longest);
    g_autofree size_t *ends = g_new(size_t, longest + 1);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && samples[end].time == samples[first].time)
            end++;
        if (end - first > 1 && !deal_round(samples + first, end - first, dealt, ends))
            qsort(samples + first, end - first, sizeof *samples, sample_order);
    }
}

struct series series_of(GArray *samples)
{
    series_sort((void *)samples->data, samples->len);
    return (struct series){(void *)samples->data, samples->len};
}

double unwrap(double angle, double period, double *heading)
{
    double value = *heading + remainder(angle - *heading, period);
    *heading += (value - *heading) / heading_readings;
    return value;
}

double series_unwrap(GArray *samples, double period, double heading)
{
    struct sample *all = (struct sample *)samples->data;
    series_sort(all, samples->len);
    double reached = samples->len ? all[0].value : 0;
    for (unsigned k = 0; k < samples->len; k++)
        all[k].value = unwrap(all[k].value, period, &reached);
    double shift = isnan(heading) ? 0 : period * round((heading - reached) / period);
    for (unsigned k = 0; k < samples->len; k++)
        all[k].value += shift;
    return reached + shift;
}

double series_span(struct series series, double cadence)
{
    double span = 0, longest = fmax(DAY, outage_cadences * cadence);
    for (size_t k = 1; k < series.count; k++)
        span += fmin(series.samples[k].time - series.samples[k - 1].time, longest);
    return span;
}

struct rereadings {
    double each; /* for a node that was read, how often it was read again */
    bool daily;  /* nearly always at the same time of day */
    double
        beat; /* the seconds between most of them, if a timer keeps those under a burst's; or 0 */
};

static struct rereadings count_rereadings(struct series series)
{
    int nodes = 0;
    for (size_t k = 0; k < series.count; k++)
        nodes = MAX(nodes, series.samples[k].node + 1);
    g_autofree size_t *before = g_new0(size_t, (unsigned)nodes); /* index + 1 */
    g_autofree double *last_gap = linalg_zeros(nodes, 1);
    double again = 0, daily = 0, steady = 0, steady_seconds = 0;
    for (size_t k = 0; k < series.count; k++) {
        size_t *last = &before[series.samples[k].node];
        double gap = *last ? series.samples[k].time - series.samples[*last - 1].time : 0;
        double days = gap / DAY, *before_gap = &last_gap[series.samples[k].node];
        bool on_beat = gap < burst_gap && fabs(gap - *before_gap) < timer_jitter * gap;
        steady += on_beat;
        steady_seconds += on_beat ? gap : 0;
        *before_gap = gap;
        again += *last > 0;
        daily += days > 0.5 && fabs(days - round(days)) < same_hour;
        *last = k + 1;
    }
    double each = again / fmax((double)series.count - again, 1);
    bool timed = each >= timed_rounds && 2 * steady > again;
    return (struct rereadings){each, each >= 2 && daily > 0.9 * again,
                               timed ? steady_seconds / steady : 0};
}

double series_cadence(struct series series)
{
    struct rereadings rereadings = count_rereadings(series);
    /* Rounds on a fast timer are no burst, unless they leave most of the time empty. */
    if (rereadings.beat > 0 &&
        series_span(series, 0) < staggered * rereadings.each * rereadings.beat)
        return rereadings.beat;
    g_autofree double *gaps = linalg_zeros(series.count, 1);
    size_t count = 0;
    for (size_t k = 1; k < series.count; k++) {
        gaps[count] = series.samples[k].time - series.samples[k - 1].time;
        count += gaps[count] >= burst_gap;
    }
    if (count == 0) /* a steady stream is no burst */
        return series_span(series, 0) > 60 ? 1 : unknown_cadence;
    double cadence = linalg_quantile(count, gaps, 0.5);
    double pause = gaps[count - (size_t)CLAMP(rereadings.each / 2, 1, (double)count)], lead = 0;
    for (size_t k = 0; k < count; k++) /* the time in such pauses, less the time between them */
        lead += gaps[k] > pause / 2 ? fmin(gaps[k], pause) : -gaps[k];
    if (rereadings.each >= 0.5 && lead > 0 && pause > staggered * cadence)
        cadence = pause;
    return rereadings.daily ? fmax(cadence, DAY) : cadence;
}

struct series series_after(struct series series, double time)
{
    size_t first = 0;
    for (size_t end = series.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (series.samples[middle].time > time)
            end = middle;
        else
            first = middle + 1;
    }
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
