/* The map: as the model has it, and as the snapshots kept it. */
#include "handlers.h"

struct column {
    const char *name;
    const double *values; /* NULL leaves it out */
};

/* Columns follow the order of the graph's nodes, and take a third less room than rows. */
static bool read_layout(const struct http_request *request, bool *by_column, GError **error)
{
    const char *layout = http_query(request, "layout");
    *by_column = g_strcmp0(layout, "columns") == 0;
    return !layout || *by_column || g_str_equal(layout, "rows") ||
           fail(error, SONDE_ERROR_INVALID, "layout must be 'rows' or 'columns'");
}

static void append_columns(GString *out, int count, const struct column *columns)
{
    for (; columns->values; columns++) {
        text_open(out, columns->name, '[');
        for (int i = 0; i < count; i++)
            text_rounded(out, NULL, columns->values[i]);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, '}');
}

static void append_rows(GString *out, const struct graph *graph, const struct column *columns)
{
    text_open(out, "nodes", '[');
    for (int i = 0; i < graph->node_count; i++) {
        text_open(out, NULL, '{');
        text_string(out, "id", graph->nodes[i].id);
        for (const struct column *column = columns; column->values; column++)
            text_rounded(out, column->name, column->values[i]);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
}

bool get_estimate(struct call *call, GError **error)
{
    enum { BYTES_A_NODE = 168 };
    struct session *session = call->session;
    double time = NAN, threshold = NAN;
    int quantity = 0;
    bool by_column = false;
    g_auto(Estimate) estimate = {0};
    if (!api_query_time(call->request, session_settings(session), "time", &time, error) ||
        !api_query_number(call->request, "threshold", -1e100, 1e100, &threshold, error) ||
        !read_layout(call->request, &by_column, error) || !call_quantity(call, &quantity, error) ||
        !session_estimate(session, quantity, time, threshold, &estimate, error))
        return false;

    struct session_status status = session_status(session);
    const struct quantity_record *record = &status.quantities[quantity].record;
    int count = status.node_count;
    g_autofree double *below = estimate.map.above ? g_new(double, count) : NULL;
    for (int i = 0; below && i < count; i++)
        below[i] = 1 - estimate.map.above[i];
    const struct column columns[] = {
        {"mean", estimate.map.mean},
        {"sd", estimate.map.sd},
        {"predictive_sd", estimate.map.predictive_sd},
        {"lower", estimate.map.lower},
        {"upper", estimate.map.upper},
        {"above", estimate.map.above},
        {"below", below},
        {NULL},
    };
    call->text = text_begin(
        JSON_OBJECT_OF({"time", timestamp_to_json(estimate.time)},
                       {"graph_version", json_integer(session_graph_version(session))},
                       {"quantity", call_quantity_name(call, quantity)},
                       NUMBER_MEMBER(&estimate, readings),
                       {"warming_up", json_boolean(record->state == SESSION_WARMING_UP)},
                       {"threshold", below ? json_number_or_null(estimate.map.limit) : NULL}),
        (size_t)count * BYTES_A_NODE);
    if (by_column)
        append_columns(call->text, count, columns);
    else
        append_rows(call->text, session_graph(session), columns);
    return true;
}

/* Of the quantity that is named, or of each. */
bool post_snapshot(struct call *call, GError **error)
{
    int64_t numbers[SESSION_MAX_QUANTITIES] = {0};
    bool one = http_query(call->request, "quantity");
    int first = 0;
    if ((one && !call_quantity(call, &first, error)) ||
        !session_require_stored(call->session, error) ||
        !session_require_rebuilt(call->session, error))
        return false;
    const struct settings *settings = session_settings(call->session);
    int end = one ? first + 1 : settings->quantity_count;
    for (int q = first; q < end; q++)
        session_snapshot(call->session, q, "request", &numbers[q]);
    if (!runtime_yield(error))
        return false;
    json_t *named = settings->quantities ? json_object() : NULL;
    for (int q = first; named && q < end; q++)
        json_object_set_new(named, session_quantity(call->session, q)->record.name,
                            json_integer(numbers[q]));
    call->status = 201;
    call->json = JSON_OBJECT_OF({"number", json_integer(numbers[first])}, {"numbers", named});
    return true;
}

struct snapshot_page {
    struct page page;
    const struct session_status *session;
    const struct quantity_record *only; /* or NULL */
};

static bool add_snapshot(const struct snapshot_record *snapshot, void *data)
{
    struct snapshot_page *list = data;
    if (list->only && snapshot->quantity != list->only->number)
        return true;
    return page_add(
        &list->page, snapshot->number,
        JSON_OBJECT_OF(NUMBER_MEMBER(snapshot, number), {"time", timestamp_to_json(snapshot->time)},
                       {"created", timestamp_to_json(snapshot->created)},
                       {"cause", json_string(snapshot->cause)},
                       {"quantity", json_string(quantity_name(list->session, snapshot->quantity))},
                       NUMBER_MEMBER(snapshot, graph_version), NUMBER_MEMBER(snapshot, readings),
                       NUMBER_MEMBER(snapshot, alpha), NUMBER_MEMBER(snapshot, beta),
                       NUMBER_MEMBER(snapshot, expected_error), NUMBER_MEMBER(snapshot, coverage),
                       {"fit", json_loads(snapshot->parameters, 0, NULL)}));
}

GString *list_snapshots(const struct lookup *lookup, GError **error)
{
    struct snapshot_page list = {.session = lookup->session};
    const char *name = http_query(lookup->request, "quantity");
    if ((name && !(list.only = quantity_record_named(lookup->session, name, error))) ||
        !page_begin(lookup->request, false, &list.page, error))
        return NULL;
    db_each_snapshot(lookup->db, lookup->session->session, list.page.least, list.page.most,
                     list.page.descending, add_snapshot, &list);
    return page_end(&list.page, "snapshots");
}

struct snapshot_reply {
    json_t *head;
    bool by_column;
    GString *text;
};

static void write_snapshot(struct snapshot_reply *reply, const struct graph *graph, int count,
                           const struct map *map)
{
    enum { BYTES_A_NODE = 136 };
    const struct column columns[] = {
        {"mean", map->mean}, {"sd", map->sd}, {"lower", map->lower}, {"upper", map->upper}, {NULL}};
    reply->text = text_begin(json_incref(reply->head), (size_t)count * BYTES_A_NODE);
    if (reply->by_column)
        append_columns(reply->text, count, columns);
    else
        append_rows(reply->text, graph, columns);
}

/* In place of a damaged field, the estimate for its time from the readings as they are now. */
static bool rebuild_snapshot(struct session *session, void *data, GError **error)
{
    struct snapshot_reply *reply = data;
    g_auto(Estimate) estimate = {0};
    double time = NAN;
    struct session_status status = session_status(session);
    int quantity = quantity_require(
        &status, json_string_value(json_object_get(reply->head, "quantity")), error);
    if (quantity < 0 ||
        !api_field_time(reply->head, session_settings(session), "time", &time, error) ||
        !session_estimate(session, quantity, time, NAN, &estimate, error))
        return false;
    json_object_update_new(
        reply->head, JSON_OBJECT_OF({"graph_version", json_integer(session_graph_version(session))},
                                    {"rebuilt", json_true()}));
    write_snapshot(reply, session_graph(session), session_graph(session)->node_count,
                   &estimate.map);
    return true;
}

GString *get_snapshot(const struct lookup *lookup, GError **error)
{
    const char *name = http_param(lookup->request, "number");
    gint64 number = 0;
    struct snapshot_reply reply = {0};
    if (!read_layout(lookup->request, &reply.by_column, error))
        return NULL;
    g_autoptr(json_t) found = json_array();
    if (g_ascii_string_to_signed(name, 10, 1, INT64_MAX, &number, NULL))
        db_each_snapshot(lookup->db, lookup->session->session, number, number, false, add_snapshot,
                         &(struct snapshot_page){{.items = found, .limit = 1}, lookup->session});
    if (!(reply.head = json_array_get(found, 0))) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND, "there is no snapshot '%s'", name);
        return NULL;
    }
    int version = (int)json_integer_value(json_object_get(reply.head, "graph_version"));
    g_autoptr(GBytes) field = db_read_snapshot_field(lookup->db, lookup->session->session, number);
    g_autoptr(Graph) graph =
        reply.by_column ? NULL : db_read_graph(lookup->db, lookup->session->session, version);
    size_t size = 0;
    double *values = field ? (double *)g_bytes_get_data(field, &size) : NULL;
    size_t count = db_graph_node_count(lookup->db, lookup->session->session, version);
    bool intervals = size == 4 * count * sizeof *values; /* format 1 kept none */
    if (values && (graph || reply.by_column) && (intervals || size == 2 * count * sizeof *values))
        write_snapshot(&reply, graph, (int)count,
                       &(struct map){values, values + count,
                                     .lower = intervals ? values + 2 * count : NULL,
                                     .upper = intervals ? values + 3 * count : NULL});
    else
        runtime_call(lookup->runtime, lookup->session->name, TASK_LOADED, rebuild_snapshot, &reply,
                     error);
    return reply.text;
}
