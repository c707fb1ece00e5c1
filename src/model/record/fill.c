#include "fill.h"

#include "../bands.h"
#include "../constants.h"
#include "hearing.h"
#include "sonde/graph/moves.h"
#include "sonde/linalg/linalg.h"

enum {
    MOST_STEPS = 512,      /* from the first row to the last, */
    TAPE_BYTES = 24 << 20, /* and what the way forward may keep of them */
    MOST_CELLS = 1 << 19,
    MARGIN_ROUNDS = 256,
    MARGIN_READINGS = 1 << 16,
    ENOUGH_CELLS = 6, /* of a target in a margin, where there are many patches to smooth */
};

static size_t step_bytes(const struct basis *basis)
{
    int members = MIN(basis->sites->node_count, WHOLE_SITES);
    return sizeof(double) * tape_step_size(members, system_size(basis->prior, members), false);
}

static int most_steps(const struct basis *basis)
{
    int most = (int)MIN(MOST_STEPS, TAPE_BYTES / step_bytes(basis));
    return CLAMP(MOST_CELLS / basis->sites->node_count, 1, most);
}

static int steps_a_doubling(const struct basis *basis)
{
    return basis->sites->node_count <= WHOLE_SITES ? 6 : basis->prior->kernels->dense ? 3 : 2;
}

size_t fill_readings_between(const struct basis *basis)
{
    return (size_t)most_steps(basis) * basis->sites->node_count;
}

size_t fill_readings_beside(const struct basis *basis)
{
    size_t n = basis->sites->node_count;
    return MAX(MIN(MARGIN_ROUNDS * n, MARGIN_READINGS), 2 * n);
}

size_t fill_bytes(const struct basis *basis, int rows, size_t stored)
{
    enum { BYTES_A_SITE = 1024, MARGIN_STEPS = 18, TRANSITIONS = 96, SCRATCH = 16 };
    size_t n = basis->sites->node_count, members = MIN(n, WHOLE_SITES);
    size_t size = system_size(basis->prior, (int)members);
    size_t steps =
        (rows > 1 ? most_steps(basis) : 1) + (size_t)MARGIN_STEPS * steps_a_doubling(basis);
    size_t readings =
        (rows > 1 ? fill_readings_between(basis) : 0) + 2 * fill_readings_beside(basis);
    return MIN(readings, stored) * BYTES_A_SAMPLE +
           n * (BYTES_A_SITE + steps * (sizeof(struct cell) + sizeof(double))) +
           steps * step_bytes(basis) +
           sizeof(double) *
               (steps * SCRATCH * members + size * size * (basis->learned ? TRANSITIONS : SCRATCH));
}

/* A direction is unwrapped to the turn on which the prior was fitted. */
static void unwrap_samples(const struct basis *basis, GArray *samples)
{
    const struct parameters *parameters = &basis->prior->parameters;
    struct sample *all = (struct sample *)samples->data;
    double period = basis->bounds.period, departure = 0;
    series_unwrap(samples, period, NAN);
    for (unsigned k = 0; k < samples->len; k++)
        departure += parameters->unit * standardise(parameters, basis->prior->climatology, &all[k]);
    for (unsigned k = 0; k < samples->len; k++)
        all[k].value -= period * round(departure / samples->len / period);
}

static int band_order(const void *a, const void *b)
{
    const struct band *x = a, *y = b;
    return x->node != y->node ? x->node - y->node : (x->from > y->from) - (x->from < y->from);
}

struct table_request basis_request(const struct basis *basis, GArray *samples, double complete_from,
                                   GArray *bands)
{
    if (basis->bounds.period > 0)
        unwrap_samples(basis, samples);
    struct band *band = (struct band *)bands->data;
    for (unsigned b = 0; b < bands->len; b++)
        band[b].node = graph_site_at(basis->graph, band[b].node, band[b].from);
    g_array_sort(bands, band_order);
    series_of(samples);
    hearing_cut_outages(&(struct hearing){basis->patience, complete_from, basis->now}, samples,
                        bands);
    hearing_cut_backlogs(basis->sites->node_count, samples, bands);
    return (struct table_request){basis->prior,
                                  basis->deviation,
                                  {(struct sample *)samples->data, samples->len},
                                  band,
                                  bands->len,
                                  basis->now,
                                  .period = basis->bounds.period,
                                  .complete_until = INFINITY,
                                  .most_steps = most_steps(basis),
                                  .steps_a_doubling = steps_a_doubling(basis)};
}

struct filling {
    const struct basis *basis;
    const struct harvest *harvest;
    struct patches patches;
    int first_step, last_step; /* that have a row */
};

