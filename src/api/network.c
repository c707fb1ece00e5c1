/* The state and policy of each node, and the gateways. */
#include "handlers.h"
#include "sonde/session/schedule.h"

bool nodes_asked_for(const struct call *call, int *first, int *end, GError **error)
{
    const char *id = http_query(call->request, "node");
    *first = id ? session_require_node(call->session, id, error) : 0;
    *end = id ? *first + 1 : session_graph(call->session)->node_count;
    return *first >= 0;
}

static const char *const verdict_names[VERDICT_COUNT] = {"auto", "sound", "broken"};

static const char *state_of(const struct node_record *node, double now)
{
    if (node->disabled)
        return "disabled";
    if (node_is_dead(node))
        return "dead";
    if (node->lease_gateway)
        return "leased";
    return node->retry_time > now ? "backed_off" : "ready";
}

static void append_if_set(GString *out, const char *name, double value)
{
    if (!isnan(value))
        text_number(out, name, value);
}

static void append_schedule(GString *out, const struct schedule *schedule)
{
    append_if_set(out, "interval", round(1000 * schedule->interval) / 1000);
    if (isnan(schedule->asked_interval))
        return;
    text_open(out, "asked", '{');
    text_number(out, "interval", schedule->asked_interval);
    append_if_set(out, "delta", schedule->asked_delta);
    text_time(out, "time", schedule->asked_time);
    text_flag(out, "kept", schedule_is_kept(schedule));
    g_string_append_c(out, '}');
}

static void append_health(GString *out, const struct sensor_record *sensor)
{
    if (sensor_suspect(sensor))
        text_string(out, "suspect", sensor_suspect(sensor));
    else
        text_number(out, "suspect", NAN);
    if (sensor->suspicion == SUSPECT_STUCK)
        text_flag(out, "stuck", true);
}

static void append_counts(GString *out, int64_t readings, double today, double last_time)
{
    text_number(out, "readings", (double)readings);
    append_if_set(out, "readings_today", today);
    if (!isnan(last_time))
        text_time(out, "last_time", last_time);
}

static void append_sensor(GString *out, const struct session *session, int node, int quantity,
                          double day)
{
    const struct sensor_record *sensor = session_sensor(session, node, quantity);
    append_counts(out, sensor->readings, sensor->day == day ? sensor->day_readings : NAN,
                  sensor->last_time);
    append_if_set(out, "last_value", sensor->last_value);
    if (sensor->last_held)
        text_flag(out, "held", true);
    append_health(out, sensor);
    if (sensor->verdict)
        text_string(out, "verdict", verdict_names[sensor->verdict]);
    if (sensor_is_lacking(sensor))
        text_flag(out, "lacking", true);
    struct band band;
    if (!session_band(session, node, quantity, &band))
        return;
    text_open(out, "band", '{');
    text_number(out, "low", band.low);
    text_number(out, "high", band.high);
    text_time(out, "since", band.from);
    text_time(out, "until", band.until < TIMESTAMP_LATEST ? band.until : NAN);
    g_string_append_c(out, '}');
}

static void append_sensors(GString *out, const struct session *session, int index, double day)
{
    text_open(out, "quantities", '{');
    for (int q = 0; q < session_settings(session)->quantity_count; q++) {
        text_open(out, session_quantity(session, q)->record.name, '{');
        append_sensor(out, session, index, q, day);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, '}');
}

/* Its visits, and the first of its sensors' faults. */
static void append_whole_node(GString *out, const struct session *session, int index, double day)
{
    const struct node_record *node = session_node(session, index);
    append_counts(out, node->readings, node->day == day ? node->day_readings : NAN,
                  node->last_time);
    int q = 0;
    while (q + 1 < session_settings(session)->quantity_count &&
           !sensor_suspect(session_sensor(session, index, q)))
        q++;
    append_health(out, session_sensor(session, index, q));
}

/* A member at its usual value is left out, which most are at most nodes. `quantity` is the one that
 * the node's own members are about, or -1. */
