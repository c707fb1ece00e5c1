#include "table.h"

#include "../bands.h"
#include "../constants.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

enum {
    MOST_DOUBLINGS = 9,    /* of the steps' width, in a margin */
    MOST_BETWEEN_ROWS = 96 /* steps; beyond that, two margins cost less */
};

/* A step, and the samples that it stands for. */
struct group {
    struct step step;
    size_t first, count;
};

struct walk {
    const struct table_request *request;
    double width; /* seconds: readings closer than this are one round */
    double tick;  /* between the steps of a silence; INFINITY if there is none */
    double silent_from, silent_until;
    GArray *groups;
};

static struct walk walk_new(const struct table_request *request)
{
    struct series samples = request->samples;
    struct walk walk = {request,  0,         INFINITY,
                        INFINITY, -INFINITY, g_array_new(false, false, sizeof(struct group))};
    double cadence = series_cadence(samples), span = series_span(samples, cadence);
    double sweep = span * request->prior->node_count / fmax((double)samples.count, 1);
    walk.width = fmax(cadence / 2, fmin(sweep, span) / steps_a_sweep);
    for (size_t b = 0; b < request->band_count; b++) {
        const struct band *band = &request->bands[b];
        walk.tick = fmin(walk.tick, band->interval);
        walk.silent_from = fmin(walk.silent_from, band->from);
        walk.silent_until = fmax(walk.silent_until, fmin(band->until, request->now));
    }
    if (request->band_count > 0) {
        walk.width = fmax(walk.tick / 2, fmin(sweep, span) / (2 * steps_a_sweep));
        walk.tick = 2 * walk.width;
    }
    return walk;
}

/* A place in a walk through time, either way. */
struct cursor {
    int way;        /* 1 or -1 */
    ptrdiff_t next; /* sample */
    double time;    /* of the last step */
};

static double time_at(const struct walk *walk, const struct cursor *cursor, ptrdiff_t ahead)
{
    ptrdiff_t k = cursor->next + cursor->way * ahead;
    struct series samples = walk->request->samples;
    return k >= 0 && k < (ptrdiff_t)samples.count ? samples.samples[k].time
                                                  : cursor->way * (double)INFINITY;
}

/* The next step: the samples within `width` of the nearest, or a tick of silence if that comes
 * well before them. Its time is infinite if neither is left. It takes no sample after `until`. */
static struct group peek(const struct walk *walk, const struct cursor *cursor, double width,
                         double until)
{
    const double short_of = 0.99; /* so that rounds exactly a width apart stay apart */
    double nearest = time_at(walk, cursor, 0), gap = fmax(walk->tick, width);
    double tick = cursor->time + cursor->way * gap;
    tick = cursor->way > 0 ? fmax(tick, walk->silent_from) : fmin(tick, walk->silent_until);
    if (tick >= walk->silent_from && tick <= walk->silent_until &&
        cursor->way * (nearest - tick) > gap / 2)
        return (struct group){{tick, -1, true}};
    ptrdiff_t round = 0, count = 0;
    for (; fabs(time_at(walk, cursor, count) - nearest) < short_of * width &&
           time_at(walk, cursor, count) <= until;
         count++)
        round += fabs(time_at(walk, cursor, count) - nearest) < short_of * walk->width;
    return (struct group){{time_at(walk, cursor, round / 2), -1, true},
                          cursor->way > 0 ? cursor->next : cursor->next + 1 - count,
                          count};
}

static void take(struct walk *walk, struct cursor *cursor, struct group group)
{
    g_array_append_val(walk->groups, group);
    cursor->next += cursor->way * (ptrdiff_t)group.count;
    cursor->time = group.step.time;
}

static void walk_margin(struct walk *walk, struct cursor cursor)
{
    int each = walk->request->steps_a_doubling;
    for (int k = 0; k < each * MOST_DOUBLINGS; k++) {
        struct group group = peek(walk, &cursor, ldexp(walk->width, k / each), INFINITY);
        if (isinf(group.step.time))
            return;
        take(walk, &cursor, group);
    }
}

/* Returns how many rows it reached. */
static int walk_rows(struct walk *walk, struct cursor *cursor)
{
    const struct table_request *request = walk->request;
    int steps = 1;
    for (int row = 0; row < request->rows; row++) {
        double time = request->first + row * request->step;
        /* A change that a node sent after the row had not happened by then. */
        double until = request->band_count > 0 ? time : INFINITY;
        struct cursor before = *cursor;
        unsigned kept = walk->groups->len;
        for (struct group group = peek(walk, cursor, walk->width, until);
             row > 0 && group.step.time <= time && walk->groups->len - kept <= MOST_BETWEEN_ROWS;
             group = peek(walk, cursor, walk->width, until))
            take(walk, cursor, group);
        steps += (int)(walk->groups->len - kept) + (cursor->time != time);
        if (row > 0 && (walk->groups->len - kept > MOST_BETWEEN_ROWS ||
                        steps > request->most_steps || time > request->complete_until)) {
            g_array_set_size(walk->groups, kept);
            *cursor = before;
            return row;
        }
        g_array_append_vals(walk->groups, &(struct group){{time, row}}, 1);
    }
    return request->rows;
}

static int group_order(const void *a, const void *b)
{
    const struct step *x = a, *y = b;
    return x->time != y->time ? (x->time > y->time) - (x->time < y->time) : x->row - y->row;
}

static double in_deviations(const struct table_request *request, double normal, double value)
{
    double warped = warp_forward(&request->prior->parameters.warp, value);
    return CLAMP((warped - normal) / request->deviation, -1e100, 1e100);
}

