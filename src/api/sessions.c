/* Creating, showing, changing and deleting sessions. */
#include "handlers.h"
#include "sonde/api/exchange.h"
#include "sonde/formats/graph_json.h"
#include "sonde/session/watch.h"

enum { HOUR = 3600, DAY = 24 * HOUR };

static json_t *problems_of(const struct session_status *session, double wall_time)
{
    json_t *problems = json_array();
    for (struct problem problem = {0, -1}; problem_next(session, &problem);) {
        if (!problem_holds(session, problem, wall_time))
            continue;
        g_autofree char *detail = problem_detail(session, problem, wall_time);
        json_array_append_new(
            problems, JSON_OBJECT_OF({"kind", json_string(problem_names[problem.kind])},
                                     {"quantity", json_string(problem_quantity(session, problem))},
                                     {"detail", json_string(detail)}));
    }
    return problems;
}

static json_t *model_to_json(const struct quantity *quantity)
{
    const struct quantity_record *record = &quantity->record;
    return JSON_OBJECT_OF(
        {"unit", json_string_or_null(quantity->settings.unit)}, NUMBER_MEMBER(record, alpha),
        NUMBER_MEMBER(record, beta), NUMBER_MEMBER(record, expected_error),
        NUMBER_MEMBER(&quantity->settings.stop, target_sd),
        {"calibration", JSON_OBJECT_OF(NUMBER_MEMBER(record, coverage),
                                       {"count", json_integer(record->coverage_count)})});
}

static json_t *quantities_to_json(const struct session_status *session)
{
    json_t *all = session->settings.quantities ? json_object() : NULL;
    for (int q = 0; all && q < session->settings.quantity_count; q++) {
        const struct quantity_record *record = &session->quantities[q].record;
        json_t *json = JSON_OBJECT_OF({"state", json_string(session_state_names[record->state])},
                                      NUMBER_MEMBER(record, readings), NUMBER_MEMBER(record, held),
                                      {"first_time", timestamp_to_json(record->first_time)},
                                      {"last_time", timestamp_to_json(record->last_time)},
                                      NUMBER_MEMBER(record, lacking_nodes));
        json_object_update_new(json, model_to_json(&session->quantities[q]));
        json_object_set_new(all, record->name, json);
    }
    return all;
}

/* Its members about a model are those of one quantity. */
static json_t *status_to_json(const struct session_status *session, int quantity, double wall_time)
{
    const struct progress *progress = &session->progress;
    const struct settings *settings = &session->settings;
    json_t *json = JSON_OBJECT_OF(
        {"id", json_string(session->name)}, {"title", json_string_or_null(settings->title)},
        {"state", json_string(session_state_names[progress->state])},
        {"created", timestamp_to_json(session->created)}, NUMBER_MEMBER(session, node_count),
        NUMBER_MEMBER(session, edge_count), NUMBER_MEMBER(session, graph_version),
        NUMBER_MEMBER(progress, readings), NUMBER_MEMBER(progress, held),
        {"expired", progress->expired ? json_integer(progress->expired) : NULL},
        NUMBER_MEMBER(progress, rejected), {"first_time", timestamp_to_json(progress->first_time)},
        {"last_time", timestamp_to_json(progress->last_time)},
        {"last_received", timestamp_to_json(progress->last_received)},
        {"readings_per_hour", json_number_or_null(HOUR * session_reading_rate(session, wall_time))},
        {"quantity", json_string(session->quantities[quantity].settings.name)},
        {"quantities", quantities_to_json(session)},
        {"rebuilding", progress->outdated ? json_true() : NULL},
        {"problems", problems_of(session, wall_time)});
    json_object_update_new(json, model_to_json(&session->quantities[quantity]));
    return json;
}

void list_sessions(struct http_request *request, void *runtime)
{
    GError *error = NULL;
    gint64 limit = 10000;
    if (!http_query_only(request, NAMES("limit", "cursor"), &error) ||
        !http_query_integer(request, "limit", 1, 10000, &limit, &error)) {
        http_reply_error(request, error);
        return;
    }
    const char *cursor = http_query(request, "cursor"), *last = NULL;
    g_autoptr(GPtrArray) all = runtime_list(runtime);
    json_t *sessions = json_array();
    double now = runtime_wall_time(runtime);
    bool more = false;
    for (unsigned i = 0; i < all->len && !more; i++) {
        const struct session_status *session = all->pdata[i];
        if (g_strcmp0(session->name, cursor) <= 0 ||
            !http_may_use_session(request, session->name, NULL))
            continue;
        more = (gint64)json_array_size(sessions) == limit;
        if (!more) {
            struct quantity room[SESSION_MAX_QUANTITIES];
            struct session_status present = session_status_at(session, now, room);
            json_array_append_new(
                sessions, status_to_json(&present, quantity_foremost(&present, NULL, NULL), now));
            last = session->name;
        }
    }
    http_reply_json(request, 200,
                    JSON_OBJECT_OF({"sessions", sessions},
                                   {"next_cursor", json_string_or_null(more ? last : NULL)}));
}