static void append_node(GString *out, const struct session *session, int index, int quantity,
                        bool each)
{
    enum { DAY = 86400 };
    const struct node_record *node = session_node(session, index);
    double now = session_now(session), day = floor(now / DAY);
    text_open(out, NULL, '{');
    text_string(out, "id", node->id);
    text_string(out, "state", state_of(node, now));
    if (quantity >= 0)
        append_sensor(out, session, index, quantity, day);
    else
        append_whole_node(out, session, index, day);
    if (each)
        append_sensors(out, session, index, day);

    if (node->overdue)
        text_flag(out, "overdue", true);
    if (node->forced)
        text_flag(out, "forced", true);
    append_if_set(out, "failures", node->failures ? node->failures : NAN);
    append_if_set(out, "expired_leases", node->unanswered ? node->unanswered : NAN);
    if (node->retry_time > now)
        text_time(out, "retry_time", node->retry_time);
    if (node->lease_gateway) {
        text_string(out, "leased_to", node->lease_gateway);
        text_time(out, "lease_expires", node->lease_expires);
    }
    append_schedule(out, &node->schedule);
    append_if_set(out, "cost", node->policy.cost);
    append_if_set(out, "importance", node->policy.importance);
    append_if_set(out, "min_interval", node->policy.min_interval);
    append_if_set(out, "max_silence", node->policy.max_silence);
    append_if_set(out, "daily_budget", node->policy.daily_budget);
    g_autoptr(json_t) on_change = session_on_change_to_json(session, index);
    if (on_change)
        text_tree(out, ON_CHANGE, on_change, 0);
    g_string_append_c(out, '}');
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool get_nodes(struct call *call, GError **error)
{
    enum { BYTES_A_NODE = 128 };
    const struct session *session = call->session;
    double now = session_now(session);
    int first = 0, end = 0;
    struct session_status status = session_status(session);
    const char *name = http_query(call->request, "quantity");
    int quantity = quantity_require(&status, name, name ? error : NULL);
    if ((name && quantity < 0) || !nodes_asked_for(call, &first, &end, error))
        return false;
    GString *out = call->text = text_begin(
        JSON_OBJECT_OF({"time", timestamp_to_json(now)},
                       {"quantity", quantity < 0 ? NULL : call_quantity_name(call, quantity)},
                       {"graph_version", json_integer(session_graph_version(session))}),
        (size_t)(end - first) * BYTES_A_NODE);
    text_open(out, "nodes", '[');
    for (int i = first; i < end; i++)
        append_node(out, session, i, quantity, !name && status.settings.quantities);
    g_string_append_c(out, ']');
    g_autoptr(GList) retired = NULL;
    for (int i = session_graph(session)->node_count; session_node(session, i); i++)
        retired = g_list_prepend(retired, (char *)session_node(session, i)->id);
    retired = g_list_sort(retired, by_text);
    text_open(out, "retired", '[');
    for (GList *id = retired; id; id = id->next)
        text_string(out, NULL, id->data);
    g_string_append(out, "]}");
    return true;
}

static bool read_policy(json_t *node, struct node_policy *policy, GError **error)
{
    if (node_policy_read(node, "", policy, error))
        return true;
    const char *id = json_string_value(json_object_get(node, "id"));
    g_prefix_error(error, "node '%s': ", id ? id : "?");
    return false;
}

static bool has_policy(json_t *node)
{
    for (const char *const *name = node_policy_names; *name; name++)
        if (json_object_get(node, *name))
            return true;
    return false;
}

bool read_policies(json_t *nodes, struct node_policy **policies, GError **error)
{
    size_t count = json_array_size(nodes), first = 0;
    while (first < count && !has_policy(json_array_get(nodes, first)))
        first++;
    *policies = first < count ? g_new(struct node_policy, count) : NULL;
    for (size_t i = 0; *policies && i < count; i++) {
        (*policies)[i] = (struct node_policy)NODE_POLICY_UNSET;
        if (!read_policy(json_array_get(nodes, i), &(*policies)[i], error))
            return false;
    }
    return true;
}

json_t *list_on_change(json_t *nodes)
{
    json_t *by_node = json_object();
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        json_t *node = json_array_get(nodes, i);
        char digits[NUMBER_SIZE];
        g_snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT,
                   json_integer_value(json_object_get(node, "id")));
        if (field_get(node, ON_CHANGE))
            json_object_set(by_node, json_string_value(json_object_get(node, "id")) ?: digits,
                            field_get(node, ON_CHANGE));
    }
    return by_node;
}

static bool suits_session(const struct session *session, json_t *node, GError **error)
{
    struct session_status status = session_status(session);
    if (on_change_suits(field_get(node, ON_CHANGE), status.settings.on_change, status.quantities,
                        status.settings.quantity_count, "", error))
        return true;
    g_prefix_error(error, "node '%s': ", json_string_value(json_object_get(node, "id")) ?: "?");
    return false;
}

bool check_on_change(const struct session *session, json_t *nodes, GError **error)
{
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (field_get(json_array_get(nodes, i), ON_CHANGE) &&
            !suits_session(session, json_array_get(nodes, i), error))
            return false;
    return true;
}

