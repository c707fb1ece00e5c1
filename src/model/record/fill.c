#include "fill.h"

#include "../constants.h"
#include "hearing.h"
#include "patch.h"
#include "sonde/graph/moves.h"
#include "sonde/linalg/linalg.h"
#include "truncation.h"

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
    const struct rows *rows;
    int first_row;
    int *column; /* of each node in the rows, or -1 */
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

static void write_cell(const struct filling *f, const struct system *system,
                       const struct course *course, size_t t, size_t member, int site, enum gap gap)
{
    const struct basis *basis = f->basis;
    const struct prior *prior = basis->prior;
    const struct gap_calibration *calibration = &basis->calibration[gap];
    const struct step *step = &course->step[t];
    int node = graph_node_of_site(basis->graph, site);
    if (f->column[node] < 0 || graph_site_at(basis->graph, node, step->time) != site)
        return;
    size_t index = (size_t)(f->first_row + step->row) * f->rows->node_count + f->column[node];
    double normal = prior->parameters.centre;
    if (prior->climatology)
        climatology_add(prior->climatology, step->time, site, 1, &normal);
    double variance = course->variance[t * course->targets + member];
    const struct cell *cell = &course->cells[t * course->members + member];
    /* Where there is a reading, the mean has taken up what the step's scale adds to the noise. */
    double noise = (cell_is_reading(cell) ? fmin(course->scale[t], 1) : course->scale[t]) *
                   system->noise[member];
    struct marginal field = {&prior->parameters.warp, &basis->bounds,
                             normal + basis->deviation * course->mean[t * course->targets + member],
                             calibration->stretch * basis->deviation *
                                 sqrt(variance + DBL_EPSILON * noise)};
    struct marginal reading = field;
    reading.deviation = calibration->stretch * basis->deviation * sqrt(variance + noise);
    if (!cell_is_band(cell)) {
        marginal_write(&field, &reading, calibration->reach, &f->rows->map, index);
        return;
    }
    double low = normal + basis->deviation * cell->low;
    if (basis->bounds.period > 0)
        reading.centre = low + remainder(reading.centre - low, basis->bounds.period);
    struct silence silence = {low, normal + basis->deviation * cell->high, basis->loss,
                              cell->heading * fmax(f->patches.table->persistence, 0)};
    truncation_write(&reading, &silence, &f->rows->map, index);
}

static void fill_patch(struct filling *f, int index, struct tape *tape)
{
    const struct basis *basis = f->basis;
    struct patch patch = patch_begin(&f->patches, index);
    bool wanted = false;
    for (int i = 0; i < patch.targets; i++)
        wanted |= f->column[graph_node_of_site(basis->graph, patch.site[i])] >= 0;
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
    kalman_smooth(system, &course, tape, true, NULL);
    g_autofree guint8 *gaps = gaps_of(&course);
    for (int t = 0; t < steps; t++)
        for (int i = 0; i < patch.targets && course.step[t].row >= 0; i++)
            write_cell(f, system, &course, t, i, patch.site[i],
                       gaps[(size_t)t * patch.targets + i]);
}

static int *rows_columns(const struct rows *rows, int node_count)
{
    size_t bytes = node_count * sizeof(int);
    int *column = memset(g_malloc(bytes), -1, bytes);
    for (int k = 0; k < rows->node_count; k++)
        column[rows->nodes ? rows->nodes[k] : k] = k;
    return column;
}

int fill_rows(const struct basis *basis, struct table_request request, const struct rows *rows,
              int first, struct tape *tape)
{
    request.first = rows->first + first * rows->step;
    request.step = rows->step;
    request.rows = rows->count - first;
    g_auto(Table) table = table_of_rows(&request);
    g_autofree int *column = rows_columns(rows, basis->graph->node_count);
    struct filling f = {basis, rows, first, column,
                        patches_new(basis->prior, basis->sites, &table)};
    for (int t = 0; t < table.steps; t++) {
        f.first_step = table.step[t].row == 0 ? t : f.first_step;
        f.last_step = table.step[t].row >= 0 ? t : f.last_step;
    }
    for (int index = 0; index < f.patches.count; index++)
        fill_patch(&f, index, tape);
    patches_clear(&f.patches);
    return table.rows;
}
