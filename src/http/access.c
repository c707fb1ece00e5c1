/* Who may ask for what, and how often. */
#include "internal.h"

#include <arpa/inet.h>
#include <math.h>

enum { BURST_SECONDS = 2 }; /* of a token's rate that it may use at once */

struct holder {
    struct http_identity identity; /* first, so that one converts to the other */
    double debt;                   /* requests not yet paid off by waiting */
    gint64 last_request;
};

struct http_identity *http_identity_new(const char *name, enum http_access role,
                                        const char *const *sessions)
{
    struct holder *holder = g_atomic_rc_box_new0(struct holder);
    holder->identity = (struct http_identity){g_strdup(name), role,
                                              (const char *const *)g_strdupv((char **)sessions)};
    return &holder->identity;
}

struct http_identity *http_identity_ref(struct http_identity *identity)
{
    return g_atomic_rc_box_acquire(identity);
}

static void identity_clear(void *data)
{
    struct http_identity *identity = data;
    g_free((char *)identity->name);
    g_strfreev((char **)identity->sessions);
}

void http_identity_unref(struct http_identity *identity)
{
    g_atomic_rc_box_release_full(identity, identity_clear);
}

const struct http_identity *http_identity(const struct http_request *request)
{
    return request->identity;
}

bool http_may_use_session(const struct http_request *request, const char *session, GError **error)
{
    const struct http_identity *identity = request->identity;
    if (!identity->sessions || g_strv_contains(identity->sessions, session))
        return true;
    return fail(error, SONDE_ERROR_FORBIDDEN, "token '%s' is not for session '%s'", identity->name,
                session);
}

bool http_identify_gateway(const struct http_request *request, const char **gateway, GError **error)
{
    const struct http_identity *identity = request->identity;
    if (!(identity->role & HTTP_GATEWAY))
        return true;
    if (*gateway && !g_str_equal(*gateway, identity->name))
        return fail(error, SONDE_ERROR_FORBIDDEN, "this token is for gateway '%s', not '%s'",
                    identity->name, *gateway);
    *gateway = identity->name;
    return true;
}

/* From "Bearer X", "Token X", or Basic with X as the password or as the only part. */
static char *secret_of(const char *authorization)
{
    if (!authorization)
        return NULL;
    size_t length = strcspn(authorization, " ");
    g_autofree char *scheme = g_ascii_strdown(authorization, (gssize)length);
    g_autofree char *value = g_strstrip(g_strdup(authorization + length));
    if (g_str_equal(scheme, "bearer") || g_str_equal(scheme, "token"))
        return g_steal_pointer(&value);
    if (!g_str_equal(scheme, "basic") || strlen(value) < 2)
        return NULL;
    g_base64_decode_inplace(value, &length);
    value[length] = '\0';
    const char *colon = strchrnul(value, ':');
    return *colon && colon[1] ? g_strdup(colon + 1) : g_strndup(value, colon - value);
}

static bool is_local_host(const char *authority)
{
    size_t length = authority[0] == '[' ? strcspn(authority, "]") : strcspn(authority, ":");
    g_autofree char *host = g_ascii_strdown(authority, (gssize)length);
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return g_str_equal(host, "localhost") || g_str_equal(host, "[::1");
}

/* Without tokens, being on this machine is the only credential. A web page in the user's browser
 * and the client of a reverse proxy both connect from here, and must not pass for local. */
static bool check_local(struct http_request *request)
{
    static const char *const proxy_headers[] = {
        "Forwarded",         "X-Forwarded-For",  "Via",
        "X-Forwarded-Proto", "X-Forwarded-Host", "X-Real-IP"};
    const char *host = http_header(request, "Host"), *origin = http_header(request, "Origin");
    const char *authority = origin ? strstr(origin, "://") : NULL;
    const char *foreign = NULL;
    if (host && !is_local_host(host))
        foreign = "Host";
    else if (origin && !(host && authority && g_ascii_strcasecmp(authority + 3, host) == 0))
        foreign = "Origin";
    for (size_t i = 0; !foreign && i < G_N_ELEMENTS(proxy_headers); i++)
        if (http_header(request, proxy_headers[i]))
            foreign = proxy_headers[i];
    return !foreign ||
           refuse(request, MHD_HTTP_FORBIDDEN,
                  "the %s header shows that this request comes from another site or through a "
                  "proxy, which needs a token: make one with 'sonde token create'",
                  foreign);
}

static bool check_rate(struct http_request *request)
{
    double rate = request->server->options.rate_limit;
    struct holder *holder = (struct holder *)request->identity;
    if (rate <= 0)
        return true;
    double idle = (double)(request->started - holder->last_request) / G_TIME_SPAN_SECOND;
    holder->last_request = request->started;
    holder->debt = fmax(0, holder->debt - rate * idle);
    double excess = holder->debt + 1 - fmax(1, BURST_SECONDS * rate);
    if (excess <= 0) {
        holder->debt++;
        return true;
    }
    g_autofree char *seconds = g_strdup_printf("%.0f", ceil(excess / rate));
    http_add_header(request, "Retry-After", seconds);
    return refuse(request,
                  is_influx_1(request) ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_TOO_MANY_REQUESTS,
                  "token '%s' is limited to %g requests a second", holder->identity.name, rate);
}

static bool check_rights(struct http_request *request)
{
    const struct http_route *route = request->endpoint->route;
    const struct http_identity *identity = request->identity;
    if (identity->role != HTTP_ADMIN && !(identity->role & route->access))
        return refuse(request, MHD_HTTP_FORBIDDEN, "a %s token cannot %s %s",
                      identity->role == HTTP_VIEWER    ? "viewer"
                      : identity->role == HTTP_GATEWAY ? "gateway"
                                                       : "bridge",
                      route->method, route->path);
    if (!identity->sessions)
        return true;
    const char *session = http_param(request, "id");
    if (!session)
        return route->flags & HTTP_CHECKS_SESSIONS ||
               refuse(request, MHD_HTTP_FORBIDDEN,
                      "token '%s' is limited to some sessions, and %s concerns them all",
                      identity->name, route->path);
    GError *error = NULL;
    if (http_may_use_session(request, session, &error))
        return true;
    http_reply_error(request, error);
    return false;
}

bool check_access(struct http_request *request)
{
    const struct http_options *options = &request->server->options;
    bool public = request->endpoint->route->access == HTTP_PUBLIC;
    g_autofree char *secret = public ? NULL : secret_of(http_header(request, "Authorization"));
    request->identity = options->authenticate
                            ? options->authenticate(secret, options->authenticate_context)
                            : http_identity_ref(request->server->local_identity);
    if (request->identity && !request->identity->name)
        return check_local(request);
    if (public)
        return true;
    if (!request->identity)
        return refuse(request, MHD_HTTP_UNAUTHORIZED, "%s",
                      secret ? "the token is unknown or revoked"
                             : "a token is needed: send 'Authorization: Bearer TOKEN'");
    return check_rate(request) && check_rights(request);
}
