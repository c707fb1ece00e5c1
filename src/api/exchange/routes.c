#include "handlers.h"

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
        api_call_with(request, runtime, bucket, TASK_LOADED, post_influx, NULL);
}

/* Senders add their own parameters here too, such as ChirpStack's event. */
static void on_webhook(struct http_request *request, void *runtime)
{
    api_call(request, runtime, TASK_LOADED, post_webhook);
}

#define SESSION "/v1/sessions/{id}"

// clang-format off
const struct http_route exchange_routes[] = {
    {"POST", "/api/v2/write", HTTP_GATEWAY, 32 * MIB, on_influx, HTTP_CHECKS_SESSIONS},
    {"POST", SESSION "/webhook", HTTP_GATEWAY, 8 * MIB, on_webhook},
    {"GET", SESSION "/trial", HTTP_VIEWER, 0,
        API_TASK(TASK_LOADED, get_trial, "count", "target_sd")},
    {"GET", SESSION "/estimate.csv", HTTP_VIEWER, 0,
        API_TASK(TASK_LOADED, get_estimate_csv, "time", "threshold")},
    {"GET", SESSION "/estimate.geojson", HTTP_VIEWER, 0,
        API_TASK(TASK_LOADED, get_estimate_geojson, "time", "threshold")},
    {"GET", SESSION "/readings.csv", HTTP_VIEWER, 0, get_readings_csv, HTTP_BLOCKING},
    {"GET", SESSION "/nodes.csv", HTTP_VIEWER, 0, API_TASK(TASK_LOADED, get_nodes_csv, NULL)},
    {"GET", SESSION "/edges.csv", HTTP_VIEWER, 0, API_TASK(TASK_LOADED, get_edges_csv, NULL)},
    {"GET", SESSION "/graph.graphml", HTTP_VIEWER, 0, API_TASK(TASK_LOADED, get_graphml, NULL)},
    {NULL},
};
// clang-format on
