/* Weighs what the record can be: a diffusion that is clearest at its onset, something that has
 * travelled from one source, or a signal that only the latest sweep shows. */
#include "sonde/learn/locate.h"
#include "front.h"
#include "sweep.h"

#include "sonde/linalg/linalg.h"

/* Above this, a node's readings follow on from each other, and are not separate signals. */
static const double PERSISTENT = 0.3;
static const double EARLIER_SWEEPS = 4; /* back, to see whether a signal with no onset has moved */
static const double DOUBTFUL = 0.3;     /* a credibility that spikes alone do not reach */

struct enquiry {
    const struct graph *graph;
    const struct field_record *record;
    const struct locate_options *options;
    bool positive;
};

bool locate_check_options(const struct locate_options *options, GError **error)
{
    if (options->sources < 0 || options->sources > LOCATE_MAX_SOURCES)
        return fail(error, SONDE_ERROR_INVALID, "sources must be from 1 to %d", LOCATE_MAX_SOURCES);
    if (options->tau <= 0 || options->tau > LOCATE_MAX_TAU)
        return fail(error, SONDE_ERROR_INVALID, "tau must be above 0 and at most %d",
                    LOCATE_MAX_TAU);
    return !isinf(options->background) ||
           fail(error, SONDE_ERROR_INVALID, "background must be finite");
}

/* Concentrations and counts pile up against zero, but for noise, and can only be added to. */
static bool piles_against_zero(const struct field_record *record)
{
    double low = 0, high = 0;
    size_t near = 0;
    for (size_t k = 0; k < record->count; k++) {
        low = fmin(low, record->readings[k].value);
        high = fmax(high, record->readings[k].value);
    }
    for (size_t k = 0; k < record->count; k++)
        near += record->readings[k].value < high / 10;
    return low >= -high / 50 && 2 * near > record->count;
}

/* Fits each node's latest reading in the window up to `time`. Departures are from its mean a window
 * or more before `calm`. */
static struct location *locate_sweep(const struct enquiry *enquiry, double time, double calm,
                                     GError **error)
{
    const struct field_record *record = enquiry->record;
    size_t n = enquiry->graph->node_count;
    g_autofree double *values = linalg_zeros(n, 3);
    double *sums = values + n, *counts = sums + n;
    for (size_t i = 0; i < n; i++)
        values[i] = NAN;
    for (size_t k = 0; k < record->count && record->readings[k].time <= time; k++) {
        const struct measurement *m = &record->readings[k];
        if (time - m->time < record->window)
            values[m->node] = m->value;
        if (calm - m->time >= record->window) {
            sums[m->node] += m->value;
            counts[m->node]++;
        }
    }
    for (size_t i = 0; enquiry->options->departures && i < n; i++)
        values[i] = counts[i] > 0 ? values[i] - sums[i] / counts[i] : NAN;
    return sweep_locate(enquiry->graph, values, enquiry->positive, enquiry->options, error);
}

/* The time of the last reading in the window that begins at `start`. */
static double sweep_end(const struct field_record *record, double start)
{
    size_t k = record->count - 1;
    while (k > 0 && record->readings[k].time - start >= record->window)
        k--;
    return record->readings[k].time;
}

static struct suspect *suspect_at(const struct location *found, int node)
{
    for (int k = 0; found && k < found->suspect_count; k++)
        if (found->suspects[k].node == node)
            return &found->suspects[k];
    return NULL;
}

/* A diffusion keeps its place and its heat, while a puff that drifts looks like one from somewhere
 * else each time. So a suspect is doubted unless another sweep, which may be NULL, agrees. */
static void confirm(struct location *found, const struct location *other, int node_count)
{
    double before = DBL_MIN, after = DBL_MIN, beforehand = fmin(2.0 / node_count, 0.1);
    for (struct suspect *s = found->suspects; s < found->suspects + found->suspect_count; s++) {
        const struct suspect *again = suspect_at(other, s->node);
        double growth = again && s->amplitude != 0 ? again->amplitude / s->amplitude : 0;
        double odds =
            again && growth > 0.5 && growth < 2 ? pow(again->probability / beforehand, 2) : 0;
        before += s->probability;
        s->probability *= fmax(odds / (1 + odds), 1e-3);
        after += s->probability;
    }
    found->credibility *= after / before;
}

/* As heat spreads over a plane, the peaks that it brings to all nodes add up to a few times itself.
 * An event that brought far more was fed from elsewhere, as weather is that enters at a corner. */
static void hold_to_heat(struct location *found, const struct event *event)
{
    double heat = 0, peaks = 0;
    for (int k = 0; k < found->suspect_count; k++)
        heat += found->suspects[k].probability * fabs(found->suspects[k].amplitude);
    for (int k = 0; k < event->count; k++)
        peaks += event->arrivals[k].peak;
    double kept = CLAMP(pow(4 * heat / found->credibility / peaks, 4), 1e-3, 1);
    for (int k = 0; k < found->suspect_count; k++)
        found->suspects[k].probability *= kept;
    found->credibility *= kept;
}

