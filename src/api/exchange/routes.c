#include "handlers.h"

/* Senders add their own parameters, such as ChirpStack's event. */
static void on_webhook(struct http_request *request, void *runtime)
{
    api_call(request, runtime, TASK_LOADED, post_webhook);
}

#define SESSION "/v1/sessions/{id}"
#define INFLUX_1 (HTTP_CHECKS_SESSIONS | HTTP_INFLUX_1)

// clang-format off
const struct http_route exchange_routes[] = {
    {"POST", "/api/v2/write", HTTP_GATEWAY, 32 * MIB, on_influx_write, HTTP_CHECKS_SESSIONS, "bucket"},
    {"POST", "/write", HTTP_GATEWAY, 32 * MIB, on_influx_write, INFLUX_1, "db"},
    {"GET", "/query", HTTP_ANY_TOKEN, 0, on_influx_query, INFLUX_1 | HTTP_BLOCKING},
    {"POST", "/query", HTTP_GATEWAY, 4 * KIB, on_influx_query, INFLUX_1 | HTTP_BLOCKING},
    {"GET", "/ping", HTTP_PUBLIC, 0, on_influx_ping},
    {"GET", "/health", HTTP_PUBLIC, 0, on_influx_health},
    /* The Things Stack adds to its base URL a path for each kind of event, "/" at the least. */
    {"POST", SESSION "/webhook", HTTP_GATEWAY, 8 * MIB, on_webhook},
    {"POST", SESSION "/webhook/", HTTP_GATEWAY, 8 * MIB, on_webhook},
    {"POST", SESSION "/webhook/{event...}", HTTP_GATEWAY, 8 * MIB, on_webhook},
    {"POST", SESSION "/commands", HTTP_GATEWAY, 4 * KIB,
        API_TASK(TASK_LOADED, post_command, "quantity")},
    {"GET", SESSION "/waiting", HTTP_VIEWER, 0, API_TASK(TASK_LOADED, get_waiting, NULL)},
    {"DELETE", SESSION "/waiting", HTTP_ADMIN, 0, API_TASK(TASK_LOADED, delete_waiting, NULL)},
    {"GET", SESSION "/trial", HTTP_VIEWER, 0,
        API_TASK(TASK_LOADED, get_trial, "count", "target_sd", "quantity")},
    {"GET", SESSION "/estimate.csv", HTTP_VIEWER, 0,
        API_TASK(TASK_LOADED, get_estimate_csv, "time", "threshold", "quantity")},
    {"GET", SESSION "/estimate.geojson", HTTP_VIEWER, 0,
        API_TASK(TASK_LOADED, get_estimate_geojson, "time", "threshold", "quantity")},
    {"GET", SESSION "/readings.csv", HTTP_VIEWER, 0, get_readings_csv, HTTP_BLOCKING},
    {"GET", SESSION "/record", HTTP_VIEWER, 0, get_record},
    {"GET", SESSION "/record.csv", HTTP_VIEWER, 0, get_record_csv},
    {"GET", SESSION "/nodes.csv", HTTP_VIEWER, 0, API_TASK(TASK_LOADED, get_nodes_csv, NULL)},
    {"GET", SESSION "/edges.csv", HTTP_VIEWER, 0, API_TASK(TASK_LOADED, get_edges_csv, NULL)},
    {"GET", SESSION "/graph.graphml", HTTP_VIEWER, 0, API_TASK(TASK_LOADED, get_graphml, NULL)},
    {NULL},
};
// clang-format on
