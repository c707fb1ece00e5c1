/* What to measure now, for gateways. */
#include "handlers.h"
#include "sonde/session/watch.h"

enum { MAX_WAIT_SECONDS = 300 };

static json_t *assignments_to_json(const struct session *session, const GArray *assignments)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < assignments->len; i++) {
        const struct assignment *next = &g_array_index(assignments, struct assignment, i);
        json_array_append_new(
            list, JSON_OBJECT_OF(
                      {"node", json_string_nocheck(session_graph(session)->nodes[next->node].id)},
                      {"reason", json_string_nocheck(pick_reason_names[next->reason])},
                      NUMBER_MEMBER(next, gain), NUMBER_MEMBER(next, cost),
                      {"expires", timestamp_to_json(next->expires)}));
    }
    return list;
}

bool answer_next(struct call *call, const struct next_request *request, double wait, GError **error)
{
    struct session *session = call->session;
    g_auto(NextReply) reply = {0};
    if (!session_next(session, request, &reply, error))
        return false;
    double delay = fmax(reply.ask_again - session_now(session), 0);
    bool idle = reply.assignments->len == 0 && request->count > 0, parked = false;
    if (idle && wait > 0) {
        bool time_passes = session_settings(session)->clock == SESSION_CLOCK_WALL;
        parked = runtime_park(time_passes ? fmin(wait, fmax(delay, 0.01)) : wait);
    }
    if (request->lease && request->count > 0 && !(parked && request->waiting)) {
        bool sleeps = idle && reply.state != SESSION_PAUSED;
        session_expect_gateway(session, request->gateway,
                               sleeps ? reply.ask_again : session_now(session));
    }
    json_t *members =
        JSON_OBJECT_OF({"assignments", assignments_to_json(session, reply.assignments)},
                       {"done", json_boolean(reply.done)},
                       {"state", json_string_nocheck(session_state_names[reply.state])},
                       {"time", timestamp_to_json(reply.time)},
                       {"ask_again_at", idle ? timestamp_to_json(reply.ask_again) : NULL},
                       {"ask_again_in", idle ? json_number_or_null(delay) : NULL});
    if (call->json)
        json_object_update_new(call->json, members);
    else
        call->json = members;
    return true;
}

bool get_next(struct call *call, GError **error)
{
    struct next_request request = {.gateway = http_query(call->request, "gateway"), .time = NAN};
    gint64 count = 1;
    if (!http_identify_gateway(call->request, &request.gateway, error) ||
        !http_query_integer(call->request, "count", 1, MODEL_MAX_PICKS, &count, error) ||
        !api_query_time(call->request, session_settings(call->session), "time", &request.time,
                        error))
        return false;
    request.count = (int)count;
    return answer_next(call, &request, 0, error);
}

bool post_next(struct call *call, GError **error)
{
    g_autoptr(json_t) body = api_json_body(call->request, error);
    g_autofree bool *candidates = NULL;
    struct next_request request = {.lease = true, .waiting = call->runs > 1, .time = NAN};
    double count = 1, wait = 0;
    if (!body ||
        !field_only(body, "", NAMES("gateway", "count", "candidates", "time", "wait"), error) ||
        !field_text(body, "", "gateway", GATEWAY_MAX_NAME, &request.gateway, error) ||
        !http_identify_gateway(call->request, &request.gateway, error) ||
        !field_whole(body, "", "count", 0, MODEL_MAX_PICKS, &count, error) ||
        !field_number(body, "", "wait", 0, MAX_WAIT_SECONDS, &wait, error) ||
        !api_field_time(body, session_settings(call->session), "time", &request.time, error) ||
        (field_get(body, "candidates") &&
         !(candidates = session_node_mask(call->session, field_get(body, "candidates"),
                                          "candidates", error))))
        return false;
    if (request.waiting && http_client_left(call->request))
        return fail(error, SONDE_ERROR_CANCELLED, "the client has left");
    request.gateway = request.gateway ? request.gateway : DEFAULT_GATEWAY;
    request.count = (int)count;
    request.candidates = candidates;
    double waited = runtime_steady_time(call->runtime) - call->began;
    return answer_next(call, &request, wait - waited, error);
}
