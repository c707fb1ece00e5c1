/* What a handler can read from a request. */
#include "internal.h"

#include "sonde/base/switch.h"

static void pair_clear(void *data)
{
    struct pair *pair = data;
    g_free(pair->name);
    g_free(pair->value);
}

void pairs_append(GArray **pairs, struct pair pair)
{
    if (!*pairs) {
        *pairs = g_array_sized_new(FALSE, FALSE, sizeof(struct pair), 4);
        g_array_set_clear_func(*pairs, pair_clear);
    }
    g_array_append_val(*pairs, pair);
}

char *percent_decode(const char *text, const char *end)
{
    g_autofree char *decoded = g_uri_unescape_segment(text, end, NULL);
    return decoded && g_utf8_validate(decoded, -1, NULL) ? g_steal_pointer(&decoded) : NULL;
}

const char *http_query(const struct http_request *request, const char *name)
{
    for (guint i = 0; request->query && i < request->query->len; i++) {
        const struct pair *pair = &g_array_index(request->query, struct pair, i);
        if (g_str_equal(pair->name, name))
            return pair->value;
    }
    return NULL;
}

bool http_query_only(const struct http_request *request, const char *const *known, GError **error)
{
    for (guint i = 0; request->query && i < request->query->len; i++) {
        const char *name = g_array_index(request->query, struct pair, i).name;
        if (g_strv_contains(known, name))
            continue;
        g_autofree char *choices = g_strjoinv(", ", (char **)known);
        return fail(error, SONDE_ERROR_INVALID,
                    "there is no query parameter '%s'; this request takes %s", name,
                    *choices ? choices : "none");
    }
    return true;
}

bool http_query_integer(const struct http_request *request, const char *name, gint64 least,
                        gint64 most, gint64 *value, GError **error)
{
    const char *text = http_query(request, name);
    gint64 parsed = 0;
    if (!text)
        return true;
    if (!g_ascii_string_to_signed(text, 10, least, most, &parsed, NULL))
        return fail(error, SONDE_ERROR_INVALID,
                    "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                    ", not '%s'",
                    name, least, most, text);
    *value = parsed;
    return true;
}

bool http_query_flag(const struct http_request *request, const char *name, bool *value,
                     GError **error)
{
    const char *text = http_query(request, name);
    if (!text || switch_parse(*text ? text : "true", value))
        return true;
    return fail(error, SONDE_ERROR_INVALID, "%s must be true or false, not '%s'", name, text);
}

const char *http_header(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->transport, MHD_HEADER_KIND, name);
}

const char *http_media_type(struct http_request *request)
{
    if (!request->media_type) {
        const char *type = http_header(request, "Content-Type") ?: "";
        g_autofree char *lower = g_ascii_strdown(type, (gssize)strcspn(type, "; \t"));
        request->media_type = g_utf8_make_valid(lower, -1);
    }
    return request->media_type;
}

GBytes *http_body(const struct http_request *request)
{
    return request->body;
}

bool http_client_left(const struct http_request *request)
{
    struct pollfd socket = {request->connection->fd, POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
}