/* The busiest node's battery is the first to go, whatever the total. */
static json_t *load_to_json(const struct session *session)
{
    const struct node_record *busiest = session_node(session, 0);
    double today = floor(session_now(session) / DAY), total = 0, cost = 0;
    int64_t total_today = 0, most_today = 0;
    for (int i = 0; i < session_graph(session)->node_count; i++) {
        const struct node_record *node = session_node(session, i);
        int64_t readings_today = node->day == today ? node->day_readings : 0;
        busiest = node->readings > busiest->readings ? node : busiest;
        total += (double)node->readings;
        cost += (double)node->readings * session_policy(session, i).cost;
        total_today += readings_today;
        most_today = MAX(most_today, readings_today);
    }
    return JSON_OBJECT_OF(
        {"total", json_number_or_null(total)}, {"cost", json_number_or_null(cost)},
        {"busiest_node", json_string_or_null(total > 0 ? busiest->id : NULL)},
        {"busiest", json_integer(busiest->readings)}, {"total_today", json_integer(total_today)},
        {"busiest_today", json_integer(most_today)});
}

static json_t *audit_to_json(const struct model_summary *summary)
{
    return JSON_OBJECT_OF(NUMBER_MEMBER(summary, promised_error),
                          NUMBER_MEMBER(summary, audited_error),
                          {"readings", json_integer(lround(summary->audit_weight))});
}

bool get_session(struct call *call, GError **error)
{
    struct session *session = call->session;
    struct quantity room[SESSION_MAX_QUANTITIES];
    struct session_status status = session_status_now(session, room);
    int quantity = quantity_foremost(&status, http_query(call->request, "quantity"), error);
    if (quantity < 0)
        return false;
    call->json = status_to_json(&status, quantity, runtime_wall_time(call->runtime));

    json_object_update_new(
        call->json,
        JSON_OBJECT_OF({"time", timestamp_to_json(session_now(session))},
                       {"component_count", json_integer(session_graph(session)->component_count)},
                       {"leases", json_integer(session_leases(session)->len)},
                       {"load", load_to_json(session)},
                       {"audit", audit_to_json(session_summary(session, quantity))},
                       {"fit", model_summary_to_json(session_summary(session, quantity))},
                       {"settings", settings_to_json(session_settings(session))}));
    return true;
}

bool put_session(struct call *call, GError **error)
{
    if (session_row(call->session) &&
        g_strcmp0(http_header(call->request, "If-None-Match"), "*") == 0) {
        call->status = 412;
        call->problem = "a session has that name already";
        return true;
    }
    g_auto(GraphFile) file = {0};
    g_autoptr(json_t) body = exchange_session_body(call->request, &file, error);
    bool dry_run = false;
    if (!body)
        return exchange_refuse_table(call, file.table, error);
    if (!http_query_flag(call->request, "dry_run", &dry_run, error))
        return false;
    if (!json_is_object(body))
        return field_only(body, "", NULL, error);
    g_autoptr(json_t) settings = json_copy(body);
    json_object_del(settings, "nodes");
    json_object_del(settings, "edges");
    struct settings checked; /* first, so that a misspelt "nodes" is named as such */
    if (!settings_read(settings, &checked, error))
        return false;

    g_autofree struct node_policy *policies = NULL;
    g_autoptr(Graph) graph =
        file.graph ? graph_ref(file.graph)
                   : graph_from_json(body, NAMES(NODE_POLICY_NAMES, ON_CHANGE), error);
    g_autoptr(json_t) on_change = list_on_change(json_object_get(body, "nodes"));
    bool created = false;
    if (!graph || !read_policies(json_object_get(body, "nodes"), &policies, error))
        return false;
    if (dry_run) {
        exchange_describe_creation(call, graph, &file);
        return true;
    }
    if (!(session_row(call->session) || runtime_has_room(call->runtime, error)) ||
        !session_create(call->session, &(struct session_spec){graph, settings, policies, on_change},
                        &created, error))
        return false;
    struct session_status status = session_status(call->session);
    call->status = created ? 201 : 200;
    call->json = status_to_json(&status, quantity_foremost(&status, NULL, NULL),
                                runtime_wall_time(call->runtime));
    json_object_update_new(call->json, JSON_OBJECT_OF(NUMBER_MEMBER(graph, component_count),
                                                      NUMBER_MEMBER(graph, self_loops_dropped),
                                                      NUMBER_MEMBER(graph, edges_merged)));
    if (file.graph)
        json_object_set(call->json, "notes", file.notes);
    return true;
}

bool patch_session(struct call *call, GError **error)
{
    g_autoptr(json_t) patch = api_json_body(call->request, error);
    call->renew = get_session;
    return patch && exchange_change_settings(call->session, patch, error) &&
           get_session(call, error);
}

bool delete_session(struct call *call, GError **error)
{
    call->status = 204;
    return session_delete(call->session, error);
}
