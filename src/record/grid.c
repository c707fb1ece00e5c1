#include "sonde/record/grid.h"

#include "cadence.h"
#include "sonde/base/memory.h"
#include "sonde/formats/timestamp.h"

enum { LONE_STEP = 3600 }; /* seconds, where the readings show no cadence */

void grid_clear(struct grid *grid)
{
    g_clear_pointer(&grid->graph, graph_unref);
    g_clear_pointer(&grid->nodes, g_free);
}

static bool parse_time(const char *name, const char *text, GTimeZone *zone, double *time,
                       GError **error)
{
    *time = NAN;
    if (!text || timestamp_parse(text, zone, time, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

bool grid_request_parse(struct grid_request *request, const char *from, const char *to,
                        const char *step, GTimeZone *zone, GError **error)
{
    request->step = NAN;
    if (!parse_time("from", from, zone, &request->from, error) ||
        !parse_time("to", to, zone, &request->to, error))
        return false;
    if (step && !(duration_parse(step, &request->step) && request->step >= 1e-3 &&
                  request->step <= TIMESTAMP_LATEST))
        return fail(error, SONDE_ERROR_INVALID,
                    "step must be seconds, or a span such as 10m, 1h or 7d, from a millisecond to "
                    "200 years; not '%.40s'",
                    step);
    return !(request->to <= request->from) ||
           fail(error, SONDE_ERROR_INVALID, "to is exclusive, and must be after from");
}

bool grid_choose_nodes(struct grid *grid, struct graph *graph, const struct grid_request *request,
                       GError **error)
{
    grid_clear(grid);
    *grid = (struct grid){graph_ref(graph), .nodes = g_new(int, graph->node_count)};
    if (!request->nodes) {
        for (; grid->node_count < graph->node_count; grid->node_count++)
            grid->nodes[grid->node_count] = grid->node_count;
        return true;
    }
    bool one = graph_find(graph, request->nodes) >= 0; /* an id may have a comma */
    g_auto(GStrv) ids = g_strsplit(request->nodes, ",", one ? 1 : -1);
    g_autofree bool *taken = g_new0(bool, graph->node_count);
    for (char **id = ids; *id; id++) {
        int node = graph_find(graph, *id);
        if (node < 0)
            return fail(error, SONDE_ERROR_NOT_FOUND, "there is no node '%s'", *id);
        if (!taken[node])
            grid->nodes[grid->node_count++] = node;
        taken[node] = true;
    }
    return grid->node_count > 0 || fail(error, SONDE_ERROR_INVALID, "node names no node");
}

bool grid_check_size(const struct grid *grid, const struct grid_request *request, double rows,
                     GError **error)
{
    enum { LEAST_COST = 10 }; /* in cells, of a row: its other nodes are smoothed all the same */
    int64_t most_rows = request->most_cells / MAX(grid->node_count, LEAST_COST);
    if (!(rows > (double)most_rows))
        return true;
    return fail(error, SONDE_ERROR_TOO_LARGE,
                "that is %.0f times, and a record of %d %s has at most %" G_GINT64_FORMAT
                "; take a longer step%s or a shorter range%s%s",
                rows, grid->node_count, grid->node_count == 1 ? "node" : "nodes", most_rows,
                grid->node_count > LEAST_COST ? ", fewer nodes" : "",
                request->larger_form ? ", or ask for " : "", request->larger_form ?: "");
}

struct extent {
    double first, last;
    struct cadence cadence;
};

/* Widens the extent by one quantity. Its cadence is that of its latest readings. */
static bool survey(const struct past *past, int node_count, bool wants_cadence,
                   struct extent *extent, GError **error)
{
    enum { BYTES_A_READING = 3 * sizeof(struct reading) };
    size_t most = wants_cadence ? CLAMP(8 * node_count, 4096, MODEL_MAX_HISTORY) : 1;
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(struct reading));
    if (!memory_claim(most * BYTES_A_READING, error) ||
        !past->readings(past->data, -INFINITY, true, 1, readings, error))
        return false;
    if (readings->len == 0)
        return true;
    extent->first = fmin(extent->first, g_array_index(readings, struct reading, 0).time);
    if (!past->readings(past->data, INFINITY, false, most, g_array_set_size(readings, 0), error))
        return false;
    g_array_sort(readings, reading_order);
    const struct reading *latest = (const struct reading *)readings->data;
    struct cadence cadence = cadence_of(node_count, latest, readings->len);
    extent->last = fmax(extent->last, readings->len ? latest[readings->len - 1].time : NAN);
    if (cadence.step < extent->cadence.step)
        extent->cadence = cadence;
    return true;
}

bool grid_choose_times(struct grid *grid, const struct grid_request *request,
                       const struct past *pasts, int count, GError **error)
{
    struct extent extent = {INFINITY, -INFINITY, {INFINITY}};
    for (int k = 0; k < count; k++)
        if (!survey(&pasts[k], grid->graph->node_count, isnan(request->from + request->step),
                    &extent, error))
            return false;
    if (extent.first > extent.last)
        return fail(error, SONDE_ERROR_CONFLICT,
                    "there is no record yet, as no reading is in the map");
    struct cadence usual =
        isinf(extent.cadence.step) ? (struct cadence){LONE_STEP, extent.first} : extent.cadence;
    grid->step = isnan(request->step) ? usual.step : request->step;
    grid->first = request->from;
    if (isnan(grid->first)) { /* the usual time nearest the first reading, if that is in its row */
        double off = remainder(extent.first - usual.phase, usual.step);
        grid->first = extent.first - (2 * fabs(off) < grid->step ? off : 0);
    }
    double to = request->to; /* which rounding must not let in */
    double slack = 4 * DBL_EPSILON * fmax(fabs(to), fabs(grid->first));
    double rows = isnan(to)          ? floor((extent.last - grid->first) / grid->step + 0.5) + 1
                  : to > grid->first ? fmax(ceil((to - grid->first - slack) / grid->step), 1)
                                     : 0;
    if (isnan(to))
        rows = fmin(rows, ceil((TIMESTAMP_LATEST - grid->first) / grid->step));
    if (rows < 1) {
        char edge[TIMESTAMP_SIZE];
        timestamp_format(isnan(to) ? extent.last : extent.first, edge);
        return fail(error, SONDE_ERROR_INVALID, "the readings %s at %s, so give %s as well",
                    isnan(to) ? "end" : "begin", edge, isnan(to) ? "to" : "from");
    }
    if (!grid_check_size(grid, request, rows, error))
        return false;
    grid->rows = (int64_t)rows;
    return true;
}

/* To the microsecond, so that a step of 0.1 s prints as it was typed. */
double grid_time(const struct grid *grid, int64_t row)
{
    double time = grid->first + (double)row * grid->step, whole = floor(time);
    return whole + round((time - whole) * 1e6) / 1e6;
}
