/* A graph file as the body that creates a session. */
#include "handlers.h"

struct table_words exchange_table_words(const struct http_request *request)
{
    return (struct table_words){
        .zone = (char *)http_query(request, "zone"),
        .dates = (char *)http_query(request, "dates"),
        .decimal = (char *)http_query(request, "decimal"),
        .time_column = (char *)http_query(request, "time_column"),
        .node_column = (char *)http_query(request, "node_column"),
        .value_column = (char *)http_query(request, "value_column"),
    };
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
    if (looks_like_json(request)) {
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
                                         &words};
    struct graph_text text = {0};
    text.text = g_bytes_get_data(http_body(request), &text.length);
    g_autoptr(json_t) body = query_settings(request, error);
    if (!body || !graph_file_read(&text, 1, &options, file, error))
        return NULL;
    json_object_set_new(body, "nodes", graph_file_nodes(file));
    return g_steal_pointer(&body);
}
