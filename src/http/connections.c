/* Keeps slow and idle clients from using up the connections. The library's timeout sees only
 * silence, so a client that trickles bytes is held to a deadline here. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    SLOWEST_UPLOAD = 100, /* bytes a second */
    LINGER_SECONDS = 5,
};

/* The library then finds the socket closed, and cleans up as after any other client. */
static void hang_up(struct connection *connection)
{
    shutdown(connection->fd, SHUT_RDWR);
    connection->deadline = 0;
}

static void hang_up_on_longest_idle(struct http_server *server)
{
    for (GList *link = server->connections.head; link; link = link->next) {
        struct connection *connection = link->data;
        if (connection->deadline) {
            hang_up(connection);
            return;
        }
    }
}

static void linger(struct lingering *lingering, int fd)
{
    if (lingering->count == MAX_LINGERING || (fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return;
    lingering->sockets[lingering->count] = (struct pollfd){fd, POLLIN};
    lingering->deadlines[lingering->count++] =
        g_get_monotonic_time() + LINGER_SECONDS * G_TIME_SPAN_SECOND;
}

void lingering_serve(struct lingering *lingering, gint64 now)
{
    for (int i = lingering->count - 1; i >= 0; i--) {
        struct pollfd *socket = &lingering->sockets[i];
        bool over = now > lingering->deadlines[i];
        if (socket->revents) {
            char ignored[64 * 1024];
            ssize_t size = recv(socket->fd, ignored, sizeof ignored, MSG_DONTWAIT);
            over |= size == 0 || (size < 0 && errno != EAGAIN);
        }
        if (over) {
            close(socket->fd);
            *socket = lingering->sockets[--lingering->count];
            lingering->deadlines[i] = lingering->deadlines[lingering->count];
        }
    }
}

void connection_await_request(struct http_server *server, struct connection *connection)
{
    connection->streaming = false;
    connection->deadline =
        g_get_monotonic_time() + server->options.idle_seconds * G_TIME_SPAN_SECOND;
    g_queue_unlink(&server->connections, &connection->link);
    g_queue_push_tail_link(&server->connections, &connection->link);
}

void connection_note_progress(struct connection *connection, size_t bytes)
{
    if (connection->deadline)
        connection->deadline += (gint64)bytes * G_TIME_SPAN_SECOND / SLOWEST_UPLOAD;
}

void connection_notify(void *data, struct MHD_Connection *transport, void **slot,
                       enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = data;
    struct connection *connection = *slot;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        if (server->connection_count >= server->options.max_connections)
            hang_up_on_longest_idle(server);
        *slot = connection = g_new0(struct connection, 1);
        connection->link.data = connection;
        connection->fd =
            MHD_get_connection_info(transport, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        connection->certificate = tls_begin(server, transport);
        g_queue_push_tail_link(&server->connections, &connection->link);
        connection_await_request(server, connection);
    } else {
        if (connection->linger)
            linger(&server->lingering, connection->fd);
        g_queue_unlink(&server->connections, &connection->link);
        certificate_unref(connection->certificate);
        g_free(connection);
    }
    server->connection_count = (int)server->connections.length;
}

void connections_close_overdue(struct http_server *server, gint64 now)
{
    for (GList *link = server->connections.head; link; link = link->next) {
        struct connection *connection = link->data;
        if (connection->deadline && now > connection->deadline)
            hang_up(connection);
    }
}

void connections_close_streams(struct http_server *server)
{
    for (GList *link = server->connections.head; link; link = link->next)
        if (((struct connection *)link->data)->streaming)
            hang_up(link->data);
}
