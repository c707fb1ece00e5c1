/* As much of InfluxDB's API, versions 1 and 2, as its clients need before they write. A session is
 * a bucket, or a database. They add parameters of their own, such as org, so none is refused. */
#include "handlers.h"

/* The one release of InfluxDB that has both /write and /api/v2/write. */
#define IMITATED_VERSION "1.8.0+sonde"

static bool session_exists(struct runtime *runtime, const char *name, GError **error)
{
    g_autoptr(SessionStatus) status = runtime_status(runtime, name, error);
    return status;
}

/* The route's detail is the parameter that names the session, perhaps as NAME/RETENTION. */
void on_influx_write(struct http_request *request, void *runtime)
{
    const char *parameter = http_route_of(request)->detail, *given = http_query(request, parameter);
    g_autofree char *name = given ? g_strndup(given, strcspn(given, "/")) : NULL;
    GError *error = NULL;
    if (!name || !*name) {
        g_set_error(&error, SONDE_ERROR, SONDE_ERROR_SYNTAX, "%s must name the session", parameter);
    } else if (http_may_use_session(request, name, &error) &&
               session_exists(runtime, name, &error)) {
        api_call_with(request, runtime, name, TASK_LOADED, post_influx, NULL);
        return;
    } else if (error->code == SONDE_ERROR_NOT_FOUND) {
        /* Telegraf drops a batch on 404. On 503 it holds it until the session is there. */
        error->code = SONDE_ERROR_UNAVAILABLE;
        http_add_header(request, "Retry-After", "10");
    }
    http_reply_error(request, error);
}

void on_influx_ping(struct http_request *request, void *runtime G_GNUC_UNUSED)
{
    http_add_header(request, "X-Influxdb-Version", IMITATED_VERSION);
    http_add_header(request, "X-Influxdb-Build", "sonde " SONDE_VERSION);
    http_reply_empty(request, 204);
}

void on_influx_health(struct http_request *request, void *runtime G_GNUC_UNUSED)
{
    http_reply_json(request, 200,
                    json_pack("{ss ss ss s[] ss}", "name", "sonde", "status", "pass", "message",
                              "ready for writes", "checks", "version", IMITATED_VERSION));
}

/* ---- InfluxQL ---- */

/* From the query, or from a form in the body, as Telegraf sends it. NULL if there is none. */
static char *statement_of(struct http_request *request)
{
    if (http_query(request, "q"))
        return g_strdup(http_query(request, "q"));
    size_t size = 0;
    const char *body = g_bytes_get_data(http_body(request), &size);
    g_autoptr(GHashTable) form =
        size ? g_uri_parse_params(body, (gssize)size, "&", G_URI_PARAMS_WWW_FORM, NULL) : NULL;
    return form ? g_strdup(g_hash_table_lookup(form, "q")) : NULL;
}

static json_t *show_databases(const struct http_request *request, struct runtime *runtime)
{
    g_autoptr(GPtrArray) sessions = runtime_list(runtime);
    json_t *rows = json_array();
    for (unsigned i = 0; i < sessions->len; i++) {
        const struct session_status *session = sessions->pdata[i];
        if (http_may_use_session(request, session->name, NULL))
            json_array_append_new(rows, json_pack("[s]", session->name));
    }
    return json_pack("{s[{ss s[s] so}]}", "series", "name", "databases", "columns", "name",
                     "values", rows);
}

/* A session needs its nodes, so this makes none: it succeeds if the session is there. */
static json_t *create_database(const struct http_request *request, struct runtime *runtime,
                               const char *name, GError **error)
{
    if (!http_may_use_session(request, name, error))
        return NULL;
    if (session_exists(runtime, name, NULL))
        return json_object();
    return json_pack("{so}", "error",
                     json_sprintf("there is no session '%s': make it with 'sonde create'", name));
}

static json_t *run_statement(const struct http_request *request, struct runtime *runtime,
                             const char *statement, GError **error)
{
    g_autoptr(GRegex) known =
        g_regex_new("^\\s*(?:SHOW\\s+DATABASES|CREATE\\s+DATABASE\\s+(\"?)([\\w.-]{1,128})\\1"
                    "(?:\\s+WITH\\s[^;]*)?)[\\s;]*$",
                    G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!statement || !g_utf8_validate(statement, -1, NULL) ||
        !g_regex_match(known, statement, 0, &match)) {
        g_set_error_literal(error, SONDE_ERROR, SONDE_ERROR_SYNTAX,
                            "q must be SHOW DATABASES, or CREATE DATABASE and a session's name");
        return NULL;
    }
    g_autofree char *name = g_match_info_fetch(match, 2);
    return name && *name ? create_database(request, runtime, name, error)
                         : show_databases(request, runtime);
}

void on_influx_query(struct http_request *request, void *runtime)
{
    g_autofree char *statement = statement_of(request);
    GError *error = NULL;
    json_t *result = run_statement(request, runtime, statement, &error);
    if (!result) {
        http_reply_error(request, error);
        return;
    }
    json_object_set_new(result, "statement_id", json_integer(0));
    http_reply_json(request, 200, json_pack("{s[o]}", "results", result));
}
