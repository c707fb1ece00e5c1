#include "handlers.h"

#define NONE ((const char *const[]){NULL})

/* InfluxDB's clients add parameters of their own, such as org, so none is refused. */
static void on_influx(struct http_request *request, void *runtime)
{
    const char *bucket = http_query(request, "bucket");
    GError *error = NULL;
    if (!bucket || !*bucket)
        http_reply_problem(request, 400, "bucket must name the session", NULL);
    else if (!http_may_use_session(request, bucket, &error))
        http_reply_error(request, error);
    else
        api_call_with(request, runtime, bucket, TASK_LOADED, post_influx, NULL, NULL);
}

/* Senders add their own parameters here too, such as ChirpStack's event. */
static void on_webhook(struct http_request *request, void *runtime)
{
    api_call(request, runtime, TASK_LOADED, post_webhook);
}

// clang-format off
API_TASK(get_estimate_csv,     TASK_LOADED, NAMES("time", "threshold"))
API_TASK(get_estimate_geojson, TASK_LOADED, NAMES("time", "threshold"))
API_TASK(get_nodes_csv,        TASK_LOADED, NONE)
API_TASK(get_edges_csv,        TASK_LOADED, NONE)
API_TASK(get_graphml,          TASK_LOADED, NONE)
API_TASK(get_trial,            TASK_LOADED, NAMES("count", "target_sd"))

#define SESSION "/v1/sessions/{id}"

const struct http_route exchange_routes[] = {
    {"POST", "/api/v2/write",              HTTP_GATEWAY, 32 * MIB, on_influx, HTTP_CHECKS_SESSIONS},
    {"POST", SESSION "/webhook",           HTTP_GATEWAY, 8 * MIB,  on_webhook},
    {"GET",  SESSION "/trial",             HTTP_VIEWER,  0,        on_get_trial},
    {"GET",  SESSION "/estimate.csv",      HTTP_VIEWER,  0,        on_get_estimate_csv},
    {"GET",  SESSION "/estimate.geojson",  HTTP_VIEWER,  0,        on_get_estimate_geojson},
    {"GET",  SESSION "/readings.csv",      HTTP_VIEWER,  0,        get_readings_csv, HTTP_BLOCKING},
    {"GET",  SESSION "/nodes.csv",         HTTP_VIEWER,  0,        on_get_nodes_csv},
    {"GET",  SESSION "/edges.csv",         HTTP_VIEWER,  0,        on_get_edges_csv},
    {"GET",  SESSION "/graph.graphml",     HTTP_VIEWER,  0,        on_get_graphml},
    {NULL},
};
// clang-format on
