#include "part.h"

#include "sonde/base/memory.h"

enum { ARRAYS = 5, PAGE_READINGS = 4096, PART_READINGS = 1 << 19 };

const char *const cell_column_names[CELL_COLUMNS] = {"mean",     "sd",    "lower", "upper",
                                                     "measured", "value", "filled"};

bool cell_column_parse(const char *name, enum cell_column *column, GError **error)
{
    for (*column = 0; *column < CELL_COLUMNS; ++*column)
        if (g_str_equal(name, cell_column_names[*column]))
            return true;
    return fail(error, SONDE_ERROR_INVALID,
                "wide must be mean, sd, lower, upper, measured, value or filled, not '%.40s'",
                name);
}

void part_clear(struct part *part)
{
    g_free(part->mean);
    *part = (struct part){0};
}

/* Of two readings equally near, the later arrival counts. `distance` is that of each cell's. */
static void place(struct part *part, const struct grid *grid, const int *column,
                  const struct reading *reading, double *distance)
{
    double steps = (reading->time - grid->first) / grid->step, nearest = floor(steps + 0.5);
    double row = nearest - (double)part->first;
    if (row < 0 || row >= part->rows || column[reading->node] < 0)
        return;
    size_t cell = (size_t)row * grid->node_count + column[reading->node];
    if (isnan(part->value[cell]) || fabs(steps - nearest) <= distance[cell]) {
        part->value[cell] = reading->value;
        distance[cell] = fabs(steps - nearest);
    }
}

static bool find_values(struct part *part, const struct grid *grid, const struct past *past,
                        size_t page, GError **error)
{
    size_t bytes = grid->graph->node_count * sizeof(int), seen = 0;
    g_autofree int *column = memset(g_malloc(bytes), -1, bytes);
    for (int k = 0; k < grid->node_count; k++)
        column[grid->nodes[k]] = k;
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(struct reading));
    double origin = grid_time(grid, part->first), after = origin - 0.51 * grid->step;
    for (;; seen += page) {
        if (!past->readings(past->data, after, true, page, g_array_set_size(readings, 0), error))
            return false;
        double latest = after;
        for (unsigned k = 0; k < readings->len; k++) {
            const struct reading *reading = &g_array_index(readings, struct reading, k);
            place(part, grid, column, reading, part->sd); /* which is not in use yet */
            latest = fmax(latest, reading->time);
        }
        double whole_rows = floor((latest - origin) / grid->step + 0.49);
        if (readings->len < page || whole_rows >= part->rows)
            return true;
        if (seen >= PART_READINGS && whole_rows >= 1) {
            part->rows = (int)whole_rows;
            return true;
        }
        /* The page may end inside a round, which is then read again unless it was all. */
        after = nextafter(latest, -INFINITY) > after ? nextafter(latest, -INFINITY) : latest;
    }
}

bool part_begin(struct part *part, const struct grid *grid, const struct past *past, int64_t first,
                int most, GError **error)
{
    part_clear(part);
    int rows = (int)MIN(most, grid->rows - first);
    size_t cells = (size_t)rows * grid->node_count;
    size_t page = MAX(PAGE_READINGS, 2 * grid->graph->node_count);
    if (!memory_claim(cells * ARRAYS * sizeof(double) + 2 * page * sizeof(struct reading), error))
        return false;
    double *block = g_new(double, ARRAYS *cells);
    *part = (struct part){
        first, rows, block, block + cells, block + 2 * cells, block + 3 * cells, block + 4 * cells};
    for (size_t k = 0; k < ARRAYS * cells; k++)
        block[k] = NAN;
    return find_values(part, grid, past, page, error);
}

bool part_fill(struct part *part, const struct grid *grid, const struct record_source *source,
               GError **error)
{
    struct rows rows = {grid_time(grid, part->first),
                        grid->step,
                        part->rows,
                        grid->node_count,
                        grid->nodes,
                        {part->mean, part->sd, .lower = part->lower, .upper = part->upper}};
    return source->fill(source->data, &rows, error);
}

/* At the fourth significant digit of `doubt`, and to at most twelve of its own. */
static double rounded(double value, double doubt)
{
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    size_t decimals = 0;
    doubt = fmax(doubt, 1e-8 * fabs(value));
    while (decimals < G_N_ELEMENTS(powers) && doubt * powers[decimals] < 1000)
        decimals++;
    return decimals < G_N_ELEMENTS(powers) ? rint(value * powers[decimals]) / powers[decimals]
                                           : value;
}

double part_number(const struct part *part, enum cell_column column, size_t cell)
{
    double value = part->value[cell];
    if (column == CELL_MEASURED)
        return !isnan(value);
    if (column == CELL_VALUE || (column == CELL_FILLED && !isnan(value)))
        return value;
    if (column == CELL_SD)
        return rounded(part->sd[cell], part->sd[cell]);
    const double *estimates = column == CELL_LOWER   ? part->lower
                              : column == CELL_UPPER ? part->upper
                                                     : part->mean;
    return rounded(estimates[cell],
                   fmax(part->sd[cell], fabs(part->upper[cell] - part->lower[cell]) / 4));
}
