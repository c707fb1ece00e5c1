/* Replies of any length. The connection is suspended while a helper thread makes the next part, so
 * the producer and the HTTP thread never hold the stream at the same time. */
#include "internal.h"

#include "sonde/base/log.h"

struct stream {
    struct http_server *server;
    struct http_request *request;
    http_producer *produce;
    void *state;
    GDestroyNotify free_state;
    GString *part;
    size_t sent; /* of the part */
    bool ended, failed;
};

static void make_part(void *data, G_GNUC_UNUSED void *unused)
{
    struct stream *stream = data;
    g_autoptr(GError) error = NULL;
    stream->sent = 0;
    stream->failed = !stream->produce(g_string_truncate(stream->part, 0), stream->state, &error);
    stream->ended = stream->part->len == 0;
    if (error)
        log_error("stream_failed", "route", stream->request->endpoint->route->path, "error",
                  error->message);
    server_resume(stream->request);
}

static ssize_t read_part(void *data, G_GNUC_UNUSED uint64_t position, char *out, size_t room)
{
    struct stream *stream = data;
    if (stream->failed || stream->server->draining)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (stream->ended)
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t size = MIN(room, stream->part->len - stream->sent);
    memcpy(out, stream->part->str + stream->sent, size);
    stream->sent += size;
    if (size == 0) {
        MHD_suspend_connection(stream->request->transport);
        server_run_on_helper(stream->server, make_part, stream, NULL);
    }
    return (ssize_t)size;
}

static void stream_free(void *data)
{
    struct stream *stream = data;
    if (stream->free_state)
        stream->free_state(stream->state);
    server_give_back(stream->server);
    g_string_free(stream->part, TRUE);
    g_free(stream);
}

void http_reply_stream(struct http_request *request, const char *type, http_producer *produce,
                       void *state, GDestroyNotify free_state)
{
    if (!server_borrow(request->server)) {
        if (free_state)
            free_state(state);
        refuse_while_draining(request);
        return;
    }
    struct stream *stream = g_new(struct stream, 1);
    *stream =
        (struct stream){request->server, request, produce, state, free_state, g_string_new(NULL)};
    request->streams = true;
    reply_with(request, MHD_HTTP_OK, type,
               MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, 32 * KIB, read_part, stream,
                                                 stream_free));
}
