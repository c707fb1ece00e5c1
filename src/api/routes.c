/* The route table. openapi/ describes each of these, and a test holds the two together. */
#include "handlers.h"
#include "sonde/api/exchange.h"

#define NONE ((const char *const[]){NULL})
#define PAGING "limit", "cursor", "order"

/* Like API_TASK, but NAME runs as a task whose reply is cached, or on a read connection. */
#define VIEW(name, known)                                                                          \
    static void on_##name(struct http_request *request, void *runtime)                             \
    {                                                                                              \
        api_view(request, runtime, known, name);                                                   \
    }
#define READ(name, known)                                                                          \
    static void on_##name(struct http_request *request, void *runtime)                             \
    {                                                                                              \
        api_read(request, runtime, known, name);                                                   \
    }

// clang-format off
API_TASK(put_session,    TASK_NAME,     NAMES(GRAPH_FILE_PARAMETERS))
API_TASK(patch_session,  TASK_LOADED,   NONE)
API_TASK(delete_session, TASK_EXISTING, NONE)
API_TASK(post_next,      TASK_LOADED,   NONE)
API_TASK(post_readings,  TASK_LOADED,   NAMES("gateway", "next", TABLE_PARAMETERS))
API_TASK(delete_reading, TASK_LOADED,   NAMES("reason"))
API_TASK(post_retract,   TASK_LOADED,   NONE)
API_TASK(post_accept,    TASK_LOADED,   NONE)
API_TASK(post_snapshot,  TASK_LOADED,   NONE)
API_TASK(patch_nodes,    TASK_LOADED,   NONE)
API_TASK(put_gateway,    TASK_LOADED,   NONE)
API_TASK(delete_gateway, TASK_LOADED,   NONE)
API_TASK(put_graph,      TASK_LOADED,   NONE)
API_TASK(patch_graph,    TASK_LOADED,   NONE)
API_TASK(post_rollback,  TASK_LOADED,   NONE)

VIEW(get_session,  NONE)
VIEW(get_next,     NAMES("gateway", "count", "time"))
VIEW(get_plan,     NAMES("target_sd", "readings_per_day", "node"))
VIEW(get_estimate, NAMES("time", "threshold", "layout"))
VIEW(get_nodes,    NAMES("node"))
VIEW(get_gateways, NONE)

READ(list_readings,       NAMES(PAGING, "sort", "node", "from", "to", "status"))
READ(get_trace,           NAMES("points", "cursor", "until"))
READ(list_rejects,        NAMES("limit", "cursor"))
READ(list_events,         NAMES("limit", "cursor"))
READ(list_snapshots,      NAMES(PAGING))
READ(get_snapshot,        NAMES("layout"))
READ(get_graph,           NAMES("version"))
READ(list_graph_versions, NONE)
// clang-format on

static void on_health(struct http_request *request, void *runtime)
{
    static const char body[] = "{\"status\":\"ok\"}";
    (void)runtime;
    http_reply_bytes(request, 200, "application/json", g_bytes_new_static(body, sizeof body - 1));
}

/* A full disk does not count: a proxy would then send a session's requests to another shard, or
 * send none, and only a write can show that the disk has recovered. */
static void on_ready(struct http_request *request, void *runtime)
{
    if (runtime_is_stopping(runtime))
        http_reply_problem(request, 503, "the daemon is stopping", NULL);
    else
        on_health(request, runtime);
}

#define SESSION "/v1/sessions/{id}"
#define GRAPH_BODY (256 * MIB)

// clang-format off
const struct http_route api_routes[] = {
    {"GET",    "/healthz",                        HTTP_PUBLIC,    0,          on_health},
    {"GET",    "/readyz",                         HTTP_PUBLIC,    0,          on_ready},
    {"GET",    SESSION "/next",                   HTTP_ANY_TOKEN, 0,          on_get_next},
    {"POST",   SESSION "/next",                   HTTP_GATEWAY,   16 * MIB,   on_post_next},
    {"POST",   SESSION "/readings",               HTTP_GATEWAY,   1024 * MIB, on_post_readings},
    {"GET",    SESSION "/plan",                   HTTP_ANY_TOKEN, 0,          on_get_plan},
    {"GET",    SESSION "/estimate",               HTTP_VIEWER,    0,          on_get_estimate},

    {"GET",    "/v1/sessions",                    HTTP_VIEWER,    0,          list_sessions, HTTP_BLOCKING | HTTP_CHECKS_SESSIONS},
    {"PUT",    SESSION,                           HTTP_ADMIN,     GRAPH_BODY, on_put_session},
    {"GET",    SESSION,                           HTTP_VIEWER,    0,          on_get_session},
    {"PATCH",  SESSION,                           HTTP_ADMIN,     64 * KIB,   on_patch_session},
    {"DELETE", SESSION,                           HTTP_ADMIN,     0,          on_delete_session},

    {"GET",    SESSION "/readings",               HTTP_VIEWER,    0,          on_list_readings, HTTP_BLOCKING},
    {"DELETE", SESSION "/readings/{reading...}",  HTTP_ADMIN,     0,          on_delete_reading},
    {"POST",   SESSION "/retract",                HTTP_ADMIN,     64 * KIB,   on_post_retract},
    {"POST",   SESSION "/accept",                 HTTP_ADMIN,     64 * KIB,   on_post_accept},
    {"GET",    SESSION "/trace",                  HTTP_VIEWER,    0,          on_get_trace, HTTP_BLOCKING},
    {"GET",    SESSION "/rejects",                HTTP_VIEWER,    0,          on_list_rejects, HTTP_BLOCKING},
    {"GET",    SESSION "/events",                 HTTP_VIEWER,    0,          on_list_events, HTTP_BLOCKING},
    {"GET",    SESSION "/snapshots",              HTTP_VIEWER,    0,          on_list_snapshots, HTTP_BLOCKING},
    {"POST",   SESSION "/snapshots",              HTTP_ADMIN,     KIB,        on_post_snapshot},
    {"GET",    SESSION "/snapshots/{number}",     HTTP_VIEWER,    0,          on_get_snapshot, HTTP_BLOCKING},

    {"GET",    SESSION "/nodes",                  HTTP_VIEWER,    0,          on_get_nodes},
    {"PATCH",  SESSION "/nodes",                  HTTP_ADMIN,     64 * MIB,   on_patch_nodes},
    {"GET",    SESSION "/gateways",               HTTP_VIEWER,    0,          on_get_gateways},
    {"PUT",    SESSION "/gateways/{gateway...}",  HTTP_ADMIN,     16 * MIB,   on_put_gateway},
    {"DELETE", SESSION "/gateways/{gateway...}",  HTTP_ADMIN,     0,          on_delete_gateway},
    {"GET",    SESSION "/graph",                  HTTP_VIEWER,    0,          on_get_graph, HTTP_BLOCKING},
    {"PUT",    SESSION "/graph",                  HTTP_ADMIN,     GRAPH_BODY, on_put_graph},
    {"PATCH",  SESSION "/graph",                  HTTP_ADMIN,     GRAPH_BODY, on_patch_graph},
    {"GET",    SESSION "/graph/versions",         HTTP_VIEWER,    0,          on_list_graph_versions, HTTP_BLOCKING},
    {"POST",   SESSION "/graph/rollback",         HTTP_ADMIN,     KIB,        on_post_rollback},
    {NULL},
};
// clang-format on