static bool read_change(const struct session *session, json_t *json, GArray *changes,
                        GError **error)
{
    const char *id = NULL;
    if (!field_text(json, "", "id", GRAPH_MAX_ID_BYTES, &id, error))
        return false;
    if (!id)
        return fail(error, SONDE_ERROR_INVALID, "each change is an object with a node's id");
    int index = session_require_node(session, id, error);
    if (index < 0)
        return false;
    const struct node_record *node = session_node(session, index);
    struct node_change change = {index,
                                 node->policy,
                                 node->disabled,
                                 node->forced,
                                 -1,
                                 QUANTITY_ANY,
                                 json_object_get(json, ON_CHANGE)};
    struct session_status status = session_status(session);
    const char *quantity = NULL;
    if (!field_text(json, "", "quantity", QUANTITY_MAX_NAME, &quantity, error) ||
        (quantity && (change.quantity = quantity_require(&status, quantity, error)) < 0) ||
        !read_policy(json, &change.policy, error) || !suits_session(session, json, error) ||
        !field_flag(json, "", "disabled", &change.disabled, error) ||
        !field_choice(json, "", "verdict", verdict_names, VERDICT_COUNT, &change.verdict, error) ||
        !field_flag(json, "", "forced", &change.forced, error))
        return false;
    if (quantity && change.verdict < 0)
        return fail(error, SONDE_ERROR_INVALID,
                    "quantity goes with a verdict: all else is of the whole node");
    g_array_append_val(changes, change);
    return true;
}

void apply_policies(struct session *session, json_t *nodes)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct node_change));
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (has_policy(json_array_get(nodes, i)) ||
            json_object_get(json_array_get(nodes, i), ON_CHANGE))
            read_change(session, json_array_get(nodes, i), changes, NULL);
    session_change_nodes(session, (struct node_change *)changes->data, changes->len);
}

bool patch_nodes(struct call *call, GError **error)
{
    g_autoptr(json_t) body = api_json_body(call->request, error);
    if (!body)
        return false;
    g_autoptr(json_t) list = json_is_array(body) ? json_incref(body) : json_pack("[O]", body);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct node_change));
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!field_only(json_array_get(list, i), "",
                        NAMES("id", NODE_POLICY_NAMES, ON_CHANGE, "disabled", "forced", "verdict",
                              "quantity"),
                        error) ||
            !read_change(call->session, json_array_get(list, i), changes, error))
            return false;
    session_change_nodes(call->session, (struct node_change *)changes->data, changes->len);
    g_autofree char *text = json_dumps(list, JSON_COMPACT | JSON_ENSURE_ASCII);
    session_note(call->session, "nodes_changed", "%.500s", text);
    call->json = JSON_OBJECT_OF({"changed", json_integer(changes->len)});
    return true;
}

/* ---- Gateways ---- */

static json_t *gateway_to_json(const struct session *session, const struct gateway *gateway)
{
    const struct gateway_record *record = &gateway->record;
    json_t *leases = json_array();
    for (unsigned i = 0; i < session_leases(session)->len; i++) {
        const struct node_record *node =
            session_node(session, g_array_index(session_leases(session), int, i));
        if (node->lease_gateway == record->name)
            json_array_append_new(leases, json_string(node->id));
    }
    return JSON_OBJECT_OF({"name", json_string(record->name)},
                          {"last_contact", timestamp_to_json(record->last_contact)},
                          NUMBER_MEMBER(record, readings), NUMBER_MEMBER(record, failures),
                          NUMBER_MEMBER(record, expired_leases),
                          NUMBER_MEMBER(record, late_readings), NUMBER_MEMBER(record, lost),
                          {"failing", json_boolean(gateway_is_failing(gateway))},
                          {"silent", json_boolean(record->silent)}, {"leases", leases},
                          {"reach", gateway->reach ? json_incref(gateway->reach) : json_null()});
}

bool get_gateways(struct call *call, GError **error)
{
    (void)error;
    GHashTable *gateways = session_gateways(call->session);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(gateways), by_text);
    json_t *list = json_array();
    for (GList *name = names; name; name = name->next)
        json_array_append_new(
            list, gateway_to_json(call->session, g_hash_table_lookup(gateways, name->data)));
    call->json = JSON_OBJECT_OF({"gateways", list});
    return true;
}

bool put_gateway(struct call *call, GError **error)
{
    const char *name = http_param(call->request, "gateway");
    g_autoptr(json_t) body = api_json_body(call->request, error);
    if (!body || !field_only(body, "", NAMES("reach"), error) ||
        !session_set_reach(call->session, name, field_get(body, "reach"), error))
        return false;
    call->json =
        gateway_to_json(call->session, g_hash_table_lookup(session_gateways(call->session), name));
    return true;
}

bool delete_gateway(struct call *call, GError **error)
{
    call->status = 204;
    return session_forget_gateway(call->session, http_param(call->request, "gateway"), error);
}
