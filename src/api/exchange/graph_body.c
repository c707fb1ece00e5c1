/* A graph file as the body that creates a session. */
#include "handlers.h"

struct table_words exchange_table_words(const struct http_request *request)
{
    struct table_words words = {0};
    for (int i = 0; i < TABLE_WORD_COUNT; i++)
        *table_word(&words, i) = (char *)http_query(request, table_word_names[i]);
    return words;
}

static bool looks_like_json(struct http_request *request)
{
    const char *text = g_bytes_get_data(http_body(request), NULL);
    text = text ? text + strspn(text, " \t\r\n\xef\xbb\xbf") : "";
    if (strchr(text, 0x1E)) /* several files */
        return false;
    return !*text || *text == '{' || *text == '[' ||
           g_str_has_suffix(http_media_type(request), "json");
}

/* networkx's, which the graph reader takes even with NaN in it. */
static bool may_be_python_json(const struct http_request *request)
{
    return strstr(g_bytes_get_data(http_body(request), NULL), "\"multigraph\"") != NULL;
}

static bool has_file_parameter(const struct http_request *request)
{
    for (const char *const *name = NAMES(GRAPH_FILE_PARAMETERS); *name; name++)
        if (http_query(request, *name))
            return true;
    return false;
}

static json_t *query_settings(const struct http_request *request, GError **error)
{
    const char *text = http_query(request, "settings");
    json_t *settings = text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : json_object();
    if (json_is_object(settings) && !json_object_get(settings, "nodes") &&
        !json_object_get(settings, "edges"))
        return settings;
    json_decref(settings);
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                "settings must be a JSON object of settings, such as {\"clock\":\"data\"}");
    return NULL;
}

json_t *exchange_session_body(struct http_request *request, struct graph_file *file, GError **error)
{
    if (!http_query(request, "encoding") && looks_like_json(request)) {
        g_autoptr(json_t) body = api_json_body(request, error);
        if (!body && may_be_python_json(request)) {
            g_clear_error(error);
        } else if (!body || !graph_file_is_foreign_json(body)) {
            if (!body || !has_file_parameter(request))
                return g_steal_pointer(&body);
            g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                        "the query's parameters are for graph files: this body takes its settings "
                        "as members");
            return NULL;
        }
    }
    struct table_words words = exchange_table_words(request);
    struct graph_file_options options = {(char *)http_query(request, "format"),
                                         (char *)http_query(request, "id"),
                                         (char *)http_query(request, "weight"),
                                         (char *)http_query(request, "distance"),
                                         words.decimal,
                                         node_policy_names,
                                         &words,
                                         (char *)http_query(request, "quantities"),
                                         words.encoding,
                                         (char *)http_query(request, "columns")};
    struct graph_text text = {0};
    text.text = g_bytes_get_data(http_body(request), &text.length);
    g_autoptr(json_t) body = query_settings(request, error);
    g_autofree char *listed = options.quantities ? NULL : graph_file_list_quantities(body);
    options.quantities = listed ? listed : options.quantities;
    if (!body || !graph_file_read(&text, 1, &options, file, error))
        return NULL;
    graph_file_add_settings(file, body);
    json_object_set_new(body, "nodes", graph_file_nodes(file));
    return g_steal_pointer(&body);
}

bool exchange_refuse_table(struct call *call, json_t *account, GError **error)
{
    if (json_object_size(account) == 0 || (*error)->code > SONDE_ERROR_INVALID)
        return false;
    call->status = (*error)->code == SONDE_ERROR_SYNTAX ? 400 : 422;
    call->json =
        JSON_OBJECT_OF({"detail", json_string((*error)->message)}, {"table", json_incref(account)});
    call->problem = json_string_value(json_object_get(call->json, "detail"));
    g_clear_error(error);
    return true;
}

void exchange_describe_creation(struct call *call, const struct graph *graph,
                                const struct graph_file *file)
{
    call->json = JSON_OBJECT_OF(
        {"dry_run", json_true()}, {"nodes", json_integer(graph->node_count)},
        {"edges", json_integer(graph->edge_count)}, NUMBER_MEMBER(graph, component_count),
        {"notes", file->notes ? json_incref(file->notes) : json_array()},
        {"quantities", json_incref(file->quantities)}, {"table", json_incref(file->table)});
}
