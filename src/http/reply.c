/* Whole replies and problem documents. They are built on the calling thread, which spares the HTTP
 * thread the work of writing JSON. */
#include "internal.h"

#include "sonde/base/log.h"
#include "sonde/formats/json_text.h"

_Thread_local struct http_request *current_request;

void http_add_header(struct http_request *request, const char *name, const char *value)
{
    struct pair header = {g_strdup(name), g_strdup(value)};
    for (char *c = header.value; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    pairs_append(&request->headers, header);
}

static void add_default_header(struct MHD_Response *response, const char *name, const char *value)
{
    if (!MHD_get_response_header(response, name))
        MHD_add_response_header(response, name, value);
}

void reply_with(struct http_request *request, unsigned status, const char *type,
                struct MHD_Response *response)
{
    g_assert(response && !request->response);
    for (guint i = 0; request->headers && i < request->headers->len; i++) {
        const struct pair *header = &g_array_index(request->headers, struct pair, i);
        MHD_add_response_header(response, header->name, header->value);
    }
    if (type) {
        MHD_add_response_header(response, "Content-Type", type);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    }
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS)
        add_default_header(response, "Retry-After", "1");
    if (status == MHD_HTTP_UNAUTHORIZED) /* a challenge for Basic would open a browser's dialog */
        add_default_header(response, "WWW-Authenticate", "Bearer realm=\"sonde\"");
    if (request->server->draining)
        MHD_add_response_header(response, "Connection", "close");
    request->status = status;
    request->response = response;

    if (request->state != REQUEST_HANDLING)
        request->state = REQUEST_REFUSED;
    else if (current_request == request)
        current_request = NULL;
    else
        server_resume(request);
}

void http_reply_empty(struct http_request *request, unsigned status)
{
    reply_with(request, status, NULL,
               MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

static void release_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

void http_reply_bytes(struct http_request *request, unsigned status, const char *type, GBytes *body)
{
    size_t size = 0;
    void *data = (void *)g_bytes_get_data(body, &size);
    reply_with(
        request, status, type,
        MHD_create_response_from_buffer_with_free_callback_cls(size, data, release_bytes, body));
}

void http_reply_text(struct http_request *request, unsigned status, const char *type, GString *body)
{
    http_reply_bytes(request, status, type, g_string_free_to_bytes(body));
}

static void reply_json_as(struct http_request *request, unsigned status, const char *type,
                          json_t *body)
{
    http_reply_text(request, status, type, g_string_append_c(text_of_tree(body, 512), '\n'));
}

void http_reply_json(struct http_request *request, unsigned status, json_t *body)
{
    if (body)
        reply_json_as(request, status, "application/json", body);
    else /* jansson's answer to text that is not UTF-8, or to a number that is not finite */
        refuse(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "the reply could not be made");
}

bool http_reply_if_unchanged(struct http_request *request, const char *tag)
{
    g_autofree char *quoted = g_strconcat("\"", tag, "\"", NULL);
    const char *known = http_header(request, "If-None-Match");
    http_add_header(request, "ETag", quoted);
    if (!known || !(strstr(known, quoted) || g_str_equal(known, "*")))
        return false;
    http_reply_empty(request, MHD_HTTP_NOT_MODIFIED);
    return true;
}

/* The words of InfluxDB's API. */
static const char *code_of(unsigned status)
{
    switch (status) {
    case MHD_HTTP_UNAUTHORIZED:
        return "unauthorized";
    case MHD_HTTP_FORBIDDEN:
        return "forbidden";
    case MHD_HTTP_NOT_FOUND:
        return "not found";
    case MHD_HTTP_METHOD_NOT_ALLOWED:
        return "method not allowed";
    case MHD_HTTP_CONFLICT:
        return "conflict";
    case MHD_HTTP_CONTENT_TOO_LARGE:
        return "request too large";
    case MHD_HTTP_UNSUPPORTED_MEDIA_TYPE:
        return "unsupported media type";
    case MHD_HTTP_UNPROCESSABLE_CONTENT:
        return "unprocessable entity";
    case MHD_HTTP_TOO_MANY_REQUESTS:
        return "too many requests";
    case MHD_HTTP_SERVICE_UNAVAILABLE:
        return "unavailable";
    default:
        return status < MHD_HTTP_INTERNAL_SERVER_ERROR ? "invalid" : "internal error";
    }
}

void http_reply_problem(struct http_request *request, unsigned status, const char *detail,
                        json_t *extra)
{
    g_autofree char *text = g_utf8_make_valid(detail, -1);
    json_t *problem = json_pack("{ss ss si ss ss ss}", "type", "about:blank", "title",
                                MHD_get_reason_phrase_for(status), "status", (int)status, "detail",
                                text, "code", code_of(status), "message", text);
    if (is_influx_1(request))
        json_object_set_new(problem, "error", json_string(text));
    if (extra)
        json_object_update_new(problem, extra);
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        log_error("request_failed", "route", request->endpoint->route->path, "error", text);
    reply_json_as(request, status, "application/problem+json", problem);
}

unsigned http_status_of(const GError *error)
{
    static const unsigned statuses[] = {
        [SONDE_ERROR_SYNTAX] = MHD_HTTP_BAD_REQUEST,
        [SONDE_ERROR_INVALID] = MHD_HTTP_UNPROCESSABLE_CONTENT,
        [SONDE_ERROR_TOO_LARGE] = MHD_HTTP_CONTENT_TOO_LARGE,
        [SONDE_ERROR_NOT_FOUND] = MHD_HTTP_NOT_FOUND,
        [SONDE_ERROR_CONFLICT] = MHD_HTTP_CONFLICT,
        [SONDE_ERROR_UNAUTHORIZED] = MHD_HTTP_UNAUTHORIZED,
        [SONDE_ERROR_FORBIDDEN] = MHD_HTTP_FORBIDDEN,
        [SONDE_ERROR_UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [SONDE_ERROR_CANCELLED] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [SONDE_ERROR_INTERNAL] = MHD_HTTP_INTERNAL_SERVER_ERROR,
    };
    return statuses[error->domain == SONDE_ERROR ? error->code : SONDE_ERROR_INTERNAL];
}

void http_reply_error(struct http_request *request, GError *error)
{
    http_reply_problem(request, http_status_of(error), error->message, NULL);
    g_error_free(error);
}

bool refuse(struct http_request *request, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    http_reply_problem(request, status, detail, NULL);
    return false;
}

void refuse_while_draining(struct http_request *request)
{
    refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the daemon is shutting down");
}