/* From a step with a row, the last step that way at which a target still has few cells. */
static int margin_end(const struct filling *f, const struct patch *patch, int from, int way)
{
    const struct table *table = f->patches.table;
    double cells[WHOLE_SITES] = {0};
    int end = from;
    for (int t = from + way; t >= 0 && t < table->steps; t += way)
        for (int i = 0; i < patch->targets; i++) {
            const struct cell *cell = &table->cells[(size_t)t * table->sites + patch->site[i]];
            if (f->patches.count == 1 || (cells[i] < ENOUGH_CELLS && !isnan(cell->low)))
                end = t;
            cells[i] += cell_is_reading(cell) + cell_is_band(cell) / 2.0;
        }
    /* Targets that are seldom read lean on the others, however far back that takes. */
    for (int i = 0, few = 0; i < patch->targets; i++)
        if ((few += cells[i] < ENOUGH_CELLS) > patch->targets / 2)
            return way > 0 ? table->steps - 1 : 0;
    return end;
}

static void fill_patch(struct filling *f, int index, struct tape *tape)
{
    const struct basis *basis = f->basis;
    struct patch patch = patch_begin(&f->patches, index);
    bool wanted = false;
    for (int i = 0; i < patch.targets; i++)
        wanted |= f->harvest->wanted[patch.site[i]];
    if (!wanted)
        return;
    int first = margin_end(f, &patch, f->first_step, -1);
    int steps = margin_end(f, &patch, f->last_step, 1) - first + 1;
    patch_surround(&f->patches, index, first, steps, &patch);
    g_autoptr(System) own = basis->learned ? NULL : patch_system(&f->patches, &patch, true);
    const struct system *system = basis->learned ? basis->learned : own;
    g_auto(Course) course = patch_course(&f->patches, &patch, first, steps);
    course.loss = basis->loss;
    course.turn = basis->bounds.period / basis->deviation;
    /* A learned system was fitted under scales that had nearly settled. */
    for (int rescalings = basis->learned ? 2 : 1; rescalings > 0; rescalings--) {
        kalman_smooth(system, &course, tape, false, NULL);
        course_rescale(&course, NULL);
    }
    if (f->harvest->last_state)
        course.last_state = g_new(double, (size_t)system->size *(system->size + 1));
    kalman_smooth(system, &course, tape, true, NULL);
    g_autofree struct depth *depths = depths_of(&course);
    f->harvest->take(f->harvest->data,
                     &(struct smoothed){basis, f->patches.table, &patch, system, &course, depths});
}

int fill_patches(const struct basis *basis, const struct table_request *request,
                 const struct harvest *harvest, struct tape *tape)
{
    g_auto(Table) table = table_of_rows(request);
    struct filling f = {basis, harvest, patches_new(basis->prior, basis->sites, &table)};
    for (int t = 0; t < table.steps; t++) {
        f.first_step = table.step[t].row == 0 ? t : f.first_step;
        f.last_step = table.step[t].row >= 0 ? t : f.last_step;
    }
    for (int index = 0; index < f.patches.count; index++)
        fill_patch(&f, index, tape);
    patches_clear(&f.patches);
    return table.rows;
}

/* ---- Findings ---- */

struct finding finding_new(double normal, double deviation, double mean, double variance,
                           double noise)
{
    return (struct finding){normal + deviation * mean,
                            deviation * sqrt(variance + DBL_EPSILON * noise),
                            deviation * sqrt(variance + noise), .depth.gap = GAP_BLACKOUT};
}

struct finding finding_of(const struct smoothed *smoothed, size_t step, size_t target)
{
    const struct course *course = smoothed->course;
    const struct table *table = smoothed->table;
    const struct cell *cell = &course->cells[step * course->members + target];
    size_t at = step * course->targets + target;
    double deviation = smoothed->basis->deviation;
    double normal = table->normals[(course->step + step - table->step) * table->sites +
                                   smoothed->patch->site[target]];
    struct finding finding = finding_new(normal, deviation, course->mean[at], course->variance[at],
                                         course->scale[step] * smoothed->system->noise[target]);
    finding.site = smoothed->patch->site[target];
    finding.depth = smoothed->depths[at];
    if (cell_is_band(cell))
        finding.silence =
            (struct silence){normal + deviation * cell->low, normal + deviation * cell->high,
                             course->loss, cell->heading * fmax(table->persistence, 0)};
    return finding;
}

/* What staleness adds to the field's deviation, which is `fresh`. The study's stretch and learned
 * dynamics have found a part of that, so no more is widened than the prior's change over the gap.
 */
static double stale_sd(const struct basis *basis, const struct finding *finding, double fresh)
{
    const struct prior *prior = basis->prior;
    struct remoteness gap = finding->depth.remoteness;
    double scale = basis->deviation / prior->parameters.unit, factor[TEMPORAL_COUNT];
    double widening = staleness_widening(&prior->parameters.staleness, gap, scale * scale,
                                         basis->calibrated_wait);
    if (widening == 1)
        return 0;
    prior_change_factors(prior, isfinite(gap.own) ? gap.own : gap.any, factor);
    double change = basis->deviation * sqrt(prior_variance(prior, finding->site, factor));
    double widened = fmin(fmin(finding->field_sd, fresh), change);
    return sqrt(fmax(widening * widened * widened - fresh * fresh, 0));
}

