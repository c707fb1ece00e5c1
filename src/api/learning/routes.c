/* Learning jobs and source location. */
#include "sonde/api/api.h"
#include "sonde/formats/timestamp.h"
#include "sonde/runtime/learning.h"

#define NO_QUERY ((const char *const[]){NULL})

/* *number is the path's {job}, or 0 where it has none. */
static bool read_job_number(struct http_request *request, int64_t *number, GError **error)
{
    const char *text = http_param(request, "job");
    *number = 0;
    return !text || g_ascii_string_to_signed(text, 10, 1, INT64_MAX, number, NULL) ||
           fail(error, SONDE_ERROR_NOT_FOUND, "there is no learning job '%s'", text);
}

static void reply(struct http_request *request, json_t *json, GError *error)
{
    if (json)
        http_reply_json(request, 200, json);
    else
        http_reply_error(request, error);
}

static void get_jobs(struct http_request *request, void *learning)
{
    GError *error = NULL;
    int64_t number = 0;
    json_t *json =
        http_query_only(request, NO_QUERY, &error) && read_job_number(request, &number, &error)
            ? learning_show(learning, http_param(request, "id"), number, &error)
            : NULL;
    reply(request, json, error);
}

static bool start_job(struct call *call, GError **error)
{
    g_autoptr(json_t) body = api_json_body(call->request, error);
    call->json = body ? learning_start(call->data, call->session, body, error) : NULL;
    if (!call->json)
        return false;
    g_autofree char *location =
        g_strdup_printf("learning/%" JSON_INTEGER_FORMAT,
                        json_integer_value(json_object_get(call->json, "number")));
    http_add_header(call->request, "Location", location);
    call->status = 202;
    return true;
}

static bool act(struct call *call, GError **error)
{
    job_action *const *action = http_route_of(call->request)->detail;
    int64_t number = 0;
    return read_job_number(call->request, &number, error) &&
           (call->json = (*action)(call->data, call->session, number, error));
}

/* Acts on a job as the route's detail says, or without one starts a job. */
static void post_job(struct http_request *request, void *learning)
{
    GError *error = NULL;
    if (http_query_only(request, NO_QUERY, &error))
        api_call_with(request, learning_runtime(learning), http_param(request, "id"), TASK_LOADED,
                      http_route_of(request)->detail ? act : start_job, learning);
    else
        http_reply_error(request, error);
}

static bool read_sources_query(struct http_request *request, const struct settings *settings,
                               struct sources_request *query, gint64 *count, GError **error)
{
    gint64 sources = 0, seed = 0;
    bool ok =
        http_query_only(request,
                        NAMES("from", "time", "window", "departures", "onset", "sources", "tau",
                              "background", "count", "seed", "quantity"),
                        error) &&
        api_query_time(request, settings, "time", &query->time, error) &&
        api_query_time(request, settings, "from", &query->from, error) &&
        api_query_number(request, "window", 1e-3, 1e10, &query->window, error) &&
        http_query_flag(request, "departures", &query->options.departures, error) &&
        http_query_flag(request, "onset", &query->options.onset, error) &&
        http_query_integer(request, "sources", 1, LOCATE_MAX_SOURCES, &sources, error) &&
        api_query_number(request, "tau", 0, LOCATE_MAX_TAU, &query->options.tau, error) &&
        api_query_number(request, "background", -1e100, 1e100, &query->options.background, error) &&
        http_query_integer(request, "count", 1, 1000, count, error) &&
        http_query_integer(request, "seed", 0, UINT32_MAX, &seed, error);
    query->options.sources = (int)sources;
    query->options.seed = (uint32_t)seed;
    return ok;
}

static json_t *find_sources(struct http_request *request, struct runtime *runtime, GError **error)
{
    const char *name = http_param(request, "id");
    g_autoptr(SessionStatus) status = runtime_status(runtime, name, error);
    struct sources_request query = {NAN, NAN, -INFINITY, .options = LOCATE_DEFAULTS};
    gint64 count = 10;
    int quantity = 0;
    if (!status || !read_sources_query(request, &status->settings, &query, &count, error) ||
        !api_quantity(request, status, &quantity, error))
        return NULL;
    query.quantity = status->quantities[quantity].record.number;
    g_autoptr(Graph) graph = NULL;
    g_autoptr(Location) found = sources_locate(runtime, name, &query, &graph, error);
    if (!found)
        return NULL;

    json_t *suspects = json_array();
    for (const struct suspect *s = found->suspects;
         s < found->suspects + MIN(count, found->suspect_count); s++)
        json_array_append_new(
            suspects, JSON_OBJECT_OF({"node", json_string(graph->nodes[s->node].id)},
                                     NUMBER_MEMBER(s, probability), NUMBER_MEMBER(s, amplitude)));
    return JSON_OBJECT_OF({"time", timestamp_to_json(query.time)}, NUMBER_MEMBER(&query, window),
                          NUMBER_MEMBER(found, observed), NUMBER_MEMBER(found, sources),
                          NUMBER_MEMBER(found, tau), NUMBER_MEMBER(found, noise_sd),
                          NUMBER_MEMBER(found, explained), NUMBER_MEMBER(found, credibility),
                          {"onset", timestamp_to_json(found->onset)},
                          NUMBER_MEMBER(found, arrivals), {"suspects", suspects});
}

static void get_sources(struct http_request *request, void *learning)
{
    GError *error = NULL;
    json_t *json = find_sources(request, learning_runtime(learning), &error);
    reply(request, json, error);
}

#define JOBS "/v1/sessions/{id}/learning"
const struct http_route learning_routes[] = {
    {"POST", JOBS, HTTP_ADMIN, 4 * KIB, post_job},
    {"GET", JOBS, HTTP_VIEWER, 0, get_jobs, HTTP_BLOCKING},
    {"GET", JOBS "/{job}", HTTP_VIEWER, 0, get_jobs, HTTP_BLOCKING},
    {"POST", JOBS "/{job}/cancel", HTTP_ADMIN, KIB, post_job, 0, &(job_action *){learning_cancel}},
    {"POST", JOBS "/{job}/adopt", HTTP_ADMIN, KIB, post_job, 0, &(job_action *){learning_adopt}},
    {"POST", JOBS "/{job}/rollback", HTTP_ADMIN, KIB, post_job, 0,
     &(job_action *){learning_roll_back}},
    {"GET", "/v1/sessions/{id}/sources", HTTP_VIEWER, 0, get_sources, HTTP_BLOCKING},
    {NULL},
};
