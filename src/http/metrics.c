/* Counts and times the requests of each route. */
#include "internal.h"

static const double latency_bounds[LATENCY_BUCKETS] = {0.0001, 0.0005, 0.002, 0.01,
                                                       0.05,   0.25,   1,     10}; /* seconds */

void metrics_count(struct http_request *request)
{
    struct http_server *server = request->server;
    struct route_metrics *metrics =
        request->endpoint ? &request->endpoint->metrics : &server->unrouted;
    double seconds = (double)(g_get_monotonic_time() - request->started) / G_TIME_SPAN_SECOND;
    int bucket = 0;
    while (bucket < LATENCY_BUCKETS && seconds > latency_bounds[bucket])
        bucket++;

    g_mutex_lock(&server->lock);
    metrics->by_class[CLAMP(request->status / 100, 1, 5) - 1]++;
    metrics->by_latency[bucket]++;
    metrics->seconds += seconds;
    g_mutex_unlock(&server->lock);
}

/* Routes that nobody has called are left out. */
static void write_route(const struct route_metrics *metrics, const char *method, const char *path,
                        GString *counts, GString *latencies)
{
    static const char name[] = "sonde_http_request_duration_seconds";
    g_autofree char *labels = g_strdup_printf("method=\"%s\",route=\"%s\"", method, path);
    size_t before = counts->len;
    for (size_t i = 0; i < G_N_ELEMENTS(metrics->by_class); i++)
        if (metrics->by_class[i])
            g_string_append_printf(
                counts, "sonde_http_requests_total{%s,code=\"%zuxx\"} %" G_GUINT64_FORMAT "\n",
                labels, i + 1, metrics->by_class[i]);
    if (counts->len == before)
        return;

    double total = 0;
    for (int i = 0; i < LATENCY_BUCKETS; i++) {
        total += (double)metrics->by_latency[i];
        g_string_append_printf(latencies, "%s_bucket{%s,le=\"%g\"} %.0f\n", name, labels,
                               latency_bounds[i], total);
    }
    total += (double)metrics->by_latency[LATENCY_BUCKETS];
    g_string_append_printf(latencies, "%s_bucket{%s,le=\"+Inf\"} %.0f\n", name, labels, total);
    g_string_append_printf(latencies, "%s_sum{%s} %.6f\n", name, labels, metrics->seconds);
    g_string_append_printf(latencies, "%s_count{%s} %.0f\n", name, labels, total);
}

void http_server_write_metrics(struct http_server *server, GString *out)
{
    g_autoptr(GString) latencies =
        g_string_new("# HELP sonde_http_request_duration_seconds From a request's headers to the "
                     "end of its reply.\n# TYPE sonde_http_request_duration_seconds histogram\n");
    g_string_append_printf(out,
                           "# HELP sonde_http_connections Open connections.\n"
                           "# TYPE sonde_http_connections gauge\nsonde_http_connections %d\n"
                           "# HELP sonde_http_requests_total Requests answered.\n"
                           "# TYPE sonde_http_requests_total counter\n",
                           (int)server->connection_count);
    g_mutex_lock(&server->lock);
    for (guint i = 0; i < server->endpoints->len; i++) {
        const struct endpoint *endpoint = server->endpoints->pdata[i];
        write_route(&endpoint->metrics, endpoint->route->method, endpoint->route->path, out,
                    latencies);
    }
    write_route(&server->unrouted, "other", "other", out, latencies);
    g_mutex_unlock(&server->lock);
    g_string_append(out, latencies->str);
}
