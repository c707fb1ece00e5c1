/* One request, from its headers to its reply. The library calls exchange_step() when the headers
 * are in, for each piece of the body, at the body's end, and again after a suspension. */
#include "internal.h"

#include "sonde/base/log.h"

/* A refused body is read to its end, which keeps the connection, if it is declared no larger. */
#define SKIPPED_BODY (64 * KIB)
/* No reply can be sent in mid-body. So much more is read for the sake of giving the reason. */
#define SKIPPED_EXCESS (256 * MIB)

static enum MHD_Result send_reply(struct http_request *request)
{
    request->connection->deadline = 0;
    if (request->streams) {
        if (request->server->draining)
            return MHD_NO;
        request->connection->streaming = true;
    }
    return MHD_queue_response(request->transport, request->status, request->response);
}

static enum MHD_Result begin(struct http_request *request, const char *method, const char *path)
{
    bool framed = check_framing(request);
    if (framed && route_request(request, method, path) && check_access(request) &&
        parse_query(request) && upload_begin(request))
        return MHD_YES;
    if (framed && request->declared_length <= SKIPPED_BODY && !http_header(request, "Expect"))
        return MHD_YES;
    request->connection->linger = true;
    return send_reply(request); /* this early, it also closes the connection */
}

static enum MHD_Result receive(struct http_request *request, const char *data, size_t size)
{
    connection_note_progress(request->connection, size);
    if (request->state == REQUEST_READING && upload_append(request, data, size))
        return MHD_YES;
    g_clear_pointer(&request->upload, upload_free);
    request->discarded += size;
    return request->discarded <= SKIPPED_EXCESS ? MHD_YES : MHD_NO;
}

static void count_in_flight(struct http_server *server, int change)
{
    g_mutex_lock(&server->lock);
    server->in_flight += change;
    if (server->draining)
        g_cond_broadcast(&server->changed);
    g_mutex_unlock(&server->lock);
}

static enum MHD_Result dispatch(struct http_request *request)
{
    struct http_server *server = request->server;
    const struct endpoint *endpoint = request->endpoint;
    if (server->draining) {
        refuse_while_draining(request);
        return send_reply(request);
    }
    count_in_flight(server, 1);
    request->connection->deadline = 0;
    request->state = REQUEST_HANDLING;
    current_request = request;
    if (endpoint->route->flags & HTTP_BLOCKING)
        http_offload(request, endpoint->route->handler, endpoint->context);
    else
        endpoint->route->handler(request, endpoint->context);

    /* A reply from another thread is queued for this one, so it cannot overtake the suspension. */
    if (!g_steal_pointer(&current_request))
        return send_reply(request);
    MHD_suspend_connection(request->transport);
    return MHD_YES;
}

enum MHD_Result exchange_step(void *server, struct MHD_Connection *transport, const char *path,
                              const char *method, G_GNUC_UNUSED const char *version,
                              const char *data, size_t *size, void **slot)
{
    struct http_request *request = *slot;
    if (!request) {
        *slot = request = g_new0(struct http_request, 1);
        request->server = server;
        request->transport = transport;
        request->connection =
            MHD_get_connection_info(transport, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        request->started = g_get_monotonic_time();
        connection_await_request(server, request->connection); /* the body has its own time */
        return begin(request, method, path);
    }
    if (*size) {
        size_t taken = *size;
        *size = 0;
        return receive(request, data, taken);
    }
    /* Suspended at this call, the connection would still count as reading, and on resuming would
     * be dropped if the client had half closed it. The library calls again at once. */
    if (!request->whole) {
        request->whole = true;
        return MHD_YES;
    }
    if (request->state == REQUEST_READING && upload_finish(request))
        return dispatch(request);
    return send_reply(request);
}

/* Neither the path nor the query is logged: a client may have put a secret there by mistake. */
static void log_request(const struct http_request *request)
{
    const struct http_route *route = request->endpoint ? request->endpoint->route : NULL;
    log_debug("request", "method", route ? route->method : NULL, "route",
              route ? route->path : NULL, "status", log_number(request->status), "ms",
              log_number((double)(g_get_monotonic_time() - request->started) / 1000), "token",
              request->identity ? request->identity->name : NULL);
}

static void request_free(struct http_request *request)
{
    for (int i = 0; i < MAX_PARAMS; i++)
        g_free(request->params[i]);
    g_clear_pointer(&request->query, g_array_unref);
    g_clear_pointer(&request->headers, g_array_unref);
    g_clear_pointer(&request->identity, http_identity_unref);
    g_clear_pointer(&request->response, MHD_destroy_response);
    upload_free(request->upload);
    g_bytes_unref(request->body);
    g_free(request->media_type);
    g_free(request);
}

void exchange_end(void *server, G_GNUC_UNUSED struct MHD_Connection *transport, void **slot,
                  G_GNUC_UNUSED enum MHD_RequestTerminationCode reason)
{
    struct http_request *request = g_steal_pointer(slot);
    if (!request)
        return;
    if (request->status) {
        metrics_count(request);
        if (log_enabled(LOG_LEVEL_DEBUG))
            log_request(request);
    }
    if (request->state == REQUEST_HANDLING)
        count_in_flight(server, -1);
    connection_await_request(server, request->connection);
    request_free(request);
}

struct offload {
    http_handler *handler;
    void *context;
};

static void run_offloaded(void *data, void *call)
{
    struct http_request *request = data;
    struct http_server *server = request->server;
    g_autofree struct offload *offload = call;
    offload->handler(request, offload->context);
    server_give_back(server);
}

void http_offload(struct http_request *request, http_handler *handler, void *context)
{
    struct offload offload = {handler, context};
    if (server_borrow(request->server))
        server_run_on_helper(request->server, run_offloaded, request,
                             g_memdup2(&offload, sizeof offload));
    else
        handler(request, context); /* it may have state to free, and its owner is still there */
}