/* A site's cell is its reading nearest in time, averaged with those that the field had no time to
 * move between. */
static void fill_readings(const struct table_request *request, const struct group *group,
                          const double *normal, struct cell *cells)
{
    const struct prior *prior = request->prior;
    double lag = 0, change[TEMPORAL_COUNT] = {0};
    for (size_t k = group->first; k < group->first + group->count; k++) {
        const struct sample *sample = &request->samples.samples[k];
        if (lag != sample->time - group->step.time) {
            lag = sample->time - group->step.time;
            prior_change_factors(prior, lag, change);
        }
        struct cell *cell = &cells[sample->node];
        double blur = prior_variance(prior, sample->node, change);
        double slack = prior_noise(prior, sample->node) / 4;
        if ((cell->count > 0 && blur > cell->blur + slack) || cell->count == G_MAXINT16)
            continue;
        if (cell->count == 0 || blur < cell->blur - slack)
            *cell = (struct cell){.blur = (float)blur};
        double value = lag == 0 ? in_deviations(request, normal[sample->node], sample->value)
                                : standardise(&prior->parameters, prior->climatology, sample) *
                                      (prior->parameters.unit / request->deviation);
        cell->high = cell->low += (value - cell->low) / ++cell->count;
    }
}

static int heading_of(const struct table_request *request, const struct band *band)
{
    if (band == request->bands || band[-1].node != band->node || band[-1].until != band->from)
        return 0;
    double widths =
        shortest_way(band->low - band[-1].low, request->period) / (band->high - band->low);
    return fabs(widths) < (1 - delta_slack) / 2 ? 0 : widths > 0 ? 1 : -1;
}

static double persistence_of(const struct table_request *request)
{
    double agreement = 0, pairs = heading_doubt;
    for (size_t b = 1; b < request->band_count; b++) {
        int product =
            heading_of(request, &request->bands[b]) * heading_of(request, &request->bands[b - 1]);
        agreement += product;
        pairs += abs(product);
    }
    return agreement / pairs;
}

/* A band speaks of the node's measurements after the one that opened it, and before the next that
 * it sent. Each stands for the half interval on either side of it. */
static void fill_band(const struct table_request *request, const struct band *band,
                      struct table *table)
{
    double first = band->from + band->interval / 2;
    double last = band->end == BAND_KEPT ? band->until - band->interval / 2 : band->until;
    int t = 0;
    for (int end = table->steps; t < end;) {
        int middle = (t + end) / 2;
        *(table->step[middle].time < first ? &t : &end) =
            middle + (table->step[middle].time < first);
    }
    for (; t < table->steps && table->step[t].time < last && table->step[t].time <= request->now;
         t++) {
        size_t at = (size_t)t * table->sites + band->node;
        struct cell cell = {in_deviations(request, table->normals[at], band->low),
                            in_deviations(request, table->normals[at], band->high), .count = 1,
                            .heading = (gint16)heading_of(request, band)};
        if (!cell_is_reading(&table->cells[at]) && cell_is_band(&cell))
            table->cells[at] = cell;
    }
}

/* Frees the walk. */
static struct table lay_out(struct walk *walk, int rows)
{
    const struct table_request *request = walk->request;
    g_autoptr(GArray) groups = walk->groups;
    g_array_sort(groups, group_order);
    size_t sites = request->prior->node_count, size = groups->len * sites;
    struct table table = {0,
                          (int)sites,
                          rows,
                          g_new(struct step, groups->len),
                          g_new(struct cell, size),
                          persistence_of(request),
                          g_new(double, size)};
    double *normals = table.normals;
    for (size_t k = 0; k < size; k++)
        table.cells[k] = (struct cell){NAN, NAN};
    for (unsigned g = 0; g < groups->len; g++) {
        const struct group *group = &g_array_index(groups, struct group, g);
        if (table.steps == 0 || table.step[table.steps - 1].time < group->step.time ||
            table.step[table.steps - 1].row >= 0) {
            prior_normals(request->prior, group->step.time, normals + table.steps * sites);
            table.step[table.steps++] = group->step;
        }
        size_t t = table.steps - 1;
        table.step[t].row = group->step.row;
        fill_readings(request, group, normals + t * sites, table.cells + t * sites);
    }
    for (size_t b = 0; b < request->band_count; b++)
        fill_band(request, &request->bands[b], &table);
    return table;
}

struct table table_of_rows(const struct table_request *request)
{
    struct walk walk = walk_new(request);
    ptrdiff_t later =
        (ptrdiff_t)(request->samples.count - series_after(request->samples, request->first).count);
    double tick = isinf(walk.tick) ? 0 : walk.tick; /* the first step back may lie at the row */
    walk_margin(&walk, (struct cursor){-1, later - 1, request->first + tick});
    struct cursor cursor = {1, later, request->first};
    int rows = walk_rows(&walk, &cursor);
    walk_margin(&walk, cursor);
    return lay_out(&walk, rows);
}

struct table table_of_rounds(const struct table_request *request)
{
    struct walk walk = walk_new(request);
    struct cursor cursor = {-1, (ptrdiff_t)request->samples.count - 1, INFINITY};
    while (cursor.next >= 0 && walk.groups->len < (unsigned)request->most_steps)
        take(&walk, &cursor, peek(&walk, &cursor, walk.width, INFINITY));
    return lay_out(&walk, 0);
}

void table_clear(struct table *table)
{
    g_free(table->step);
    g_free(table->cells);
    g_free(table->normals);
}
