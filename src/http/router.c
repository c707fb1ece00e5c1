/* Finds the route of a request, and the values of its path's and its query's parameters. */
#include "internal.h"

enum { MAX_QUERY_PARAMETERS = 64 };

void http_server_add_routes(struct http_server *server, const struct http_route *routes,
                            void *context)
{
    for (const struct http_route *route = routes; route->method; route++) {
        struct endpoint *endpoint = g_new0(struct endpoint, 1);
        *endpoint = (struct endpoint){route, context};
        g_ptr_array_add(server->endpoints, endpoint);
    }
}

struct capture {
    const char *start, *end;
};

/* Returns how many parameters were captured, or -1 if the path has another shape. */
static int match(const char *pattern, const char *path, struct capture *captures)
{
    int count = 0;
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return -1;
            continue;
        }
        pattern = strchr(pattern, '}') + 1;
        const char *end = strchrnul(path, pattern[-2] == '.' ? '\0' : '/');
        if (end == path)
            return -1;
        g_assert(count < MAX_PARAMS);
        captures[count++] = (struct capture){path, end};
        path = end;
    }
    return *path ? -1 : count;
}

static bool refuse_unrouted(struct http_request *request, const char *method, const char *path)
{
    g_autoptr(GString) allowed = g_string_new(NULL);
    GPtrArray *endpoints = request->server->endpoints;
    for (guint i = 0; i < endpoints->len; i++) {
        const struct http_route *route = ((struct endpoint *)endpoints->pdata[i])->route;
        struct capture ignored[MAX_PARAMS];
        if (match(route->path, path, ignored) >= 0 && !strstr(allowed->str, route->method))
            g_string_append_printf(allowed, "%s%s%s", allowed->len ? ", " : "", route->method,
                                   g_str_equal(route->method, "GET") ? ", HEAD" : "");
    }
    if (!allowed->len)
        return refuse(request, MHD_HTTP_NOT_FOUND, "there is nothing at %.200s", path);
    http_add_header(request, "Allow", allowed->str);
    return refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "%.200s takes %s, not %.20s", path,
                  allowed->str, method);
}

bool route_request(struct http_request *request, const char *method, const char *path)
{
    const char *wanted = g_str_equal(method, "HEAD") ? "GET" : method;
    GPtrArray *endpoints = request->server->endpoints;
    for (guint i = 0; i < endpoints->len; i++) {
        struct endpoint *endpoint = endpoints->pdata[i];
        if (strcmp(endpoint->route->method, wanted) != 0)
            continue;
        struct capture captures[MAX_PARAMS];
        int count = match(endpoint->route->path, path, captures);
        if (count < 0)
            continue;
        request->endpoint = endpoint;
        for (int p = 0; p < count; p++)
            if (!(request->params[p] = percent_decode(captures[p].start, captures[p].end)))
                return refuse(request, MHD_HTTP_BAD_REQUEST,
                              "the path is not percent-encoded UTF-8");
        return true;
    }
    return refuse_unrouted(request, method, path);
}

const struct http_route *http_route_of(const struct http_request *request)
{
    return request->endpoint->route;
}

const char *http_param(const struct http_request *request, const char *name)
{
    size_t length = strlen(name);
    const char *brace = request->endpoint->route->path;
    for (int i = 0; (brace = strchr(brace, '{')); i++, brace++)
        if (strncmp(brace + 1, name, length) == 0 && strchr("}.", brace[1 + length]))
            return request->params[i];
    return NULL;
}

static enum MHD_Result add_parameter(void *data, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                     const char *name, const char *value)
{
    struct http_request *request = data;
    if (!*name && !value) /* as in "a=1&&b=2" */
        return MHD_YES;
    struct pair pair = {percent_decode(name, NULL), percent_decode(value ?: "", NULL)};
    if (!pair.name || !pair.value)
        refuse(request, MHD_HTTP_BAD_REQUEST, "the query is not percent-encoded UTF-8");
    else if (http_query(request, pair.name))
        refuse(request, MHD_HTTP_BAD_REQUEST, "the query gives '%.100s' twice", pair.name);
    else if (request->query && request->query->len == MAX_QUERY_PARAMETERS)
        refuse(request, MHD_HTTP_BAD_REQUEST, "the query has over %d parameters",
               MAX_QUERY_PARAMETERS);
    pairs_append(&request->query, pair);
    return request->state == REQUEST_READING ? MHD_YES : MHD_NO;
}

bool parse_query(struct http_request *request)
{
    MHD_get_connection_values(request->transport, MHD_GET_ARGUMENT_KIND, add_parameter, request);
    return request->state == REQUEST_READING;
}

static json_t *roles_of(enum http_access access)
{
    json_t *roles = json_pack("[s]", "admin");
    if (access & (HTTP_VIEWER | HTTP_PUBLIC))
        json_array_append_new(roles, json_string("viewer"));
    if (access & (HTTP_GATEWAY | HTTP_PUBLIC))
        json_array_append_new(roles, json_string("gateway"));
    if (access != HTTP_ADMIN)
        json_array_append_new(roles, json_string("bridge"));
    return roles;
}

json_t *http_server_list_routes(const struct http_server *server)
{
    json_t *list = json_array();
    for (guint i = 0; i < server->endpoints->len; i++) {
        const struct http_route *route = ((struct endpoint *)server->endpoints->pdata[i])->route;
        json_array_append_new(list, json_pack("{ss ss sb so sI}", "method", route->method, "path",
                                              route->path, "public", route->access == HTTP_PUBLIC,
                                              "roles", roles_of(route->access), "body_limit",
                                              (json_int_t)route->body_limit));
    }
    return list;
}
