/* From a table as recorded to a problem that the learners can take. */
#include "methods.h"

#include "sonde/linalg/linalg.h"

#include <cblas.h>

enum { LEAST_VALUES = 2, NAMES_SHOWN = 5 };

void problem_clear(struct problem *problem)
{
    g_free(problem->x);
    g_free(problem->gap);
    g_free(problem->node);
    g_free(problem->twin);
    if (problem->generator)
        g_rand_free(problem->generator);
}

static double cell(const struct signals *signals, size_t row, size_t node)
{
    return signals->values[row * signals->nodes + node];
}

/* Rows with two values or more, thinned evenly to the limit. Returns their count. */
static int choose_rows(const struct signals *signals, int *rows, struct learned *report)
{
    int count = 0;
    for (int t = 0; t < signals->count; t++) {
        int present = 0;
        for (int i = 0; i < signals->nodes; i++)
            present += isfinite(cell(signals, t, i));
        if (present >= LEAST_VALUES)
            rows[count++] = t;
    }
    if (count <= LEARN_MAX_SIGNALS)
        return count;
    for (int64_t t = 0; t < LEARN_MAX_SIGNALS; t++)
        rows[t] = rows[t * count / LEARN_MAX_SIGNALS];
    note(report, "used %d evenly spaced rows of the %d", LEARN_MAX_SIGNALS, count);
    return LEARN_MAX_SIGNALS;
}

static bool varies(const struct signals *signals, int m, const int *rows, int node)
{
    double first = NAN;
    for (int t = 0; t < m; t++) {
        double value = cell(signals, rows[t], node);
        if (isfinite(value) && !isnan(first) && value != first)
            return true;
        first = isfinite(value) ? value : first;
    }
    return false;
}

/* True if the node has the other's value wherever it has one of its own. */
static bool repeats(const struct signals *signals, int m, const int *rows, int node, int other)
{
    for (int t = 0; t < m; t++) {
        double value = cell(signals, rows[t], node);
        if (isfinite(value) && value != cell(signals, rows[t], other))
            return false;
    }
    return true;
}

/* "3 nodes (a, b, c) <what>" */
static void note_nodes(struct learned *report, const GPtrArray *names, const char *what)
{
    if (names->len == 0)
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    note(report, "%s: %u node%s (%s%s)", what, names->len, names->len == 1 ? "" : "s", list->str,
         names->len > NAMES_SHOWN ? ", ..." : "");
}

static void choose_nodes(struct problem *problem, const struct signals *signals, const int *rows,
                         const char *const *names, struct learned *report)
{
    g_autoptr(GPtrArray) still = g_ptr_array_new();
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    problem->node = g_new0(int, signals->nodes);
    problem->twin = g_new0(int, signals->nodes);
    for (int i = 0; i < signals->nodes; i++) {
        problem->twin[i] = -1;
        bool silent = !varies(signals, problem->m, rows, i);
        for (int k = 0; k < problem->n && !silent && problem->twin[i] < 0; k++)
            if (repeats(signals, problem->m, rows, i, problem->node[k]))
                problem->twin[i] = problem->node[k];
        if (silent || problem->twin[i] >= 0)
            g_ptr_array_add(silent ? still : copies, (char *)names[i]);
        else
            problem->node[problem->n++] = i;
    }
    note_nodes(report, still, "empty or constant, so left without edges");
    note_nodes(report, copies, "a copy of another node, so joined to that one alone");
}

/* Copies the chosen cells, at most 1 in size so that no square overflows. Returns the gap count. */
static size_t copy_cells(struct problem *problem, const struct signals *signals, const int *rows)
{
    size_t n = problem->n, cells = n * problem->m, gaps = 0;
    problem->x = linalg_zeros(n, problem->m);
    problem->gap = g_new0(bool, cells);
    for (size_t k = 0; k < cells; k++) {
        double value = cell(signals, rows[k / n], problem->node[k % n]);
        problem->gap[k] = !isfinite(value);
        problem->x[k] = problem->gap[k] ? 0 : value;
        problem->unit = fmax(problem->unit, fabs(problem->x[k]));
        gaps += problem->gap[k];
    }
    for (size_t k = 0; k < cells; k++)
        problem->x[k] /= problem->unit;
    return gaps;
}

