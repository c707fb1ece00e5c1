#include "event.h"

#include "sonde/linalg/linalg.h"

static const double RAISED_SDS = 4;      /* of the ordinary variation */
static const double RAISED_SHARE = 0.05; /* of a high peak: fainter traces are not arrivals */
static const double QUIET_SWEEPS = 3.5;  /* without a raised reading, which end an event */
static const double NEAR_SWEEPS = 1.5;   /* within which a neighbour bears a reading out */

/* The record by node: node i's readings are at[first[i] .. first[i + 1] - 1], oldest first. */
typedef struct series {
    int nodes;
    size_t *first;
    struct measurement *at;
    double *sorted; /* scratch, for as many values as there are readings */
} Series;

static void series_clear(struct series *series)
{
    g_free(series->first);
    g_free(series->at);
    g_free(series->sorted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

static struct series series_of(int nodes, const struct field_record *record)
{
    struct series s = {nodes, g_new0(size_t, nodes + 2), g_new0(struct measurement, record->count),
                       linalg_zeros(record->count, 1)};
    for (size_t k = 0; k < record->count; k++)
        s.first[record->readings[k].node + 2]++;
    for (int i = 0; i < nodes; i++)
        s.first[i + 2] += s.first[i + 1];
    for (size_t k = 0; k < record->count; k++)
        s.at[s.first[record->readings[k].node + 1]++] = record->readings[k];
    return s;
}

/* Of a node that has readings. It is one of them, so that it holds in a short record too. */
static double node_quantile(const struct series *s, int node, double share)
{
    size_t count = s->first[node + 1] - s->first[node];
    for (size_t k = 0; k < count; k++)
        s->sorted[k] = s->at[s->first[node] + k].value;
    return linalg_quantile(
        count, s->sorted, count > 1 ? floor(share * (double)(count - 1)) / (double)(count - 1) : 0);
}

/* The sd of a typical node's ordinary variation: by the low side of its readings, which an event
 * leaves alone, and at least by the steps between them. */
static double ordinary_sd(const struct series *s)
{
    g_autofree double *spreads = linalg_zeros(s->nodes, 1);
    size_t nodes = 0, steps = 0;
    for (int i = 0; i < s->nodes; i++)
        if (s->first[i + 1] > s->first[i] + 1)
            spreads[nodes++] = node_quantile(s, i, 0.4) - node_quantile(s, i, 0.1);
    for (size_t k = 1; k < s->first[s->nodes]; k++)
        if (s->at[k].node == s->at[k - 1].node)
            s->sorted[steps++] = fabs(s->at[k].value - s->at[k - 1].value);
    return nodes == 0 ? INFINITY /* for a normal variable, the divisors make both its sd */
                      : fmax(linalg_quantile(nodes, spreads, 0.5) / 1.03,
                             linalg_quantile(steps, s->sorted, 0.5) / 0.954);
}

/* The node's level without the event: by its low readings, or by its first few if they are clearly
 * lower, since an event may outlast most of the record. */
static double usual_level(const struct series *s, int node, double sd)
{
    size_t count = MIN(s->first[node + 1] - s->first[node], 3);
    for (size_t k = 0; k < count; k++)
        s->sorted[k] = s->at[s->first[node] + k].value;
    double initial = linalg_quantile(count, s->sorted, 0.5);
    return fmin(node_quantile(s, node, 0.25) + 0.67 * sd, initial + 1.5 * sd);
}

/* Turns the values into departures from each node's usual level, and returns the least that counts
 * as raised. */
static double take_departures(struct series *s, double background)
{
    double sd = ordinary_sd(s);
    g_autofree double *peaks = linalg_zeros(s->nodes, 1);
    size_t count = 0;
    for (int i = 0; i < s->nodes && isfinite(sd); i++) {
        if (s->first[i] == s->first[i + 1])
            continue;
        double level = isnan(background) ? usual_level(s, i, sd) : background;
        double peak = 0;
        for (size_t k = s->first[i]; k < s->first[i + 1]; k++)
            peak = fmax(peak, s->at[k].value -= level);
        if (peak > RAISED_SDS * sd)
            peaks[count++] = peak;
    }
    return count ? fmax(RAISED_SDS * sd, RAISED_SHARE * linalg_quantile(count, peaks, 0.8))
                 : INFINITY;
}

static bool raised_near(const struct series *s, int node, double time, double reach, double raised)
{
    size_t low = s->first[node], end = s->first[node + 1];
    for (size_t high = end; low < high;) {
        size_t middle = (low + high) / 2;
        if (s->at[middle].time < time - reach)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < end && s->at[low].time <= time + reach; low++)
        if (s->at[low].value > raised)
            return true;
    return false;
}

/* A raised reading that no neighbour bears out may be a glitch, and becomes NAN. */
static void drop_lone_readings(struct series *s, const struct graph *graph, double reach,
                               double raised)
{
    for (struct measurement *m = s->at; m < s->at + s->first[s->nodes]; m++) {
        bool lone = m->value > raised;
        for (int e = graph->first[m->node]; lone && e < graph->first[m->node + 1]; e++)
            lone = !raised_near(s, graph->neighbour[e], m->time, reach, raised);
        m->value = lone ? NAN : m->value;
    }
}

/* The last spell of raised readings. False if there is none. */
static bool find_spell(const struct series *s, double raised, double pause, struct event *event)
{
    size_t count = 0;
    for (size_t k = 0; k < s->first[s->nodes]; k++)
        if (s->at[k].value > raised)
            s->sorted[count++] = s->at[k].time;
    if (count == 0)
        return false;
    event->onset = event->end = linalg_quantile(count, s->sorted, 1);
    while (count-- > 0 && event->onset - s->sorted[count] < pause)
        event->onset = s->sorted[count];
    return true;
}

/* Among those that arrive together, the strongest is first. */
static int compare_arrivals(const void *a, const void *b)
{
    const struct arrival *x = a, *y = b;
    if (x->by != y->by)
        return x->by < y->by ? -1 : 1;
    return x->peak != y->peak ? (x->peak < y->peak ? 1 : -1) : x->node - y->node;
}

static void list_arrivals(const struct series *s, double raised, double reach, struct event *event)
{
    event->arrivals = g_new0(struct arrival, s->nodes);
    event->quiet = g_new0(bool, s->nodes);
    for (int i = 0; i < s->nodes; i++) {
        struct arrival arrival = {i, -INFINITY, INFINITY};
        for (const struct measurement *m = s->at + s->first[i]; m < s->at + s->first[i + 1]; m++) {
            if (m->value > raised && m->time >= event->onset) {
                arrival.by = fmin(arrival.by, m->time);
                arrival.peak = fmax(arrival.peak, m->value);
            } else if (m->value <= raised && m->time < arrival.by) {
                arrival.after = m->time;
                event->quiet[i] |= m->time >= event->onset && m->time <= event->onset + reach;
            }
        }
        event->quiet[i] &= arrival.by > event->onset + reach;
        if (isfinite(arrival.by))
            event->arrivals[event->count++] = arrival;
    }
    qsort(event->arrivals, event->count, sizeof(struct arrival), compare_arrivals);
}

struct event event_find(const struct graph *graph, const struct field_record *record,
                        double background, int sign)
{
    g_auto(Series) series = series_of(graph->node_count, record);
    struct event event = {sign};
    for (size_t k = 0; k < record->count; k++)
        series.at[k].value *= event.sign;
    double raised = take_departures(&series, event.sign * background);
    drop_lone_readings(&series, graph, NEAR_SWEEPS * record->window, raised);
    if (find_spell(&series, raised, QUIET_SWEEPS * record->window, &event))
        list_arrivals(&series, raised, NEAR_SWEEPS * record->window, &event);
    return event;
}

void event_clear(struct event *event)
{
    g_clear_pointer(&event->arrivals, g_free);
    g_clear_pointer(&event->quiet, g_free);
}

double record_persistence(const struct graph *graph, const struct field_record *record)
{
    g_auto(Series) s = series_of(graph->node_count, record);
    double product = 0, earlier = 0, later = 0;
    for (int i = 0; i < s.nodes; i++) {
        double level = s.first[i] < s.first[i + 1] ? node_quantile(&s, i, 0.5) : 0;
        for (size_t k = s.first[i] + 1; k < s.first[i + 1]; k++) {
            double x = s.at[k - 1].value - level, y = s.at[k].value - level;
            product += x * y;
            earlier += x * x;
            later += y * y;
        }
    }
    return earlier > 0 && later > 0 ? product / sqrt(earlier) / sqrt(later) : 0;
}
