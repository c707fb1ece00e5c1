/* Refuses a request that a proxy and this server could read differently. The library accepts these,
 * and they are how one request is smuggled inside another. */
#include "internal.h"

enum { LENGTH, ENCODING, HOST, AUTHORIZATION, SINGLE_HEADERS };
static const char *const single_headers[SINGLE_HEADERS] = {"Content-Length", "Transfer-Encoding",
                                                           "Host", "Authorization"};

struct census {
    int counts[SINGLE_HEADERS];
    bool spaced_name;
};

static enum MHD_Result count_header(void *data, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                    const char *name, G_GNUC_UNUSED const char *value)
{
    struct census *census = data;
    census->spaced_name |= strpbrk(name, " \t") != NULL;
    for (int i = 0; i < SINGLE_HEADERS; i++)
        census->counts[i] += g_ascii_strcasecmp(name, single_headers[i]) == 0;
    return MHD_YES;
}

bool check_framing(struct http_request *request)
{
    struct census census = {0};
    MHD_get_connection_values(request->transport, MHD_HEADER_KIND, count_header, &census);
    if (census.spaced_name)
        return refuse(request, MHD_HTTP_BAD_REQUEST, "a header's name contains white space");
    for (int i = 0; i < SINGLE_HEADERS; i++)
        if (census.counts[i] > 1)
            return refuse(request, MHD_HTTP_BAD_REQUEST, "%s is given twice", single_headers[i]);

    if (!census.counts[ENCODING]) {
        request->declared_length =
            census.counts[LENGTH]
                ? g_ascii_strtoull(http_header(request, "Content-Length"), NULL, 10)
                : 0;
        return true;
    }
    if (census.counts[LENGTH])
        return refuse(request, MHD_HTTP_BAD_REQUEST,
                      "Content-Length and Transfer-Encoding cannot be given together");
    if (g_ascii_strcasecmp(http_header(request, "Transfer-Encoding"), "chunked") != 0)
        return refuse(request, MHD_HTTP_BAD_REQUEST, "Transfer-Encoding can only be chunked");
    request->declared_length = UNKNOWN_LENGTH;
    return true;
}
