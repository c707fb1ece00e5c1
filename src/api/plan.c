/* Plans for nodes that cannot be polled: when each should report, or on what change. */
#include "handlers.h"
#include "sonde/base/memory.h"

enum { BYTES_A_NODE = 80 };

/* The members that both kinds have, and then `more`, which it takes. Opens the list of nodes. */
static GString *begin_reply(struct call *call, const struct plan *plan, json_t *more, int nodes)
{
    const struct settings *settings = session_settings(call->session);
    json_t *errors = settings->quantities ? json_object() : NULL;
    for (int q = 0; errors && q < settings->quantity_count; q++)
        json_object_set_new(
            errors, session_quantity(call->session, q)->record.name,
            JSON_OBJECT_OF({"expected_error", json_number_or_null(plan->expected_error[q])}));
    json_t *head = JSON_OBJECT_OF(
        {"time", timestamp_to_json(plan->time)},
        {"quantity", call_quantity_name(call, plan->quantity)},
        {"expected_error", json_number_or_null(plan->expected_error[plan->quantity])},
        {"quantities", errors}, {"readings_per_day", json_number_or_null(plan->total_per_day)});
    json_object_update_new(head, more);
    call->text = text_begin(head, (size_t)nodes * BYTES_A_NODE);
    text_open(call->text, "nodes", '[');
    return call->text;
}

static bool plan_intervals(struct call *call, struct plan *plan, int first, int end, GError **error)
{
    if (http_query(call->request, "sample_interval"))
        return fail(error, SONDE_ERROR_INVALID, "sample_interval needs mode 'on_change'");
    if (!session_plan(call->session, plan, error))
        return false;
    GString *out = begin_reply(
        call, plan,
        JSON_OBJECT_OF(NUMBER_MEMBER(plan, busiest_per_day), NUMBER_MEMBER(plan, limited_nodes)),
        end - first);
    for (int i = first; i < end; i++) {
        text_open(out, NULL, '{');
        text_string(out, "id", session_node(call->session, i)->id);
        text_number(out, "interval", plan->interval[i]);
        text_time(out, "next_time", plan->next_time[i]);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
    g_free(plan->interval);
    return true;
}

static json_t *deltas_to_json(const struct session *session, const double *deltas)
{
    if (!session_settings(session)->quantities)
        return json_number_or_null(*deltas);
    json_t *named = json_object();
    for (int q = 0; q < session_settings(session)->quantity_count; q++)
        if (!isnan(deltas[q]))
            json_object_set_new(named, session_quantity(session, q)->record.name,
                                json_number_or_null(deltas[q]));
    return named;
}

/* A node's own has the shorter heartbeat that its max_silence may ask for. */
static bool plan_changes(struct call *call, struct plan *plan, int first, int end, GError **error)
{
    enum { BYTES_A_DELTA = 200 };
    struct change_plan policy = {.sample_interval = NAN};
    size_t deltas = (size_t)(end - first) * session_settings(call->session)->quantity_count;
    if (!api_query_number(call->request, "sample_interval", 1e-3, 1e7, &policy.sample_interval,
                          error) ||
        !memory_claim(deltas * BYTES_A_DELTA, error) ||
        !session_plan_on_change(call->session, plan, &policy, error))
        return false;
    g_autoptr(json_t) delta = deltas_to_json(call->session, policy.deltas);
    GString *out = begin_reply(call, plan,
                               JSON_OBJECT_OF({"delta", json_incref(delta)},
                                              NUMBER_MEMBER(&policy, sample_interval),
                                              NUMBER_MEMBER(&policy, heartbeat)),
                               end - first);
    for (int i = first; i < end; i++) {
        double heartbeat = fmin(policy.heartbeat, session_policy(call->session, i).max_silence);
        text_open(out, NULL, '{');
        text_string(out, "id", session_node(call->session, i)->id);
        text_tree(out, "delta", delta, 0);
        text_number(out, "sample_interval", policy.sample_interval);
        text_number(out, "heartbeat", fmax(heartbeat, policy.sample_interval));
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
    return true;
}

bool get_plan(struct call *call, GError **error)
{
    const char *mode = http_query(call->request, "mode");
    bool on_change = g_strcmp0(mode, "on_change") == 0;
    if (mode && !on_change && !g_str_equal(mode, "interval"))
        return fail(error, SONDE_ERROR_INVALID, "mode must be 'interval' or 'on_change'");
    struct plan plan = {.target_sd = NAN, .readings_per_day = NAN};
    int first = 0, end = 0;
    if (!api_query_number(call->request, "target_sd", 1e-100, 1e100, &plan.target_sd, error) ||
        !api_query_number(call->request, "readings_per_day", 1e-6, 1e12, &plan.readings_per_day,
                          error) ||
        !nodes_asked_for(call, &first, &end, error))
        return false;
    struct session_status status = session_status(call->session);
    plan.quantity = (isnan(plan.target_sd) ? quantity_foremost : quantity_require)(
        &status, http_query(call->request, "quantity"), error);
    return plan.quantity >= 0 &&
           (on_change ? plan_changes : plan_intervals)(call, &plan, first, end, error);
}
