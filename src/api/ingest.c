/* What every route that takes readings shares. */
#include "sonde/api/api.h"

bool api_offer(struct ingest *ingest, const struct raw_reading *offer, GError **error)
{
    return ingest_offer(ingest, offer) ||
           (ingest_flush(ingest, error) && runtime_yield_ahead(error) &&
            ingest_offer(ingest, offer));
}

/* The draft standard quotes the key; many clients do not. */
static char *idempotency_key(const struct http_request *request)
{
    const char *key = http_header(request, "Idempotency-Key");
    size_t length = key ? strlen(key) : 0;
    bool quoted = length >= 2 && key[0] == '"' && key[length - 1] == '"';
    return quoted ? g_strndup(key + 1, length - 2) : g_strdup(key);
}

bool api_ingest(struct call *call, const char *source, bool by_line, api_body_reader *read,
                GError **error)
{
    g_autofree char *key = idempotency_key(call->request);
    struct ingest_options options = {source,
                                     http_query(call->request, "gateway"),
                                     by_line,
                                     key,
                                     http_body(call->request),
                                     .name = http_query(call->request, "name"),
                                     .quantity = http_query(call->request, "quantity")};
    if (!http_identify_gateway(call->request, &options.gateway, error) ||
        !http_query_flag(call->request, "dry_run", &options.dry_run, error))
        return false;
    if (options.dry_run && !g_str_equal(source, "csv"))
        return fail(error, SONDE_ERROR_INVALID, "dry_run is for tables, of the type text/csv");
    if (options.dry_run)
        options.idempotency_key = NULL;
    g_autoptr(Ingest) ingest = ingest_begin(call->session, &options, error);
    if (!ingest)
        return false;
    if (!ingest_is_retry(ingest) && !read(call, ingest, error)) {
        if ((*error)->code <= SONDE_ERROR_TOO_LARGE) /* the sender may never show its reply */
            ingest_reject(ingest, by_line, NULL, (*error)->message);
        return false;
    }
    g_autoptr(json_t) more = g_steal_pointer(&call->json); /* what the reader adds to the reply */
    if ((call->json = ingest_finish(ingest, error)) && more)
        json_object_update(call->json, more);
    return call->json;
}
