/* Source location from a session's stored readings. */
#include "sonde/runtime/learning.h"
#include "sonde/study/study.h"

enum { SWEEPS_READ = 50, MOST_READINGS = 500000 };

struct glance {
    int64_t session;
    struct graph **graph;
};

static bool take_graph(struct session *session, void *data, GError **error G_GNUC_UNUSED)
{
    struct glance *glance = data;
    glance->session = session_row(session);
    *glance->graph = graph_ref(session_graph(session));
    return true;
}

/* Each node's latest value in the window, or NAN. */
static double *signal_of(int n, const GArray *history, const struct sources_request *request)
{
    double *values = g_new(double, n);
    g_autofree double *sums = g_new0(double, n);
    g_autofree double *counts = g_new0(double, n);
    for (int i = 0; i < n; i++)
        values[i] = NAN;
    for (unsigned k = 0; k < history->len; k++) {
        const struct reading *reading = &g_array_index(history, struct reading, k);
        if (request->time - reading->time < request->window) {
            values[reading->node] = reading->value;
        } else {
            sums[reading->node] += reading->value;
            counts[reading->node]++;
        }
    }
    for (int i = 0; request->departures && i < n; i++)
        values[i] = counts[i] > 0 ? values[i] - sums[i] / counts[i] : NAN;
    return values;
}

struct location *sources_locate(struct runtime *runtime, const char *session,
                                struct sources_request *request, struct graph **graph,
                                GError **error)
{
    struct glance glance = {.graph = graph};
    if (!runtime_call(runtime, session, TASK_LOADED, take_graph, &glance, error))
        return NULL;
    int n = (*graph)->node_count;
    g_autoptr(GArray) history = g_array_new(false, false, sizeof(struct reading));
    struct db *db = store_begin_read(runtime_store(runtime));
    db_read_history(db, glance.session, *graph, INT64_MAX,
                    isnan(request->time) ? INFINITY : request->time,
                    MIN((size_t)n * SWEEPS_READ, MOST_READINGS), history);
    if (!store_end_read(db, error))
        return NULL;
    if (isnan(request->time) && history->len > 0)
        request->time = g_array_index(history, struct reading, history->len - 1).time;
    if (isnan(request->window))
        request->window = sweep_seconds(n, (const struct reading *)history->data, history->len);
    g_autofree double *values = signal_of(n, history, request);
    return locate_sources(*graph, values, &request->options, error);
}
