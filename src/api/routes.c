/* The route table. openapi/ describes each of these, and a test holds the two together. */
#include "handlers.h"
#include "sonde/api/exchange.h"

#define PAGING "limit", "cursor", "order"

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
    {"GET", "/healthz", HTTP_PUBLIC, 0, on_health},
    {"GET", "/readyz", HTTP_PUBLIC, 0, on_ready},
    {"GET", SESSION "/next", HTTP_ANY_TOKEN, 0, API_VIEW(get_next, "gateway", "count", "time")},
    {"POST", SESSION "/next", HTTP_GATEWAY, 16 * MIB, API_TASK(TASK_LOADED, post_next, NULL)},
    {"POST", SESSION "/readings", HTTP_GATEWAY, 1024 * MIB,
        API_TASK(TASK_LOADED, post_readings, "gateway", "next", "name", "dry_run", TABLE_PARAMETERS)},
    {"GET", SESSION "/plan", HTTP_ANY_TOKEN, 0,
        API_VIEW(get_plan, "target_sd", "readings_per_day", "node", "quantity", "mode",
                 "sample_interval")},
    {"GET", SESSION "/estimate", HTTP_VIEWER, 0,
        API_VIEW(get_estimate, "time", "threshold", "layout", "quantity")},

    {"GET", "/v1/sessions", HTTP_VIEWER, 0, list_sessions, HTTP_BLOCKING | HTTP_CHECKS_SESSIONS},
    {"PUT", SESSION, HTTP_ADMIN, GRAPH_BODY,
        API_GRAPH_TASK(TASK_NAME, put_session, "dry_run", GRAPH_FILE_PARAMETERS)},
    {"GET", SESSION, HTTP_VIEWER, 0, API_VIEW(get_session, "quantity")},
    {"PATCH", SESSION, HTTP_ADMIN, 64 * KIB, API_TASK(TASK_LOADED, patch_session, NULL)},
    {"DELETE", SESSION, HTTP_ADMIN, 0, API_TASK(TASK_EXISTING, delete_session, NULL)},

    {"GET", SESSION "/readings", HTTP_VIEWER, 0,
        API_READ(list_readings, PAGING, "sort", "node", "from", "to", "status", "quantity",
                 "min_value", "max_value", "min_surprise")},
    {"GET", SESSION "/latest", HTTP_VIEWER, 0, API_READ(list_latest, "time", "quantity")},
    {"DELETE", SESSION "/readings/{reading...}", HTTP_ADMIN, 0, delete_reading, HTTP_BLOCKING},
    {"POST", SESSION "/retract", HTTP_ADMIN, 64 * KIB, post_retract, HTTP_BLOCKING},
    {"POST", SESSION "/restore", HTTP_ADMIN, 64 * KIB, post_restore, HTTP_BLOCKING},
    {"POST", SESSION "/accept", HTTP_ADMIN, 64 * KIB, post_accept, HTTP_BLOCKING},
    {"GET", SESSION "/imports", HTTP_VIEWER, 0, API_READ(list_imports, "limit", "cursor")},
    {"DELETE", SESSION "/imports/{import}", HTTP_ADMIN, 0, delete_import, HTTP_BLOCKING},
    {"GET", SESSION "/trace", HTTP_VIEWER, 0,
        API_READ(get_trace, "points", "cursor", "until", "quantity")},
    {"GET", SESSION "/rejects", HTTP_VIEWER, 0, API_READ(list_rejects, "limit", "cursor")},
    {"GET", SESSION "/events", HTTP_VIEWER, 0, API_READ(list_events, "limit", "cursor")},
    {"GET", SESSION "/snapshots", HTTP_VIEWER, 0, API_READ(list_snapshots, PAGING, "quantity")},
    {"POST", SESSION "/snapshots", HTTP_ADMIN, KIB,
        API_TASK(TASK_LOADED, post_snapshot, "quantity")},
    {"GET", SESSION "/snapshots/{number}", HTTP_VIEWER, 0, API_READ(get_snapshot, "layout")},

    {"GET", "/v1/alerts", HTTP_VIEWER, 0, list_alerts, HTTP_BLOCKING | HTTP_CHECKS_SESSIONS},
    {"GET", SESSION "/alerts", HTTP_VIEWER, 0, list_alerts, HTTP_BLOCKING},

    {"GET", SESSION "/nodes", HTTP_VIEWER, 0, API_VIEW(get_nodes, "node", "quantity")},
    {"PATCH", SESSION "/nodes", HTTP_ADMIN, 64 * MIB, API_TASK(TASK_LOADED, patch_nodes, NULL)},
    {"GET", SESSION "/gateways", HTTP_VIEWER, 0, API_VIEW(get_gateways, NULL)},
    {"PUT", SESSION "/gateways/{gateway...}", HTTP_ADMIN, 16 * MIB,
        API_TASK(TASK_LOADED, put_gateway, NULL)},
    {"DELETE", SESSION "/gateways/{gateway...}", HTTP_ADMIN, 0,
        API_TASK(TASK_LOADED, delete_gateway, NULL)},
    {"GET", SESSION "/graph", HTTP_VIEWER, 0, API_READ(get_graph, "version")},
    {"PUT", SESSION "/graph", HTTP_ADMIN, GRAPH_BODY,
        API_GRAPH_TASK(TASK_LOADED, put_graph, NULL)},
    {"PATCH", SESSION "/graph", HTTP_ADMIN, GRAPH_BODY,
        API_GRAPH_TASK(TASK_LOADED, patch_graph, NULL)},
    {"GET", SESSION "/graph/versions", HTTP_VIEWER, 0, API_READ(list_graph_versions, NULL)},
    {"POST", SESSION "/graph/rollback", HTTP_ADMIN, KIB,
        API_TASK(TASK_LOADED, post_rollback, NULL)},
    {NULL},
};
// clang-format on