struct column {
    double count, mean, sd;
};

static struct column describe(const struct problem *problem, size_t node)
{
    size_t n = problem->n, cells = n * problem->m;
    struct column column = {0};
    for (size_t k = node; k < cells; k += n) {
        column.count += !problem->gap[k];
        column.mean += problem->x[k];
    }
    column.mean /= column.count;
    for (size_t k = node; k < cells; k += n)
        column.sd = problem->gap[k] ? column.sd : hypot(column.sd, problem->x[k] - column.mean);
    column.sd = fmax(column.sd / sqrt(column.count), DBL_MIN);
    return column;
}

/* Without offsets the squared t statistics are near 1, and they move together as the nodes do. */
static bool has_offsets(int n, const struct column *columns)
{
    double sum = 0, largest = 0;
    for (int i = 0; i < n; i++) {
        double t2 = pow(columns[i].mean / columns[i].sd, 2) * (columns[i].count - 1);
        sum += t2;
        largest = fmax(largest, t2);
    }
    return sum > 4 * n || largest > 30;
}

/* Diffusion leaves a hub quieter than a leaf, but not by this much. */
static bool has_mixed_scales(int n, const struct column *columns)
{
    g_autofree double *sd = g_new0(double, n);
    for (int i = 0; i < n; i++)
        sd[i] = columns[i].sd;
    double median = linalg_quantile(n, sd, 0.5);
    return sd[n - 1] > 6 * median || sd[0] < median / 12;
}

static bool decide(enum learn_choice choice, bool evidence)
{
    return choice == LEARN_AUTO ? evidence : choice == LEARN_YES;
}

static void centre_and_scale(struct problem *problem, size_t gaps, struct learned *report)
{
    size_t n = problem->n, cells = n * problem->m;
    g_autofree struct column *columns = g_new0(struct column, n);
    for (size_t i = 0; i < n; i++)
        columns[i] = describe(problem, i);
    bool standardise = decide(problem->options->standardise, has_mixed_scales(problem->n, columns));
    problem->centred = decide(problem->options->centre, has_offsets(problem->n, columns));
    if (problem->centred)
        note(report, "each node's offset was removed");
    if (standardise)
        note(report, "each node was scaled to the same spread");

    for (size_t k = 0; k < cells; k++) {
        const struct column *column = &columns[k % n];
        if (problem->centred && !problem->gap[k])
            problem->x[k] -= column->mean;
        if (standardise)
            problem->x[k] /= column->sd;
    }
    double rms = cblas_dnrm2((int)cells, problem->x, 1) / sqrt((double)(cells - gaps));
    cblas_dscal((int)cells, 1 / rms, problem->x, 1);
    problem->unit = standardise ? rms : problem->unit * rms;
}

bool problem_prepare(struct problem *problem, const struct signals *signals,
                     const char *const *names, struct learned *report, GError **error)
{
    if (signals->nodes > LEARN_MAX_NODES)
        return fail(error, SONDE_ERROR_TOO_LARGE, "a graph is learned for at most %d nodes, not %d",
                    LEARN_MAX_NODES, signals->nodes);
    g_autofree int *rows = g_new0(int, signals->count + 1);
    report->signals_used = problem->m = choose_rows(signals, rows, report);
    if (problem->m < 3)
        return fail(error, SONDE_ERROR_INVALID,
                    "learning needs at least 3 times at which two or more nodes were read, and "
                    "there are %d",
                    problem->m);
    choose_nodes(problem, signals, rows, names, report);
    if (problem->n < 3)
        return fail(error, SONDE_ERROR_INVALID,
                    "learning needs at least 3 nodes whose values vary and differ from each "
                    "other's, and there are %d",
                    problem->n);
    if (problem->m < problem->n)
        note(report, "there are fewer rows (%d) than nodes (%d): expect some wrong edges",
             problem->m, problem->n);

    size_t gaps = copy_cells(problem, signals, rows);
    centre_and_scale(problem, gaps, report);
    if (gaps > 0)
        note(report, "%.3g%% of the values are missing, and were inferred along with the graph",
             100.0 * (double)gaps / problem->n / problem->m);
    else
        g_clear_pointer(&problem->gap, g_free);
    return true;
}