/* Gives the front the belief that the diffusion leaves. */
static void add_front(struct location *found, const struct location *front)
{
    double left = 1 - found->credibility, belief = left * front->credibility;
    found->suspects =
        g_renew(struct suspect, found->suspects, found->suspect_count + front->suspect_count);
    for (const struct suspect *s = front->suspects; s < front->suspects + front->suspect_count;
         s++) {
        struct suspect *same = suspect_at(found, s->node);
        if (!same) {
            same = &found->suspects[found->suspect_count++];
            *same = (struct suspect){s->node};
        }
        same->amplitude =
            left * s->probability > same->probability ? s->amplitude : same->amplitude;
        same->probability = fmin(same->probability + left * s->probability, 1);
    }
    if (belief > found->credibility) {
        found->arrivals = front->arrivals;
        found->sources = front->sources;
    }
    found->credibility += belief;
}

/* For an event of several sweeps. NULL if neither a diffusion nor a front can be fitted. */
static struct location *locate_event(const struct enquiry *enquiry, const struct event *event)
{
    const struct field_record *record = enquiry->record;
    double first = sweep_end(record, event->onset);
    /* Heat soon fades. But if the event is older than the record, even a slow drift matters. */
    double wait = (event->end - event->onset) / 2;
    if (event->onset - record->readings[0].time >= record->window)
        wait = fmin(wait, 2 * record->window);
    double second = sweep_end(record, event->onset + fmax(wait, record->window));
    struct location *found = locate_sweep(enquiry, first, first, NULL);
    if (found && found->credibility > DOUBTFUL)
        hold_to_heat(found, event);
    if (found && found->credibility > DOUBTFUL) {
        g_autoptr(Location) later = locate_sweep(enquiry, second, first, NULL);
        confirm(found, later, enquiry->graph->node_count);
    }
    g_autoptr(Location) front = front_locate(enquiry->graph, event, record->window);
    if (front && !found)
        found = g_new0(struct location, 1);
    if (front && found->credibility <= DOUBTFUL) /* the front knows better than a few spikes */
        found->credibility = found->suspect_count = 0;
    if (front)
        add_front(found, front);
    if (found)
        found->onset = event->onset;
    return found;
}

/* What the latest rise, or fall, says. */
struct history {
    struct location *location; /* NULL unless it lasted for more than one sweep */
    bool fresh;                /* it began in the latest sweep */
};

static struct history look_back(const struct enquiry *enquiry, int sign)
{
    const struct field_record *record = enquiry->record;
    g_auto(Event) event = event_find(enquiry->graph, record, enquiry->options->background, sign);
    if (event.count == 0)
        return (struct history){0};
    return (struct history){
        event.end - event.onset >= record->window ? locate_event(enquiry, &event) : NULL,
        record->time - event.onset < record->window};
}

/* The end of a rise looks like a fall, but not like one from a source. */
static struct history look_back_both_ways(const struct enquiry *enquiry)
{
    struct history rise = look_back(enquiry, 1);
    struct history fall = enquiry->positive ? (struct history){0} : look_back(enquiry, -1);
    bool fell = fall.location &&
                (!rise.location || fall.location->credibility > rise.location->credibility);
    location_free(fell ? rise.location : fall.location);
    return (struct history){fell ? fall.location : rise.location, rise.fresh || fall.fresh};
}

static struct location *locate_in_record(const struct enquiry *enquiry, GError **error)
{
    const struct field_record *record = enquiry->record;
    struct history history = look_back_both_ways(enquiry);
    g_autoptr(Location) early = history.location;
    bool persistent = !history.fresh && record_persistence(enquiry->graph, record) > PERSISTENT;
    bool believed = early && early->credibility > 0.5;
    if (believed && persistent)
        return g_steal_pointer(&early);
    if (!believed && !persistent)
        g_clear_pointer(&early, location_free);
    g_autoptr(Location) latest =
        locate_sweep(enquiry, record->time, record->time, early ? NULL : error);
    if (latest && persistent && latest->credibility > DOUBTFUL) {
        double then = early ? early->onset : record->time - EARLIER_SWEEPS * record->window;
        then = sweep_end(record, fmax(then, record->readings[0].time));
        g_autoptr(Location) earlier = locate_sweep(enquiry, then, then, NULL);
        confirm(latest, earlier, enquiry->graph->node_count);
    }
    double needed = early && persistent ? fmax(early->credibility, DOUBTFUL) : DOUBTFUL;
    return early && (!latest || latest->credibility <= needed) ? g_steal_pointer(&early)
                                                               : g_steal_pointer(&latest);
}

/* Likeliest first; among those as good as sure if there is any source, the strongest. */
static int compare_suspects(const void *a, const void *b, void *sure)
{
    const struct suspect *x = a, *y = b;
    double p = fmin(x->probability, *(double *)sure), q = fmin(y->probability, *(double *)sure);
    if (p != q)
        return p < q ? 1 : -1;
    return (fabs(x->amplitude) < fabs(y->amplitude)) - (fabs(x->amplitude) > fabs(y->amplitude));
}

struct location *locate_sources(const struct graph *graph, const struct field_record *record,
                                const struct locate_options *options, GError **error)
{
    if (!locate_check_options(options, error))
        return NULL;
    struct enquiry enquiry = {graph, record, options, piles_against_zero(record)};
    bool looks_back = options->onset && isnan(options->tau) && graph->edge_count > 0 &&
                      record->count > 0 &&
                      record->time - record->readings[0].time >= record->window;
    struct location *found = looks_back ? locate_in_record(&enquiry, error)
                                        : locate_sweep(&enquiry, record->time, record->time, error);
    if (found)
        g_qsort_with_data(found->suspects, found->suspect_count, sizeof(struct suspect),
                          compare_suspects, &(double){0.99 * found->credibility});
    return found;
}