void finding_write(const struct basis *basis, const struct finding *finding, const struct map *map,
                   size_t index)
{
    const struct gap_calibration *calibration = &basis->calibration[finding->depth.gap];
    const struct silence *silence = &finding->silence;
    double fresh = calibration->stretch * finding->field_sd;
    struct marginal field = {&basis->prior->parameters.warp, &basis->bounds, finding->centre, fresh,
                             fresh};
    struct marginal reading = {field.warp, field.bounds, field.centre,
                               calibration->stretch * finding->reading_sd};
    double stale = stale_sd(basis, finding, fresh);
    if (stale > 0) {
        field.deviation = hypot(field.deviation, stale);
        reading.deviation = hypot(reading.deviation, stale);
    }
    if (!(silence->low < silence->high)) {
        marginal_write(&field, &reading, calibration->reach, map, index);
        return;
    }
    if (basis->bounds.period > 0)
        reading.centre =
            silence->low + remainder(reading.centre - silence->low, basis->bounds.period);
    truncation_write(&reading, silence, map, index);
}

double finding_overlooks(const struct basis *basis, struct finding finding)
{
    double mean[2], sd[2];
    for (int k = 0; k < 2; k++) {
        finding_write(basis, &finding, &(struct map){.mean = &mean[k], .sd = &sd[k]}, 0);
        finding.silence = (struct silence){0};
    }
    double own = hypot(sd[0], shortest_way(mean[0] - mean[1], basis->bounds.period));
    return sqrt(fmax(own * own - sd[1] * sd[1], 0)) *
           warp_slope(&basis->prior->parameters.warp, mean[0]);
}

void finding_widen(struct finding *finding, double sd)
{
    finding->field_sd = hypot(finding->field_sd, sd);
    finding->reading_sd = hypot(finding->reading_sd, sd);
}

static void take_row(void *findings, const struct smoothed *smoothed)
{
    for (int t = 0; t < smoothed->course->steps; t++)
        for (int i = 0; i < smoothed->patch->targets && smoothed->course->step[t].row >= 0; i++)
            ((struct finding *)findings)[smoothed->patch->site[i]] = finding_of(smoothed, t, i);
}

void fill_findings(const struct basis *basis, struct table_request request, double time,
                   const bool *wanted, struct finding *findings, struct tape *tape)
{
    request.first = time;
    request.step = request.rows = 1;
    fill_patches(basis, &request, &(struct harvest){wanted, take_row, findings}, tape);
}

/* ---- Rows ---- */

struct writing {
    const struct rows *rows;
    int first_row;
    const int *column;        /* of each node in the rows, or -1 */
    const double *overlooked; /* at each site, now; NULL if no row lies beyond a silence */
};

static void write_rows(void *data, const struct smoothed *smoothed)
{
    const struct writing *w = data;
    const struct graph *graph = smoothed->basis->graph;
    for (int t = 0; t < smoothed->course->steps; t++) {
        const struct step *step = &smoothed->course->step[t];
        for (int i = 0; i < smoothed->patch->targets && step->row >= 0; i++) {
            int site = smoothed->patch->site[i], node = graph_node_of_site(graph, site);
            if (w->column[node] < 0 || graph_site_at(graph, node, step->time) != site)
                continue;
            struct finding finding = finding_of(smoothed, t, i);
            if (w->overlooked && step->time > smoothed->basis->now)
                finding_widen(&finding, w->overlooked[site]);
            finding_write(smoothed->basis, &finding, &w->rows->map,
                          (size_t)(w->first_row + step->row) * w->rows->node_count +
                              w->column[node]);
        }
    }
}

static double *overlooked_now(const struct basis *basis, const struct table_request *request,
                              const bool *wanted, struct tape *tape)
{
    unsigned sites = basis->sites->node_count;
    g_autofree struct finding *findings = g_new(struct finding, sites);
    fill_findings(basis, *request, basis->now, wanted, findings, tape);
    double *overlooked = g_new(double, sites);
    for (unsigned site = 0; site < sites; site++)
        overlooked[site] = wanted[site] ? finding_overlooks(basis, findings[site]) : 0;
    return overlooked;
}

int fill_rows(const struct basis *basis, struct table_request request, const struct rows *rows,
              int first, struct tape *tape)
{
    request.first = rows->first + first * rows->step;
    request.step = rows->step;
    request.rows = rows->count - first;
    size_t bytes = basis->graph->node_count * sizeof(int);
    g_autofree int *column = memset(g_malloc(bytes), -1, bytes);
    for (int k = 0; k < rows->node_count; k++)
        column[rows->nodes ? rows->nodes[k] : k] = k;
    g_autofree bool *wanted = g_new(bool, (unsigned)basis->sites->node_count);
    for (int site = 0; site < basis->sites->node_count; site++)
        wanted[site] = column[graph_node_of_site(basis->graph, site)] >= 0;
    /* With readings still to come, these rows end before now. */
    bool forecasts = request.band_count > 0 && isinf(request.complete_until) &&
                     rows->first + (rows->count - 1) * rows->step > basis->now;
    g_autofree double *overlooked =
        forecasts ? overlooked_now(basis, &request, wanted, tape) : NULL;
    struct writing writing = {rows, first, column, overlooked};
    return fill_patches(basis, &request, &(struct harvest){wanted, write_rows, &writing}, tape);
}
