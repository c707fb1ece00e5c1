/* Asks nodes that listen for a measurement. Their answers come in as any reading does, and end the
 * lease. A request is neither queued nor retained: a node that is away has failed. */
#include "jobs.h"

enum { WAIT_SECONDS = 25, PATIENCE_SECONDS = 45 };
static const double least_pause = 0.01; /* seconds between two requests for work */

struct asker {
    const struct context *context;
    const struct assignment_options *options;
    struct client *daemon;
    struct pattern *topic;
    struct retry retry;
    json_t *open; /* by node: {expires, asked} */
    unsigned connection;
    double last_round;
};

static void free_asker(void *data)
{
    struct asker *asker = data;
    client_free(asker->daemon);
    pattern_free(asker->topic);
    json_decref(asker->open);
    g_free(asker);
}

static json_t *post(struct asker *asker, const char *route, const char *gateway, json_t *body,
                    GError **error)
{
    g_autoptr(GString) path = client_session_path(asker->context->session, route);
    client_add_query(path, "gateway", gateway);
    json_t *reply = context_call(
        asker->context, asker->daemon,
        (struct client_request){"POST", path->str, body, .timeout = PATIENCE_SECONDS}, error);
    json_decref(body);
    return reply;
}

/* The daemon gives open leases again, with the same expiry, until they are answered. */
static bool ask_round(struct crew *crew, struct asker *asker, GError **error)
{
    const char *gateway = asker->context->gateway;
    json_auto_t *reply = post(asker, "/next", NULL,
                              json_pack("{ss* si si}", "gateway", gateway, "count",
                                        asker->options->count, "wait", WAIT_SECONDS),
                              error);
    if (!reply)
        return false;
    json_auto_t *before = asker->open, *failures = json_array();
    asker->open = json_object();
    const json_t *assignments = json_object_get(reply, "assignments");
    for (size_t i = 0; i < json_array_size(assignments); i++) {
        json_t *assignment = json_array_get(assignments, i);
        const char *node = member_text(assignment, "node");
        json_t *expires = json_object_get(assignment, "expires");
        json_t *request = json_object_get(before, node);
        if (!node)
            continue;
        if (!json_equal(json_object_get(request, "expires"), expires)) {
            json_object_set_new(asker->open, node,
                                json_pack("{sO sf}", "expires", expires, "asked", steady_now()));
            crew_publish(crew, pattern_fill(asker->topic, node, NULL), json_incref(assignment),
                         false);
            asker->last_round = steady_now();
        } else if (steady_now() < member_number(request, "asked") + asker->options->timeout) {
            json_object_set(asker->open, node, request);
        } else {
            json_array_append_new(failures, json_pack("{ss ss}", "node", node, "error", "timeout"));
        }
    }
    json_auto_t *outcome = json_array_size(failures)
                               ? post(asker, "/readings", gateway, json_incref(failures), error)
                               : json_null();
    return outcome;
}

static void work(struct crew *crew, void *data)
{
    struct asker *asker = data;
    for (unsigned connection = 0; (connection = crew_await_broker(crew));) {
        g_autoptr(GError) error = NULL;
        if (connection != asker->connection || asker->retry.delay > 0)
            json_object_clear(asker->open); /* nodes are not to blame for what was lost meanwhile */
        asker->connection = connection;
        if (ask_round(crew, asker, &error))
            retry_worked(&asker->retry);
        else
            retry_failed(&asker->retry, error->message);
        crew_await_readings(crew, error ? 0 : fmin(1, asker->options->timeout));
        double pause = asker->last_round + asker->options->interval - steady_now();
        crew_sleep(crew, fmax(fmax(pause, least_pause), retry_wait(&asker->retry)));
    }
}

bool assignments_hire(struct crew *crew, const struct context *context, const struct client *daemon,
                      struct pattern *topic, const struct assignment_options *options,
                      GError **error)
{
    struct asker asker = {
        context,      options, client_for(daemon, NULL, NULL), topic, {"asking for work"},
        json_object()};
    crew_hire(crew, work, g_memdup2(&asker, sizeof asker), free_asker);
    if (options->count < 1 || options->count > 1000)
        return fail(error, SONDE_ERROR_INVALID, "--count is from 1 to 1000");
    return (options->interval >= 0 && options->interval <= 86400 && options->timeout > 0 &&
            options->timeout <= 86400) ||
           fail(error, SONDE_ERROR_INVALID, "--interval and --timeout are from 0 to 86400 seconds");
}
