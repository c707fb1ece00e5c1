#include "handlers.h"

#include "sonde/api/tokens.h"

static void get_openapi(struct http_request *request, G_GNUC_UNUSED void *context)
{
    http_reply_bytes(request, 200, "application/json",
                     g_bytes_new_static(openapi_json, openapi_json_size));
}

static void get_routes(struct http_request *request, void *context)
{
    const struct admin *admin = context;
    http_reply_json(request, 200,
                    json_pack("{so}", "routes", http_server_list_routes(admin->server)));
}

static void get_whoami(struct http_request *request, G_GNUC_UNUSED void *context)
{
    const struct http_identity *identity = http_identity(request);
    json_t *sessions = identity->sessions ? json_array() : json_null();
    for (const char *const *name = identity->sessions; name && *name; name++)
        json_array_append_new(sessions, json_string(*name));
    http_reply_json(request, 200,
                    json_pack("{ss? ss so ss}", "name", identity->name, "role",
                              role_name(identity->role), "sessions", sessions, "version",
                              SONDE_VERSION));
}

const struct http_route admin_routes[] = {
    {"GET", "/openapi.json", HTTP_ANY_TOKEN, 0, get_openapi, HTTP_CHECKS_SESSIONS},
    {"GET", "/v1/routes", HTTP_ANY_TOKEN, 0, get_routes, HTTP_CHECKS_SESSIONS},
    {"GET", "/v1/whoami", HTTP_ANY_TOKEN, 0, get_whoami, HTTP_CHECKS_SESSIONS},
    {"GET", "/metrics", HTTP_VIEWER, 0, get_metrics, HTTP_BLOCKING},
    {"GET", "/v1/sessions/{id}/archive", HTTP_ADMIN, 0, get_archive, HTTP_BLOCKING},
    {"PUT", "/v1/sessions/{id}/archive", HTTP_ADMIN, 65536 * MIB, put_archive, HTTP_BLOCKING},
    {"GET", "/v1/sessions/{id}/tally", HTTP_ADMIN, 0, get_tally},
    {"PUT", "/v1/sessions/{id}/frozen", HTTP_ADMIN, 0, put_frozen},
    {"DELETE", "/v1/sessions/{id}/frozen", HTTP_ADMIN, 0, delete_frozen},
    {NULL},
};
