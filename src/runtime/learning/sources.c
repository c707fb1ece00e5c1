/* Source location from a session's stored readings. */
#include "sonde/base/memory.h"
#include "sonde/runtime/learning.h"
#include "sonde/study/study.h"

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

struct location *sources_locate(struct runtime *runtime, const char *session,
                                struct sources_request *request, struct graph **graph,
                                GError **error)
{
    struct glance glance = {.graph = graph};
    if (!runtime_call(runtime, session, TASK_LOADED, take_graph, &glance, error))
        return NULL;
    enum { FIXED = 16 << 20, A_READING = 150, A_NODE = 400, AN_EDGE = 64 }; /* bytes */
    int n = (*graph)->node_count;
    size_t most = MIN((size_t)n * LOCATE_RECORD_SWEEPS, LOCATE_RECORD_READINGS);
    if (!memory_claim(FIXED + most * A_READING + (size_t)n * A_NODE +
                          (size_t)(*graph)->edge_count * AN_EDGE,
                      error))
        return NULL;
    g_autoptr(GArray) history = g_array_new(false, false, sizeof(struct reading));
    struct db *db = store_begin_read(runtime_store(runtime));
    db_read_history(db, glance.session, request->quantity, *graph, INT64_MAX,
                    isnan(request->time) ? INFINITY : request->time, most, history);
    if (!store_end_read(db, error))
        return NULL;
    unsigned early = 0;
    while (early < history->len &&
           g_array_index(history, struct reading, early).time < request->from)
        early++;
    g_array_remove_range(history, 0, early);
    if (isnan(request->time) && history->len > 0)
        request->time = g_array_index(history, struct reading, history->len - 1).time;
    if (isnan(request->window))
        request->window = sweep_seconds(n, (const struct reading *)history->data, history->len);
    g_autofree struct measurement *readings = g_new(struct measurement, history->len);
    for (unsigned k = 0; k < history->len; k++) {
        const struct reading *reading = &g_array_index(history, struct reading, k);
        readings[k] = (struct measurement){reading->node, reading->time, reading->value};
    }
    struct field_record record = {readings, history->len, request->time, request->window};
    return locate_sources(*graph, &record, &request->options, error);
}
